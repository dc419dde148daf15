//! Ends streams of server-sent events when the listener closes.
//!
//! Such a stream often has no end of its own, and its client reconnects. Any other body is left
//! alone, since ending it early would pass a part off as the whole.

use std::time::Duration;

use axum::{
    body::{Body, HttpBody},
    http::header::CONTENT_TYPE,
    response::Response,
};
use futures_util::StreamExt;
use spicekit_core::CancellationToken;

/// Has an event stream end `grace` after `closing`.
#[inline]
pub(crate) fn end_on_close(
    response: Response,
    closing: &CancellationToken,
    grace: Duration,
) -> Response {
    let is_event_stream = response.body().size_hint().exact().is_none()
        && (response.headers().get(CONTENT_TYPE))
            .is_some_and(|value| value.as_bytes().starts_with(b"text/event-stream"));
    if !is_event_stream {
        return response;
    }
    let closed = closing.clone().cancelled_owned();
    let grace_over = async move {
        closed.await;
        tokio::time::sleep(grace).await;
    };
    response.map(|body| Body::from_stream(body.into_data_stream().take_until(grace_over)))
}
