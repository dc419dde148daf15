//! The limit on a request's body, held in the body itself so that no way of reading escapes it.

use std::{
    convert::Infallible,
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    task::{Context, Poll, ready},
};

use axum::{
    body::{Body, Bytes, HttpBody},
    extract::{DefaultBodyLimit, FromRequestParts, Request},
    http::{StatusCode, request::Parts},
};
use http_body::{Frame, SizeHint};

use crate::Problem;

/// What axum's buffering extractors accept unless they are told otherwise.
pub(crate) const AXUM_BODY_LIMIT: usize = 2 << 20;

/// A handler's parameter that sets the body limit of its route, in bytes.
///
/// A large upload takes time, so the request timeout does not end a request of this route while
/// its body keeps arriving.
///
/// ```
/// use spicekit_web::{BodyLimit, axum::body::Bytes};
///
/// async fn upload(_: BodyLimit<64_000_000>, image: Bytes) -> String {
///     format!("received {} bytes", image.len())
/// }
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct BodyLimit<const BYTES: usize>;

impl<const BYTES: usize, S: Send + Sync> FromRequestParts<S> for BodyLimit<BYTES> {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _state: &S) -> Result<Self, Infallible> {
        if let Some(meter) = parts.extensions.get::<Arc<BodyMeter>>() {
            meter.limit.store(BYTES, Relaxed);
            meter.is_upload.store(true, Relaxed);
        }
        // Axum sets its own limit only on a whole request.
        let mut carrier = Request::new(());
        DefaultBodyLimit::max(BYTES).apply(&mut carrier);
        parts.extensions.extend(carrier.into_parts().0.extensions);
        Ok(Self)
    }
}

tokio::task_local! {
    /// The meter of the request that is being handled, if it has a body.
    pub(crate) static METER: Arc<BodyMeter>;
}

/// What a body shares with the middleware that limited it.
#[derive(Debug, Default)]
pub(crate) struct BodyMeter {
    limit: AtomicUsize,
    is_upload: AtomicBool,
    is_exceeded: AtomicBool,
    is_awaited: AtomicBool,
    has_advanced: AtomicBool,
}

impl BodyMeter {
    /// Limits the body, unless there is none.
    pub(crate) fn attach(request: &mut Request, limit: usize) -> Option<Arc<Self>> {
        if request.body().is_end_stream() {
            return None;
        }
        let meter = Arc::new(Self {
            limit: AtomicUsize::new(limit),
            ..Self::default()
        });
        let body = std::mem::take(request.body_mut());
        *request.body_mut() = Body::new(MeteredBody {
            body,
            received: 0,
            meter: Arc::clone(&meter),
        });
        request.extensions_mut().insert(Arc::clone(&meter));
        // Axum's limit stays on, because it also bounds what a middleware has decompressed.
        if limit != AXUM_BODY_LIMIT {
            DefaultBodyLimit::max(limit).apply(request);
        }
        Some(meter)
    }

    /// The 413, if someone has tried to read past the limit.
    pub(crate) fn refusal(&self) -> Option<Problem> {
        self.is_exceeded.load(Relaxed).then(|| {
            let limit = self.limit.load(Relaxed);
            Problem::new(StatusCode::PAYLOAD_TOO_LARGE).with_detail(format_args!(
                "the body is larger than the {limit} bytes that this route accepts"
            ))
        })
    }

    /// Whether the reader is waiting for the client.
    pub(crate) fn is_awaited(&self) -> bool {
        self.is_awaited.load(Relaxed)
    }

    /// Whether a route with its own limit has received data since this was last asked.
    pub(crate) fn take_upload_progress(&self) -> bool {
        self.is_upload.load(Relaxed) && self.has_advanced.swap(false, Relaxed)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the request's body is larger than its limit")]
struct TooLarge;

struct MeteredBody {
    body: Body,
    received: u64,
    meter: Arc<BodyMeter>,
}

impl MeteredBody {
    /// Counts what `Content-Length` still promises, so that such a body is refused unread.
    fn check(&self) -> Result<(), axum::Error> {
        let least = self.received.saturating_add(self.body.size_hint().lower());
        if least <= self.meter.limit.load(Relaxed) as u64 {
            return Ok(());
        }
        self.meter.is_exceeded.store(true, Relaxed);
        Err(axum::Error::new(TooLarge))
    }
}

impl HttpBody for MeteredBody {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        // A reader that skips errors would otherwise never get to an end.
        if self.meter.is_exceeded.load(Relaxed) {
            return Poll::Ready(None);
        }
        self.check()?;
        let polled = Pin::new(&mut self.body).poll_frame(context);
        self.meter.is_awaited.store(polled.is_pending(), Relaxed);
        let frame = ready!(polled).transpose()?;
        if let Some(data) = frame.as_ref().and_then(Frame::data_ref) {
            self.received += data.len() as u64;
            self.meter.has_advanced.store(true, Relaxed);
            self.check()?;
        }
        Poll::Ready(frame.map(Ok))
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        // A reader may reserve what the hint says, which is the client's claim.
        let hint = self.body.size_hint();
        if hint.lower() <= self.meter.limit.load(Relaxed) as u64 {
            hint
        } else {
            SizeHint::new()
        }
    }
}
