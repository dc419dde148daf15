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
--- src/lib.rs
--- package mail
--- src/lib.rs
#[spicekit::bean]
pub fn smtp() -> u16 { 0 }
";
    let expected = ["pg", "post", "tls"].map(|name| format!("feature = {name:?}"));
    assert_eq!(refused(fixture), expected);
}
