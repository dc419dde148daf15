//! Decodes the `key=value&…` text of queries and forms.

use axum::http::StatusCode;
use percent_encoding::percent_decode;
use serde::de::DeserializeOwned;
use serde_html_form::Deserializer;

use crate::{
    Problem,
    fault::{Fault, Source},
    strict::Strict,
};

pub(crate) fn parse<T: DeserializeOwned>(source: Source, text: &[u8]) -> Result<T, Problem> {
    require_utf8(source, text)?;
    // Tracking the path allocates for every key, so only text that failed pays for it.
    serde_html_form::from_bytes(text)
        .map(|Strict(value)| value)
        .map_err(|error| {
            let tracked =
                serde_path_to_error::deserialize::<_, Strict<T>>(Deserializer::from_bytes(text))
                    .err();
            let path = tracked.as_ref().map(|error| error.path());
            source.misfit(Fault::from_serde(&error.to_string(), path))
        })
}

/// The decoder would put replacement characters into the client's text.
fn require_utf8(source: Source, text: &[u8]) -> Result<(), Problem> {
    let mut pairs = text.split(|byte| *byte == b'&');
    let Some(pair) = pairs.find(|pair| percent_decode(pair).decode_utf8().is_err()) else {
        return Ok(());
    };
    let name = pair.split(|byte| *byte == b'=').next().unwrap_or(pair);
    let fault = Fault {
        steps: vec![percent_decode(name).decode_utf8_lossy().into_owned()],
        detail: "expected UTF-8 text".to_owned(),
    };
    Err(source.problem(StatusCode::BAD_REQUEST, &[fault]))
}
