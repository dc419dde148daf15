//! Request ids and observers.

use std::{
    future::pending,
    sync::{Arc, Mutex},
    time::Duration,
};

use expect_test::expect;
use spicekit_core::{
    Application,
    wiring::{self, Assembly, Binder, Cause, Setting},
};
use spicekit_web::{
    Http, HttpEvent, HttpObserver, Method, ObservedRequest, Problem, RequestId, Route, Server,
    axum::{Router, http::HeaderMap, routing::get},
};
use tokio::{
    io::AsyncWriteExt,
    net::TcpStream,
    sync::{Notify, mpsc},
};

#[derive(Default)]
struct Components {
    observers: Vec<Arc<dyn HttpObserver>>,
    waiting: Arc<Notify>,
}

async fn explode() {
    panic!("boom");
}

impl wiring::Wiring for Components {
    type Http = Http;
    const NAME: &'static str = "observed";
    const VERSION: &'static str = "0.0.0";
    const SETTINGS: &'static [&'static [Setting]] = &[wiring::SETTINGS, spicekit_web::SETTINGS];

    fn demand(&self) {}

    fn bind(&mut self, _: &mut Binder<'_>) {}

    async fn construct(&mut self, assembly: &mut Assembly) -> Result<Http, Cause> {
        let waiting = Arc::clone(&self.waiting);
        let wait = move || async move {
            waiting.notify_one();
            pending::<()>().await;
        };
        let echo = |id: RequestId| async move { id.to_string() };
        let refuse = Route::new(Method::GET, "/refused", || async {});
        let mut server = Server::new();
        for route in [
            Route::new(Method::GET, "/ids/{any}", echo),
            Route::new(Method::GET, "/panic", explode),
            Route::new(Method::GET, "/wait", wait),
            refuse.guard(|_| Err(Problem::not_found("not for you"))),
        ] {
            server.route(route.owned_by("handler", "shop"));
        }
        let mounted = Router::new().route("/old/{id}", get(|| async {}));
        server.routers([("old".to_owned(), Arc::new(mounted))].into());
        server.observers(self.observers.clone());
        server.install(assembly)
    }
}

async fn observed_by(observers: Vec<Arc<dyn HttpObserver>>) -> Application<Components> {
    let builder = Application::<Components>::builder().set("spice.http.address", "127.0.0.1:0");
    let builder = builder.overrides(|beans| beans.observers = observers);
    builder.build().await.unwrap()
}

fn describe(event: &HttpEvent<'_>) -> String {
    let (request, status) = (event.request, event.status);
    let (method, route, module) = (request.method(), request.route(), request.module());
    format!("{method} {route:?} {module:?} {status:?}")
}

struct Panicking;

impl HttpObserver for Panicking {
    fn begin(&self, _: &ObservedRequest, _: &HeaderMap) {
        panic!("at the beginning");
    }

    fn observe(&self, _: &HttpEvent<'_>) {
        panic!("at the end");
    }
}

#[tokio::test(start_paused = true)]
async fn every_ending_is_seen_whatever_another_observer_does() {
    let seen = Arc::new(Mutex::new(String::new()));
    let lines = Arc::clone(&seen);
    let record = move |event: &HttpEvent<'_>| {
        *lines.lock().unwrap() += &format!("{} {:?}\n", describe(event), event.duration);
    };
    let application = observed_by(vec![Arc::new(Panicking), Arc::new(record)]).await;
    let client = application.http().client();
    for path in ["/ids/7?a=b", "/panic", "/wait", "/refused", "/old/1", "/no"] {
        let response = client.get(path).header("x-request-id", "given").await;
        assert_eq!(response.headers()["x-request-id"], "given");
    }
    let invented = Method::from_bytes(b"BREW").unwrap();
    client.request(invented, "/ids/7").await;
    let impatient = tokio::time::timeout(Duration::from_secs(1), client.get("/wait"));
    assert!(impatient.await.is_err());
    expect![[r#"
        GET Some("/ids/{any}") Some("shop") Some(200) 0ns
        GET Some("/panic") Some("shop") Some(500) 0ns
        GET Some("/wait") Some("shop") Some(503) 30s
        GET Some("/refused") Some("shop") Some(404) 0ns
        GET Some("/old/{id}") None Some(200) 0ns
        GET None None Some(404) 0ns
        _OTHER Some("/ids/{any}") None Some(405) 0ns
        GET Some("/wait") Some("shop") None 1s
    "#]]
    .assert_eq(&seen.lock().unwrap());
}

#[tokio::test]
async fn a_client_that_hangs_up_is_seen() {
    let (sender, mut events) = mpsc::unbounded_channel();
    let record = move |event: &HttpEvent<'_>| sender.send(describe(event)).unwrap();
    let application = observed_by(vec![Arc::new(record)]).await;
    application.start().await.unwrap();
    let address = application.http().local_address().unwrap();
    let mut stream = TcpStream::connect(address).await.unwrap();
    let request = b"GET /wait HTTP/1.1\r\nhost: shop\r\n\r\n";
    stream.write_all(request).await.unwrap();
    application.components().waiting.notified().await;
    drop(stream);
    let event = events.recv().await.unwrap();
    assert_eq!(event, r#"GET Some("/wait") Some("shop") None"#);
    application.stop().await.unwrap();
}

#[tokio::test]
async fn an_id_is_kept_only_if_it_is_short_and_plain() {
    let application = observed_by(vec![Arc::new(|_: &HttpEvent<'_>| {})]).await;
    let client = application.http().client();
    let id_for = async |given: &str| {
        let response = client.get("/ids/1").header("x-request-id", given).await;
        assert_eq!(response.headers()["x-request-id"], response.text());
        response.text()
    };
    for plain in ["a", "Ab-1_2.3", &"a".repeat(64)] {
        assert_eq!(id_for(plain).await, plain);
    }
    let mut drawn = std::collections::BTreeSet::new();
    for odd in ["", "a b", "a\tb", "a\"", "a=b", "a,b", &"a".repeat(65)] {
        let id = id_for(odd).await;
        assert_eq!(
            id,
            format!("{:032x}", u128::from_str_radix(&id, 16).unwrap())
        );
        assert!(drawn.insert(id));
    }
}

#[tokio::test]
async fn an_unobserved_server_adds_no_header_but_a_handler_still_gets_an_id() {
    let application = observed_by(Vec::new()).await;
    let request = application.http().client().get("/ids/1");
    let response = request.header("x-request-id", "given").await;
    assert_eq!(response.text(), "given");
    assert_eq!(response.headers().get("x-request-id"), None);
}
