//! Has the assistant ask a real model, which llama.cpp serves over the OpenAI and Anthropic APIs.
//!
//! The model is tiny. It proves the wire with pinned prompts, and is no use for more.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::server::{Server, free_port};
use super::{cargo_test, conda, execute, python, repository, storage};

/// Selects the ignored tests that need this component.
pub(super) const TESTS: &str = "real_model::";

const LLAMA_CPP: &str = "llama.cpp=9222=cpu*";
const MODEL: &str = "HuggingFaceTB/SmolLM2-360M-Instruct";

pub(super) fn run() -> Result<()> {
    let mut llama = conda::program(LLAMA_CPP, "llama-server")?;
    let sources = repository().join("xtask/src/services/model");
    let weights = weights(&sources)?;
    execute(cargo_test().arg("--no-run"))?;

    let (port, log) = (free_port()?, storage()?.join("llama.log"));
    llama
        .args([
            "--host",
            "127.0.0.1",
            "--port",
            &port,
            "--offline",
            "--no-ui",
        ])
        .args(["--ctx-size", "4096", "--parallel", "1", "--predict", "200"])
        .args(["--temp", "0", "--seed", "1", "--jinja"])
        .arg("--chat-template-file")
        .arg(sources.join("chat.jinja"))
        .arg("--model")
        .arg(weights);
    let _server = Server::start(&mut llama, &log, "server is listening")?;

    let mut tests = cargo_test();
    tests
        .args(["--", "--ignored", "--test-threads=1", TESTS])
        .env(
            "SPICEKIT_TEST_MODEL_URL",
            format!("http://127.0.0.1:{port}"),
        );
    execute(&mut tests).with_context(|| format!("the server's log is {}", log.display()))
}

/// The model as a GGUF file, which is made once.
fn weights(sources: &Path) -> Result<PathBuf> {
    let folder = storage()?.join("models").join(MODEL);
    let weights = folder.join("model.gguf");
    if !weights.exists() {
        eprintln!("downloading and converting {MODEL} in {}", folder.display());
        let pins = sources.join("requirements.txt");
        let partial = weights.with_extension("partial");
        let mut fetch = python::pinned_tool("model-python", &pins, "python")?;
        fetch.arg(sources.join("fetch.py")).arg(MODEL);
        execute(fetch.args([&folder, &partial]))?;
        fs::rename(partial, &weights)?;
    }
    Ok(weights)
}
