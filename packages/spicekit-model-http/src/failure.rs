//! Classifies the errors that servers report.
//!
//! Both APIs wrap an error as `{"error": {..}}`, in a response or in an event. A spent quota comes
//! under several statuses, so its codes are looked for first. Then the status decides, and in a
//! stream, where there is none, the codes do. Only a code that is listed here is ever shown: any
//! other text of a server's may quote the prompt.

use reqwest::StatusCode;
use serde_json::Value;
use spicekit::{
    Secret,
    agent::{ModelError, ModelErrorKind as Kind},
};

const LONGEST_PROVIDER_MESSAGE: usize = 1000;

/// The more telling codes come first.
const CODES: &[(&str, Kind)] = &[
    ("insufficient_quota", Kind::Quota),
    ("billing_error", Kind::Quota),
    ("billing_hard_limit_reached", Kind::Quota),
    ("enforced_spend_limit_reached", Kind::Quota),
    ("context_length_exceeded", Kind::TooLarge),
    ("exceed_context_size_error", Kind::TooLarge),
    ("request_too_large", Kind::TooLarge),
    ("invalid_api_key", Kind::Unauthorized),
    ("authentication_error", Kind::Unauthorized),
    ("permission_error", Kind::Unauthorized),
    ("rate_limit_exceeded", Kind::RateLimited),
    ("rate_limit_error", Kind::RateLimited),
    ("model_not_found", Kind::InvalidRequest),
    ("not_found_error", Kind::InvalidRequest),
    ("invalid_request_error", Kind::InvalidRequest),
    ("timeout_error", Kind::Timeout),
    ("overloaded_error", Kind::Unavailable),
    ("api_error", Kind::Unavailable),
    ("server_error", Kind::Unavailable),
];

/// Anthropic tells these from other invalid requests only by how the message starts.
const OPENINGS: &[(&str, Kind)] = &[
    ("You have reached your specified", Kind::Quota),
    ("Your credit balance is too low", Kind::Quota),
    ("prompt is too long", Kind::TooLarge),
];

/// The error that an event reports, given its member `error`.
pub fn reported_error(error: &Value) -> ModelError {
    classify("the stream reported an error".into(), None, error)
}

/// The error of an event that is named `error`. llama.cpp sends it with no object around it.
pub(crate) fn error_event(data: &str) -> ModelError {
    let event: Value = serde_json::from_str(data).unwrap_or_else(|_| data.into());
    reported_error(event.get("error").unwrap_or(&event))
}

/// The error of a response that is no stream.
pub(crate) fn refusal(address: &str, status: StatusCode, body: &Value) -> ModelError {
    let answered = format!("{address} answered {}", status.as_u16());
    match body.get("error") {
        Some(error) if status.is_success() => classify(answered, None, error),
        None if status.is_success() => {
            ModelError::new(Kind::Protocol, answered + " without a stream of events")
        }
        _ if status.is_redirection() => {
            ModelError::new(Kind::Protocol, answered + ", and no redirect is followed")
        }
        error => classify(
            answered,
            Some(status.as_u16().into()),
            error.unwrap_or(body),
        ),
    }
}

fn classify(mut what: String, status: Option<u64>, error: &Value) -> ModelError {
    let message = error.as_str().or(error["message"].as_str());
    let codes = [
        &error["code"],
        &error["type"],
        &error["details"]["error_code"],
    ];
    let code = CODES
        .iter()
        .find(|(known, _)| codes.iter().any(|code| code.as_str() == Some(known)));
    let opening = OPENINGS
        .iter()
        .find(|(opening, _)| message.is_some_and(|message| message.starts_with(opening)));
    let named = opening.or(code).map(|(_, kind)| *kind);
    let by_status = status.or(error["code"].as_u64()).and_then(kind_of_status);
    let kind = match named {
        Some(kind @ (Kind::Quota | Kind::TooLarge)) => kind,
        _ => by_status.or(named).unwrap_or(Kind::Unavailable),
    };
    if let Some((code, _)) = code {
        what = format!("{what} ({code})");
    }
    let error = ModelError::new(kind, what);
    match message {
        Some(message) => error.with_provider_message(message),
        None => error,
    }
}

fn kind_of_status(status: u64) -> Option<Kind> {
    Some(match status {
        401 | 403 | 407 => Kind::Unauthorized,
        402 => Kind::Quota,
        408 | 504 => Kind::Timeout,
        413 => Kind::TooLarge,
        429 => Kind::RateLimited,
        409 | 500..600 => Kind::Unavailable,
        400..500 => Kind::InvalidRequest,
        _ => return None,
    })
}

/// Makes the provider's message fit for a terminal: short, one line, and without the key.
pub(crate) fn without_key(error: ModelError, key: Option<&Secret<String>>) -> ModelError {
    let Some(message) = error.provider_message() else {
        return error;
    };
    let message = match key {
        Some(key) => message.replace(key.expose(), "<key>"),
        None => message.into(),
    };
    let message = message.replace(char::is_control, " ");
    let message: String = message.chars().take(LONGEST_PROVIDER_MESSAGE).collect();
    error.with_provider_message(message)
}
