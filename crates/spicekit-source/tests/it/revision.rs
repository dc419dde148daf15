//! Which edits a loaded program can take in, and that it then answers as a new one does.

use std::fs;
use std::path::Path;
use std::sync::Arc;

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
    format!("{}{generated:?}", report(program, app))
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
fn an_edit_that_could_change_a_name_is_refused() {
    for (old, new) in [
        ("#![allow(dead_code)]", "#![cfg(any())]"),
        ("std::sync::Arc", "std::rc::Rc as Arc"),
        ("mod other", "#[path = \"dep/lib.rs\"] mod other"),
        ("pub struct Near", "struct Near"),
        ("pub struct Near", "pub(crate) struct Near"),
        ("pub struct Near;", "pub struct Near<T>(T);"),
        ("pub struct Near;", "pub trait Near {}"),
        ("pub struct Near;", "pub struct Near; struct Added;"),
        ("struct Made", "struct Renamed"),
        ("struct Guessed;", "struct Guessed(Absent);"),
        ("derive(Debug)", "derive(Builder)"),
        ("T = u8", "T = u16"),
        ("Arc<Order>", "Box<Order>"),
        ("usize = 4", "usize = 5"),
        ("cfg(any())", "cfg(all())"),
        ("fn probe(_: Handle", "#[test] fn probe(_: Handle"),
        ("_: Self", "#[cfg(a b)] _: Self"),
        ("first() }", "first( }"),
    ] {
        assert!(!revises_after(old, new), "{new}");
    }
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
