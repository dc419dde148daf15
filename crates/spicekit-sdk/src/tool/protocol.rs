//! The messages between `spice` and a tool: JSON-RPC 2.0, each in a frame, on standard input and
//! output. [`Tool`](super::Tool) speaks it, so a tool's author needs nothing here.

use std::fmt;
use std::io::{self, BufRead, Read, Write};

use serde::{Deserialize, Serialize};

/// The version that both sides name in `initialize`.
pub const VERSION: &str = "spice.tool/v1";

/// The most bytes in a frame's body.
pub const MAX_MESSAGE: usize = 4 << 20;

const MAX_HEADER: u64 = 64;

/// The value of `jsonrpc`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum JsonRpc {
    /// `"2.0"`.
    #[serde(rename = "2.0")]
    Two,
}

/// A message to a tool.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    /// The version of JSON-RPC.
    pub jsonrpc: JsonRpc,
    /// What the response repeats.
    pub id: u64,
    /// `initialize`, `describe`, `analyze`, `compile` or `shutdown`.
    pub method: String,
    /// The method's parameters.
    #[serde(default)]
    pub params: serde_json::Value,
}

/// A message from a tool, with either a result or an error.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Response<T> {
    /// The version of JSON-RPC.
    pub jsonrpc: JsonRpc,
    /// The request's id.
    pub id: u64,
    /// The method's result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<T>,
    /// Why there is no result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}

/// Why a tool has no result for a request.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Error {
    /// One of the constants below.
    pub code: i64,
    /// The cause, for people.
    pub message: String,
}

impl Error {
    /// The request came before `initialize`.
    pub const INVALID_REQUEST: i64 = -32600;
    /// There is no such method.
    pub const METHOD_NOT_FOUND: i64 = -32601;
    /// The parameters have the wrong form, or name no handler.
    pub const INVALID_PARAMS: i64 = -32602;
    /// The handler panicked.
    pub const INTERNAL: i64 = -32603;
}

/// The parameters and the result of `initialize`. Every version keeps this member.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Handshake {
    /// The sender's [`VERSION`].
    pub protocol: String,
}

/// The result of `describe`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Description {
    /// The tool's handlers, no two with one name.
    pub handlers: Vec<HandlerDescription>,
}

/// One handler of a tool.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HandlerDescription {
    /// What a [`Handler`](crate::Handler) calls it.
    pub name: String,
    /// What it handles.
    pub kind: HandlerKind,
    /// The path of its function in the tool's source.
    pub symbol: String,
}

/// What a handler handles.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HandlerKind {
    /// It answers `analyze`.
    Annotation,
    /// It answers `compile`.
    Forms,
}

/// The parameters of `analyze`, with a [`Usage`](super::Usage), and of `compile`, with
/// [`Forms`](super::Forms).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call<T> {
    /// The handler's name.
    pub handler: String,
    /// What it is asked.
    pub input: T,
}

/// Why a frame could not be read.
#[derive(Debug)]
pub enum FrameError {
    /// The stream failed, or ended within a frame.
    Io(io::Error),
    /// This text stood where a header belongs.
    Header(String),
    /// The header announced this many bytes, which is over [`MAX_MESSAGE`].
    TooLarge(u64),
}

impl fmt::Display for FrameError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Io(error) => error.fmt(formatter),
            Self::Header(text) => write!(formatter, "{text:?} is not the header of a message"),
            Self::TooLarge(length) => {
                write!(
                    formatter,
                    "a message of {length} bytes is over the limit of {MAX_MESSAGE}"
                )
            }
        }
    }
}

impl std::error::Error for FrameError {}

/// Writes `Content-Length: <bytes>`, an empty line and the body, and flushes.
pub fn write_frame(output: &mut impl Write, body: &[u8]) -> io::Result<()> {
    write!(output, "Content-Length: {}\r\n\r\n", body.len())?;
    output.write_all(body)?;
    output.flush()
}

/// Reads the next frame's body, or `None` if the stream ends before it.
pub fn read_frame(input: &mut impl BufRead) -> Result<Option<Vec<u8>>, FrameError> {
    let mut line = || {
        let mut bytes = Vec::new();
        let read = input
            .by_ref()
            .take(MAX_HEADER)
            .read_until(b'\n', &mut bytes);
        read.map(|_| String::from_utf8_lossy(&bytes).into_owned())
            .map_err(FrameError::Io)
    };
    let header = line()?;
    if header.is_empty() {
        return Ok(None);
    }
    let length = header
        .strip_prefix("Content-Length: ")
        .and_then(|rest| rest.strip_suffix("\r\n")?.parse::<u64>().ok());
    let length = match length {
        None => return Err(FrameError::Header(header)),
        Some(length) if length > MAX_MESSAGE as u64 => return Err(FrameError::TooLarge(length)),
        Some(length) => length as usize,
    };
    let separator = line()?;
    if separator != "\r\n" {
        return Err(FrameError::Header(header + &separator));
    }
    let mut body = vec![0; length];
    input.read_exact(&mut body).map_err(FrameError::Io)?;
    Ok(Some(body))
}
