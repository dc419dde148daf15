//! Large and deep inputs, each on a thread with Rust's default stack of 2 MiB.

use std::collections::BTreeMap;

use spicekit_compiler::{Analysis, Request};

use crate::harness::project::Project;

const MANY: usize = 10_000;
const LIMIT: &str = "spice.source.limit";

fn analyze(source: &str, plan: bool) -> Analysis {
    let project = Project::new(&format!(
        "--- src/beans.rs\nuse std::sync::Arc;\nuse spicekit::prelude::*;\n{source}"
    ));
    let run = || {
        project
            .answer(
                &project.fixture.selections[0],
                &Request {
                    plan,
                    ..Request::default()
                },
            )
            .unwrap()
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new()
            .stack_size(2 << 20)
            .spawn_scoped(scope, run)
            .unwrap()
            .join()
            .unwrap()
    })
}

/// How often each code is reported.
fn tally(analysis: &Analysis) -> Vec<(&'static str, usize)> {
    let mut counts = BTreeMap::new();
    for diagnostic in &analysis.diagnostics {
        *counts.entry(diagnostic.code).or_default() += 1;
    }
    Vec::from_iter(counts)
}

fn codes(source: &str) -> Vec<(&'static str, usize)> {
    tally(&analyze(source, true))
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

fn nested(open: &str, inner: &str, close: &str, depth: usize) -> String {
    format!("{}{inner}{}", open.repeat(depth), close.repeat(depth))
}

fn returning(ty: &str) -> String {
    format!("#[bean]\npub fn value() -> Box<{ty}> {{ loop {{}} }}\n")
}

#[test]
fn a_file_past_the_size_limit_is_refused() {
    assert_eq!(codes(&format!("//{}", "x".repeat(8 << 20))), [(LIMIT, 1)]);
}

#[test]
fn deep_nesting_of_every_kind_is_refused() {
    let sources = [
        ("generics", returning(&nested("Vec<", "u8", ">", MANY))),
        ("tuples", returning(&nested("(", "u8", ",)", MANY))),
        (
            "references",
            returning(&nested("&'static ", "u8", "", MANY)),
        ),
        (
            "function pointers",
            returning(&nested("fn() -> ", "u8", "", MANY)),
        ),
        ("modules", nested("pub mod inner {", "", "}", MANY)),
        (
            "imports",
            format!("use {};", nested("a::{", "b", "}", MANY)),
        ),
        (
            "arguments",
            format!(
                "#[component(aliases = {})]\npub struct Deep;",
                nested("[", "", "]", MANY)
            ),
        ),
        (
            "conditions",
            format!(
                "#[cfg({})]\npub struct Deep;",
                nested("not(", "unix", ")", MANY)
            ),
        ),
    ];
    for (kind, source) in sources {
        assert_eq!(codes(&source), [(LIMIT, 1)], "{kind}");
    }
}

#[test]
fn nesting_around_the_limit_verifies_or_is_refused() {
    for depth in [16, 60, 120, 250] {
        let found = codes(&returning(&nested("Vec<", "u8", ">", depth)));
        assert!(
            found.is_empty() || (depth > 16 && found == [(LIMIT, 1)]),
            "{depth}: {found:?}"
        );
    }
}

#[test]
fn a_function_body_may_nest_without_limit() {
    assert_eq!(
        codes(&format!(
            "#[bean]\npub fn value() -> u8 {}",
            nested("{", "1", "}", MANY)
        )),
        []
    );
}

#[test]
fn aliases_that_expand_too_far_are_refused() {
    let sources = [
        (
            "a long chain",
            lines(MANY, |n| format!("pub type A{n} = Vec<A{}>;", n + 1))
                + &format!("pub type A{MANY} = u8;"),
        ),
        (
            "doubling",
            lines(40, |n| format!("pub type A{n} = (A{0}, A{0});", n + 1)) + "pub type A40 = u8;",
        ),
        (
            "doubling arguments",
            lines(40, |n| format!("pub type B{n}<T> = B{}<(T, T)>;", n + 1))
                + "pub type B40<T> = T; pub type A0 = B0<u8>;",
        ),
        (
            "squaring",
            lines(20, |n| format!("pub type B{n}<T> = B{0}<B{0}<T>>;", n + 1))
                + "pub type B20<T> = Vec<T>; pub type A0 = B0<u8>;",
        ),
        (
            "a cycle",
            "pub type A0 = Vec<A1>; pub type A1 = Vec<A0>;".to_owned(),
        ),
    ];
    for (kind, source) in sources {
        assert_eq!(codes(&(returning("A0") + &source)), [(LIMIT, 1)], "{kind}");
    }
}

#[test]
fn long_chains_of_imports_are_refused() {
    for import in ["Leaf", "*"] {
        let chain = lines(2_000, |n| {
            format!("pub mod m{n} {{ pub use super::m{}::{import}; }}", n + 1)
        });
        assert_eq!(
            codes(&format!(
                "{}{chain}pub mod m2000 {{ pub struct Leaf; }}",
                returning("m0::Leaf")
            )),
            [(LIMIT, 1)],
            "{import}"
        );
    }
}

#[test]
fn a_descriptor_that_doubles_is_refused() {
    let constants = lines(40, |n| format!("const C{n}: &[u8] = &[C{0}, C{0}];", n + 1));
    let annotation = "pub use spicekit::inert as big;\npub const BIG: spicekit::sdk::Definition = Definition { targets: C0 };\n#[big]\npub struct Marked;";
    assert_eq!(
        codes(&format!("{annotation}\n{constants}const C40: u8 = 0;")),
        [("spice.annotation.not-literal", 1)]
    );
}

fn chain(last: &str) -> String {
    lines(MANY - 1, |n| {
        format!("#[component] pub struct B{n}(Arc<B{}>);", n + 1)
    }) + &format!("#[component] pub struct B{}{last};", MANY - 1)
}

#[test]
fn a_chain_of_ten_thousand_beans_verifies() {
    let analysis = analyze(&chain(""), true);
    assert_eq!(tally(&analysis), [("spice.graph.deep", 1)]);
    let model = &analysis.applications[0].model;
    let order = model.order.iter().map(|&id| model.beans[id].name.clone());
    assert!(order.eq((0..MANY).rev().map(|n| format!("b{n}"))));
}

#[test]
fn a_ring_of_ten_thousand_beans_is_one_cycle() {
    assert_eq!(codes(&chain("(Arc<B0>)")), [("spice.graph.cycle", 1)]);
}

#[test]
fn ten_thousand_missing_dependencies_are_all_reported() {
    let source = lines(MANY, |n| {
        format!("pub struct M{n}; #[component] pub struct B{n}(Arc<M{n}>, Option<Arc<M{n}>>);")
    });
    assert_eq!(codes(&source), [("spice.graph.missing-dependency", MANY)]);
}

#[test]
fn thousands_of_settings_implementations_and_routes_in_one_file_verify() {
    let count = 2_000;
    let source = lines(count, |n| {
        format!(
            "#[config(prefix = \"group{n}\")] pub struct S{n} {{ size: u8 }}
            #[component(implements(Rule))] pub struct B{n}(#[setting(key = \"single.n{n}\")] u8);
            impl Rule for B{n} {{}}
            #[get(\"/r{n}\")] pub async fn route{n}(bean: &B{n}) {{}}"
        )
    });
    let analysis = analyze(
        &format!(
            "pub trait Rule: Send + Sync {{}}\n#[component] pub struct All(Vec<Arc<dyn Rule>>);\n{source}"
        ),
        false,
    );
    assert_eq!(tally(&analysis), []);
    let model = &analysis.applications[0].model;
    assert_eq!(
        (model.beans.len(), model.routes.len()),
        (3 * count + 1, count)
    );
}
