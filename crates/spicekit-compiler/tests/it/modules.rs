//! Modules, beyond what the snapshots of `tests/ui/modules` show.

use std::{collections::BTreeMap, fs, path::Path};

use spicekit_compiler::{Analysis, Request, Selection, Service};

use crate::harness::{findings::headlines, project::Project};

const SHOP: &str = r#"--- src/orders.rs
spicekit::module! { allowed_dependencies = [crate::payments, crate::stock, crate::reports] }

pub mod checkout {
    #[spicekit::service]
    pub struct Checkout;

    #[spicekit::get("/orders")]
    pub async fn list() -> String {
        crate::payments::total()
    }
}
--- src/payments.rs
spicekit::module! { allowed_dependencies = [crate::stock] }
use crate::stock::Item;
--- src/reports.rs
spicekit::module! {}
--- src/stock.rs
spicekit::module! {}
--- src/tools.rs
#[spicekit::component]
pub struct Clock;
"#;

fn generated(analysis: &Analysis) -> BTreeMap<&str, &str> {
    assert_eq!(headlines(analysis), [""; 0]);
    let files = &analysis.applications[0].plan.as_ref().unwrap().files;
    files
        .iter()
        .map(|file| (&*file.path, &*file.content))
        .collect()
}

#[test]
fn a_focus_has_what_is_really_used_with_dependencies_first() {
    let analysis = Project::new(SHOP).analyze();
    let modules = &analysis.applications[0].model.modules;
    let focus = modules.focus("shop::orders").unwrap();
    let ids = Vec::from_iter(focus.modules.iter().map(|module| &module.id));
    assert_eq!(ids, ["shop::stock", "shop::payments", "shop::orders"]);
    assert!(modules.focus("shop::tools").is_none());
}

#[test]
fn generated_code_names_the_owner_or_else_the_rust_module() {
    let analysis = Project::new(SHOP).analyze();
    let lines = generated(&analysis).into_values().flat_map(str::lines);
    let owners = lines.filter(|line| line.contains("(name, module)") || line.contains("owned_by"));
    assert_eq!(
        Vec::from_iter(owners.map(str::trim)),
        [
            r#"route.owned_by(symbol, "shop::orders")"#,
            r#"let (name, module) = ("checkout", "shop::orders");"#,
            r#"let (name, module) = ("clock", "shop::tools");"#,
        ]
    );
}

#[test]
fn a_new_edge_in_a_body_changes_no_generated_byte() {
    let before = Project::new(SHOP).analyze();
    let after = Project::new(&SHOP.replace("payments::total", "reports::total")).analyze();
    assert_eq!(generated(&before), generated(&after));
}

#[test]
fn a_body_that_is_cut_off_anywhere_is_scanned_without_a_panic() {
    let body = "# [ cfg ( a , ) ] pub use :: a :: { self as b , $ c :: * } ; if # [ cfg ( ) ] { } \
        else if # ! [ test ] mod m { super :: super :: x } extern crate y as < T > :: z :: w";
    let words = Vec::from_iter(body.split(' '));
    let project = Project::new(SHOP);
    for start in 0..words.len() {
        for end in [start + 1, start + 7, words.len()] {
            let piece = words[start..end.min(words.len())]
                .join(" ")
                .replace(": :", "::");
            let text = format!("spicekit::module! {{}}\nfn f() {{ {piece} }}");
            let mut request = Request::default();
            let path = project.root().join("shop/src/reports.rs");
            request.overlays.insert(path, text).unwrap();
            let analysis = project
                .answer(&project.fixture.selections[0], &request)
                .unwrap();
            let mut codes = analysis.diagnostics.iter().map(|found| found.code);
            assert!(codes.all(|code| code == "spice.source.syntax"), "{piece}");
        }
    }
}

#[test]
fn a_violation_in_commerce_is_reported_at_its_line() {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let commerce = crates.with_file_name("examples").join("commerce");
    let service = Service::default();
    for (file, path, codes) in [
        (
            "orders/checkout.rs",
            "crate::inventory::stock::Stock",
            &["internal"][..],
        ),
        ("payments.rs", "crate::paging::Paging", &["undeclared"]),
        (
            "inventory/stock.rs",
            "crate::orders::Order",
            &["cycle", "undeclared"],
        ),
    ] {
        let file = commerce.join("src").join(file);
        let text = fs::read_to_string(&file).unwrap();
        let mut request = Request {
            selection: Selection {
                directory: commerce.clone(),
                ..Selection::default()
            },
            ..Request::default()
        };
        let edited = format!("{text}fn added() {{\n    let _: {path};\n}}\n");
        request.overlays.insert(file.clone(), edited).unwrap();
        let diagnostics = service.analyze(&request).unwrap().diagnostics;
        let found = diagnostics.iter().map(|found| {
            let start = found.location.range.start;
            (
                found.code.to_owned(),
                &found.location.path,
                start.line,
                start.column,
            )
        });
        let line = text.lines().count() + 2;
        let expected = codes
            .iter()
            .map(|code| (format!("spice.modules.{code}"), &file, line, 12));
        assert_eq!(Vec::from_iter(found), Vec::from_iter(expected));
    }
}
