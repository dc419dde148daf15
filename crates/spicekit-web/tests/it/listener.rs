use std::{
    io::Write,
    net::SocketAddr,
    sync::{Arc, Mutex},
};

use expect_test::expect;
use spicekit_core::{
    Application,
    log::{Log, Record},
};
use spicekit_web::{Method, Problem, Route, axum::extract::ConnectInfo};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    sync::Notify,
};

use crate::fixture::{Components, builder, serving};

const REQUEST: &[u8] = b"GET / HTTP/1.1\r\nhost: test\r\n\r\n";
const LAST_REQUEST: &[u8] = b"GET / HTTP/1.1\r\nhost: test\r\nconnection: close\r\n\r\n";

async fn send(application: &Application<Components>, request: &[u8]) -> TcpStream {
    let address = application.http().local_address().unwrap();
    let mut stream = TcpStream::connect(address).await.unwrap();
    stream.write_all(request).await.unwrap();
    stream
}

/// Reads until the server closes the connection, and gives the status line and the body.
async fn answer(mut stream: TcpStream) -> String {
    let mut text = String::new();
    stream.read_to_string(&mut text).await.unwrap();
    match text.split_once("\r\n\r\n") {
        Some((head, body)) => format!("{} {body}", head.lines().next().unwrap()),
        None => text,
    }
}

/// A route that says when it has been reached, and answers once it is released.
fn held_route() -> (Route, Arc<Notify>, Arc<Notify>) {
    let (reached, release) = (Arc::new(Notify::new()), Arc::new(Notify::new()));
    let signals = (Arc::clone(&reached), Arc::clone(&release));
    let route = Route::new(Method::GET, "/", move || async move {
        signals.0.notify_one();
        signals.1.notified().await;
        "done"
    });
    (route, reached, release)
}

#[tokio::test]
async fn a_handler_sees_its_peer() {
    let peer = |ConnectInfo(peer): ConnectInfo<SocketAddr>| async move { peer.to_string() };
    let application = serving(Route::new(Method::GET, "/", peer)).await;
    let stream = send(&application, LAST_REQUEST).await;
    let expected = format!("HTTP/1.1 200 OK {}", stream.local_addr().unwrap());
    assert_eq!(answer(stream).await, expected);
    assert_eq!(
        application.http().client().get("/").await.text(),
        "127.0.0.1:0"
    );
    application.stop().await.unwrap();
}

#[tokio::test]
async fn a_passive_application_binds_nothing() {
    let application = builder(|_| Vec::new()).passive().build().await.unwrap();
    application.start().await.unwrap();
    assert_eq!(application.http().local_address(), None);
    application.stop().await.unwrap();
}

#[tokio::test]
async fn a_busy_port_names_the_address_and_the_setting() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let reason = std::net::TcpListener::bind(&address)
        .unwrap_err()
        .to_string();
    let application = builder(|_| Vec::new()).set("spice.http.address", &address);
    let error = application
        .build()
        .await
        .unwrap()
        .start()
        .await
        .unwrap_err();
    let message = error.to_string().replace(&address, "ADDRESS");
    expect!["start of `http` failed: cannot listen on ADDRESS: REASON; choose another address with `spice.http.address` (SPICE_HTTP_ADDRESS)"].assert_eq(&message.replace(&reason, "REASON"));
}

#[tokio::test]
async fn a_stop_closes_idle_connections_and_finishes_busy_ones() {
    let (route, reached, release) = held_route();
    let application = serving(route).await;
    release.notify_one();
    let idle = send(&application, REQUEST).await;
    reached.notified().await;
    let silent = send(&application, b"").await;
    let busy = send(&application, REQUEST).await;
    reached.notified().await;
    let clients = async {
        assert_eq!(answer(idle).await, "HTTP/1.1 200 OK done");
        assert_eq!(answer(silent).await, "");
        release.notify_one();
        assert_eq!(answer(busy).await, "HTTP/1.1 200 OK done");
    };
    tokio::join!(application.stop(), clients).0.unwrap();
}

#[tokio::test]
async fn a_stop_answers_requests_that_were_still_queued() {
    let application = serving(Route::new(Method::GET, "/", || async { "done" })).await;
    let address = application.http().local_address().unwrap();
    // Blocking calls on the runtime's only thread keep the listener from accepting them.
    let queued = [(); 8].map(|()| {
        let mut stream = std::net::TcpStream::connect(address).unwrap();
        stream.write_all(REQUEST).unwrap();
        stream.set_nonblocking(true).unwrap();
        TcpStream::from_std(stream).unwrap()
    });
    application.stop().await.unwrap();
    for stream in queued {
        assert_eq!(answer(stream).await, "HTTP/1.1 200 OK done");
    }
}

#[tokio::test]
async fn a_request_past_the_deadline_is_aborted_and_reported() {
    let (route, reached, _release) = held_route();
    let application = builder(|_| vec![route]).set("spice.shutdown-timeout", "20ms");
    let application = application.build().await.unwrap();
    application.start().await.unwrap();
    let stuck = send(&application, REQUEST).await;
    reached.notified().await;
    let error = application.stop().await.unwrap_err();
    assert_eq!(answer(stuck).await, "");
    expect!["stop of `http` timed out: aborted 1 connection(s) still busy at the deadline; `spice.shutdown-timeout` sets how long they may take"].assert_eq(&error.to_string());
}

#[tokio::test]
async fn a_client_that_never_finishes_its_headers_is_dropped() {
    let application = serving(Route::new(Method::GET, "/", || async { "done" })).await;
    let slow = send(&application, b"GET / HTTP/1.1\r\nhost: te").await;
    tokio::time::pause();
    assert_eq!(answer(slow).await, "");
}

#[derive(Clone, Default)]
struct Lines(Arc<Mutex<String>>);

impl Log for Lines {
    fn write(&self, record: &Record<'_>) {
        *self.0.lock().unwrap() += &format!("{record}\n");
    }
}

#[tokio::test]
async fn the_log_has_the_address_and_the_cause_of_a_500() {
    let route = Route::new(Method::GET, "/", || async {
        Problem::internal("disk\nfull")
    });
    let lines = Lines::default();
    let application = builder(|_| vec![route])
        .log(lines.clone())
        .build()
        .await
        .unwrap();
    application.start().await.unwrap();
    answer(send(&application, LAST_REQUEST).await).await;
    let address = application.http().local_address().unwrap().to_string();
    expect![[r#"
        INFO fixture: constructed version=0.0.0
        INFO fixture: listening on http://ADDRESS
        INFO fixture: started
        ERROR fixture: a request failed: disk\nfull service=http
    "#]]
    .assert_eq(&lines.0.lock().unwrap().replace(&address, "ADDRESS"));
}
