//! The built program: its exit codes and its complaints.

use std::{fs, net::TcpListener, process::Command};

use expect_test::expect;

use crate::server::{commerce, events};

/// Runs a command to its end, and returns its exit code and the errors in its log.
fn finish(command: &mut Command) -> (Option<i32>, String) {
    let output = command.output().unwrap();
    let mut errors = String::new();
    for event in events(&String::from_utf8(output.stderr).unwrap()) {
        if event["level"] == "ERROR" {
            let parts = ["message", "bean", "cause"].map(|field| event[field].as_str());
            errors += &parts.into_iter().flatten().collect::<Vec<_>>().join(": ");
            errors += "\n";
        }
    }
    (output.status.code(), errors)
}

#[test]
fn a_check_does_not_listen() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    assert_eq!(
        finish(commerce().arg("--check").env("SPICE_HTTP_ADDRESS", address)),
        (Some(0), String::new())
    );
}

#[test]
fn the_settings_file_alone_gives_a_database_file() {
    let folder = tempfile::tempdir().unwrap();
    let settings = include_str!("../../application.toml");
    fs::write(folder.path().join("application.toml"), settings).unwrap();
    let mut command = commerce();
    command.current_dir(&folder).env_remove("DATABASE_URL");
    assert_eq!(finish(command.arg("--check")), (Some(0), String::new()));
    assert!(folder.path().join("commerce.db").is_file());
}

#[test]
fn a_busy_port_exits_1() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    let cause = TcpListener::bind(address).unwrap_err();
    let errors = format!(
        "start failed: http: cannot listen on {address}: {cause}; \
         choose another address with `spice.http.address` (SPICE_HTTP_ADDRESS)\n"
    );
    let mut command = commerce();
    command.env("SPICE_OIDC_DEVELOPMENT_PORT", "0");
    assert_eq!(
        finish(command.env("SPICE_HTTP_ADDRESS", address.to_string())),
        (Some(1), errors)
    );
}

#[test]
fn development_tokens_are_refused_on_a_public_address() {
    let (code, errors) = finish(
        commerce()
            .arg("--check")
            .env("SPICE_HTTP_ADDRESS", "0.0.0.0:0"),
    );
    assert_eq!(code, Some(1));
    expect![[r#"
        construction failed: http: `oidc.development` is on, but `spice.http.address` is not a loopback address: set `oidc.issuer` and `oidc.audience`, or listen on 127.0.0.1
    "#]].assert_eq(&errors);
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
    let errors = "\
invalid setting `inventory.opening-stock` (--set): \
expected a whole number from 0 to 4294967295
invalid setting `payments.card-latency` (SPICE_PAYMENTS_CARD_LATENCY): \
expected a duration with a unit, such as \"5s\" or \"1h 30m\"
invalid setting `payments.card-limit` (application.toml:2): \
expected a whole number from 0 to 18446744073709551615
";
    assert_eq!(finish(&mut command), (Some(1), errors.to_owned()));
}

#[test]
fn a_usage_error_exits_2() {
    let usage = "\
error: unknown option `--chekc`; did you mean `--check`?

Usage: commerce [OPTIONS]

For more information, try `--help`.
";
    let output = commerce().arg("--chekc").output().unwrap();
    assert_eq!(
        (
            output.status.code(),
            String::from_utf8(output.stderr).unwrap()
        ),
        (Some(2), usage.to_owned())
    );
}
