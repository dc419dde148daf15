//! Policies and principals.

use std::{
    collections::HashSet,
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use expect_test::expect;
use spicekit_web::{Json, Method, Policy, Principal, Route, TestResponse, axum::body::Body};

use crate::fixture::builder;

fn caller(roles: &[&str], scopes: &[&str]) -> Principal {
    let principal = Principal::new("user-7").with_roles(roles.iter().copied());
    principal.with_scopes(scopes.iter().copied())
}

fn verdict(response: &TestResponse) -> String {
    let challenge = response.headers().get("www-authenticate");
    let challenge = challenge.map_or("-", |value| value.to_str().unwrap());
    format!("{} {challenge}", response.status().as_u16())
}

#[tokio::test]
async fn a_caller_must_meet_every_list() {
    let route = Route::new(Method::GET, "/", async || "secret").authorize(Policy {
        any_roles: &["a", "b"],
        all_roles: &["c", "d"],
        any_scopes: &["w", "x"],
        all_scopes: &["y", "z"],
        ..Policy::AUTHENTICATED
    });
    let application = builder(|_| vec![route]).build().await.unwrap();
    let mut transcript = String::new();
    for (roles, scopes) in [
        ("b c d", "x y z"),
        ("c d", "x y z"),
        ("a b c", "x y z"),
        ("B c d", "x y z"),
        ("b c d", "y z"),
        ("b c d", "x y"),
        ("x y z", "b c d"),
    ] {
        let principal = Principal::new("user-7").with_roles(roles.split(' '));
        let request = application.http().client().get("/");
        let response = request
            .principal(principal.with_scopes(scopes.split(' ')))
            .await;
        transcript += &format!("{roles} / {scopes}: {}\n", verdict(&response));
    }
    expect![[r#"
        b c d / x y z: 200 -
        c d / x y z: 403 -
        a b c / x y z: 403 -
        B c d / x y z: 403 -
        b c d / y z: 403 Bearer error="insufficient_scope", scope="y z w"
        b c d / x y: 403 Bearer error="insufficient_scope", scope="y z x"
        x y z / b c d: 403 -
    "#]]
    .assert_eq(&transcript);
}

#[tokio::test]
async fn a_refused_request_has_its_body_left_unread() {
    let route = Route::new(Method::POST, "/", async |Json(number): Json<u8>| {
        Json(number)
    });
    let route = route.authorize(Policy {
        all_scopes: &["not \"a\"\ntoken"],
        ..Policy::AUTHENTICATED
    });
    let application = builder(|_| vec![route]).build().await.unwrap();
    let was_read = Arc::new(AtomicBool::new(false));
    let post = || {
        let was_read = Arc::clone(&was_read);
        let body = Body::from_stream(futures_util::stream::once(async move {
            was_read.store(true, Ordering::SeqCst);
            io::Result::Ok("7")
        }));
        application.http().client().post("/").json(&()).body(body)
    };
    assert_eq!(verdict(&post().await), "401 Bearer");
    let refused = post().principal(caller(&[], &[])).await;
    assert_eq!(
        verdict(&refused),
        r#"403 Bearer error="insufficient_scope""#
    );
    assert!(!was_read.load(Ordering::SeqCst));
    let admitted = post().principal(caller(&[], &["not \"a\"\ntoken"])).await;
    assert_eq!(admitted.text(), "7");
}

#[tokio::test]
async fn the_extractor_refuses_anonymous_callers_unless_it_is_optional() {
    let required = Route::new(Method::GET, "/required", async |_: Principal| "known");
    let optional = async |caller: Option<Principal>| Json(caller.is_some());
    let routes = vec![required, Route::new(Method::GET, "/optional", optional)];
    let application = builder(|_| routes).build().await.unwrap();
    let client = application.http().client();
    assert_eq!(verdict(&client.get("/required").await), "401 Bearer");
    assert_eq!(client.get("/optional").await.text(), "false");
    let known = client.get("/optional").principal(caller(&[], &[])).await;
    assert_eq!(known.text(), "true");
}

#[test]
fn equality_covers_who_calls_and_what_they_may_do() {
    let user = || Principal::new("user-7").with_issuer("north");
    let distinct = HashSet::from([
        user(),
        user().with_claim("jti", "1"),
        user().with_roles(["admin"]),
        user().with_scopes(["admin"]),
        user().with_issuer("south"),
        Principal::new("user-7"),
        Principal::new("user-8").with_issuer("north"),
    ]);
    assert_eq!(distinct.len(), 6);
}

#[test]
fn debug_shows_no_value_and_a_changed_clone_leaves_the_original() {
    let original = caller(&["admin"], &["a", "b"]);
    let changed = original.clone().with_claim("email", "user@shop.example");
    assert_eq!(
        format!("{original:?} {changed:?}"),
        "Principal { roles: 1, scopes: 2, claims: 0, .. } \
         Principal { roles: 1, scopes: 2, claims: 1, .. }"
    );
}
