//! Runs the macros in rustc, on one fixture package.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use expect_test::expect;
use spicekit_lexical::guard::{VERSION, digest_crate};

const MAIN: &str = "#[spicekit_macros::inert]\nfn main() { app::run() }";

struct Fixture {
    folder: PathBuf,
}

impl Fixture {
    fn create() -> Fixture {
        let package = Path::new(env!("CARGO_MANIFEST_DIR"));
        let fixture = Fixture {
            folder: Path::new(env!("CARGO_TARGET_TMPDIR")).join("macro fixture"),
        };
        for entry in fs::read_dir(package.join("tests/fixture")).unwrap() {
            let entry = entry.unwrap();
            // Saved as an editor on Windows might.
            let text = fs::read_to_string(entry.path()).unwrap();
            let text = format!("\u{feff}{}", text.lines().collect::<Vec<_>>().join("\r\n"));
            fixture.write(entry.file_name().to_str().unwrap(), &text);
        }
        fixture.write(
            "Cargo.lock",
            &fs::read_to_string(package.join("../../Cargo.lock")).unwrap(),
        );
        let head = |name| format!("[package]\nname = '{name}'\nedition = '2024'\n");
        fixture.write(
            "maker/Cargo.toml",
            &(head("maker") + "[lib]\npath = '../maker.rs'"),
        );
        fixture.write(
            "wrapper/Cargo.toml",
            &(head("wrapper") + "[lib]\npath = '../wrapper.rs'\nproc-macro = true"),
        );
        let manifest = format!(
            "[workspace]
             [lib]
             path = 'lib.rs'
             [[bin]]
             name = 'app'
             path = 'main.rs'
             test = false
             [features]
             hidden = []
             [dependencies]
             maker.path = 'maker'
             wrapper.path = 'wrapper'
             spicekit-macros.path = {package:?}
             [profile.dev]
             debug = false"
        );
        fixture.write("Cargo.toml", &(head("app") + &manifest));
        fixture.write("main.rs", MAIN);
        fixture.generate();
        fixture
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Writes a guard into the library that covers the binary.
    fn generate(&self) {
        let read = |path: &Path| fs::read_to_string(path).ok();
        let digest = digest_crate(&self.folder.join("main.rs"), &BTreeSet::new(), &read);
        let hash = &digest.files["main.rs"];
        let call = format!(
            "spicekit_macros::guard! {{ version {VERSION}; crate \"main.rs\" {{ \"main.rs\" {hash:?}; }} }}"
        );
        self.write("spicegen.rs", &call);
    }

    /// Whether Cargo succeeded, and its diagnostics, one a line and in order of their text.
    fn cargo(&self, arguments: &[&str]) -> String {
        let output = Command::new(env!("CARGO"))
            .args(arguments)
            .args([
                "--offline",
                "--quiet",
                "--color=never",
                "--message-format=short",
                "--target-dir=target",
            ])
            .current_dir(&self.folder)
            .output()
            .unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        let mut lines: Vec<_> = stderr
            .lines()
            .filter(|line| !line.starts_with("error: could not compile `app`"))
            // Only a file's name is the same on every machine.
            .map(|line| match line.split_once(".rs:") {
                Some((path, rest)) => format!(
                    "{}.rs:{rest}\n",
                    Path::new(path).file_name().unwrap().display()
                ),
                None => format!("{line}\n"),
            })
            .collect();
        lines.sort();
        format!(
            "{}\n{}",
            if output.status.success() {
                "passed"
            } else {
                "failed"
            },
            lines.concat()
        )
    }
}

#[test]
fn the_macros_work_in_rustc() {
    let fixture = Fixture::create();
    assert_eq!(fixture.cargo(&["test"]), "passed\n");
    assert_eq!(fixture.cargo(&["check"]), "passed\n");

    // Only the binary changes, which Cargo alone would not recheck the library for.
    fixture.write(
        "main.rs",
        &MAIN.replace("app::run()", "app::run(); app::run()"),
    );
    assert_eq!(fixture.cargo(&["check"]), "passed\n");
    fixture.write("main.rs", &MAIN.replace("inert", "inert(primary)"));
    expect![[r#"
        failed
        spicegen.rs:1:1: error: the generated wiring is out of date: `main.rs` changed; run `spice generate`
    "#]].assert_eq(&fixture.cargo(&["check"]));
    fixture.generate();

    expect![[r#"
        failed
        built.rs:1:1: error: `spice` cannot see this annotation, because a build script wrote it; move it, and its item, into a source file of the package
        hidden.rs:12:5: error: `spice` cannot see this annotation, because it is inside a function body or comes from a macro; write it, and its item, directly in a module or an impl block
        hidden.rs:18:40: error[E0432]: unresolved import `Misspelled`: no external crate `Misspelled`
        hidden.rs:22:5: error: `spice` cannot see this annotation, because it is inside a function body or comes from a macro; write it, and its item, directly in a module or an impl block
        hidden.rs:3:1: error: `spice` cannot see this annotation, because it is inside a function body or comes from a macro; write it, and its item, directly in a module or an impl block
        hidden.rs:5:1: error: `spice` cannot see this annotation, because it is inside a function body or comes from a macro; write it, and its item, directly in a module or an impl block
        hidden.rs:7:10: error: `spice` cannot see this annotation, because it is inside a function body or comes from a macro; write it, and its item, directly in a module or an impl block
        hidden.rs:8:1: error: `spice` cannot see this annotation, because it is inside a function body or comes from a macro; write it, and its item, directly in a module or an impl block
    "#]].assert_eq(&fixture.cargo(&["check", "--features=hidden"]));
}
