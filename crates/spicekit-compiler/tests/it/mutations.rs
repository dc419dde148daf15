//! Half-typed and mangled source never panics, its diagnostics point into the text, and they do
//! not depend on what was analysed before.

use std::panic::{AssertUnwindSafe, catch_unwind};

use proptest::{
    prelude::*,
    sample::Index,
    strategy::ValueTree,
    test_runner::{Config, TestRunner},
};
use spicekit_compiler::{Request, Service};

use crate::{
    harness::{project::Project, seeded, tools::ScriptedHost},
    ui,
};

/// Set `PROPTEST_CASES` for a longer search: each fixture gets a 64th of that many mutations.
fn mutations_per_fixture() -> u32 {
    Config::default().cases.div_ceil(64)
}

const INSERTIONS: &[&str] = &[
    "",
    "<",
    ">",
    "(",
    ")",
    "{",
    "}",
    "#[",
    "#",
    "\"",
    "\"\"",
    "'",
    ",",
    "::",
    "&",
    "&mut ",
    "dyn ",
    "impl ",
    "_",
    "!",
    "()",
    "self",
    "Self",
    "crate",
    "super",
    "r#type",
    "é",
    "🦀",
    "\u{feff}",
    "\r",
    "/*",
    "*",
    "=",
    "-1",
    "1e999",
    "99999999999999999999999999999999999999999",
    "Arc",
    "Option",
    "Vec",
    "Lazy",
    "Result",
    "Cleanup",
    "bean",
    "get",
    "config",
    "\"/{\"",
    "#[setting] ",
    "#[qualifier] ",
    "#[cfg()] ",
    "#[cfg_attr] ",
    "#[spicekit::bean] ",
    "#[spicekit::controller] ",
];

/// Replaces one token. Most such edits still parse, so they reach the later stages.
fn mutate(text: &str, (place, donor, insertion, kind): (Index, Index, &str, u8)) -> String {
    let tokens: Vec<_> = spicekit_lexical::tokens(text).collect();
    if tokens.is_empty() {
        return insertion.to_owned();
    }
    let token = place.get(&tokens);
    let (before, own, after) = (&text[..token.start], token.text(text), &text[token.end..]);
    let alike: Vec<_> = tokens
        .iter()
        .filter(|other| other.kind == token.kind)
        .collect();
    match kind {
        0 => format!("{before}{insertion}"),
        1 => format!("{before}{insertion}{own}{after}"),
        2 | 3 => format!("{before}{insertion}{after}"),
        _ => format!("{before}{}{after}", donor.get(&alike).text(text)),
    }
}

/// Requests that each mutate one file of a project, with the mutated text.
fn mutated_requests(project: &Project, runner: &mut TestRunner) -> Vec<(Request, String)> {
    let strategy = (
        any::<Index>(),
        (
            any::<Index>(),
            any::<Index>(),
            prop::sample::select(INSERTIONS),
            0..7_u8,
        ),
    );
    let files = project.fixture.packages.iter().flat_map(|package| {
        let folder = project.root().join(package.header.subject());
        package
            .files
            .iter()
            .map(move |(file, text)| (folder.join(file.subject()), text))
    });
    // A file is chosen in proportion to its length.
    let files: Vec<_> = files
        .flat_map(|file| std::iter::repeat_n(file.clone(), file.1.len() / 100 + 1))
        .collect();
    let request = |_| {
        let (file, mutation) = strategy.new_tree(runner).unwrap().current();
        let (path, text) = file.get(&files);
        let mutated = mutate(text, mutation);
        let mut request = planning();
        (request.overlays.insert(path.clone(), mutated.clone())).unwrap();
        (request, mutated)
    };
    (0..mutations_per_fixture()).map(request).collect()
}

fn planning() -> Request {
    Request {
        plan: true,
        ..Request::default()
    }
}

#[test]
fn a_program_that_is_kept_across_mutations_changes_no_result() {
    let mut runner = TestRunner::new(seeded(2));
    let [keeping, forgetting] = [(); 2].map(|()| Service::with_tools(ScriptedHost));
    for fixture in ui::files("txt") {
        let project = ui::load(&fixture);
        let graphs = project.graphs(&project.fixture.selections[0]);
        let outcome = |service: &Service, graphs: &[_], request: &Request| {
            let analysis = service.analyze_graphs(graphs, None, request).unwrap();
            let plans = analysis.applications.into_iter().map(|found| found.plan);
            (analysis.diagnostics, Vec::from_iter(plans))
        };
        let original = outcome(&keeping, &graphs, &planning());
        for (request, mutated) in mutated_requests(&project, &mut runner) {
            // A service keeps only the programs of its last analysis.
            outcome(&forgetting, &[], &request);
            let place = fixture.display();
            assert_eq!(
                outcome(&keeping, &graphs, &request),
                outcome(&forgetting, &graphs, &request),
                "{place}:\n{mutated}"
            );
            let undone = outcome(&keeping, &graphs, &planning());
            assert_eq!(undone, original, "{place}, after:\n{mutated}");
        }
    }
}

#[test]
fn no_mutation_of_a_fixture_panics() {
    let mut runner = TestRunner::new(seeded(1));
    let mut panicked = Vec::new();
    for fixture in ui::files("txt") {
        let project = ui::load(&fixture);
        for (request, mutated) in mutated_requests(&project, &mut runner) {
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                let analysis = project
                    .answer(&project.fixture.selections[0], &request)
                    .unwrap();
                assert!(
                    analysis.has_errors()
                        || analysis.applications.len() + analysis.libraries.len() > 0,
                    "neither a result nor an error"
                );
                for found in &analysis.diagnostics {
                    let edits = found
                        .fixes
                        .iter()
                        .flat_map(|fix| &fix.edits)
                        .map(|edit| &edit.location);
                    for place in found
                        .related
                        .iter()
                        .map(|other| &other.location)
                        .chain(edits)
                        .chain([&found.location])
                    {
                        assert!(
                            analysis.texts[&place.path]
                                .get(place.range.start.offset..place.range.end.offset)
                                .is_some(),
                            "{found:?}"
                        );
                    }
                }
            }));
            if outcome.is_err() {
                panicked.push(format!("{}:\n{mutated}", fixture.display()));
            }
        }
    }
    assert!(panicked.is_empty(), "{}", panicked.join("\n"));
}
