use std::{convert::Infallible, future::pending, sync::Arc};

use expect_test::expect;
use futures_util::stream;
use http_body_util::BodyExt;
use spicekit_core::Application;
use spicekit_web::{
    IntoResponse, Json, Method, Path, Problem, RequestScope, Route, axum::body::Body,
};
use tokio::sync::{Notify, watch};

use crate::fixture::{Components, Counter, builder, transcript};

fn count(counter: &Counter) -> u32 {
    let mut count = counter.lock().unwrap();
    *count += 1;
    *count
}

/// Serves `/{ending}`, which uses the request bean and then ends in that way.
async fn application(reached: Arc<Notify>) -> (Application<Components>, watch::Receiver<u32>) {
    let routes = |beans: &Components| {
        let provider = beans.per_request.get();
        let handler = move |scope: RequestScope, Path(ending): Path<String>| async move {
            scope.resolve(&provider).await?;
            // A clone that outlives the request must not keep the scope open.
            tokio::spawn(async move {
                pending::<()>().await;
                drop(scope)
            });
            reached.notify_one();
            let chunks = stream::iter(["a", "b"].map(Ok::<_, Infallible>));
            match ending.as_str() {
                "hang" => pending().await,
                "panic" => panic!("on purpose"),
                _ => Ok::<_, Problem>(Body::from_stream(chunks).into_response()),
            }
        };
        vec![Route::new(Method::GET, "/{ending}", handler).scoped()]
    };
    let application = builder(routes).build().await.unwrap();
    let cleanups = application.components().cleanups.subscribe();
    (application, cleanups)
}

#[tokio::test]
async fn a_scope_stays_open_until_the_body_has_ended() {
    let (application, cleanups) = application(Arc::default()).await;
    let mut body = application
        .http()
        .client()
        .get("/stream")
        .streaming()
        .await
        .into_body();
    let mut seen = Vec::new();
    while body.frame().await.is_some() {
        tokio::task::yield_now().await;
        seen.push(*cleanups.borrow());
    }
    seen.push(*cleanups.borrow());
    assert_eq!(seen, [0, 0, 1]);
}

#[tokio::test]
async fn a_scope_closes_however_the_request_ends() {
    let reached = Arc::new(Notify::new());
    let (application, mut cleanups) = application(Arc::clone(&reached)).await;
    let client = application.http().client();
    tokio::select! {
        _ = client.get("/hang").streaming() => panic!("the handler does not return"),
        () = reached.notified() => {}
    }
    cleanups.wait_for(|count| *count == 1).await.unwrap();
    drop(client.get("/stream").streaming().await);
    cleanups.wait_for(|count| *count == 2).await.unwrap();
    assert_eq!(client.get("/panic").await.status(), 500);
    assert_eq!(*cleanups.borrow(), 3);
}

#[tokio::test]
async fn request_beans_are_fresh_and_session_beans_follow_the_key() {
    let routes = |beans: &Components| {
        let (request, session) = (beans.per_request.get(), beans.per_session.get());
        let handler = move |scope: RequestScope| async move {
            count(&*scope.resolve(&request).await?);
            let (request, session) = (
                scope.resolve(&request).await?,
                scope.resolve(&session).await?,
            );
            Ok::<_, Problem>(Json([count(&request), count(&session)]))
        };
        vec![Route::new(Method::GET, "/", handler).scoped()]
    };
    let application = builder(routes).build().await.unwrap();
    let client = application.http().client();
    let responses = [
        client.get("/").header("session", "a").await,
        client.get("/").header("session", "a").await,
        client.get("/").header("session", "b").await,
        client.get("/").await,
    ];
    expect![[r#"
        200 application/json [2,1]
        200 application/json [2,2]
        200 application/json [2,1]
        400 application/problem+json {"type":"about:blank","title":"Bad Request","status":400,"detail":"this route needs a session, and the request has none"}
    "#]].assert_eq(&transcript(&responses));
}
