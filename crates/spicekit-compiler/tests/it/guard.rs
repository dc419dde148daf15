//! What the generated guard holds a build to.

use crate::harness::project::Project;

/// What stands between `start` and `end`, on each line of the guard that has both.
fn entries(fixture: &str, start: &str, end: &str) -> Vec<String> {
    let mut analysis = Project::new(fixture).analyze();
    assert_eq!(analysis.diagnostics, []);
    let files = analysis.applications.remove(0).plan.unwrap().files;
    let guard = files.iter().find(|file| file.path == "guard.rs").unwrap();
    let lines = guard.content.lines();
    lines
        .filter_map(|line| line.trim().strip_prefix(start)?.strip_suffix(end))
        .map(str::to_owned)
        .collect()
}

/// The predicates under which the build fails.
fn refused(fixture: &str) -> Vec<String> {
    entries(fixture, "#[cfg(", ")]")
}

#[test]
fn a_condition_that_mentions_test_is_guarded_outside_tests() {
    let fixture = r#"
--- src/beans.rs
#[cfg(any(test, feature = "fakes"))]
#[spicekit::bean]
pub fn fake() -> u8 { 0 }
#[cfg(not(test))]
#[spicekit::bean]
pub fn real() -> u16 { 0 }
"#;
    assert_eq!(
        refused(fixture),
        [r#"all(not(test), any(test, feature = "fakes"))"#]
    );
    assert_eq!(
        refused(&format!("{fixture}--- select shop features=fakes")),
        [r#"all(not(test), not(any(test, feature = "fakes")))"#]
    );
}

#[test]
fn a_feature_that_brings_in_a_crate_with_beans_is_guarded() {
    let fixture = "
--- package shop depends=storage paths=storage,mail \
    declares=pg:storage/pg,zip:storage/zip,all:pg,tls:mail/tls,log:mail?/log,post:dep:mail
--- src/beans.rs
--- package storage paths=storage-pg,deflate \
    declares=pg:sql,sql:pg,sql:dep:storage-pg,zip:dep:deflate
--- src/lib.rs
--- package storage-pg
--- src/lib.rs
#[spicekit::bean]
pub fn pool() -> u8 { 0 }
--- package deflate
--- Cargo.toml
--- src/lib.rs
#[bon::builder]
pub fn deflate() {}
--- package mail
--- src/lib.rs
#[spicekit::bean]
pub fn smtp() -> u16 { 0 }
";
    let expected = ["pg", "post", "tls"].map(|name| format!("feature = {name:?}"));
    assert_eq!(refused(fixture), expected);
}

#[test]
fn an_optional_crate_may_inherit_spicekit_under_another_name() {
    let fixture = r#"
--- package shop spicekit=kit paths=mail declares=post:dep:mail
--- src/main.rs
mod spicegen;
#[kit::application]
fn main() {}
--- package mail
--- Cargo.toml
dependencies.kit.workspace = true
--- src/lib.rs
#[kit::bean]
pub fn smtp() -> u16 { 0 }
"#;
    assert_eq!(refused(fixture), [r#"feature = "post""#]);
}

/// An application with this module, beside a crate that knows Spicekit and one that does not.
fn with_libraries(module: &str) -> String {
    format!(
        "--- package shop depends=other,audit\n--- src/beans.rs\n{module}\n\
         --- package other registry no-spicekit\n--- src/lib.rs\n\
         --- package audit registry\n--- src/lib.rs\n"
    )
}

#[test]
fn another_crates_attribute_is_foreign_under_an_inactive_cfg_too() {
    let fixture = with_libraries(
        r#"
use spicekit::prelude::*;
#[cfg(windows)]
use other::wrap;
#[cfg_attr(feature = "ts", derive(TS), ts(export))]
pub struct Order { id: u8 }
#[cfg(windows)]
#[other::attr]
#[wrap]
fn service_main() {}
"#,
    );
    assert_eq!(
        entries(&fixture, "foreign \"", "\";"),
        ["other::attr", "ts", "wrap"]
    );
    assert_eq!(refused(&fixture), [""; 0]);
}

#[test]
fn what_could_be_an_annotation_stays_guarded_under_an_inactive_cfg() {
    for (imports, attribute) in [
        ("", "spicekit::component"),
        ("", "audit::audited"),
        ("", "absent::audited"),
        ("#[cfg(windows)] use spicekit::component as ts;", "ts"),
        ("#[cfg(windows)] use spicekit as other;", "other::component"),
        ("#[cfg(windows)] use spicekit::prelude::*;", "component"),
        // The prelude has this only with a feature that is off.
        ("use spicekit::prelude::*;", "stage"),
        ("#[cfg(windows)] use audit::*;", "audited"),
        ("#[cfg(windows)] use absent::*;", "audited"),
        (
            "#[cfg(windows)] #[macro_use] extern crate audit;",
            "audited",
        ),
        ("use super::*;", "audited"),
        ("#[cfg(windows)] imports!();", "audited"),
        ("mod other {}", "other::audited"),
    ] {
        let module = format!("{imports}\n#[cfg_attr(windows, derive(TS), {attribute})] struct A;");
        assert_eq!(refused(&with_libraries(&module)), ["windows"], "{module}");
    }
}
