//! One HTTP/1 connection, from its first byte to its graceful end.
//!
//! Closing a kept-alive connection loses the request that its client is just sending. So once the
//! application is stopping, each response says `connection: close`, and the client leaves by
//! itself. A connection is closed from this side only after it has been quiet for a moment.

use std::{
    future::poll_fn,
    mem,
    net::SocketAddr,
    pin::pin,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    task::Poll,
    time::Duration,
};

use axum::{
    Router,
    extract::ConnectInfo,
    http::{Extensions, HeaderValue, StatusCode, header::CONNECTION},
    response::Response,
};
use futures_util::TryFutureExt;
use hyper::{Request, body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use spicekit_core::{CancellationToken, wiring::ServiceContext};
use tokio::{net::TcpStream, time::Instant};
use tower::Service;

use crate::{event_stream, problem::InternalCause, settings::ConnectionLimits};

/// How long after its opening or its last response a connection is expected to bring a request.
const NEXT_REQUEST_GRACE: Duration = Duration::from_millis(500);

/// What the connections of one listener have in common.
pub(crate) struct Site {
    pub(crate) router: Router,
    pub(crate) limits: ConnectionLimits,
    pub(crate) context: ServiceContext,
    /// Set when the application is stopping, which may be a while before the listener closes.
    pub(crate) is_leaving: AtomicBool,
    /// Set just before the connections' tokens are cancelled, and cheaper to look at than they are.
    pub(crate) is_closing: AtomicBool,
}

pub(crate) async fn serve(
    stream: TcpStream,
    peer: SocketAddr,
    site: Arc<Site>,
    closing: CancellationToken,
) {
    if let Err(error) = stream.set_nodelay(true) {
        tracing::debug!(%peer, %error, "cannot set TCP_NODELAY");
    }
    let last_response = Mutex::new(Instant::now());
    let last_response = || last_response.lock().unwrap_or_else(PoisonError::into_inner);
    let finish = |mut response: Response| {
        report_cause(&response, &site.context);
        if !site.is_leaving.load(Ordering::Relaxed) {
            *last_response() = Instant::now();
        } else if response.status() != StatusCode::SWITCHING_PROTOCOLS {
            let close = HeaderValue::from_static("close");
            response.headers_mut().insert(CONNECTION, close);
        }
        event_stream::end_on_close(response, &closing, site.limits.event_stream_grace)
    };
    let extensions = roomy_extensions(peer);
    let service = service_fn(|mut request: Request<Incoming>| {
        let of_hyper = mem::replace(request.extensions_mut(), extensions.clone());
        request.extensions_mut().extend(of_hyper);
        // A router is always ready.
        site.router.clone().call(request).map_ok(&finish)
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        // Hyper counts it from the end of the last response, so it also ends idle connections.
        .header_read_timeout(site.limits.header_timeout)
        .serve_connection(TokioIo::new(stream), service)
        .with_upgrades();
    let mut connection = pin!(connection);
    let mut must_finish = pin!(async {
        closing.cancelled().await;
        let quiet = *last_response() + NEXT_REQUEST_GRACE;
        tokio::time::sleep_until(quiet).await;
    });
    // The first poll leaves this task's waker with the token. Each further one would take its locks.
    let mut is_first = true;
    let must_finish = poll_fn(|context| {
        match mem::take(&mut is_first) || site.is_closing.load(Ordering::Acquire) {
            true => must_finish.as_mut().poll(context),
            false => Poll::Pending,
        }
    });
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

/// What each request's extensions start as. Axum adds three, and an empty map would have to grow
/// for the fourth; a copy of this one has the room.
fn roomy_extensions(peer: SocketAddr) -> Extensions {
    let mut extensions = Extensions::new();
    extensions.insert([(); 0]);
    extensions.insert([(); 1]);
    extensions.insert([(); 2]);
    extensions.insert([(); 3]);
    extensions.clear();
    extensions.insert(ConnectInfo(peer));
    extensions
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
