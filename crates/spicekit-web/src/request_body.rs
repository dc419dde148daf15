//! Reads a whole body of an expected type.

use axum::{
    body::Bytes,
    extract::{FromRequest, Request},
    http::{HeaderMap, StatusCode, header::CONTENT_TYPE},
};

use crate::Problem;

/// Accepts `application/…` with a subtype that passes. `usual` is such a type.
pub(crate) fn require_type(
    headers: &HeaderMap,
    usual: &str,
    accepts_subtype: fn(&str) -> bool,
) -> Result<(), Problem> {
    let content_type = headers.get(CONTENT_TYPE);
    if content_type.is_some_and(|value| value == usual) {
        return Ok(());
    }
    let content_type = content_type.and_then(|value| value.to_str().ok());
    let essence = content_type.and_then(|text| text.split(';').next()?.trim().split_once('/'));
    match essence {
        Some((kind, subtype))
            if kind.eq_ignore_ascii_case("application") && accepts_subtype(subtype) =>
        {
            Ok(())
        }
        _ => Err(Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE)
            .with_detail(format_args!("send the body with `Content-Type: {usual}`"))),
    }
}

pub(crate) async fn read_body(request: Request) -> Result<Bytes, Problem> {
    let body = Bytes::from_request(request, &()).await;
    // Where the default middleware cut the body, it puts its own 413 in place of the 400.
    body.map_err(|rejection| match rejection.status() {
        status @ StatusCode::PAYLOAD_TOO_LARGE => {
            Problem::new(status).with_detail("the body is larger than this route accepts")
        }
        _ => Problem::bad_request("the body could not be read to its end"),
    })
}
