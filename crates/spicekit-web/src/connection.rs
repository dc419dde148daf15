//! One HTTP/1 connection, from its first byte to its graceful end.

use std::{
    net::SocketAddr,
    pin::pin,
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use axum::{Router, extract::ConnectInfo, response::Response};
use futures_util::TryFutureExt;
use hyper::{Request, body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use spicekit_core::{CancellationToken, wiring::ServiceContext};
use tokio::net::TcpStream;
use tower::Service;

use crate::problem::InternalCause;

/// Hyper counts it from the end of the last response, so it also ends idle connections.
const HEADER_READ_TIMEOUT: Duration = Duration::from_secs(30);

/// How long a stop waits for the first request of a connection that has only just been opened.
const FIRST_REQUEST_GRACE: Duration = Duration::from_millis(250);

pub(crate) async fn serve(
    stream: TcpStream,
    peer: SocketAddr,
    router: Router,
    context: ServiceContext,
    closing: CancellationToken,
) {
    let grace_ends = tokio::time::Instant::now() + FIRST_REQUEST_GRACE;
    if let Err(error) = stream.set_nodelay(true) {
        tracing::debug!(%peer, %error, "cannot set TCP_NODELAY");
    }
    let has_had_request = AtomicBool::new(false);
    let first_request = tokio::sync::Notify::new();
    let service = service_fn(|mut request: Request<Incoming>| {
        if !has_had_request.swap(true, Ordering::Relaxed) {
            first_request.notify_one();
        }
        request.extensions_mut().insert(ConnectInfo(peer));
        // A router is always ready.
        let responding = router.clone().call(request);
        responding.inspect_ok(|response| report_cause(response, &context))
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEADER_READ_TIMEOUT)
        .serve_connection(TokioIo::new(stream), service)
        .with_upgrades();
    let mut connection = pin!(connection);
    let must_finish = async {
        closing.cancelled().await;
        // Hyper closes a connection on which it has read nothing, though a request is on its way.
        let _ = tokio::time::timeout_at(grace_ends, first_request.notified()).await;
    };
    let ending = tokio::select! {
        biased;
        ending = &mut connection => ending,
        () = must_finish => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    if let Err(error) = ending {
        tracing::debug!(%peer, %error, "a connection ended with an error");
    }
}

/// Without a subscriber the cause of a 500 would be lost, so it goes to the application's own log.
fn report_cause(response: &Response, context: &ServiceContext) {
    if response.status().is_server_error()
        && let Some(InternalCause(cause)) = response.extensions().get()
        && !tracing::enabled!(tracing::Level::ERROR)
    {
        context.report_error(format_args!("a request failed: {cause}"));
    }
}
