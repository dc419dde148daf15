//! Keeps the code behind a streamed body in its request's span.

use std::{
    pin::Pin,
    task::{Context, Poll},
};

use axum::body::{Body, Bytes};
use http_body::{Body as HttpBody, Frame, SizeHint};
use tracing::Span;

/// A body that knows its length is as a rule already in memory, and is left as it is.
pub(super) fn within(span: &Span, body: Body) -> Body {
    if span.is_disabled() || body.size_hint().exact().is_some() {
        return body;
    }
    let span = span.clone();
    Body::new(SpannedBody { body, span })
}

struct SpannedBody {
    body: Body,
    span: Span,
}

impl HttpBody for SpannedBody {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        let Self { body, span } = self.get_mut();
        span.in_scope(|| Pin::new(body).poll_frame(context))
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

impl Drop for SpannedBody {
    fn drop(&mut self) {
        self.span.in_scope(|| self.body = Body::empty());
    }
}
