use super::fixture::Fixture;
use crate::{Cancellation, CargoError};

/// The kind of failure. The words are Cargo's, and change between its versions.
fn kind(fixture: &Fixture, arguments: &str) -> &'static str {
    match fixture.load(arguments).unwrap_err() {
        CargoError::Cancelled => "cancelled",
        CargoError::NotDownloaded { .. } => "not downloaded",
        CargoError::Usage { .. } => "usage",
        CargoError::Failed { .. } => "failed",
    }
}

#[test]
fn only_what_fetching_would_mend_is_called_not_downloaded() {
    let fixture = Fixture::new();
    fixture.library("../store", "");
    for (dependency, arguments, expected) in [
        ("serde = '1'", "", "not downloaded"),
        (
            "remote.git = 'file:///nowhere/remote'",
            "",
            "not downloaded",
        ),
        (
            "store = { path = '../../../store', version = '2' }",
            "",
            "failed",
        ),
        ("store.path = '../../../missing'", "", "failed"),
        ("not toml", "", "failed"),
        ("", "--locked", "failed"),
        ("", "--target no-such-target", "failed"),
    ] {
        fixture.application("shop", dependency);
        assert_eq!(
            kind(&fixture, arguments),
            expected,
            "{dependency} {arguments}"
        );
    }
}

#[test]
fn a_missing_program_is_named() {
    for variable in ["CARGO", "RUSTC"] {
        let mut fixture = Fixture::new();
        fixture.application("shop", "");
        let program = fixture.root.join("missing");
        let cause = std::process::Command::new(&program).output().unwrap_err();
        fixture.set(variable, &program);
        let message = format!(
            "could not run `{}`: {cause}; install Rust, or name its programs in `CARGO` and `RUSTC`",
            program.display()
        );
        assert_eq!(fixture.load(""), Err(CargoError::Failed { message }));
    }
}

#[test]
fn a_cancelled_load_gives_no_answer_even_from_the_cache() {
    let fixture = Fixture::new();
    fixture.application("shop", "");
    fixture.load("").unwrap();
    let cancellation = Cancellation::new();
    cancellation.cancel();
    assert_eq!(
        fixture.load_in("", "", &cancellation),
        Err(CargoError::Cancelled)
    );
}

#[cfg(unix)]
#[test]
fn cancellation_ends_a_running_command() {
    use std::process::{Command, Stdio};

    let folder = tempfile::tempdir().unwrap();
    let marker = folder.path().join("pid");
    let mut command = Command::new("sh");
    command
        .args(["-c", "echo $$ > new && mv new pid && exec sleep 600"])
        .current_dir(&folder);
    let cancellation = Cancellation::new();
    let result = std::thread::scope(|scope| {
        let running = scope.spawn(|| crate::cargo::process::run(&mut command, &cancellation));
        while !marker.exists() && !running.is_finished() {
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        cancellation.cancel();
        running.join().unwrap()
    });
    assert_eq!(result, Err(CargoError::Cancelled));
    let mut probe = Command::new("sh");
    probe
        .args(["-c", "kill -0 $(cat pid)"])
        .current_dir(&folder)
        .stderr(Stdio::null());
    assert!(!probe.status().unwrap().success());
}
