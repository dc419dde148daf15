//! Which edits a loaded program can take in, and that it then answers as a new one does.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use spicekit_source::{Cancellation, CrateGraph, Origin, Overlays, Package, Program, Summaries};

use crate::fixture::report;

const LIBRARY: &str = r#"#![allow(dead_code)]
use std::sync::Arc;
use dep::Far;
mod other;
mod spicegen;
mod inner {
    pub struct Near;
    fn probe(_: Near, _: super::Missing) {}
}
macro_rules! fixed { () => { pub struct Made; }; }
fixed!();
unknown! { pub struct Guessed; }
#[derive(Debug)]
pub struct Order { id: u8 }
pub struct Page<T = u8>(T);
type Handle = Arc<Order>;
const SIZE: usize = 4;
#[cfg(any())]
pub struct Absent;
impl Order {
    #[marked(order = 1)]
    fn probe(_: Self, _: Page, _: [u8; SIZE]) { first() }
}
fn probe(_: Handle, _: other::Item, _: Far, _: Made, _: Guessed, _: OrderBuilder, _: Absent) {}
"#;

struct Project(tempfile::TempDir);

impl Project {
    fn new() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        project.write("lib.rs", LIBRARY);
        project.write("other.rs", "pub struct Item;");
        project.write("dep/lib.rs", "pub struct Far; fn unused() {}");
        project
    }

    fn write(&self, file: &str, text: &str) {
        let path = self.0.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn load(&self, overlays: &Overlays) -> Program {
        let mut builder = CrateGraph::builder();
        let mut published = Package::local("dep", self.0.path().join("dep"));
        published.origin = Origin::Registry;
        let dep = builder.library(published, "lib.rs");
        let app = builder.library(Package::local("app", self.0.path()), "lib.rs");
        builder.depend(app, "dep", dep);
        let (graph, summaries) = (Arc::new(builder.build(app)), Summaries::default());
        Program::load(graph, overlays, &summaries, None, &Cancellation::new()).unwrap()
    }

    /// Whether a program that has answered everything takes in the change.
    fn revises(&self, change: impl FnOnce(&Path, &mut Overlays)) -> bool {
        let mut overlays = Overlays::default();
        let mut program = self.load(&overlays);
        let before = answers(&program);
        change(self.0.path(), &mut overlays);
        let is_revised = program.revise(&overlays, None);
        match is_revised {
            true => assert_eq!(answers(&program), answers(&self.load(&overlays))),
            false => assert_eq!(answers(&program), before),
        }
        is_revised
    }
}

fn answers(program: &Program) -> String {
    let app = program.graph().library().unwrap();
    let generated = program.generated_module(app);
    let generated = generated.map(|(location, _)| location.span);
    let contents = program.modules(app).into_iter().map(|module| {
        let items = program.items(module).iter();
        let spans = Vec::from_iter(items.map(|&item| program.item(item).span));
        format!("{:?} {spans:?}\n", program.names_in(module))
    });
    let contents = String::from_iter(contents);
    format!("{}{contents}{generated:?}", report(program, app))
}

fn revises_after(old: &str, new: &str) -> bool {
    assert!(LIBRARY.contains(old), "{old}");
    let edited = LIBRARY.replacen(old, new, 1);
    let unsaved = Project::new().revises(|folder, overlays| {
        overlays
            .insert(folder.join("lib.rs"), edited.clone())
            .unwrap()
    });
    let saved =
        Project::new().revises(|folder, _| fs::write(folder.join("lib.rs"), edited).unwrap());
    assert_eq!(unsaved, saved, "{new}");
    saved
}

#[test]
fn an_edit_that_leaves_every_name_alone_is_taken_in() {
    for (old, new) in [
        ("first()", "first()"),
        ("first()", "#[hidden] fn nested() {}"),
        ("use std", "// Everything below moves.\nuse std"),
        ("_: Handle", "_: Arc<inner::Near>, _: Nowhere"),
        ("_: Self", "_: Vec<Self>, #[cfg(any())] _: u8"),
        ("_: Near", "_: u8, _: Near"),
        ("{ id: u8 }", "{ id: u64, total: u8 }"),
        ("#[marked(order = 1)]", "#[other] #[marked(order = 2)]"),
        ("impl Order", "impl Page"),
    ] {
        assert!(revises_after(old, new), "{new}");
    }
}

#[test]
fn an_edit_that_adds_or_changes_a_name_is_taken_in() {
    for (old, new) in [
        ("std::sync::Arc", "std::rc::Rc as Arc"),
        ("std::sync::Arc", "std::{rc::Rc, sync::Arc}"),
        ("use dep::Far;", ""),
        ("use dep::Far;", "use dep::Far; use inner::Near as Missing;"),
        ("pub struct Near", "struct Near"),
        ("pub struct Near;", "pub struct Near<T>(T);"),
        ("pub struct Near;", "pub trait Near {}"),
        ("pub struct Near;", "pub struct Near; struct Added;"),
        ("struct Order", "struct Renamed"),
        ("derive(Debug)", "derive(Clone)"),
        ("T = u8", "T = u16"),
        ("Arc<Order>", "Box<Order>"),
        ("usize = 4", "usize = 5"),
        ("first() }", "first() } fn probe(_: Handle) {}"),
    ] {
        assert!(revises_after(old, new), "{new}");
    }
}

#[test]
fn an_edit_whose_reach_cannot_be_told_is_refused() {
    for (old, new) in [
        ("#![allow(dead_code)]", "#![cfg(any())]"),
        ("mod other", "#[path = \"dep/lib.rs\"] mod other"),
        ("use dep::Far", "use dep::*"),
        ("struct Made", "struct Renamed"),
        ("struct Guessed;", "struct Guessed(Absent);"),
        ("type Handle", "struct Made; type Handle"),
        ("type Handle", "const PACKAGE: u8 = 0; type Handle"),
        ("derive(Debug)", "derive(Builder)"),
        ("cfg(any())", "cfg(all())"),
        ("fn probe(_: Handle", "#[test] fn probe(_: Handle"),
        ("_: Self", "#[cfg(a b)] _: Self"),
        ("type Handle", "fn new(#[cfg(a b)] _: u8) {} type Handle"),
        ("first() }", "first( }"),
    ] {
        assert!(!revises_after(old, new), "{new}");
    }
}

/// Each module has a file of its own, but for the last, which is inline.
const MODULES: [&str; 4] = ["crate", "crate::one", "crate::two", "crate::two::inner"];
const NAMES: [&str; 5] = ["Ant", "Bee", "Cow", "Doe", "Option"];

/// A line that declares or imports one of a few names, often through another.
fn line() -> impl Strategy<Value = String> {
    const FORMS: &[&str] = &[
        "V struct N;",
        "V struct N<T = M::O>(T);",
        "V enum N { O }",
        "V trait N {}",
        "V type N = Vec<O>;",
        "V type N = [u8; M::O];",
        "V const N: usize = 1;",
        "V const N: usize = O;",
        "V use M::N;",
        "V use M::{N, O};",
        "V use M::O as N;",
        "V use dep::Far as N;",
        "V use M::*;",
        "V use N::*;",
        "#[derive(Builder)] V struct N;",
        "#[cfg(any())] V struct N;",
        "unknown!(N);",
        "impl N { fn probe(_: Self) {} }",
        "fn probe(_: N, _: M::O) {}",
    ];
    let (names, visibilities) = (|| select(&NAMES[..]), select(&["pub", "pub", ""][..]));
    let parts = (visibilities, names(), names(), select(&MODULES[..]));
    (select(FORMS), parts).prop_map(|(form, (visibility, name, other, module))| {
        let words = form.split_inclusive(|letter: char| !letter.is_alphabetic());
        let fill = |word: &str| {
            let filling = match word.trim_end_matches(|letter: char| !letter.is_alphabetic()) {
                "V" => visibility,
                "N" => name,
                "O" => other,
                "M" => module,
                _ => return word.to_owned(),
            };
            format!("{filling}{}", &word[1..])
        };
        words.map(fill).collect()
    })
}

#[test]
fn a_program_answers_as_a_new_one_does_after_any_run_of_edits() {
    let project = Project::new();
    let overlays = |lines: &[Vec<String>; 4]| {
        let [root, one, two, inner] = lines.each_ref().map(|lines| lines.join("\n"));
        let files = [
            ("lib.rs", format!("pub mod one; pub mod two;\n{root}")),
            ("one.rs", one),
            ("two.rs", format!("{two}\npub mod inner {{ {inner} }}")),
        ];
        let mut overlays = Overlays::default();
        for (file, text) in files {
            overlays.insert(project.0.path().join(file), text).unwrap();
        }
        overlays
    };
    let modules = prop::array::uniform4(prop::collection::vec(line(), 2..6));
    let edit = (0..MODULES.len(), any::<Index>(), 0..2_usize, line());
    let config = Config {
        rng_seed: RngSeed::Fixed(11),
        failure_persistence: None,
        ..Config::default()
    };
    let (cases, revisions) = (config.cases, std::cell::Cell::new(0));
    let strategy = (modules, prop::collection::vec(edit, 8));
    let outcome = TestRunner::new(config).run(&strategy, |(mut lines, edits)| {
        let mut program = project.load(&overlays(&lines));
        answers(&program);
        for (module, place, replaced, line) in edits {
            let at = place.index(lines[module].len());
            lines[module].splice(at..at + replaced, [line]);
            let fresh = project.load(&overlays(&lines));
            let expected = answers(&fresh);
            if program.revise(&overlays(&lines), None) {
                revisions.set(revisions.get() + 1);
                prop_assert_eq!(answers(&program), expected, "{:#?}", lines);
            } else {
                program = fresh;
            }
        }
        Ok(())
    });
    outcome.unwrap_or_else(|error| panic!("{error}"));
    assert!(revisions.get() > cases, "{revisions:?}");
}

#[test]
fn a_file_that_comes_or_goes_or_is_a_dependency_is_refused() {
    let changes: [fn(&Project); 4] = [
        |project| fs::remove_file(project.0.path().join("other.rs")).unwrap(),
        |project| project.write("other/mod.rs", ""),
        |project| fs::write(project.0.path().join("other.rs"), b"\xff").unwrap(),
        |project| project.write("dep/lib.rs", "pub struct Far; fn unused(_: u8) {}"),
    ];
    for change in changes {
        let project = Project::new();
        assert!(!project.revises(|_, _| change(&project)));
    }
}

#[test]
fn a_program_with_a_problem_is_not_revised() {
    let project = Project::new();
    project.write("other.rs", "mod missing;");
    assert!(!project.revises(|_, _| {}));
}
