//! Answers a `#[cacheable]` route from its cache.
//!
//! An entry is [`FORMAT`], a line `name:value` for each header, an empty line, and the body. No
//! header can hold a line feed.

use std::sync::Arc;

use axum::{
    body::{Body, Bytes, HttpBody, to_bytes},
    http::{
        HeaderMap, HeaderName, HeaderValue, StatusCode,
        header::{CACHE_CONTROL, SET_COOKIE},
    },
    response::{IntoResponse, Response},
};
use spicekit_core::{Cache, CacheKey, wiring::Consulted};

use crate::{Problem, reprieve};

const FORMAT: &[u8] = b"spicekit response 1\n";
const LARGEST_BODY: usize = 1024 * 1024;

/// Gives the cached response, or else awaits `handler` and caches a success.
#[doc(hidden)]
pub async fn cached<K>(
    cache: &Cache<K>,
    key: CacheKey,
    handler: impl Future<Output = Response> + Send,
) -> Response {
    let computation = match cache.consult(key, decode).await {
        Consulted::Found(response) => return response,
        Consulted::Bypass => return handler.await,
        Consulted::Compute(computation) => computation,
    };
    let response = reprieve::while_awaited(computation.waiters(), handler).await;
    if !is_cacheable(&response) {
        computation.fail();
        return response;
    }
    let (parts, body) = response.into_parts();
    match to_bytes(body, LARGEST_BODY).await {
        Ok(body) => {
            computation.succeed(encode(&parts.headers, &body)).await;
            Response::from_parts(parts, Body::from(body))
        }
        Err(error) => {
            computation.fail();
            Problem::internal(error).into_response()
        }
    }
}

fn is_cacheable(response: &Response) -> bool {
    let headers = response.headers();
    let forbids_storing = (headers.get_all(CACHE_CONTROL).iter())
        .flat_map(|value| value.as_bytes().split(|byte| *byte == b','))
        .any(|directive| directive.trim_ascii().eq_ignore_ascii_case(b"no-store"));
    let length = response.body().size_hint().exact();
    response.status() == StatusCode::OK
        && length.is_some_and(|length| length <= LARGEST_BODY as u64)
        && !headers.contains_key(SET_COOKIE)
        && !forbids_storing
}

fn encode(headers: &HeaderMap, body: &[u8]) -> Arc<[u8]> {
    let mut pieces = vec![FORMAT];
    for (name, value) in headers {
        pieces.extend([name.as_str().as_bytes(), b":", value.as_bytes(), b"\n"]);
    }
    pieces.extend([b"\n", body]);
    pieces.concat().into()
}

fn decode(entry: Arc<[u8]>) -> Option<Response> {
    let entry = Bytes::from_owner(entry);
    let mut rest = entry.strip_prefix(FORMAT)?;
    let mut headers = HeaderMap::new();
    while !rest.starts_with(b"\n") {
        let (name, after_name) = split_at_byte(rest, b':')?;
        let (value, after_value) = split_at_byte(after_name, b'\n')?;
        let name = HeaderName::from_bytes(name).ok()?;
        let value = HeaderValue::from_bytes(value).ok()?;
        headers.try_append(name, value).ok()?;
        rest = after_value;
    }
    let mut response = Response::new(Body::from(entry.slice_ref(&rest[1..])));
    *response.headers_mut() = headers;
    Some(response)
}

fn split_at_byte(bytes: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let position = bytes.iter().position(|byte| *byte == separator)?;
    Some((&bytes[..position], &bytes[position + 1..]))
}
