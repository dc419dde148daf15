//! Error responses in the form of RFC 9457.

use std::{convert::Infallible, error::Error, fmt, io, iter};

use axum::{
    http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use serde::Serialize;
use serde_json::{Map, Value};
use spicekit_core::BeanError;

const STANDARD_MEMBERS: [&str; 5] = ["type", "title", "status", "detail", "instance"];

/// An error response with an `application/problem+json` body.
///
/// Convert your own errors with `From`, and `?` does the rest. For a failure that the client should
/// learn nothing about, use `.map_err(Problem::internal)?`.
///
/// ```
/// use spicekit_web::{Problem, StatusCode};
///
/// struct OutOfStock { available: u32 }
///
/// impl From<OutOfStock> for Problem {
///     fn from(error: OutOfStock) -> Self {
///         Problem::conflict("there is not enough stock")
///             .with_type("https://shop.example/problems/out-of-stock")
///             .with_title("Out of stock")
///             .with("available", error.available)
///     }
/// }
///
/// assert_eq!(Problem::from(OutOfStock { available: 2 }).status(), StatusCode::CONFLICT);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Problem(Box<Members>);

// Boxed, so that a `Result<T, Problem>` is hardly larger than its `T`.
#[derive(Clone, Debug, PartialEq, Serialize)]
struct Members {
    r#type: String,
    title: String,
    #[serde(serialize_with = "serialize_status")]
    status: StatusCode,
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    instance: Option<String>,
    #[serde(flatten)]
    extensions: Map<String, Value>,
    #[serde(skip)]
    headers: HeaderMap,
    #[serde(skip)]
    cause: Option<String>,
}

fn serialize_status<S: serde::Serializer>(status: &StatusCode, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_u16(status.as_u16())
}

macro_rules! constructors {
    ($($name:ident $status:ident $about:literal,)*) => {$(
        #[doc = $about]
        pub fn $name(detail: impl fmt::Display) -> Self {
            Self::new(StatusCode::$status).with_detail(detail)
        }
    )*};
}

impl Problem {
    /// A problem of type `about:blank`, titled with the status's usual phrase.
    pub fn new(status: StatusCode) -> Self {
        Self(Box::new(Members {
            r#type: "about:blank".to_owned(),
            title: status.canonical_reason().unwrap_or("Error").to_owned(),
            status,
            detail: None,
            instance: None,
            extensions: Map::new(),
            headers: HeaderMap::new(),
            cause: None,
        }))
    }

    constructors! {
        bad_request BAD_REQUEST "400: the request is malformed.",
        unauthorized UNAUTHORIZED "401: credentials are missing or wrong.",
        payment_required PAYMENT_REQUIRED "402: a payment is needed or was declined.",
        forbidden FORBIDDEN "403: the caller may not do this.",
        not_found NOT_FOUND "404: there is no such resource.",
        conflict CONFLICT "409: the resource's state does not allow this.",
        unprocessable UNPROCESSABLE_ENTITY "422: the request is well formed, but its content is not acceptable.",
        too_many_requests TOO_MANY_REQUESTS "429: the caller should slow down.",
        unavailable SERVICE_UNAVAILABLE "503: the service cannot answer for now.",
    }

    /// 500, with no detail. The error and its sources are logged when the response is made.
    pub fn internal(error: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR).caused_by(&*error.into())
    }

    pub(crate) fn caused_by(mut self, error: &(dyn Error + 'static)) -> Self {
        let chain = iter::successors(Some(error), |&error| error.source());
        let chain: Vec<_> = chain.map(ToString::to_string).collect();
        self.0.cause = Some(chain.join(": "));
        self
    }

    /// Sets the URI that identifies this kind of problem.
    pub fn with_type(mut self, uri: impl Into<String>) -> Self {
        self.0.r#type = uri.into();
        self
    }

    /// Sets the short summary of this kind of problem.
    pub fn with_title(mut self, title: impl Into<String>) -> Self {
        self.0.title = title.into();
        self
    }

    /// Sets the explanation of this occurrence. The client reads it.
    pub fn with_detail(mut self, detail: impl fmt::Display) -> Self {
        self.0.detail = Some(detail.to_string());
        self
    }

    /// Sets the URI that identifies this occurrence.
    pub fn with_instance(mut self, uri: impl Into<String>) -> Self {
        self.0.instance = Some(uri.into());
        self
    }

    /// Adds an extension member.
    ///
    /// One that has a standard member's name, or is not JSON, is left out with a logged warning.
    pub fn with(mut self, name: impl Into<String>, value: impl Serialize) -> Self {
        let name = name.into();
        match serde_json::to_value(value) {
            Ok(value) if !STANDARD_MEMBERS.contains(&name.as_str()) => {
                self.0.extensions.insert(name, value);
            }
            _ => tracing::warn!(name, "a problem member is reserved or not JSON; left out"),
        }
        self
    }

    /// Adds a response header, such as `Retry-After`.
    pub fn with_header(mut self, name: HeaderName, value: HeaderValue) -> Self {
        self.0.headers.append(name, value);
        self
    }

    /// The response's status.
    pub fn status(&self) -> StatusCode {
        self.0.status
    }

    /// The URI of this kind of problem.
    pub fn type_uri(&self) -> &str {
        &self.0.r#type
    }

    /// The short summary.
    pub fn title(&self) -> &str {
        &self.0.title
    }

    /// The explanation, if there is one.
    pub fn detail(&self) -> Option<&str> {
        self.0.detail.as_deref()
    }

    /// The extension member of this name.
    pub fn extension(&self, name: &str) -> Option<&Value> {
        self.0.extensions.get(name)
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let members = *self.0;
        // Strings and JSON values always serialize.
        let body = serde_json::to_vec(&members).unwrap_or_default();
        let content_type = HeaderValue::from_static("application/problem+json");
        let content_type = [(CONTENT_TYPE, content_type)];
        let mut response = (members.status, members.headers, content_type, body).into_response();
        if let Some(cause) = members.cause {
            tracing::error!(cause, "a request failed");
            response.extensions_mut().insert(InternalCause(cause));
        }
        response
    }
}

/// Travels with a 500 response, for the test client and for a listener that has no `tracing`
/// subscriber to rely on.
#[derive(Clone, Debug)]
pub(crate) struct InternalCause(pub(crate) String);

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.0.status.as_u16(), self.0.title)?;
        match &self.0.detail {
            Some(detail) => write!(formatter, ": {detail}"),
            None => Ok(()),
        }
    }
}

impl Error for Problem {}

// A blanket `From<E: Error>` would forbid applications their own `From` impls.
impl From<StatusCode> for Problem {
    fn from(status: StatusCode) -> Self {
        Self::new(status)
    }
}

impl From<Box<dyn Error + Send + Sync>> for Problem {
    fn from(error: Box<dyn Error + Send + Sync>) -> Self {
        match error.downcast() {
            Ok(problem) => *problem,
            Err(error) => Self::internal(error),
        }
    }
}

impl From<BeanError> for Problem {
    fn from(error: BeanError) -> Self {
        let status = match error {
            BeanError::SessionsFull { .. } | BeanError::Stopped { .. } => {
                StatusCode::SERVICE_UNAVAILABLE
            }
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self::new(status).caused_by(&error)
    }
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        Self::internal(error)
    }
}

impl From<Infallible> for Problem {
    fn from(never: Infallible) -> Self {
        match never {}
    }
}
