//! Makes problems of the failures that nobody wrote a body for.
//!
//! Those are errors with no body, and the rejections of axum's extractors. Axum does not mark a
//! rejection, so it is known by the words that it opens with. Any other body is someone's choice.

use std::{
    pin::Pin,
    task::{Context, Poll, Waker},
};

use axum::{
    body::{Body, HttpBody},
    http::{
        StatusCode,
        header::{CONTENT_LENGTH, CONTENT_TYPE},
    },
    response::{IntoResponse, Response},
};
use futures_util::{StreamExt, stream};

use crate::Problem;

const REJECTION_OPENINGS: &[&str] = &[
    "Connection header did not include 'upgrade'",
    "Expected request with `Content-Type: application/json`",
    "Failed to buffer the request body",
    "Failed to deserialize form",
    "Failed to deserialize query string",
    "Failed to deserialize the JSON body into the target type",
    "Failed to parse the request body as JSON",
    "Form requests must have `Content-Type: application/x-www-form-urlencoded`",
    "Invalid URL: ",
    "Invalid UTF-8 in `",
    "Invalid `boundary` for `multipart/form-data` request",
    "Missing request extension",
    "No matched path found",
    "No paths parameters found for matched route",
    "Request body didn't contain valid UTF-8",
    "Request method must be `",
    "The matched route is not nested",
    "Unsupported type `",
    "WebSocket request couldn't be upgraded",
    "Wrong number of path arguments for `Path`",
    "`:protocol` pseudo-header did not include 'websocket'",
    "`Sec-WebSocket-",
    "`Upgrade` header did not include 'websocket'",
];

#[inline]
pub(crate) fn to_problem(response: Response) -> Response {
    match response.status().as_u16() {
        400..600 => convert(response),
        _ => response,
    }
}

fn convert(mut response: Response) -> Response {
    let status = response.status();
    let length = response.body().size_hint().exact();
    let problem = match (response.headers().get(CONTENT_TYPE), length) {
        (None, Some(0)) if status == StatusCode::METHOD_NOT_ALLOWED => Some(
            Problem::new(status)
                .with_detail("this path takes only the methods in the `Allow` header"),
        ),
        (None, Some(0)) => Some(Problem::new(status)),
        (Some(content_type), Some(1..)) if content_type == "text/plain; charset=utf-8" => {
            rejection_text(response.body_mut()).map(|text| match status.is_server_error() {
                // These name the application's types.
                true => Problem::internal(text),
                false => Problem::new(status).with_detail(text),
            })
        }
        _ => None,
    };
    let Some(problem) = problem else {
        return response;
    };
    let (mut parts, _) = response.into_parts();
    let (problem_parts, body) = problem.into_response().into_parts();
    parts.headers.remove(CONTENT_LENGTH);
    parts.headers.extend(problem_parts.headers);
    parts.extensions.extend(problem_parts.extensions);
    Response::from_parts(parts, body)
}

/// A rejection is one frame that is ready. What is read of any other body is put back.
fn rejection_text(body: &mut Body) -> Option<String> {
    let mut context = Context::from_waker(Waker::noop());
    let Poll::Ready(Some(frame)) = Pin::new(&mut *body).poll_frame(&mut context) else {
        return None;
    };
    match frame.map(|frame| frame.into_data().unwrap_or_default()) {
        Ok(data) if body.is_end_stream() => {
            let is_rejection =
                (REJECTION_OPENINGS.iter()).any(|opening| data.starts_with(opening.as_bytes()));
            let text = is_rejection.then(|| String::from_utf8_lossy(&data).into_owned());
            *body = Body::from(data);
            text
        }
        first => {
            let rest = std::mem::take(body).into_data_stream();
            *body = Body::from_stream(stream::iter([first]).chain(rest));
            None
        }
    }
}
