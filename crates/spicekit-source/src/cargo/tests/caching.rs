use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use super::fixture::Fixture;
use crate::cargo::inputs::Inputs;

/// An entry is written again exactly when Cargo was asked.
fn entries(folder: PathBuf) -> Vec<(PathBuf, SystemTime, Vec<u8>)> {
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut entries: Vec<_> = paths
        .map(|path| {
            (
                path.clone(),
                path.metadata().unwrap().modified().unwrap(),
                fs::read(path).unwrap(),
            )
        })
        .collect();
    entries.sort();
    entries
}

#[test]
fn each_input_invalidates_the_entry() {
    let fixture = Fixture::new();
    fixture.application("shop", "store.path = '../../../other/store'");
    fixture.write(
        "../other/Cargo.toml",
        "[workspace]\npackage.version = '1.0.0'",
    );
    fixture.write(
        "../other/store/Cargo.toml",
        "[package]\nname = 'store'\nversion.workspace = true",
    );
    fixture.write("../other/store/src/lib.rs", "");
    let mut previous = fixture.load("").unwrap();
    let changes: [&dyn Fn(); 9] = [
        &|| fixture.write("crates/shop/src/lib.rs", ""),
        &|| fixture.write("crates/shop/src/bin/one.rs", ""),
        &|| fixture.write("crates/shop/src/bin/two/main.rs", ""),
        &|| fs::remove_file(fixture.root.join("crates/shop/src/main.rs")).unwrap(),
        &|| fixture.application("admin", ""),
        &|| fixture.application("admin", "[features]\ndefault = []"),
        &|| {
            fixture.library(
                "../kit",
                "metadata.spice.framework = true\n[features]\ndefault = []",
            )
        },
        &|| {
            fixture.write(
                "../other/Cargo.toml",
                "[workspace]\npackage.version = '1.0.1'",
            )
        },
        &|| fixture.write("../.cargo/config.toml", "build.rustflags = '--cfg changed'"),
    ];
    for (index, change) in changes.iter().enumerate() {
        change();
        let current = fixture.load("").unwrap();
        assert_ne!(current, previous, "change {index}");
        previous = current;
    }
    fs::remove_dir_all(previous.cache_directory()).unwrap();
    assert_eq!(
        format!("{:?}", fixture.load("").unwrap()),
        format!("{previous:?}")
    );
}

#[test]
fn the_lock_file_picks_the_version() {
    let fixture = Fixture::new();
    fixture.publish("codec@1.0.0", "");
    fixture.publish("codec@1.1.0", "");
    fixture.application("shop", "codec = '1'");
    let newest = fixture.describe("");
    let lock = fs::read_to_string(fixture.root.join("Cargo.lock")).unwrap();
    fixture.write("Cargo.lock", &lock.replace("1.1.0", "1.0.0"));
    assert_ne!(fixture.describe(""), newest);
    assert_eq!(fixture.describe(""), newest.replace("1.1.0", "1.0.0"));

    fs::remove_dir_all(fixture.root.join("../vendor")).unwrap();
    assert!(fixture.load("").is_err());
}

#[test]
fn the_entry_is_found_in_a_configured_target_folder() {
    let mut fixture = Fixture::new();
    fixture.application("shop", "");
    fixture.write(".cargo/config.toml", "build.target-dir = 'configured'");
    for folder in ["configured", "from variable"] {
        let cache = fixture.load("").unwrap().cache_directory();
        assert_eq!(cache, fixture.root.join(folder).join("spice"));
        let written = entries(cache.clone());
        fixture.load("").unwrap();
        assert_eq!(entries(cache), written);
        fixture.set("CARGO_TARGET_DIR", "from variable");
    }
}

#[test]
fn a_write_during_the_query_is_noticed() {
    let fixture = Fixture::new();
    let mut inputs = Inputs::default();
    inputs.add_workspace(&fixture.root, &toml::Table::new());
    let start = SystemTime::now();
    assert!(!inputs.written_since(start));
    let manifest = fs::File::options()
        .write(true)
        .open(fixture.root.join("Cargo.toml"))
        .unwrap();
    manifest
        .set_modified(SystemTime::now() + std::time::Duration::from_secs(2))
        .unwrap();
    assert!(inputs.written_since(start));
}

#[cfg(unix)]
#[test]
fn a_warm_load_starts_no_process_until_the_toolchain_changes() {
    use std::process::Command;

    let mut fixture = Fixture::new();
    fixture.application("shop", "");
    let log = fixture.root.with_file_name("log");
    let toolchain = std::path::Path::new(env!("CARGO")).parent().unwrap();
    for (variable, name) in [("CARGO", "cargo"), ("RUSTC", "rustc")] {
        let script = format!(
            "#!/bin/sh\necho >> '{}'\nexec '{}' \"$@\"\n",
            log.display(),
            toolchain.join(name).display()
        );
        let path = fixture.root.with_file_name(name);
        // Written here, the file could still be open in another test's child when it is run.
        let mut shell = Command::new("sh");
        shell
            .args(["-c", r#"printf %s "$0" > "$1" && chmod +x "$1""#, &script])
            .arg(&path);
        assert!(shell.status().unwrap().success());
        fixture.set(variable, path);
    }
    fixture.set("RUSTUP_HOME", fixture.root.with_file_name("rustup"));
    let starts_processes = || {
        fixture
            .load_in("crates/shop/src", "", &crate::Cancellation::new())
            .unwrap();
        fs::remove_file(&log).is_ok()
    };
    assert_eq!([starts_processes(), starts_processes()], [true, false]);
    fixture.write("crates/shop/src/main.rs", "fn main() {}");
    fixture.write("crates/shop/src/orders.rs", "");
    assert!(!starts_processes());
    for file in ["rust-toolchain.toml", "../rustup/settings.toml"] {
        fixture.write(file, "");
        assert_eq!(
            [starts_processes(), starts_processes()],
            [true, false],
            "{file}"
        );
    }
}
