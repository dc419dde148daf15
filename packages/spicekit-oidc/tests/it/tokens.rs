//! Which tokens are accepted, and what their claims become.

use expect_test::expect;
use ring::hmac;
use serde_json::json;
use spicekit::web::Principal;

use crate::{
    fixture::{built, call, summary},
    log,
    provider::{Key, Provider, encode, unsigned},
};

#[tokio::test]
async fn claims_are_checked() {
    let key = Key::new("one");
    let provider = Provider::start(&[&key]).await;
    let shop = built(provider.settings()).await;
    let now = jsonwebtoken::get_current_timestamp();
    let mut transcript = String::new();
    for (case, changes) in [
        ("valid", json!({})),
        ("one audience of two", json!({"aud": ["mail", "shop"]})),
        ("expired within leeway", json!({"exp": now - 10})),
        ("early within leeway", json!({"nbf": now + 10})),
        ("expired", json!({"exp": now - 3600})),
        ("early", json!({"nbf": now + 3600})),
        ("no expiry", json!({"exp": null})),
        ("expiry as text", json!({"exp": "never"})),
        ("not-before as text", json!({"nbf": "now"})),
        ("wrong audience", json!({"aud": "mail"})),
        ("empty audience", json!({"aud": []})),
        ("no audience", json!({"aud": null})),
        ("wrong issuer", json!({"iss": "https://other.example"})),
        ("list of issuers", json!({"iss": [provider.issuer]})),
        ("no issuer", json!({"iss": null})),
        ("no subject", json!({"sub": null})),
        ("empty subject", json!({"sub": ""})),
    ] {
        let token = key.sign(&provider.claims(changes));
        transcript += &format!("{case}: {}\n", call(&shop, "/me", &token).await);
    }
    expect![[r#"
        valid: 200 user-7 [] []
        one audience of two: 200 user-7 [] []
        expired within leeway: 200 user-7 [] []
        early within leeway: 200 user-7 [] []
        expired: 401 the token has expired [Bearer error="invalid_token"]
        early: 401 the token is not valid yet [Bearer error="invalid_token"]
        no expiry: 401 the token's `exp` claim is missing or malformed [Bearer error="invalid_token"]
        expiry as text: 401 the token's `exp` claim is missing or malformed [Bearer error="invalid_token"]
        not-before as text: 401 the token's `nbf` claim is missing or malformed [Bearer error="invalid_token"]
        wrong audience: 401 the token is for another audience [Bearer error="invalid_token"]
        empty audience: 401 the token is for another audience [Bearer error="invalid_token"]
        no audience: 401 the token's `aud` claim is missing or malformed [Bearer error="invalid_token"]
        wrong issuer: 401 the token is from another issuer [Bearer error="invalid_token"]
        list of issuers: 401 the token's `iss` claim is missing or malformed [Bearer error="invalid_token"]
        no issuer: 401 the token's `iss` claim is missing or malformed [Bearer error="invalid_token"]
        no subject: 401 the token's `sub` claim is missing or malformed [Bearer error="invalid_token"]
        empty subject: 401 the token's `sub` claim is missing or malformed [Bearer error="invalid_token"]
    "#]].assert_eq(&transcript);
    assert_eq!((provider.fetches(), log::take()), (1, String::new()));
}

#[tokio::test]
async fn forgeries_are_refused() {
    let (key, forger) = (Key::new("one"), Key::new("one"));
    let provider = Provider::start(&[&key]).await;
    let shop = built(provider.settings()).await;
    let claims = provider.claims(json!({"roles": ["admin"]}));
    let modest = key.sign(&provider.claims(json!({})));
    let signature = modest.rsplit('.').next().unwrap();
    let head = |algorithm: &str| unsigned(&json!({"alg": algorithm, "kid": "one"}), &claims);
    let public_as_secret = hmac::Key::new(hmac::HMAC_SHA256, key.public());
    let mac = encode(hmac::sign(&public_as_secret, head("HS256").as_bytes()));
    let own_key = json!({"alg": "ES256", "kid": "one", "jwk": forger.jwk()});
    let critical = json!({"alg": "ES256", "kid": "one", "crit": ["later"], "later": 1});
    let mut transcript = String::new();
    for (case, token) in [
        ("another key", forger.sign(&claims)),
        ("a key in the header", forger.sign_with(&own_key, &claims)),
        ("changed claims", format!("{}.{signature}", head("ES256"))),
        ("no signature", format!("{}.", head("ES256"))),
        ("alg none", format!("{}.", head("none"))),
        ("alg None", format!("{}.{signature}", head("None"))),
        ("public key as secret", format!("{}.{mac}", head("HS256"))),
        ("another family", format!("{}.{signature}", head("RS256"))),
        ("another curve", format!("{}.{signature}", head("ES384"))),
        ("unknown extension", key.sign_with(&critical, &claims)),
        ("opaque", "an-opaque-token".to_owned()),
        ("empty", String::new()),
        ("huge", "a".repeat(16 * 1024 + 1)),
    ] {
        transcript += &format!("{case}: {}\n", call(&shop, "/admin", &token).await);
    }
    expect![[r#"
        another key: 401 the token's signature is wrong [Bearer error="invalid_token"]
        a key in the header: 401 the token's signature is wrong [Bearer error="invalid_token"]
        changed claims: 401 the token's signature is wrong [Bearer error="invalid_token"]
        no signature: 401 the token's signature is wrong [Bearer error="invalid_token"]
        alg none: 401 the token is not a signed JSON Web Token [Bearer error="invalid_token"]
        alg None: 401 the token is not a signed JSON Web Token [Bearer error="invalid_token"]
        public key as secret: 401 the token's algorithm is not accepted [Bearer error="invalid_token"]
        another family: 401 the token's key is not one of the issuer's [Bearer error="invalid_token"]
        another curve: 401 the token's key is not one of the issuer's [Bearer error="invalid_token"]
        unknown extension: 401 the token is not a signed JSON Web Token [Bearer error="invalid_token"]
        opaque: 401 the token is not a signed JSON Web Token [Bearer error="invalid_token"]
        empty: 401 the token is not a signed JSON Web Token [Bearer error="invalid_token"]
        huge: 401 the token is longer than 16 KiB [Bearer error="invalid_token"]
    "#]].assert_eq(&transcript);
    assert_eq!(log::take(), "");
}

#[tokio::test]
async fn policies_see_the_roles_and_scopes_of_the_token() {
    let key = Key::new("one");
    let provider = Provider::start(&[&key]).await;
    let shop = built(provider.settings()).await;
    let mut transcript = String::new();
    for (path, changes) in [
        ("/orders", json!({"scope": "profile orders:read"})),
        ("/orders", json!({"scp": ["orders:read", 7]})),
        ("/orders", json!({"scope": "orders:reader"})),
        ("/orders", json!({"roles": ["orders:read"]})),
        ("/admin", json!({"roles": "admin"})),
        ("/admin", json!({"roles": "former admin"})),
        ("/admin", json!({"roles": {"admin": false}})),
    ] {
        let token = key.sign(&provider.claims(changes.clone()));
        transcript += &format!("{changes}: {}\n", call(&shop, path, &token).await);
    }
    expect![[r#"
        {"scope":"profile orders:read"}: 200 user-7 [] ["orders:read", "profile"]
        {"scp":["orders:read",7]}: 200 user-7 [] ["orders:read"]
        {"scope":"orders:reader"}: 403 the caller lacks a scope that this route requires [Bearer error="insufficient_scope", scope="orders:read"]
        {"roles":["orders:read"]}: 403 the caller lacks a scope that this route requires [Bearer error="insufficient_scope", scope="orders:read"]
        {"roles":"admin"}: 200 user-7 ["admin"] []
        {"roles":"former admin"}: 403 the caller lacks a role that this route requires
        {"roles":{"admin":false}}: 403 the caller lacks a role that this route requires
    "#]].assert_eq(&transcript);
}

#[tokio::test]
async fn settings_name_the_claims_and_the_rest_are_kept() {
    let key = Key::new("one");
    let provider = Provider::start(&[&key]).await;
    let paths = [
        "realm_access.roles",
        "https://shop.example/roles",
        "clients.shop.v2.roles",
    ];
    let mut settings = provider.settings();
    settings.role_claims = paths.map(str::to_owned).to_vec();
    settings.scope_claims = vec!["permissions".to_owned()];
    let shop = built(settings).await;
    let token = key.sign(&provider.claims(json!({
        "realm_access": {"roles": ["a"]},
        "https://shop.example/roles": ["b"],
        "clients": {"shop.v2": {"roles": ["c"]}},
        "permissions": ["d"],
        "roles": ["ignored"],
        "scope": "ignored",
        "tenant": "north",
    })));
    assert_eq!(
        call(&shop, "/me", &token).await,
        r#"200 user-7 ["a", "b", "c"] ["d"]"#
    );
    let authenticator = shop.components().authenticator.get();
    let caller = authenticator.authenticate(&token).await.unwrap();
    let expected = Principal::new("user-7").with_issuer(&provider.issuer);
    assert_eq!(
        caller,
        expected.with_roles(["a", "b", "c"]).with_scopes(["d"])
    );
    assert_eq!(caller.claim("tenant"), Some(&json!("north")));
}

#[tokio::test]
async fn only_the_bearer_scheme_of_one_header_is_read() {
    let key = Key::new("one");
    let provider = Provider::start(&[&key]).await;
    let shop = built(provider.settings()).await;
    let token = key.sign(&provider.claims(json!({})));
    let get = |path: &str| shop.http().client().get(path);
    let with = |path, value: &str| get(path).header("authorization", value.as_bytes());
    let bearer = format!("Bearer {token}");
    let mut transcript = String::new();
    for (case, request) in [
        ("no token", get("/me")),
        ("no token, restricted", get("/orders")),
        ("in the query", get(&format!("/me?access_token={token}"))),
        ("basic", with("/me", "Basic dTpw")),
        ("loose spelling", with("/me", &format!("bEARER   {token}"))),
        ("scheme alone", with("/me", "Bearer")),
        ("not ASCII", with("/me", "Bearer é")),
        (
            "two",
            with("/me", "Basic dTpw").header("authorization", &bearer),
        ),
        ("as others log it", with("/log", &bearer)),
        (
            "from a test",
            get("/me").principal(Principal::new("tester")),
        ),
    ] {
        transcript += &format!("{case}: {}\n", summary(&request.await));
    }
    expect![[r#"
        no token: 200 anonymous
        no token, restricted: 401 this route requires authentication [Bearer]
        in the query: 200 anonymous
        basic: 200 anonymous
        loose spelling: 200 user-7 [] []
        scheme alone: 401 the token is not a signed JSON Web Token [Bearer error="invalid_token"]
        not ASCII: 401 the token is not a signed JSON Web Token [Bearer error="invalid_token"]
        two: 401 the request has more than one Authorization header [Bearer error="invalid_token"]
        as others log it: 200 Sensitive
        from a test: 200 tester [] []
    "#]]
    .assert_eq(&transcript);
}
