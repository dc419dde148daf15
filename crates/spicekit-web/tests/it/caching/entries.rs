//! What is stored, under which key, and for how long.

use std::convert::Infallible;

use expect_test::expect;
use futures_util::stream;
use spicekit_web::{
    StatusCode,
    axum::{body::Body, response::AppendHeaders},
};

use super::*;

#[tokio::test(start_paused = true)]
async fn a_hit_is_the_same_response_as_the_miss() {
    let shop = Shop::open(builder(|call| {
        let headers = AppendHeaders([("link", "<a:1>"), ("link", "<b:2>"), ("etag", "")]);
        (headers, format!("\n\nsafran: é {call}\n")).into_response()
    }))
    .await;
    let (miss, hit) = (shop.client.get("/a").await, shop.client.get("/a").await);
    assert_eq!(hit.text(), "\n\nsafran: é 1\n");
    assert_eq!(
        (hit.status(), hit.headers(), hit.bytes()),
        (miss.status(), miss.headers(), miss.bytes())
    );
}

#[tokio::test(start_paused = true)]
async fn only_a_complete_public_200_within_the_limit_is_stored() {
    const LIMIT: usize = 1024 * 1024;
    let cases: [(&str, Answer); 8] = [
        ("empty", |_| ().into_response()),
        ("at the limit", |_| vec![0; LIMIT].into_response()),
        ("over the limit", |_| vec![0; LIMIT + 1].into_response()),
        ("201", |_| StatusCode::CREATED.into_response()),
        ("404", |_| StatusCode::NOT_FOUND.into_response()),
        ("cookie", |_| [("set-cookie", "a=b")].into_response()),
        ("no-store", |_| {
            [("cache-control", "private, No-Store")].into_response()
        }),
        ("stream", |_| {
            Body::from_stream(stream::iter([Ok::<_, Infallible>("abc")])).into_response()
        }),
    ];
    let mut report = String::new();
    for (name, answer) in cases {
        let shop = Shop::open(builder(answer)).await;
        shop.client.get("/a").await;
        let length = shop.client.get("/a").await.bytes().len();
        let stored = shop.calls() == 1;
        report += &format!("{name}: stored {stored}, has a body {}\n", length > 0);
    }
    expect![[r#"
        empty: stored true, has a body false
        at the limit: stored true, has a body true
        over the limit: stored false, has a body true
        201: stored false, has a body false
        404: stored false, has a body true
        cookie: stored false, has a body false
        no-store: stored false, has a body false
        stream: stored false, has a body true
    "#]]
    .assert_eq(&report);
}

#[tokio::test(start_paused = true)]
async fn an_entry_lasts_for_its_time_to_live() {
    let shop = Shop::open(builder(numbered).set("spice.cache.item.ttl", "5m")).await;
    assert_eq!(shop.get("/a").await, "call 1");
    sleep(Duration::from_secs(299)).await;
    assert_eq!(shop.get("/a").await, "call 1");
    sleep(Duration::from_secs(1)).await;
    assert_eq!(shop.get("/a").await, "call 2");
}

#[tokio::test(start_paused = true)]
async fn the_handle_forgets_one_key_or_all() {
    let shop = Shop::open(builder(numbered)).await;
    let both = async || [shop.get("/a").await, shop.get("/b").await];
    assert_eq!(both().await, ["call 1", "call 2"]);
    shop.cache().invalidate(&anonymous("a")).await;
    assert_eq!(both().await, ["call 3", "call 2"]);
    shop.cache().clear().await;
    assert_eq!(both().await, ["call 4", "call 5"]);
    assert_eq!(both().await, ["call 4", "call 5"]);
}

#[tokio::test(start_paused = true)]
async fn each_principal_has_its_own_entry_for_each_set_of_rights() {
    let shop = Shop::open(builder(numbered)).await;
    let get = async |principal| shop.client.get("/a").principal(principal).await.text();
    assert_eq!(get(Principal::new("u1")).await, "call 1");
    assert_eq!(get(Principal::new("u2")).await, "call 2");
    assert_eq!(shop.get("/a").await, "call 3");
    let promoted = Principal::new("u1").with_roles(["admin"]);
    assert_eq!(get(promoted.clone()).await, "call 4");
    assert_eq!(get(Principal::new("u1")).await, "call 1");
    let key = ("a".to_owned(), Some(Principal::new("u1")));
    shop.cache().invalidate(&key).await;
    assert_eq!(get(promoted).await, "call 4");
    assert_eq!(get(Principal::new("u1")).await, "call 5");
}

#[tokio::test(start_paused = true)]
async fn an_entry_that_is_no_response_is_a_miss() {
    for entry in [
        "",
        "foreign",
        "spicekit response 1\n",
        "spicekit response 1\netag:cut",
        "spicekit response 1\nbad name:x\n\nbody",
    ] {
        let lookup = CacheLookup::new(Some(entry.as_bytes().into()), CacheVersion(vec![]));
        let shop = Shop::open(with_store(lookup)).await;
        assert_eq!(shop.get("/a").await, "call 1", "{entry:?}");
    }
}

#[tokio::test]
async fn a_limit_of_zero_is_an_error_that_names_its_key() {
    let mut report = String::new();
    for (key, zero) in [(SETTINGS[0].key, "0"), (SETTINGS[1].key, "0s")] {
        let built = builder(numbered).set(key, zero).build().await;
        report += &format!("{}\n", built.err().unwrap());
    }
    expect![[r#"
        construction of `caching` failed: invalid setting `spice.cache.item.capacity` (--set): must be more than zero
        construction of `caching` failed: invalid setting `spice.cache.item.ttl` (--set): must be more than zero
    "#]].assert_eq(&report);
}
