use std::{future::pending, sync::Arc, time::Duration};

use expect_test::expect;
use spicekit_core::Application;
use spicekit_web::{
    Actuator, Management, Method, MetricSource, Route,
    prometheus_client::{metrics::counter::Counter, registry::Registry},
};
use tokio::time::{sleep, timeout};

use super::{Managed, builder, exposing, started};

async fn scrape(application: &Application<Managed>) -> String {
    let response = application.http().client().get("/actuator/metrics").await;
    assert_eq!(
        response.headers()["content-type"],
        "text/plain; version=0.0.4; charset=utf-8"
    );
    response.text().to_owned()
}

#[tokio::test(start_paused = true)]
async fn a_scrape_has_requests_and_the_applications_own_metrics() {
    struct Orders(Counter);
    impl MetricSource for Orders {
        fn register(&self, registry: &mut Registry) {
            registry.register("orders_placed", "Orders that were placed", self.0.clone());
        }
    }
    let orders = Arc::new(Orders(Counter::default()));
    let management = Management::new("a \"shop\"\\\n", "1.2.3", &[Actuator::Metrics])
        .metric_sources(vec![orders.clone()]);
    let application = started(builder(|server, _| {
        let slow = || sleep(Duration::from_millis(250));
        server.route(Route::new(Method::GET, "/orders/{id}", slow).owned_by("get", "shop::orders"));
        server.management(management);
    }))
    .await;
    application.http().client().get("/orders/1").await;
    application.http().client().get("/orders/2?x=y").await;
    orders.0.inc();
    expect![[r##"
        # HELP application_info The application's name and version.
        # TYPE application_info gauge
        application_info{name="a \"shop\"\\\n",version="1.2.3"} 1
        # HELP http_server_requests_in_flight Requests whose response has not begun.
        # TYPE http_server_requests_in_flight gauge
        http_server_requests_in_flight 1
        # HELP orders_placed_total Orders that were placed.
        # TYPE orders_placed_total counter
        orders_placed_total 1
        # HELP http_server_requests_total Requests that were answered or abandoned.
        # TYPE http_server_requests_total counter
        http_server_requests_total{method="GET",route="/orders/{id}",status="200",module="shop::orders"} 2
        # HELP http_server_request_duration_seconds The time until a response began.
        # TYPE http_server_request_duration_seconds histogram
        http_server_request_duration_seconds_bucket{method="GET",route="/orders/{id}",status="200",module="shop::orders",le="0.001"} 0
        http_server_request_duration_seconds_bucket{method="GET",route="/orders/{id}",status="200",module="shop::orders",le="0.005"} 0
        http_server_request_duration_seconds_bucket{method="GET",route="/orders/{id}",status="200",module="shop::orders",le="0.01"} 0
        http_server_request_duration_seconds_bucket{method="GET",route="/orders/{id}",status="200",module="shop::orders",le="0.025"} 0
        http_server_request_duration_seconds_bucket{method="GET",route="/orders/{id}",status="200",module="shop::orders",le="0.05"} 0
        http_server_request_duration_seconds_bucket{method="GET",route="/orders/{id}",status="200",module="shop::orders",le="0.1"} 0
        http_server_request_duration_seconds_bucket{method="GET",route="/orders/{id}",status="200",module="shop::orders",le="0.25"} 2
        http_server_request_duration_seconds_bucket{method="GET",route="/orders/{id}",status="200",module="shop::orders",le="0.5"} 2
        http_server_request_duration_seconds_bucket{method="GET",route="/orders/{id}",status="200",module="shop::orders",le="1"} 2
        http_server_request_duration_seconds_bucket{method="GET",route="/orders/{id}",status="200",module="shop::orders",le="2.5"} 2
        http_server_request_duration_seconds_bucket{method="GET",route="/orders/{id}",status="200",module="shop::orders",le="5"} 2
        http_server_request_duration_seconds_bucket{method="GET",route="/orders/{id}",status="200",module="shop::orders",le="10"} 2
        http_server_request_duration_seconds_bucket{method="GET",route="/orders/{id}",status="200",module="shop::orders",le="30"} 2
        http_server_request_duration_seconds_bucket{method="GET",route="/orders/{id}",status="200",module="shop::orders",le="+Inf"} 2
        http_server_request_duration_seconds_sum{method="GET",route="/orders/{id}",status="200",module="shop::orders"} 0.5
        http_server_request_duration_seconds_count{method="GET",route="/orders/{id}",status="200",module="shop::orders"} 2
    "##]].assert_eq(&scrape(&application).await);
}

#[tokio::test(start_paused = true)]
async fn a_client_cannot_add_labels_and_every_ending_is_counted() {
    async fn panics() {
        panic!("a planned panic");
    }
    let application = started(builder(|server, _| {
        server.route(Route::new(Method::GET, "/panics", panics));
        server.route(Route::new(Method::GET, "/hangs", pending::<()>));
        server.management(exposing(&[Actuator::Metrics]));
    }))
    .await;
    let client = application.http().client();
    for number in 0..50 {
        let method = Method::from_bytes(format!("ODD{number}").as_bytes()).unwrap();
        client.get(format!("/unknown/{number}")).await;
        client.request(method, "/panics").await;
    }
    client.get("/panics").await;
    client.get("/hangs").await;
    let impatient = timeout(Duration::from_secs(1), client.get("/hangs").into_future());
    impatient.await.unwrap_err();
    let text = scrape(&application).await;
    let counts = text.split_inclusive('\n');
    let counts = counts.filter(|line| line.starts_with("http_server_requests"));
    expect![[r#"
        http_server_requests_in_flight 1
        http_server_requests_total{method="GET",route="/hangs",status="abandoned",module=""} 1
        http_server_requests_total{method="GET",route="/hangs",status="503",module=""} 1
        http_server_requests_total{method="_OTHER",route="/panics",status="405",module=""} 50
        http_server_requests_total{method="GET",route="/panics",status="500",module=""} 1
        http_server_requests_total{method="GET",route="unmatched",status="404",module=""} 50
    "#]]
    .assert_eq(&counts.collect::<String>());
}
