//! Says what went wrong in our own words, since rmcp's errors quote URLs and what servers sent.

use std::fmt;

use rmcp::service::{ClientInitializeError, ServiceError};
use rmcp::transport::DynamicTransportError;
use rmcp::transport::streamable_http_client::StreamableHttpError;

/// How far a request got.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    NotRun,
    Unknown,
    AnswerTooLarge,
}

/// It reads on from the server's name.
pub(super) struct Fault {
    pub(super) reach: Reach,
    text: String,
}

impl Fault {
    pub(super) fn new(reach: Reach, text: impl Into<String>) -> Self {
        let text = text.into();
        Self { reach, text }
    }

    fn too_large() -> Self {
        Self::new(Reach::AnswerTooLarge, "sent a message that is too large")
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

pub(super) fn of_handshake(error: &ClientInitializeError) -> String {
    match error {
        ClientInitializeError::TransportError { error, .. } => of_transport(error).text,
        ClientInitializeError::ConnectionClosed(_) => "closed the connection".into(),
        ClientInitializeError::JsonRpcError(error) => {
            format!("refused to initialize, with the code {}", error.code.0)
        }
        ClientInitializeError::NoCompatibleProtocolVersion { .. } => {
            "has no revision of the protocol in common with us".into()
        }
        _ => "did not answer as an MCP server does".into(),
    }
}

pub(super) fn of_request(error: &ServiceError) -> Fault {
    let text = match error {
        ServiceError::TransportSend(error) => return of_transport(error),
        ServiceError::ResponseTooLarge { .. } => return Fault::too_large(),
        ServiceError::TransportClosed => "closed the connection".into(),
        ServiceError::McpError(error) => format!("failed with the code {}", error.code.0),
        ServiceError::Cancelled { .. } => "cancelled the request".into(),
        _ => "sent an answer that cannot be read".to_owned(),
    };
    Fault::new(Reach::Unknown, text)
}

fn of_transport(error: &DynamicTransportError) -> Fault {
    type Http = StreamableHttpError<reqwest::Error>;
    match error.error.downcast_ref::<Http>() {
        Some(Http::Client(error)) if error.is_connect() => {
            // The innermost cause is the system's or TLS's, and does not hold the URL.
            let causes =
                std::iter::successors(std::error::Error::source(error), |it| (*it).source());
            let cause = causes
                .last()
                .map(|it| format!(": {it}"))
                .unwrap_or_default();
            Fault::new(Reach::NotRun, format!("cannot be reached{cause}"))
        }
        Some(Http::AuthRequired(_) | Http::InsufficientScope(_)) => Fault::new(
            Reach::NotRun,
            "refused our credentials; check its `headers`",
        ),
        Some(Http::SessionExpired) => Fault::new(Reach::NotRun, "has ended the session"),
        Some(Http::HttpStatus(error)) => of_status(error.status),
        // Some statuses come only as the start of a text.
        Some(Http::UnexpectedServerResponse(text))
            if let Some(status) = text
                .strip_prefix("HTTP ")
                .and_then(|it| it.get(..3)?.parse().ok()) =>
        {
            of_status(status)
        }
        Some(Http::ResponseBodyTooLarge { .. }) => Fault::too_large(),
        Some(Http::UnexpectedContentType(_) | Http::UnexpectedServerResponse(_)) => {
            Fault::new(Reach::Unknown, "did not answer as an MCP server does")
        }
        _ => Fault::new(Reach::Unknown, "closed the connection"),
    }
}

fn of_status(status: u16) -> Fault {
    let reach = match status {
        400..=407 | 413 | 429 => Reach::NotRun,
        _ => Reach::Unknown,
    };
    Fault::new(reach, format!("answered with the HTTP status {status}"))
}
