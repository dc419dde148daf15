//! What the metrics say of a cache.

use std::net::SocketAddr;

use spicekit_web::axum::extract::ConnectInfo;

use super::{Shop, builder, numbered};

#[tokio::test(start_paused = true)]
async fn hits_and_misses_are_counted() {
    let shop = Shop::open(builder(numbered).overrides(|beans| beans.has_metrics = true)).await;
    for path in ["/a", "/a", "/b", "/a", "/b"] {
        shop.get(path).await;
    }
    let peer = ConnectInfo(SocketAddr::from(([127, 0, 0, 1], 4000)));
    let response = shop.client.get("/actuator/metrics").extension(peer).await;
    let text = response.text();
    assert_eq!(
        Vec::from_iter(text.lines().filter(|line| line.starts_with("cache_"))),
        [
            r#"cache_lookups_total{cache="item",outcome="hit"} 3"#,
            r#"cache_lookups_total{cache="item",outcome="miss"} 2"#,
        ]
    );
}
