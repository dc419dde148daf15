//! When keys are fetched, and what an outage does.

use std::time::Duration;

use expect_test::expect;
use futures_util::future::join_all;
use serde_json::json;
use spicekit_oidc::OidcSettings;
use tokio::time::{sleep, timeout};

use crate::{
    fixture::{Shop, built, call},
    log,
    provider::{Key, Provider},
};

const ACCEPTED: &str = "200 user-7 [] []";
const UNKNOWN: &str =
    r#"401 the token's key is not one of the issuer's [Bearer error="invalid_token"]"#;
const UNAVAILABLE: &str = "503 the keys for checking tokens are not available";

fn without_cooldown(provider: &Provider) -> OidcSettings {
    let mut settings = provider.settings();
    settings.refetch_cooldown = Duration::ZERO;
    settings
}

async fn call_as(shop: &Shop, provider: &Provider, key: &Key) -> String {
    call(shop, "/me", &key.sign(&provider.claims(json!({})))).await
}

async fn until_fetches(provider: &Provider, count: usize) {
    let waiting = async {
        while provider.fetches() < count {
            sleep(Duration::from_millis(1)).await;
        }
    };
    timeout(Duration::from_secs(60), waiting).await.unwrap();
}

#[tokio::test]
async fn an_unknown_key_is_fetched_once_for_a_crowd() {
    let (old, new) = (Key::new("old"), Key::new("new"));
    let provider = Provider::start(&[&old]).await;
    let shop = built(without_cooldown(&provider)).await;
    assert_eq!(call_as(&shop, &provider, &old).await, ACCEPTED);
    provider.publish(&[&new]);
    let crowd = join_all((0..20).map(|_| call_as(&shop, &provider, &new)));
    assert_eq!(crowd.await, [ACCEPTED; 20]);
    assert_eq!(provider.fetches(), 2);
    assert_eq!(call_as(&shop, &provider, &old).await, UNKNOWN);
}

#[tokio::test]
async fn unknown_keys_cause_no_fetch_during_the_cooldown() {
    let provider = Provider::start(&[&Key::new("one")]).await;
    let shop = built(provider.settings()).await;
    for id in ["a", "b", "c"] {
        assert_eq!(call_as(&shop, &provider, &Key::new(id)).await, UNKNOWN);
    }
    assert_eq!(provider.fetches(), 1);
}

#[tokio::test]
async fn a_withdrawn_key_stops_working_without_any_unknown_one() {
    let (old, new) = (Key::new("old"), Key::new("new"));
    let provider = Provider::start(&[&old, &new]).await;
    let mut settings = provider.settings();
    settings.refresh_interval = Duration::from_millis(5);
    let shop = built(settings).await;
    shop.start().await.unwrap();
    assert_eq!(call_as(&shop, &provider, &old).await, ACCEPTED);
    provider.publish(&[&new]);
    until_fetches(&provider, provider.fetches() + 2).await;
    assert_eq!(call_as(&shop, &provider, &old).await, UNKNOWN);
    assert_eq!(call_as(&shop, &provider, &new).await, ACCEPTED);
    shop.stop().await.unwrap();
}

#[tokio::test]
async fn a_slow_fetch_delays_no_known_key_and_outlives_its_caller() {
    let (old, new) = (Key::new("old"), Key::new("new"));
    let provider = Provider::start(&[&old]).await;
    let shop = built(without_cooldown(&provider)).await;
    assert_eq!(call_as(&shop, &provider, &old).await, ACCEPTED);
    provider.publish(&[&old, &new]);
    let gate = provider.gate.write().await;
    tokio::select! {
        answer = call_as(&shop, &provider, &new) => panic!("answered without the key: {answer}"),
        () = until_fetches(&provider, 2) => {}
    }
    assert_eq!(call_as(&shop, &provider, &old).await, ACCEPTED);
    drop(gate);
    assert_eq!(call_as(&shop, &provider, &new).await, ACCEPTED);
    assert_eq!(provider.fetches(), 2);
}

#[tokio::test]
async fn an_outage_keeps_the_last_keys() {
    let (key, stranger) = (Key::new("one"), Key::new("stranger"));
    let provider = Provider::start(&[&key]).await;
    let shop = built(without_cooldown(&provider)).await;
    assert_eq!(call_as(&shop, &provider, &key).await, ACCEPTED);
    for (status, body) in [
        (500, String::new()),
        (302, String::new()),
        (200, "<html>\nmaintenance".to_owned()),
        (200, " ".repeat(1024 * 1024 + 1)),
        (200, json!({"keys": vec![0; 257]}).to_string()),
    ] {
        provider.answer(status, body);
        assert_eq!(call_as(&shop, &provider, &stranger).await, UNKNOWN);
        assert_eq!(call_as(&shop, &provider, &key).await, ACCEPTED);
    }
    // That is no outage: the provider says that it has no keys.
    provider.publish(&[]);
    assert_eq!(call_as(&shop, &provider, &stranger).await, UNAVAILABLE);
    assert_eq!(call_as(&shop, &provider, &key).await, UNAVAILABLE);
    expect![[r#"
        WARN cannot fetch the issuer's keys, so the last ones stay in use: the provider answered 500 Internal Server Error
        WARN cannot fetch the issuer's keys, so the last ones stay in use: the provider answered 302 Found
        WARN cannot fetch the issuer's keys, so the last ones stay in use: the document is not JSON with a list `keys`
        WARN cannot fetch the issuer's keys, so the last ones stay in use: the document is larger than 1 MiB
        WARN cannot fetch the issuer's keys, so the last ones stay in use: the document has more than 256 keys
        WARN cannot fetch the issuer's keys, so requests with a token get 503: it has no public signing key of RSA (2048 to 8192 bits), P-256, P-384 or Ed25519
        WARN cannot fetch the issuer's keys, so requests with a token get 503: it has no public signing key of RSA (2048 to 8192 bits), P-256, P-384 or Ed25519
    "#]].assert_eq(&log::take());
}

#[tokio::test]
async fn an_application_starts_while_the_provider_is_down() {
    let key = Key::new("one");
    let provider = Provider::start(&[]).await;
    provider.answer(503, "");
    let shop = built(without_cooldown(&provider)).await;
    shop.start().await.unwrap();
    assert_eq!(call_as(&shop, &provider, &key).await, UNAVAILABLE);
    assert_eq!(shop.http().client().get("/me").await.text(), "anonymous");
    provider.publish(&[&key]);
    assert_eq!(call_as(&shop, &provider, &key).await, ACCEPTED);
    shop.stop().await.unwrap();
}

#[tokio::test]
async fn a_provider_that_hangs_is_given_up() {
    let key = Key::new("one");
    let provider = Provider::start(&[&key]).await;
    let _gate = provider.gate.write().await;
    let mut settings = provider.settings();
    settings.fetch_timeout = Duration::from_millis(20);
    let shop = built(settings).await;
    assert_eq!(call_as(&shop, &provider, &key).await, UNAVAILABLE);
    expect![[r#"
        WARN cannot fetch the issuer's keys, so requests with a token get 503: there was no answer within `oidc.fetch-timeout`
    "#]].assert_eq(&log::take());
}

#[tokio::test]
async fn discovery_must_name_the_issuer_and_a_trusted_url() {
    let key = Key::new("one");
    let provider = Provider::start(&[&key]).await;
    let shop = built(without_cooldown(&provider)).await;
    let (issuer, keys) = (&provider.issuer, format!("{}/keys", provider.issuer));
    for document in [
        json!({"issuer": format!("{issuer}/"), "jwks_uri": keys}),
        json!({"issuer": issuer, "jwks_uri": keys.replace("http:", "ftp:")}),
        json!({"issuer": issuer}),
    ] {
        *provider.discovery.lock().unwrap() = document;
        assert_eq!(call_as(&shop, &provider, &key).await, UNAVAILABLE);
    }
    expect![[r#"
        WARN cannot fetch the issuer's keys, so requests with a token get 503: discovery failed; check `oidc.issuer`, or set `oidc.jwks-url`: the document names another issuer; a final `/` counts
        WARN cannot fetch the issuer's keys, so requests with a token get 503: discovery failed; check `oidc.issuer`, or set `oidc.jwks-url`: its `jwks_uri` is not an https URL
        WARN cannot fetch the issuer's keys, so requests with a token get 503: discovery failed; check `oidc.issuer`, or set `oidc.jwks-url`: the document is not JSON with `issuer` and `jwks_uri`
    "#]].assert_eq(&log::take());
    let mut settings = provider.settings();
    settings.jwks_url = Some(keys);
    let direct = built(settings).await;
    assert_eq!(call_as(&direct, &provider, &key).await, ACCEPTED);
}

#[tokio::test]
async fn a_token_without_a_key_id_needs_a_single_fitting_key() {
    let (key, other) = (Key::new("one"), Key::new("other"));
    for (keys, expected) in [(&[&key][..], ACCEPTED), (&[&key, &other], UNKNOWN)] {
        let provider = Provider::start(keys).await;
        let shop = built(provider.settings()).await;
        let token = key.sign_with(&json!({"alg": "ES256"}), &provider.claims(json!({})));
        assert_eq!(call(&shop, "/me", &token).await, expected);
    }
}

#[tokio::test]
async fn a_key_file_is_read_again() {
    let (old, new) = (Key::new("old"), Key::new("new"));
    let provider = Provider::start(&[]).await;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("keys.json");
    let write = |key: &Key| std::fs::write(&path, json!({"keys": [key.jwk()]}).to_string());
    write(&old).unwrap();
    let mut settings = without_cooldown(&provider);
    settings.jwks_file = Some(path.clone());
    let shop = built(settings).await;
    write(&new).unwrap();
    assert_eq!(call_as(&shop, &provider, &new).await, ACCEPTED);
    assert_eq!(call_as(&shop, &provider, &old).await, UNKNOWN);
    assert_eq!(provider.fetches(), 0);
}
