//! The built program: its exit codes and its log.

use std::{fs, net::TcpListener, process::Command};

/// The program, in its package's folder and deaf to the developer's own variables.
pub(crate) fn commerce() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_commerce"));
    command.current_dir(env!("CARGO_MANIFEST_DIR"));
    for (name, _) in std::env::vars_os() {
        if name.to_string_lossy().starts_with("SPICE_") {
            command.env_remove(name);
        }
    }
    command.env("SPICE_HTTP_ADDRESS", "127.0.0.1:0");
    command
}

/// Runs a command to its end, and returns its exit code and its log.
fn finish(command: &mut Command) -> (Option<i32>, String) {
    let output = command.output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    let version = concat!("version=", env!("CARGO_PKG_VERSION"));
    (
        output.status.code(),
        log.replace(version, "version=VERSION"),
    )
}

#[test]
fn a_check_constructs_everything_and_does_not_listen() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let log = "\
INFO commerce: constructed version=VERSION
INFO commerce: stopping
INFO commerce: stopped
INFO commerce: check passed
";
    assert_eq!(
        finish(commerce().arg("--check").env("SPICE_HTTP_ADDRESS", address)),
        (Some(0), log.to_owned())
    );
}

#[test]
fn a_busy_port_rolls_back_and_exits_1() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    let cause = TcpListener::bind(address).unwrap_err();
    let log = format!(
        "\
INFO commerce: constructed version=VERSION
ERROR commerce: start failed bean=http cause=\"cannot listen on {address}: {cause}; \
choose another address with `spice.http.address` (SPICE_HTTP_ADDRESS)\"
INFO commerce: stopping
INFO commerce: stopped
"
    );
    assert_eq!(
        finish(commerce().env("SPICE_HTTP_ADDRESS", address.to_string())),
        (Some(1), log)
    );
}

#[test]
fn bad_settings_are_reported_together_by_key_and_source_but_not_value() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("application.toml"),
        "[payments]\ncard-limit = \"hunter2\"\n",
    )
    .unwrap();
    let mut command = commerce();
    command
        .current_dir(&folder)
        .env("SPICE_PAYMENTS_CARD_LATENCY", "hunter2")
        .args(["--set", "inventory.opening-stock=hunter2"]);
    let log = "\
ERROR commerce: invalid setting `inventory.opening-stock` (--set): \
expected a whole number from 0 to 18446744073709551615
ERROR commerce: invalid setting `payments.card-latency` (SPICE_PAYMENTS_CARD_LATENCY): \
expected a duration with a unit, such as \"5s\" or \"1h 30m\"
ERROR commerce: invalid setting `payments.card-limit` (application.toml:2): \
expected a whole number from 0 to 18446744073709551615
";
    assert_eq!(finish(&mut command), (Some(1), log.to_owned()));
}

#[test]
fn a_usage_error_exits_2() {
    let log = "\
error: unknown option `--chekc`; did you mean `--check`?

Usage: commerce [OPTIONS]

For more information, try `--help`.
";
    assert_eq!(finish(commerce().arg("--chekc")), (Some(2), log.to_owned()));
}
