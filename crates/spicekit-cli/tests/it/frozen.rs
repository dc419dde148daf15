//! The application in `fixtures/frozen`, which has its own tests, as `spice` sees it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use spicekit_compiler::manifest;

use crate::generated_folder::read_tree;
use crate::project::Project;

const FOLDER: &str = "fixtures/frozen/v0_1";
/// It is no snapshot, so that `UPDATE_EXPECT` cannot change it.
const DIGEST: &str = "d767370ed174a456314b333b1324680ee35f096de70dd7ae20b16ace369f1b9e";

fn repository() -> PathBuf {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2);
    repository.unwrap().to_owned()
}

#[test]
fn the_frozen_application_is_unchanged() {
    let trees = ["src", "tests"].map(|part| read_tree(&repository().join(FOLDER).join(part)));
    let digest = manifest::digest(serde_json::to_string(&trees).unwrap().as_bytes());
    assert_eq!(
        digest, DIGEST,
        "users have committed code like that in {FOLDER}: restore it, and make Spicekit accept it"
    );
}

#[test]
fn only_the_applications_own_manifests_are_held_to_their_digests() {
    let project = copy();
    let generate = "generate --features command --offline";
    assert!(project.spice(generate).output().unwrap().status.success());
    let stacks = project.read(&format!("{FOLDER}/src/spicegen/stacks.rs"));
    let checks = stacks
        .lines()
        .filter_map(|line| line.split_once(".check(&"));
    let checked: BTreeSet<_> = checks.map(|(_, manifest)| manifest).collect();
    assert_eq!(
        checked,
        ["crate::billing::PACKAGE)?;", "crate::counter::PACKAGE)?;"].into()
    );
}

/// A workspace whose only member is a copy of the application.
fn copy() -> Project {
    let project = Project::vacant("workspace");
    for (path, text) in read_tree(&repository().join(FOLDER)) {
        project.write(format!("{FOLDER}/{path}"), &text);
    }
    let read = |path: &str| fs::read_to_string(repository().join(path)).unwrap();
    let root = repository().to_str().unwrap().replace('\\', "/");
    let manifest = read("Cargo.toml").replace("path = \"", &format!("path = \"{root}/"));
    let (_, tables) = manifest.split_once("[workspace.package]").unwrap();
    let head = format!("[workspace]\nresolver = '3'\nmembers = ['{FOLDER}']\n[workspace.package]");
    project.write("Cargo.toml", &(head + tables));
    project.write("Cargo.lock", &read("Cargo.lock"));
    let own = format!("{FOLDER}/Cargo.toml");
    project.write(&own, &read(&own).replace("../../..", &root));
    project
}

#[test]
fn spice_generates_over_a_copy_only_when_asked_to() {
    let project = copy();
    let spice = |arguments: &str| {
        let output = project.spice(arguments).output().unwrap();
        assert!(output.status.success(), "{}", project.transcript(&output));
    };
    let generated = || read_tree(&project.directory.join(FOLDER).join("src/spicegen"));
    let frozen = generated();
    // With this there is something to replace and to remove, even while the generator is the same.
    let requests = format!("{FOLDER}/src/requests.rs");
    project.replace(&requests, "pub async fn vault(", "pub async fn safe(");

    spice("generate --workspace --offline");
    assert_eq!(generated(), frozen);

    spice("generate --features command --offline");
    spice("generate --features command --check");
    let has_vault = |path: &String| path.contains("vault");
    assert!(frozen.keys().any(has_vault));
    assert!(!generated().keys().any(has_vault));
}
