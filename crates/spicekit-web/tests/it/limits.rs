use std::{convert::Infallible, future::pending, time::Duration};

use expect_test::expect;
use futures_util::{StreamExt, stream};
use spicekit_web::{
    BodyLimit, DefaultMiddleware, Method, Route, TestClient,
    axum::{
        Router,
        body::{Body, Bytes},
        response::sse::{Event, Sse},
        routing::post,
    },
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    time::sleep,
};

use crate::configured::{builder, client, server, summary};

/// Takes an error for the end, as careless handlers do.
async fn count(body: Body) -> String {
    let (mut chunks, mut length) = (body.into_data_stream(), 0);
    while let Some(Ok(chunk)) = chunks.next().await {
        length += chunk.len();
    }
    length.to_string()
}

async fn buffer(body: Bytes) -> String {
    body.len().to_string()
}

/// A body of unknown length, with a pause before each of its 1,000-byte chunks.
fn chunked(chunks: usize, pause: Duration) -> Body {
    Body::from_stream(stream::iter(0..chunks).then(move |_| async move {
        sleep(pause).await;
        Ok::<_, Infallible>(vec![0; 1000])
    }))
}

#[tokio::test(start_paused = true)]
async fn the_body_limit_holds_however_the_body_is_read() {
    let server = server([
        Route::new(Method::POST, "/stream", count),
        Route::new(Method::POST, "/buffer", buffer),
        Route::new(
            Method::POST,
            "/raised",
            |_: BodyLimit<{ 4 << 20 }>, body| buffer(body),
        ),
        Route::new(Method::POST, "/lowered", |_: BodyLimit<10>, body| {
            count(body)
        }),
    ]);
    let application = builder(server).set("spice.http.body-limit", "2kB");
    let client = application.build().await.unwrap().http().client();
    let post = |path: &str, body: Body| client.post(path).body(body);
    let responses = [
        post("/stream", chunked(2, Duration::ZERO)).await,
        post("/stream", chunked(3, Duration::ZERO)).await,
        post("/stream", vec![0; 2001].into()).await,
        post("/buffer", vec![0; 2000].into()).await,
        post("/buffer", chunked(3, Duration::ZERO)).await,
        post("/raised", vec![0; 4 << 20].into()).await,
        post("/raised", vec![0; 5 << 20].into()).await,
        post("/lowered", vec![0; 11].into()).await,
    ];
    expect![[r#"
        200 "2000"
        413 problem {"detail":"the body is larger than the 2000 bytes that this route accepts"}
        413 problem {"detail":"the body is larger than the 2000 bytes that this route accepts"}
        200 "2000"
        413 problem {"detail":"the body is larger than the 2000 bytes that this route accepts"}
        200 "4194304"
        413 problem {"detail":"the body is larger than the 4194304 bytes that this route accepts"}
        413 problem {"detail":"the body is larger than the 10 bytes that this route accepts"}
    "#]]
    .assert_eq(&summary(&responses));
}

#[tokio::test]
async fn a_setting_raises_the_limit_of_axums_extractors_too() {
    let application = builder(server([Route::new(Method::POST, "/", buffer)]));
    let application = application.set("spice.http.body-limit", "3145728");
    let client = application.build().await.unwrap().http().client();
    assert_eq!(
        client.post("/").body(vec![0; 3 << 20]).await.text(),
        "3145728"
    );
}

#[tokio::test(start_paused = true)]
async fn the_timeout_ends_a_slow_handler_or_body_but_no_upload_or_stream() {
    let slowly = Duration::from_secs(20);
    let upload = |_: BodyLimit<9000>, body| count(body);
    let download = move || async move { chunked(3, slowly) };
    let client = client(server([
        Route::new(Method::GET, "/stuck", pending::<()>),
        Route::new(Method::POST, "/plain", count),
        Route::new(Method::POST, "/upload", upload),
        Route::new(Method::GET, "/download", download),
    ]))
    .await;
    let responses = [
        client.get("/stuck").await,
        client.post("/plain").body(chunked(3, slowly)).await,
        client.post("/upload").body(chunked(9, slowly)).await,
        client.post("/upload").body(chunked(2, slowly * 4)).await,
    ];
    expect![[r#"
        503 problem {"detail":"the request took too long"}
        408 problem {"detail":"the body did not arrive in time"}
        200 "9000"
        408 problem {"detail":"the body did not arrive in time"}
    "#]]
    .assert_eq(&summary(&responses));
    assert_eq!(
        responses[0].internal_cause(),
        Some("there was no response within 30s")
    );
    assert_eq!(client.get("/download").await.bytes(), [0; 3000]);
}

#[tokio::test(start_paused = true)]
async fn a_timeout_of_zero_is_none() {
    let slow = || sleep(Duration::from_secs(3600));
    let application = builder(server([Route::new(Method::GET, "/", slow)]));
    let application = application.set("spice.http.request-timeout", "0s");
    let client = application.build().await.unwrap().http().client();
    assert_eq!(client.get("/").await.status(), 200);
}

#[tokio::test]
async fn a_hand_written_router_can_have_the_default_middleware() {
    let router = Router::new().route("/", post(count));
    let client = TestClient::new(router.layer(DefaultMiddleware::new().body_limit(2)));
    let responses = [
        client.post("/").body("abc").await,
        client.get("/").await,
        client.get("/nowhere").await,
    ];
    expect![[r#"
        413 problem {"detail":"the body is larger than the 2 bytes that this route accepts"}
        405 problem {"detail":"this path takes only the methods in the `Allow` header"}
        404 problem {}
    "#]]
    .assert_eq(&summary(&responses));
}

#[tokio::test]
async fn a_stop_ends_an_endless_event_stream_cleanly() {
    let events = || async {
        let first = Ok::<_, Infallible>(Event::default().data("hello"));
        Sse::new(stream::iter([first]).chain(stream::pending()))
    };
    let application = builder(server([Route::new(Method::GET, "/", events)]));
    let application = application.set("spice.http.event-stream-grace", "0s");
    let application = application.build().await.unwrap();
    application.start().await.unwrap();
    let address = application.http().local_address().unwrap();
    let mut socket = TcpStream::connect(address).await.unwrap();
    socket
        .write_all(b"GET / HTTP/1.1\r\nhost: test\r\n\r\n")
        .await
        .unwrap();
    let mut received = Vec::new();
    while !received.ends_with(b"hello\n\n\r\n") {
        received.push(socket.read_u8().await.unwrap());
    }
    application.stop().await.unwrap();
    let mut rest = String::new();
    socket.read_to_string(&mut rest).await.unwrap();
    assert_eq!(rest, "0\r\n\r\n");
}
