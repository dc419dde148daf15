//! Faulty and extreme input gets a positioned answer, on a test thread's small stack.

use expect_test::expect;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use spicekit_source::syntax::ItemKind;
use spicekit_source::{OverlayError, Overlays, ResolveErrorKind, SourceProblemKind};

use crate::fixture::{load_file, probes, problems, report};

fn problem_kinds(text: &str) -> Vec<SourceProblemKind> {
    load_file(text)
        .0
        .problems()
        .iter()
        .map(|problem| problem.kind)
        .collect()
}

fn resolve_probe(text: &str) -> Result<String, ResolveErrorKind> {
    let (program, app) = load_file(text);
    assert_eq!(program.problems(), []);
    let probe = probes(&program, app)[0];
    let ItemKind::Function(signature) = &program.item(probe).kind else {
        panic!("a probe is a function")
    };
    let key = program
        .resolve_type(probe, &signature.parameters[0].ty)
        .map_err(|error| error.kind)?;
    Ok(program.spell(&key, app).unwrap())
}

#[test]
fn syntax_errors_say_where_and_what_to_do() {
    let texts = [
        "fn a() {\n    call(1;\n}",
        "fn a() {\n    if b {\n}",
        "fn a() {} }",
        "fn a() {\n    let é = \"open;\n}",
        "/* open",
        "struct A { b: u8 c: u8 }",
        "const A: u8 = 1\npub struct B;",
        "struct A;\nstruct",
        "fn a(b: Vec<u8) {}",
        "#[cfg(not(a, b))] struct A;",
        "struct 🦀;",
    ];
    let reports: String = texts
        .iter()
        .map(|text| problems(&load_file(text).0))
        .collect();
    expect![[r#"
        Syntax at /app/src/lib.rs:2 `(`: this `(` is never closed; add the missing `)` before the `}` on line 3
        Syntax at /app/src/lib.rs:1 `{`: this `{` is never closed; add the missing `}` to it, or to a group inside it
        Syntax at /app/src/lib.rs:1 `}`: this `}` closes nothing; remove it, or add the delimiter that it should close
        Syntax at /app/src/lib.rs:2 `"`: this string never ends; add the closing `"`, here or to an earlier string
        Syntax at /app/src/lib.rs:1 `/`: this comment never ends; add the closing `*/`, here or to an earlier comment
        Syntax at /app/src/lib.rs:1 `c`: expected `,`; correct the syntax here; `cargo check` may say more
        Syntax at /app/src/lib.rs:2 `pub`: expected `;`; correct the syntax here; `cargo check` may say more
        Syntax at /app/src/lib.rs:2 `struct`: unexpected end of input, expected identifier; correct the syntax here; `cargo check` may say more
        Syntax at /app/src/lib.rs:1 `)`: expected `,`; correct the syntax here; `cargo check` may say more
        Syntax at /app/src/lib.rs:1 `#[cfg(not(a, b))]`: this `cfg` predicate is malformed; write a predicate such as `unix`, `feature = "name"` or `all(a, not(b))`
        Syntax at /app/src/lib.rs:1 `🦀`: this character or literal is not valid in Rust; correct the syntax here; `cargo check` may say more
    "#]].assert_eq(&reports);
}

/// Each nests by repeating its middle two parts.
const NESTINGS: &[[&str; 5]] = &[
    ["type A = ", "&", "u8", "", ";"],
    ["type A = ", "*const ", "u8", "", ";"],
    ["type A = ", "Vec<", "u8", ">", ";"],
    ["type A = ", "Map<u8, ", "u8", ">", ";"],
    ["type A = ", "<", "u8", " as B>::C", ";"],
    ["type A = ", "(", "u8", ",)", ";"],
    ["type A = ", "fn() -> ", "u8", "", ";"],
    ["type A = ", "dyn Fn(u8, u8) -> ", "u8", "", ";"],
    ["enum A { B = ", "", "1", " << 1", " }"],
    ["use ", "a::", "b", "", ";"],
    ["enum A { B = ", "-", "1", "", " }"],
    ["enum A { B = ", "!", "1", "", " }"],
    ["enum A { B = ", "", "1", " + 1", " }"],
    ["enum A { B = ", "", "a", "()", " }"],
    ["enum A { B = ", "|a, b| ", "1", "", " }"],
    ["enum A { B = ", "return ", "1", "", " }"],
    ["enum A { B = ", "if a {} else ", "{}", "", " }"],
    ["fn a(", "&", "b", "", ": u8) {}"],
    ["#[", "cfg_attr(unix, ", "a", ")", "] struct A;"],
    ["#[a(", "b = ", "1", "", ")] struct A;"],
    ["", "mod a { ", "", "}", ""],
];

fn nested([before, open, core, close, after]: [&str; 5], depth: usize) -> String {
    [
        before,
        &open.repeat(depth),
        core,
        &close.repeat(depth),
        after,
    ]
    .concat()
}

#[test]
fn deep_nesting_is_refused_before_parsing() {
    for &nesting in NESTINGS {
        assert_eq!(problem_kinds(&nested(nesting, 20)), [], "{nesting:?}");
        assert_eq!(
            problem_kinds(&nested(nesting, 20_000)),
            [SourceProblemKind::Limit],
            "{nesting:?}"
        );
    }
}

#[test]
fn nesting_near_the_limit_fits_the_stack() {
    for &nesting in NESTINGS {
        for depth in [63, 84, 126, 250] {
            let kinds = problem_kinds(&nested(nesting, depth));
            assert!(
                matches!(*kinds, [] | [SourceProblemKind::Limit]),
                "{nesting:?} {depth}"
            );
        }
    }
    let ty = nested(["", "Vec<", "u8", ">", ""], 120);
    assert_eq!(
        resolve_probe(&format!("fn probe(_: {ty}) {{}}")),
        Ok(ty.replace("Vec", "std::vec::Vec"))
    );
}

#[test]
fn bodies_initializers_and_macros_may_nest_without_limit() {
    for [before, after] in [
        ["fn a() { ", " }"],
        ["const A: u8 = ", ";"],
        ["static A: u8 = ", ";"],
        ["a! { ", " }"],
        ["macro_rules! a { () => { ", " } }"],
    ] {
        assert_eq!(
            problem_kinds(&nested([before, "(-", "1", ")", after], 20_000)),
            [],
            "{before}"
        );
    }
}

#[test]
fn long_flat_files_are_within_the_limits() {
    for text in [
        "#[a] /// b\n".repeat(2000) + "struct A;",
        "impl<T> A for B<T> {}".repeat(2000),
        format!("enum A {{ {} }}", "B = 1 << 2 | C, ".repeat(2000)),
    ] {
        assert_eq!(problem_kinds(&text), [], "{}", &text[..30]);
    }
}

#[test]
fn expansion_is_bounded() {
    let chain =
        |count: usize, link: &dyn Fn(usize) -> String| (1..=count).map(link).collect::<String>();
    for text in [
        "type A = B; type B = Vec<A>; fn probe(_: A) {}".to_owned(),
        "struct A<T = A>(T); fn probe(_: A) {}".to_owned(),
        "const N: usize = N; fn probe(_: [u8; N]) {}".to_owned(),
        "impl Vec<Self> { fn probe(_: Self) {} }".to_owned(),
        chain(60, &|n| format!("type A{n} = (A{0}, A{0});", n - 1))
            + "type A0 = u8; fn probe(_: A60) {}",
        chain(30, &|n| format!("type A{n}<T> = A{0}<A{0}<T>>;", n - 1))
            + "type A0<T> = Vec<T>; fn probe(_: A30<u8>) {}",
        chain(2000, &|n| format!("use A{} as A{n};", n - 1)) + "struct A0; fn probe(_: A2000) {}",
    ] {
        assert_eq!(
            resolve_probe(&text),
            Err(ResolveErrorKind::Limit),
            "{}",
            &text[..30]
        );
    }
    assert_eq!(
        problem_kinds("macro_rules! a { () => { a!(); } } a!();"),
        [SourceProblemKind::Limit]
    );
}

#[test]
fn siblings_may_all_import_a_name_through_their_parents_globs() {
    for more in ["", "use super::*;", "pub use std::fmt::*;"] {
        let sibling = |n| format!("pub use m{n}::*; mod m{n} {{ use super::User; {more} }}");
        let siblings: String = (0..150).map(sibling).collect();
        let rest = "pub use user::*; mod user { pub struct User; } fn probe(_: User) {}";
        assert_eq!(
            resolve_probe(&(siblings + rest)),
            Ok("crate::User".to_owned())
        );
    }
}

#[test]
fn modules_that_hide_a_name_may_all_pass_on_each_others_globs() {
    for more in ["", "pub use crate::user::*;"] {
        for is_cyclic in [false, true] {
            let module = |n| {
                let others = (0..40).filter(|&other| other > n || (is_cyclic && other < n));
                let globs: String = others
                    .map(|it| format!("pub use crate::m{it}::*;"))
                    .collect();
                format!("mod m{n} {{ use crate::user::User; {globs} {more} }}")
            };
            let modules: String = (0..40).map(module).collect();
            let rest = "use m0::*; use user::*; mod user { pub struct User; } fn probe(_: User) {}";
            assert_eq!(
                resolve_probe(&(modules + rest)),
                Ok("crate::user::User".to_owned())
            );
        }
    }
}

#[test]
fn a_web_of_globs_resolves() {
    let modules: String = (0..150).map(|n| format!("pub use m{n}::*; mod m{n} {{ use super::*; use Kind{n}::*; pub enum Kind{n} {{}} }}")).collect();
    assert_eq!(
        resolve_probe(
            &(modules.clone() + "mod z { use super::*; fn probe(_: Option<Kind149>) {} }")
        ),
        Ok("std::option::Option<crate::Kind149>".to_owned())
    );
    assert_eq!(
        resolve_probe(&(modules + "fn probe(_: Missing) {}")),
        Err(ResolveErrorKind::Unresolved)
    );
}

#[test]
fn overlays_are_bounded() {
    let mut overlays = Overlays::default();
    assert_eq!(
        overlays.insert("a.rs".into(), String::new()),
        Err(OverlayError::Relative("a.rs".into()))
    );
    assert_eq!(
        overlays.insert("/a.rs".into(), " ".repeat(9 << 20)),
        Err(OverlayError::TooLarge("/a.rs".into()))
    );
    let refused = (0..5000).position(|n| {
        overlays
            .insert(format!("/{n}.rs").into(), String::new())
            .is_err()
    });
    assert_eq!(refused, Some(4096));
    assert_eq!(
        overlays.insert("/x/../0.rs".into(), "new".to_owned()),
        Ok(())
    );
}

const SAMPLE: &str = r#"use std :: { sync :: { self , * } , fmt as é } ; # [ a ( b = "c" , d ( E < F > ) , [ 1 , - 2.0 ] ) ] pub ( crate ) struct S < 'a , T = u8 , const N : usize = 1 > { f : & 'a T }
macro_rules ! m { ( $ ( $ i : item ) * ) => { $ ( # [ cfg ( unix ) ] $ i ) * } } m ! { type A = [ u8 ; 2 ] ; } const C : S = S { f : & 1 , .. D } ;
mod n { pub use super :: * ; } impl S < 'static > { fn probe ( a : Self , b : n :: A , c : Arc < dyn Fn ( & str ) -> u8 > ) { use x :: { y as z } ; # [ z ] fn g ( ) { } } }"#;

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn mangled_source_gets_one_repeatable_answer(edits in prop::collection::vec((any::<usize>(), any::<Option<usize>>()), 1..4)) {
        let mut words: Vec<&str> = SAMPLE.split_whitespace().collect();
        for (position, replacement) in edits {
            let count = words.len();
            words[position % count] = replacement.map_or("", |other| words[other % count]);
        }
        let answer = || {
            let (program, app) = load_file(&words.join(" "));
            report(&program, app)
        };
        prop_assert_eq!(answer(), answer());
    }
}
