//! The check behind `guard!`, on a package with a library, a binary and a sibling.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use spicekit_lexical::guard::{GuardError, VERSION, check, digest_crate, digest_manifest};
use tempfile::TempDir;

struct Generated {
    root: TempDir,
    arguments: String,
}

impl Generated {
    fn new() -> Generated {
        let mut generated = Generated {
            root: tempfile::tempdir().unwrap(),
            arguments: String::new(),
        };
        generated.write("Cargo.toml", "[dependencies]\nstore.path = '../store'");
        generated.write("src/lib.rs", "pub mod spicegen; #[other::get] fn a() {}");
        generated.write("src/main.rs", "mod größe; #[application] fn main() {}");
        generated.write("src/größe.rs", "#[bean] fn size() {}");
        generated.write("../store/Cargo.toml", "");
        generated.write("../store/src/lib.rs", "");
        let mut arguments = format!("version {VERSION}; foreign \"other::get\";");
        for manifest in ["Cargo.toml", "../store/Cargo.toml"] {
            arguments += &format!(
                "manifest {manifest:?} {:?};",
                digest_manifest(&generated.path(manifest)).unwrap()
            );
        }
        let foreign = BTreeSet::from(["other::get".to_owned()]);
        for root in ["src/lib.rs", "src/main.rs", "../store/src/lib.rs"] {
            let digest = digest_crate(&generated.path(root), &foreign, &|path| {
                fs::read_to_string(path).ok()
            });
            let files: Vec<_> = digest
                .files
                .iter()
                .map(|(file, hash)| format!("{file:?} {hash:?};"))
                .collect();
            arguments += &format!("crate {root:?} {{ {} }}", files.concat());
        }
        generated.arguments = arguments;
        generated
    }

    fn path(&self, path: &str) -> PathBuf {
        self.root.path().join("my app").join(path)
    }

    fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    fn check(&self) -> Result<Vec<PathBuf>, GuardError> {
        check(&self.arguments, &self.path(""))
    }
}

fn stale(files: &[&str]) -> Result<Vec<PathBuf>, GuardError> {
    Err(GuardError::Stale(
        files.iter().map(|file| (*file).to_owned()).collect(),
    ))
}

#[test]
fn fresh_wiring_passes_and_names_the_files_of_the_binary() {
    let generated = Generated::new();
    assert_eq!(
        generated.check(),
        Ok(vec![
            generated.path("src/größe.rs"),
            generated.path("src/main.rs")
        ])
    );
}

#[test]
fn every_changed_file_is_named() {
    let generated = Generated::new();
    generated.write("Cargo.toml", "");
    generated.write("src/größe.rs", "");
    generated.write("../store/src/lib.rs", "#[bean] fn pool() {}");
    assert_eq!(
        generated.check(),
        stale(&["../store/src/lib.rs", "Cargo.toml", "src/größe.rs"])
    );
}

#[test]
fn a_root_that_is_gone_is_stale() {
    let generated = Generated::new();
    fs::remove_file(generated.path("src/main.rs")).unwrap();
    assert_eq!(generated.check(), stale(&["src/größe.rs", "src/main.rs"]));
}

#[test]
fn a_packaged_crate_checks_only_its_own_source() {
    let generated = Generated::new();
    let fresh = generated.check();
    fs::remove_dir_all(generated.path("../store")).unwrap();
    assert_eq!(generated.check(), fresh);
    generated.write("Cargo.toml.orig", "");
    generated.write("Cargo.toml", "[dependencies]\nstore = '1'");
    generated.write("../store/src/lib.rs", "#[bean] fn of_another_version() {}");
    assert_eq!(generated.check(), fresh);
    generated.write("src/größe.rs", "");
    assert_eq!(generated.check(), stale(&["src/größe.rs"]));
}

#[test]
fn errors_say_what_to_do() {
    let message = |arguments| check(arguments, "".as_ref()).unwrap_err().to_string();
    assert_eq!(
        message("version 99; new syntax"),
        "the generated wiring has guard version 99, but this `spicekit` checks version 1; \
         run `spice generate` with the `spice` command of the same release as `spicekit`"
    );
    for damaged in [
        "",
        "version x;",
        "version 1; <<<<<<< HEAD",
        "version 1; crate \"a\" { \"b\"; }",
    ] {
        assert_eq!(
            message(damaged),
            "the generated guard is damaged; run `spice generate`"
        );
    }
    assert_eq!(
        GuardError::Stale("abcdefg".chars().map(String::from).collect()).to_string(),
        "the generated wiring is out of date: `a`, `b`, `c`, `d`, `e`, and 2 more changed; run `spice generate`"
    );
}
