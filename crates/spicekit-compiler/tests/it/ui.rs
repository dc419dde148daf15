//! Compares what analysis finds in each fixture of `tests/ui` with the snapshot beside it.

use std::{
    collections::BTreeSet,
    fs,
    panic::catch_unwind,
    path::{Path, PathBuf},
};

use expect_test::expect_file;
use spicekit_compiler::Request;
use spicekit_compiler::codes;

use crate::harness::{findings, project::Project};

/// The files of `tests/ui/<topic>` that have this extension.
pub(crate) fn files(extension: &str) -> Vec<PathBuf> {
    let entries = |folder: PathBuf| {
        fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
    };
    let topics = entries(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/ui"))
        .filter(|path| path.is_dir());
    let mut files: Vec<_> = topics
        .flat_map(entries)
        .filter(|path| path.extension().is_some_and(|own| own == extension))
        .collect();
    files.sort();
    files
}

pub(crate) fn load(fixture: &Path) -> Project {
    Project::new(&fs::read_to_string(fixture).unwrap())
}

#[test]
fn each_fixture_gives_its_snapshot() {
    let mut failed = files("txt");
    failed.retain(|fixture| {
        catch_unwind(|| {
            expect_file![fixture.with_extension("snap")]
                .assert_eq(&findings::snapshot(&load(fixture)))
        })
        .is_err()
    });
    assert_eq!(failed, Vec::<PathBuf>::new());
}

#[test]
fn each_snapshot_has_a_fixture() {
    let mut orphans = files("snap");
    orphans.retain(|snapshot| !snapshot.with_extension("txt").exists());
    assert_eq!(orphans, Vec::<PathBuf>::new());
}

/// The diagnostics of every snapshot, each as its code and its lines.
fn recorded_diagnostics() -> Vec<(String, String)> {
    let texts: Vec<String> = files("snap")
        .iter()
        .map(|path| fs::read_to_string(path).unwrap())
        .collect();
    let blocks = texts.iter().flat_map(|text| text.split("\n\n"));
    blocks
        .filter_map(|block| {
            let rest = block
                .strip_prefix("error[")
                .or(block.strip_prefix("warning["))?;
            Some((rest.split_once(']')?.0.to_owned(), block.to_owned()))
        })
        .collect()
}

#[test]
fn each_code_has_a_snapshot() {
    let mut shown: BTreeSet<String> = recorded_diagnostics()
        .into_iter()
        .map(|(code, _)| code)
        .collect();
    // Only the command line asks Cargo, so this one is among its tests.
    shown.insert("spice.source.cargo".to_owned());
    let declared: Vec<&str> = codes::all().iter().map(|code| code.id).collect();
    assert_eq!(Vec::from_iter(shown), declared);
}

#[test]
fn each_diagnostic_says_what_to_do_next() {
    let advises = |line: &str| {
        ["  help: ", "  fix: ", "  safe fix: "]
            .iter()
            .any(|start| line.starts_with(start))
    };
    let mut silent = recorded_diagnostics();
    silent.retain(|(_, block)| !block.lines().any(advises));
    assert_eq!(silent, []);
}

#[test]
fn verifying_finds_what_generating_does() {
    for fixture in files("txt") {
        let project = load(&fixture);
        let [verified, generated] = [false, true].map(|plan| {
            let request = Request {
                plan,
                ..Request::default()
            };
            let analysis = project.answer(&project.fixture.selections[0], &request);
            analysis.unwrap().diagnostics
        });
        assert_eq!(verified, generated, "{}", fixture.display());
    }
}
