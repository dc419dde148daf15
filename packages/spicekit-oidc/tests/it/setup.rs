//! The manifest, and the settings that stop a start.

use std::time::Duration;

use expect_test::expect;
use spicekit::stack::{conformance, verify_installable};
use spicekit_oidc::{Authenticator, OidcSettings, PACKAGE};

use crate::fixture::{HOUR, chain, settings};

#[test]
fn the_manifest_conforms() {
    verify_installable(&PACKAGE).unwrap();
    conformance([PACKAGE]).unwrap();
}

fn outcome(change: impl FnOnce(&mut OidcSettings)) -> String {
    let mut settings = settings();
    settings.issuer = Some("https://issuer.example".to_owned());
    change(&mut settings);
    Authenticator::new(&settings).map_or_else(|error| chain(&error), |_| "ok".to_owned()) + "\n"
}

#[test]
fn unsafe_settings_are_refused() {
    let algorithms = |names: &[&str]| Some(names.iter().map(|&name| name.to_owned()).collect());
    let keys = || Some("https://issuer.example/keys".to_owned());
    let transcript = [
        outcome(|it| it.issuer = None),
        outcome(|it| (it.issuer, it.development) = (Some(String::new()), true)),
        outcome(|it| (it.issuer, it.development, it.jwks_url) = (None, true, keys())),
        outcome(|it| it.audience.clear()),
        outcome(|it| it.audience.push(String::new())),
        outcome(|it| it.issuer = Some("http://issuer.example".to_owned())),
        outcome(|it| (it.jwks_url, it.jwks_file) = (keys(), Some("keys.json".into()))),
        outcome(|it| it.algorithms = algorithms(&["RS256", "HS256"])),
        outcome(|it| it.algorithms = algorithms(&["none"])),
        outcome(|it| it.algorithms = algorithms(&[])),
        outcome(|it| it.leeway = HOUR),
        outcome(|it| it.refresh_interval = Duration::ZERO),
        outcome(|it| it.fetch_timeout = Duration::ZERO),
    ];
    expect![[r#"
        `oidc.issuer` is required: set SPICE_OIDC_ISSUER to the provider's URL, or, on your own machine, SPICE_OIDC_DEVELOPMENT=true
        `oidc.issuer` is required: set SPICE_OIDC_ISSUER to the provider's URL, or, on your own machine, SPICE_OIDC_DEVELOPMENT=true
        `oidc.issuer` is required with `oidc.jwks-url` and `oidc.jwks-file`: set SPICE_OIDC_ISSUER to the `iss` of the provider's tokens
        `oidc.audience` is required: set SPICE_OIDC_AUDIENCE to this service's name at the provider, or tokens for any other service would pass
        `oidc.audience` is required: set SPICE_OIDC_AUDIENCE to this service's name at the provider, or tokens for any other service would pass
        `oidc.issuer` must be an https URL, or an http URL of this machine
        `oidc.jwks-url` and `oidc.jwks-file` are both set: remove one
        `oidc.algorithms` must list some of RS256, RS384, RS512, PS256, PS384, PS512, ES256, ES384 and EdDSA
        `oidc.algorithms` must list some of RS256, RS384, RS512, PS256, PS384, PS512, ES256, ES384 and EdDSA
        `oidc.algorithms` must list some of RS256, RS384, RS512, PS256, PS384, PS512, ES256, ES384 and EdDSA
        `oidc.leeway` must be at most 5m
        `oidc.refresh-interval` must be more than 0s
        `oidc.fetch-timeout` must be more than 0s
    "#]].assert_eq(&transcript.concat());
}

#[test]
fn plain_http_is_for_loopback_alone() {
    let urls = [
        "https://issuer.example/keys",
        "http://localhost:8180/keys",
        "http://127.0.0.1/keys",
        "http://[::1]/keys",
        "http://issuer.example/keys",
        "http://localhost.issuer.example/keys",
        "http://127.0.0.1.issuer.example/keys",
        "http://127.0.0.1@issuer.example/keys",
        "http://192.0.2.1/keys",
        "file:///keys.json",
        "issuer.example/keys",
    ];
    let is_accepted = |url: &&str| outcome(|it| it.jwks_url = Some((*url).to_owned())) == "ok\n";
    assert_eq!(
        urls.into_iter().filter(is_accepted).collect::<Vec<_>>(),
        urls[..4]
    );
}

#[test]
fn a_bad_key_file_stops_the_start() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("keys.json");
    let contents = [
        "-----BEGIN PUBLIC KEY-----".to_owned(),
        r#"{"keys": [{"kty": "oct", "k": "c2VjcmV0"}]}"#.to_owned(),
        " ".repeat(1024 * 1024 + 1),
    ];
    let transcript = contents.map(|content| {
        std::fs::write(&path, content).unwrap();
        outcome(|it| it.jwks_file = Some(path.clone()))
    });
    expect![[r#"
        cannot use the keys in `oidc.jwks-file`: the document is not JSON with a list `keys`
        cannot use the keys in `oidc.jwks-file`: it has no public signing key of RSA (2048 to 8192 bits), P-256, P-384 or Ed25519
        cannot use the keys in `oidc.jwks-file`: the document is larger than 1 MiB
    "#]].assert_eq(&transcript.concat());
}
