//! Runs the fixtures in `tests/names`. `UPDATE_EXPECT=1` rewrites the snapshot beside each.

use std::fs;
use std::path::{Path, PathBuf};

use expect_test::expect_file;
use spicekit_source::syntax::ItemKind;
use spicekit_source::{Program, Type};

use crate::fixture::{load, load_file, probes, report};

fn fixtures() -> Vec<(PathBuf, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/names");
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.extension().is_some_and(|extension| extension == "txt"));
    let fixtures: Vec<_> = paths
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect();
    assert!(!fixtures.is_empty());
    fixtures
}

#[test]
fn fixtures_match_their_snapshots() {
    for (path, fixture) in fixtures() {
        let (program, krate) = load(&fixture);
        expect_file![path.with_extension("out")].assert_eq(&report(&program, krate));
    }
}

#[test]
fn no_answer_depends_on_the_order_of_questions() {
    for (path, fixture) in fixtures() {
        let (program, krate) = load(&fixture);
        for probe in probes(&program, krate).into_iter().rev() {
            let ItemKind::Function(signature) = &program.item(probe).kind else {
                continue;
            };
            for parameter in signature.parameters.iter().rev() {
                let _ = program
                    .resolve_type(probe, &parameter.ty)
                    .map(|key| program.spell(&key, krate));
            }
        }
        assert_eq!(
            report(&program, krate),
            report(&load(&fixture).0, krate),
            "{}",
            path.display()
        );
    }
}

#[test]
fn values_modules_and_exports_are_found() {
    let (program, app) = load(
        "//- crate dep registry
         mod inner { pub struct Json; pub const LIMIT: u8 = 1; pub trait Store<T> {} }
         pub mod web { pub use crate::inner::*; pub type Body = Json; use std::sync::Arc; }
         //- crate app dep=dep
         mod a { pub(crate) fn make() {} mod b { pub fn hidden() {} } pub struct S; impl S { pub(crate) fn open() {} fn closed() {} } }
         use a::make as build;",
    );
    let (root, path) = (program.root(app), |text| Program::parse_path(text).unwrap());
    let dep = program.graph().get(app).dependencies[0].id;
    let a = program.resolve_module(root, &path("crate::a")).unwrap();
    let make = program.resolve_value(root, &path("build")).unwrap();
    assert_eq!(
        (program.value_in(a, "make"), program.value_in(root, "build")),
        (Some(make), None)
    );
    assert_eq!(program.spell_item(make, app).unwrap(), "crate::a::make");
    assert_eq!(
        program.symbol(make).id(),
        "spice:symbol:v1|function|6:app::a|0:|4:make"
    );

    let hidden = program.resolve_value(root, &path("a::b::hidden")).unwrap();
    assert_eq!(
        program.spell_item(hidden, app).unwrap_err().to_string(),
        "`app::a::b` is not visible to generated code; make it `pub(crate)`"
    );
    let methods = program.children(*program.items(a).last().unwrap());
    assert_eq!(
        methods
            .iter()
            .map(|&method| program.visible_from(method, app))
            .collect::<Vec<_>>(),
        [true, false]
    );
    assert_eq!(
        program.symbol(methods[0]).id(),
        "spice:symbol:v1|method|6:app::a|1:S|4:open"
    );

    let json = program.exported(dep, "web::Json").unwrap();
    assert_eq!(json.path(), "dep::inner::Json");
    assert_eq!(program.exported(dep, "web::Body"), Some(json.clone()));
    assert_eq!(
        [
            program.exported(dep, "inner::Json"),
            program.exported(dep, "web::Arc")
        ],
        [None, None]
    );
    assert_eq!(
        program
            .spell_item(program.definition_item(&json).unwrap(), app)
            .unwrap(),
        "dep::web::Json"
    );
    assert_eq!(
        program
            .spell_item(program.exported_value(dep, "web::LIMIT").unwrap(), app)
            .unwrap(),
        "dep::web::LIMIT"
    );
    assert_eq!(
        program.standard("std::sync::Arc"),
        program.standard("alloc::sync::Arc")
    );

    let store: Type = program
        .resolve_trait(make, &path("dep::web::Store<u8>"))
        .unwrap();
    assert_eq!(
        program.spell(&store, app).unwrap(),
        "dyn dep::web::Store<u8>"
    );
    assert_eq!(
        program
            .resolve_trait(make, &path("S"))
            .unwrap_err()
            .to_string(),
        "`S` is not a trait"
    );
}

#[test]
fn the_generated_module_is_found_where_it_is_declared() {
    let proper = |text| {
        let (program, app) = load_file(text);
        assert_eq!(program.problems(), []);
        program
            .generated_module(app)
            .map(|(_, is_proper)| is_proper)
    };
    assert_eq!(proper("pub mod spicegen;"), Some(true));
    assert_eq!(proper("#[path = \"other.rs\"] mod spicegen;"), Some(false));
    assert_eq!(proper("mod inner { mod spicegen; }"), Some(false));
    assert_eq!(proper("#[cfg(test)] mod spicegen;"), None);
}
