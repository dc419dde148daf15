//! Cutting the input into messages. `lsp_server`'s reader trusts any length, and cannot find the
//! next message after a bad header; this one looks for the next `Content-Length`, wherever it is.

use std::io::{self, BufRead, Read, Write};

use lsp_server::{ErrorCode, Message};

const MESSAGE_LIMIT: u64 = 64 << 20;
const LENGTH_HEADER: &str = "content-length:";

/// A message, or why some input was none.
pub(crate) type Received = Result<Message, (ErrorCode, String)>;

/// Gives `None` at the end of the input.
pub(crate) fn read(input: &mut impl BufRead) -> io::Result<Option<Received>> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        let mut bounded = input.by_ref().take(MESSAGE_LIMIT);
        if bounded.read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        match line.rsplit_once(LENGTH_HEADER) {
            Some((_, value)) => length = value.trim().parse::<u64>().ok(),
            None if line.trim().is_empty() => break,
            None => {}
        }
    }
    let Some(length) = length.filter(|length| *length <= MESSAGE_LIMIT) else {
        let limit = MESSAGE_LIMIT >> 20;
        let reason = format!("a message needs a `Content-Length` of at most {limit} MiB");
        return Ok(Some(Err((ErrorCode::ParseError, reason))));
    };
    let mut body = Vec::new();
    input.by_ref().take(length).read_to_end(&mut body)?;
    Ok(Some(serde_json::from_slice(&body).map_err(
        |error| match error.is_data() {
            true => (
                ErrorCode::InvalidRequest,
                "the message is no request, response or notification".to_owned(),
            ),
            false => (
                ErrorCode::ParseError,
                format!("the message is not JSON: {error}"),
            ),
        },
    )))
}

/// Answers input that has no id, which `lsp_server::Response` cannot express.
pub(crate) fn refuse(output: &mut dyn Write, code: ErrorCode, reason: &str) -> io::Result<()> {
    let error = serde_json::json!({ "code": code as i32, "message": reason });
    let body = serde_json::json!({ "jsonrpc": "2.0", "id": null, "error": error }).to_string();
    write!(output, "Content-Length: {}\r\n\r\n{body}", body.len())?;
    output.flush()
}
