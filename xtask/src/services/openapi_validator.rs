//! Has openapi-spec-validator check the generated document of every example and fixture.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::{execute, python, repository};

pub(super) fn run() -> Result<()> {
    let mut documents = Vec::new();
    for folder in ["examples", "fixtures"] {
        collect(&repository().join(folder), &mut documents)?;
    }
    ensure!(!documents.is_empty(), "there is no OpenAPI document");
    documents.sort();
    let mut validator = python::tool("openapi-spec-validator")?;
    execute(validator.args(["--schema", "3.1"]).args(documents))
}

fn collect(folder: &Path, documents: &mut Vec<PathBuf>) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            collect(&entry.path(), documents)?;
        } else if entry.path().ends_with("spicegen/artifacts/openapi.json") {
            documents.push(entry.path());
        }
    }
    Ok(())
}
