//! Development mode: its tokens, and who cannot get them.

use expect_test::expect;
use serde_json::json;
use spicekit::web::Principal;
use spicekit_oidc::{OidcSettings, TokenError};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};
use url::Url;

use crate::{
    fixture::{Shop, builder, built, call, chain, settings},
    log,
    provider::{Key, Provider},
};

fn development() -> OidcSettings {
    let mut settings = settings();
    settings.development = true;
    settings
}

async fn started() -> Shop {
    let shop = built(development()).await;
    shop.start().await.unwrap();
    shop
}

fn port(shop: &Shop) -> u16 {
    let authenticator = shop.components().authenticator.get();
    let url = Url::parse(authenticator.development_url().unwrap()).unwrap();
    url.port().unwrap()
}

/// The status and the body.
async fn ask(shop: &Shop, target: &str, headers: &str) -> (u16, String) {
    let mut stream = TcpStream::connect(("127.0.0.1", port(shop))).await.unwrap();
    let request = format!("GET {target} HTTP/1.1\r\n{headers}\r\nConnection: close\r\n\r\n");
    stream.write_all(request.as_bytes()).await.unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).await.unwrap();
    let (head, body) = response.split_once("\r\n\r\n").unwrap();
    (head[9..12].parse().unwrap(), body.to_owned())
}

#[tokio::test]
async fn a_token_has_what_was_asked_for_and_only_the_warning_is_logged() {
    let shop = started().await;
    let target = "/token?subject=zo%C3%AB&roles=admin,staff&scopes=a+b,c&claim.tenant=north";
    let (_, token) = ask(&shop, target, "Host: localhost").await;
    let expected = r#"200 zoë ["admin", "staff"] ["a", "b", "c"]"#;
    assert_eq!(call(&shop, "/admin", &token).await, expected);
    let authenticator = shop.components().authenticator.get();
    let caller = authenticator.authenticate(&token).await.unwrap();
    assert_eq!(caller.claim("tenant"), Some(&json!("north")));

    let (_, plain) = ask(&shop, "/token", "Host: 127.0.0.1").await;
    assert_eq!(call(&shop, "/me", &plain).await, "200 developer [] []");
    assert_eq!(
        ask(&shop, "/token?role=admin", "Host: localhost").await.0,
        400
    );
    assert_eq!(shop.http().client().get("/token").await.status(), 404);
    expect![[r#"
        WARN development mode: anyone on this machine can get a token with any rights from http://127.0.0.1:PORT/token?subject=NAME&roles=A,B&scopes=A,B
    "#]].assert_eq(&log::take().replace(&port(&shop).to_string(), "PORT"));
    shop.stop().await.unwrap();
}

#[tokio::test]
async fn proxies_and_web_pages_get_no_token() {
    let shop = started().await;
    let mut transcript = String::new();
    for headers in [
        "Host: [::1]:18080",
        "Host: localhost\r\nSec-Fetch-Site: none",
        "Accept: */*",
        "Host: rebound.example:18080",
        "Host: localhost.rebound.example",
        "Host: localhost\r\nOrigin: https://page.example",
        "Host: localhost\r\nSec-Fetch-Site: cross-site",
        "Host: localhost\r\nForwarded: for=192.0.2.1",
        "Host: localhost\r\nX-Forwarded-For: 192.0.2.1",
        "Host: localhost\r\nX-Real-IP: 192.0.2.1",
        "Host: localhost\r\nVia: 1.1 proxy",
    ] {
        let (status, _) = ask(&shop, "/token", headers).await;
        transcript += &format!("{status} {}\n", headers.replace("\r\n", ", "));
    }
    expect![[r#"
        200 Host: [::1]:18080
        200 Host: localhost, Sec-Fetch-Site: none
        403 Accept: */*
        403 Host: rebound.example:18080
        403 Host: localhost.rebound.example
        403 Host: localhost, Origin: https://page.example
        403 Host: localhost, Sec-Fetch-Site: cross-site
        403 Host: localhost, Forwarded: for=192.0.2.1
        403 Host: localhost, X-Forwarded-For: 192.0.2.1
        403 Host: localhost, X-Real-IP: 192.0.2.1
        403 Host: localhost, Via: 1.1 proxy
    "#]]
    .assert_eq(&transcript);
    shop.stop().await.unwrap();
}

#[tokio::test]
async fn each_application_has_its_own_key() {
    let shops = [built(development()).await, built(development()).await];
    let [first, second] = shops
        .each_ref()
        .map(|it| it.components().authenticator.get());
    let token = first.development_token(&Principal::new("user-7")).unwrap();
    assert_eq!(
        first.authenticate(&token).await.unwrap().subject(),
        "user-7"
    );
    assert_eq!(
        second.authenticate(&token).await,
        Err(TokenError::Signature)
    );
}

#[tokio::test]
async fn an_issuer_wins() {
    let key = Key::new("one");
    let provider = Provider::start(&[&key]).await;
    let mut settings = provider.settings();
    settings.development = true;
    let shop = builder(settings).set("spice.http.address", "0.0.0.0:0");
    let shop = shop.build().await.unwrap();
    shop.start().await.unwrap();
    let authenticator = shop.components().authenticator.get();
    assert_eq!(authenticator.development_url(), None);
    assert_eq!(authenticator.development_token(&Principal::new("a")), None);
    let token = key.sign(&provider.claims(json!({})));
    assert_eq!(call(&shop, "/me", &token).await, "200 user-7 [] []");
    shop.stop().await.unwrap();
}

#[tokio::test]
async fn construction_fails_unless_the_http_address_is_loopback() {
    let mut transcript = String::new();
    for address in [
        "127.0.0.1:0",
        "[::1]:0",
        "0.0.0.0:0",
        "[::]:0",
        "192.0.2.1:0",
    ] {
        let shop = builder(development()).set("spice.http.address", address);
        let outcome = shop.build().await;
        let outcome = outcome.map_or_else(|error| chain(&error), |_| "ok".to_owned());
        transcript += &format!("{address} {outcome}\n");
    }
    expect![[r#"
        127.0.0.1:0 ok
        [::1]:0 ok
        0.0.0.0:0 construction of `http` failed: `oidc.development` is on, but `spice.http.address` is not a loopback address: set `oidc.issuer` and `oidc.audience`, or listen on 127.0.0.1
        [::]:0 construction of `http` failed: `oidc.development` is on, but `spice.http.address` is not a loopback address: set `oidc.issuer` and `oidc.audience`, or listen on 127.0.0.1
        192.0.2.1:0 construction of `http` failed: `oidc.development` is on, but `spice.http.address` is not a loopback address: set `oidc.issuer` and `oidc.audience`, or listen on 127.0.0.1
    "#]].assert_eq(&transcript);
}

#[tokio::test]
async fn a_taken_port_is_an_error_only_if_it_was_asked_for() {
    let taken = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let taken_port = taken.local_addr().unwrap().port();
    let http_address = format!("127.0.0.1:{}", taken_port - 10_000);
    let shop = builder(development()).set("spice.http.address", http_address);
    let shop = shop.build().await.unwrap();
    shop.start().await.unwrap();
    assert_ne!(port(&shop), taken_port);
    assert_eq!(ask(&shop, "/token", "Host: localhost").await.0, 200);
    shop.stop().await.unwrap();

    let mut settings = development();
    settings.development_port = Some(taken_port);
    let insisting = built(settings).await;
    assert!(insisting.start().await.is_err());
}
