//! `spice test`. The packages have names of their own, since all tests share one target folder.

use expect_test::expect;

use crate::modules::write_package;
use crate::project::{Project, building};

const STORE: &str = r#"
macro_rules! passing {
    ($($name:ident)*) => { $(#[test] fn $name() {})* };
}
pub mod orders {
    spicekit::module! { allowed_dependencies = [crate::r#type, crate::other, till::cards] }
    pub use crate::r#type::Kind;
    passing!(places);
    #[cfg(test)]
    mod tests {
        passing!(cancels);
    }
    // A function may have the name of the module beside it.
    passing!(returns);
    pub mod returns {
        spicekit::module! {}
        passing!(nested);
    }
}
pub mod r#type {
    spicekit::module! { allowed_dependencies = [till::cards] }
    pub struct Kind(pub till::cards::Card);
    passing!(places_a_kind);
}
pub mod orders_archive {
    spicekit::module! { allowed_dependencies = [crate::orders] }
    pub use crate::orders::Kind;
    passing!(places);
}
pub mod other {
    spicekit::module! {}
    pub mod orders {
        passing!(places);
    }
}
pub mod untested {
    spicekit::module! {}
}
passing!(unassigned);
"#;

const TILL: &str = r#"
#[cfg(feature = "cards")]
pub mod cards {
    spicekit::module! {}
    pub struct Card;
    #[test]
    fn charges() {
        assert!(!std::path::Path::new("declined").exists());
    }
}
pub mod orders {
    #[test]
    fn places() {}
}
"#;

/// The lines that say which tests ran, and how `spice` ended.
fn outline(project: &Project, lines: &[&str]) -> String {
    let run = |line: &&str| {
        let (mut reader, writer) = std::io::pipe().unwrap();
        let mut child = building(project.spice(line))
            .env("RUST_TEST_THREADS", "1")
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .spawn()
            .unwrap();
        let printed = std::io::read_to_string(&mut reader).unwrap();
        println!("{printed}");
        let starts = ["Testing ", "Round ", "error", "warning: `", "help"];
        let kept: String = (printed.lines().map(str::trim))
            .filter(|line| {
                line.contains(" ... ") || starts.iter().any(|start| line.starts_with(start))
            })
            .map(|line| format!("{line}\n"))
            .collect();
        let code = child.wait().unwrap().code().unwrap();
        format!("$ spice {line}\n{kept}[{code}]\n")
    };
    lines.iter().map(run).collect()
}

#[test]
fn exactly_the_tests_of_a_module_and_its_dependencies_run() {
    let project = Project::vacant("tested-store");
    let rest = "till = { path = \"till\", features = [\"cards\"] }\n\n[workspace]\n";
    write_package(&project, ".", "tested-store", rest);
    project.write("src/lib.rs", STORE);
    write_package(&project, "till", "till", "\n[features]\ncards = []\n");
    project.write("till/src/lib.rs", TILL);
    expect![[r#"
        $ spice test --module tested_store::orders
        Testing till::cards (1 test)
        test cards::charges ... ok
        Testing tested_store::type (1 test)
        test r#type::places_a_kind ... ok
        Testing tested_store::orders (3 tests)
        test orders::places ... ok
        test orders::returns ... ok
        test orders::tests::cancels ... ok
        [0]
        $ spice test --module tested_store::orders places --count 2
        Round 1 of 2
        Testing tested_store::type (1 test)
        test r#type::places_a_kind ... ok
        Testing tested_store::orders (1 test)
        test orders::places ... ok
        Round 2 of 2
        Testing tested_store::type (1 test)
        test r#type::places_a_kind ... ok
        Testing tested_store::orders (1 test)
        test orders::places ... ok
        [0]
        $ spice test --module tested_store::orders nested
        error: `tested_store::orders` and its dependencies have no test that matches `nested`
        [1]
        $ spice test --module tested_store::untested
        warning: `tested_store::untested` and its dependencies have no test
        [0]
        $ spice test --module tested_store::orders -- unassigned
        error: with `--module`, only options can follow `--`, and `unassigned` is none
        help: put a filter before `--`, and join a value to its option: `--test-threads=1`
        [2]
        $ spice test places
        test orders::places ... ok
        test orders_archive::places ... ok
        test other::orders::places ... ok
        test r#type::places_a_kind ... ok
        [0]
    "#]]
    .assert_eq(&outline(
        &project,
        &[
            "test --module tested_store::orders",
            "test --module tested_store::orders places --count 2",
            "test --module tested_store::orders nested",
            "test --module tested_store::untested",
            "test --module tested_store::orders -- unassigned",
            "test places",
        ],
    ));

    project.write("till/declined", "");
    expect![[r#"
        $ spice test --module tested_store::orders --count 3
        Round 1 of 3
        Testing till::cards (1 test)
        test cards::charges ... FAILED
        error: test failed, to rerun pass `-p till --lib`
        [1]
    "#]]
    .assert_eq(&outline(
        &project,
        &["test --module tested_store::orders --count 3"],
    ));
}

#[test]
fn integration_tests_go_to_the_module_that_they_are_named_after() {
    let project = Project::vacant("tested-outside");
    let rest = r#"
        [features]
        slow = []
        [[test]]
        name = "scenario"
        harness = false
        [[test]]
        name = "soak"
        required-features = ["slow"]
        [workspace]
    "#;
    write_package(&project, ".", "tested-outside", rest);
    let library = "pub mod orders { spicekit::module! {} #[test] fn inside() {} }
        pub mod domain { pub mod stock { spicekit::module! {} } }";
    project.write("src/lib.rs", library);
    project.write("tests/orders.rs", "#[test] fn by_file() {}");
    project.write("tests/stock.rs", "mod orders { #[test] fn of_stock() {} }");
    let suite = "mod orders { #[test] fn by_module() {} }
        mod stock { #[test] fn counts() {} #[test] fn counts_slowly() {} }
        mod orders_archive { #[test] fn of_nobody() {} }";
    project.write("tests/it/main.rs", suite);
    project.write("tests/scenario.rs", "fn main() { panic!() }");
    project.write("tests/soak.rs", "mod orders { #[test] fn slow() {} }");
    expect![[r#"
        $ spice test --module tested_outside::orders
        Testing tested_outside::orders (1 test)
        test orders::inside ... ok
        Testing tested_outside::orders (1 test in `it`)
        test orders::by_module ... ok
        Testing tested_outside::orders (1 test in `orders`)
        test by_file ... ok
        [0]
        $ spice test --module tested_outside::domain::stock -- --skip=slow
        Testing tested_outside::domain::stock (1 test in `it`)
        test stock::counts ... ok
        Testing tested_outside::domain::stock (1 test in `stock`)
        test orders::of_stock ... ok
        [0]
    "#]]
    .assert_eq(&outline(
        &project,
        &[
            "test --module tested_outside::orders",
            "test --module tested_outside::domain::stock -- --skip=slow",
        ],
    ));
}

#[test]
fn a_count_or_a_timeout_of_zero_is_refused() {
    let project = Project::vacant("nothing");
    let lines = ["test --count 0", "test --timeout 0s", "test --timeout soon"];
    expect![[r#"
        $ spice test --count 0
        error: invalid value '0' for '--count <N>': number would be zero for non-zero type
        [2]
        $ spice test --timeout 0s
        error: invalid value '0s' for '--timeout <DURATION>': it must be longer than zero
        [2]
        $ spice test --timeout soon
        error: invalid value 'soon' for '--timeout <DURATION>': expected number at 0
        [2]
    "#]]
    .assert_eq(&outline(&project, &lines));
}

#[cfg(unix)]
#[test]
fn a_timeout_ends_what_the_tests_started() {
    let project = Project::vacant("hanging");
    write_package(&project, ".", "hanging", "");
    let source = r#"
        spicekit::module! {}
        #[test]
        fn returns() {}
        fn main() {}
        #[test]
        fn hangs() {
            let script = "touch started; sleep 300; echo survived";
            std::process::Command::new("sh").args(["-c", script]).status().unwrap();
        }
    "#;
    project.write("src/main.rs", source);
    // The child shares the pipe that is read to its end, so one that survived would be heard.
    let run = |arguments: &str| {
        let output = building(project.spice(arguments)).output().unwrap();
        project.transcript(&output)
    };
    let transcript = run("test --module hanging returns --timeout 1h");
    assert!(transcript.ends_with("[0]\n"), "{transcript}");

    // On a loaded machine, the time may run out before the test begins.
    let has_started = [2, 8, 32, 128].into_iter().any(|seconds| {
        let transcript = run(&format!("test --module hanging hangs --timeout {seconds}s"));
        let limit = humantime::format_duration(std::time::Duration::from_secs(seconds));
        let ending = format!("error: the tests did not end within {limit}\n[1]\n");
        assert!(transcript.ends_with(&ending), "{transcript}");
        assert!(!transcript.contains("survived"), "{transcript}");
        project.directory.join("started").exists()
    });
    assert!(has_started);
}
