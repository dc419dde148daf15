//! Files on disk, the caches and cancellation.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use spicekit_source::{
    Cancellation, CrateGraph, Overlays, Package, Program, SourceProblemKind, Summaries,
};

use crate::fixture::report;

fn graph(folder: &Path) -> Arc<CrateGraph> {
    let mut builder = CrateGraph::builder();
    let app = builder.library(Package::local("app", folder), "lib.rs");
    Arc::new(builder.build(app))
}

fn load(folder: &Path, overlays: &Overlays, summaries: &Summaries) -> Program {
    let program = Program::load(
        graph(folder),
        overlays,
        summaries,
        Some(&folder.join("cache")),
        &Cancellation::new(),
    )
    .unwrap();
    program.save_cache();
    program
}

#[test]
fn no_cache_changes_a_result() {
    let folder = tempfile::Builder::new()
        .prefix("a café ")
        .tempdir()
        .unwrap();
    let (folder, shared) = (folder.path(), Summaries::default());
    let check = |overlays: &Overlays, expected: &str| {
        for summaries in [&shared, &Summaries::default(), &shared] {
            let program = load(folder, overlays, summaries);
            let report = report(&program, program.graph().library().unwrap());
            assert_eq!(
                report,
                format!("app::probe\n  a::A => #0 {expected} | {expected}\n")
            );
        }
    };
    fs::write(folder.join("lib.rs"), "mod a; fn probe(_: a::A) {}").unwrap();
    fs::write(folder.join("a.rs"), "pub type A = u16;").unwrap();
    check(&Overlays::default(), "u16");
    fs::write(folder.join("a.rs"), "pub type A = u32;").unwrap();
    check(&Overlays::default(), "u32");

    let mut overlays = Overlays::default();
    overlays
        .insert(folder.join("a.rs"), "pub type A = u64;".to_owned())
        .unwrap();
    check(&overlays, "u64");
    check(&Overlays::default(), "u32");

    let cached: Vec<_> = fs::read_dir(folder.join("cache"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(!cached.is_empty());
    for file in cached {
        fs::write(file, "damaged").unwrap();
    }
    check(&Overlays::default(), "u32");
}

#[test]
fn files_that_cannot_be_used_are_problems() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let problems = || {
        let problems = load(folder, &Overlays::default(), &Summaries::default()).problems();
        problems
            .into_iter()
            .map(|problem| format!("{:?}: {}", problem.kind, problem.message))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        problems(),
        [format!(
            "{:?}: `lib.rs` does not exist",
            SourceProblemKind::MissingModule
        )]
    );
    // With this many siblings, the files are read ahead.
    fs::write(folder.join("lib.rs"), "mod large; mod latin; mod sound;").unwrap();
    fs::write(folder.join("sound.rs"), "").unwrap();
    fs::write(folder.join("latin.rs"), b"// caf\xe9").unwrap();
    fs::File::create(folder.join("large.rs"))
        .unwrap()
        .set_len(9 << 20)
        .unwrap();
    assert_eq!(
        problems(),
        [
            "Limit: `large.rs` is larger than 8 MiB",
            "Unreadable: `latin.rs` is not valid UTF-8"
        ]
    );
}

#[test]
fn a_cancelled_load_gives_no_program() {
    let cancellation = Cancellation::new();
    cancellation.cancel();
    let program = Program::load(
        graph(Path::new("/app")),
        &Overlays::default(),
        &Summaries::default(),
        None,
        &cancellation,
    );
    assert!(program.is_err());
}
