//! Sends one request, and reads its stream of events.

use std::{
    error::Error,
    fmt,
    sync::atomic::{AtomicBool, Ordering},
};

use futures_util::{StreamExt, stream};
use reqwest::{Response, header::CONTENT_TYPE};
use serde_json::{Map, Value};
use spicekit::agent::{ModelError, ModelErrorKind as Kind, ModelRequest, ModelResponse};
use sse_stream::SseByteStream;
use tokio::time::{Instant, sleep, timeout};

use crate::{
    Decoder, Deltas,
    connection::Connection,
    failure::{error_event, refusal, without_key},
    retry::{self, Failed},
};

/// How much of a body that is no stream is read for its error.
const LARGEST_ERROR: usize = 64 << 10;

/// One model on one server. Clones share their connections.
#[derive(Clone)]
pub struct Client {
    connection: Connection,
    model: String,
    max_output_tokens: Option<u64>,
    members: Map<String, Value>,
}

impl Client {
    pub(crate) fn new(
        connection: Connection,
        model: &str,
        max_output_tokens: Option<u64>,
        members: Map<String, Value>,
    ) -> Self {
        Self {
            connection,
            model: model.into(),
            max_output_tokens,
            members,
        }
    }

    /// What the server calls the model.
    pub fn model(&self) -> &str {
        &self.model
    }

    /// The object that a request starts from: the model's id, and what the settings add.
    pub fn base_body(&self) -> Value {
        let mut body = self.members.clone();
        body.insert("model".into(), self.model.as_str().into());
        body.into()
    }

    /// The server's host.
    pub fn host(&self) -> &str {
        self.connection.url.host_str().unwrap_or_default()
    }

    /// The lower of the request's limit on tokens and the setting's.
    pub fn max_output_tokens(&self, request: &ModelRequest<'_>) -> Option<u64> {
        let limits = [self.max_output_tokens, request.max_output_tokens];
        limits.into_iter().flatten().min()
    }

    /// Posts `body`, and reads the answer with a fresh decoder for each attempt.
    pub async fn complete<D: Decoder>(
        &self,
        request: &ModelRequest<'_>,
        body: String,
        decoder: impl Fn() -> D,
        deltas: Deltas<'_>,
    ) -> Result<ModelResponse, ModelError> {
        let limit = self.connection.transport.timeout;
        let attempts = timeout(limit, self.attempts(body, decoder, deltas));
        match request.cancellation.run_until_cancelled(attempts).await {
            None => Err(ModelError::cancelled()),
            Some(Err(_)) => Err(self.error(Kind::Timeout, format!("took over {limit:?}"))),
            Some(Ok(outcome)) => {
                outcome.map_err(|error| without_key(error, self.connection.key.as_ref()))
            }
        }
    }

    async fn attempts<D: Decoder>(
        &self,
        body: String,
        decoder: impl Fn() -> D,
        deltas: Deltas<'_>,
    ) -> Result<ModelResponse, ModelError> {
        let start = Instant::now();
        let has_streamed = AtomicBool::new(false);
        let deltas = |text: &str| {
            if !text.is_empty() {
                has_streamed.store(true, Ordering::Relaxed);
                deltas(text);
            }
        };
        let mut retries = 0;
        loop {
            let failed = match self.attempt(body.clone(), decoder(), &deltas).await {
                Ok(response) => return Ok(response),
                Err(failed) => failed,
            };
            let transport = &self.connection.transport;
            // Text that somebody has seen cannot be taken back.
            let pause = retry::pause(transport, &failed, retries, start.elapsed())
                .filter(|_| !has_streamed.load(Ordering::Relaxed));
            let Some(pause) = pause else {
                return Err(failed.error);
            };
            retries += 1;
            tracing::info!(error = %failed.error, retries, ?pause, "asking the model again");
            sleep(pause).await;
        }
    }

    async fn attempt(
        &self,
        body: String,
        decoder: impl Decoder,
        deltas: Deltas<'_>,
    ) -> Result<ModelResponse, Failed> {
        let request = self.connection.http.post(self.connection.url.clone());
        let response = request.body(body).send().await;
        let response = response.map_err(|error| self.broken(&error))?;
        let status = response.status();
        let media_type = response.headers().get(CONTENT_TYPE);
        let is_document = media_type.is_some_and(|name| {
            [&b"application/json"[..], b"text/html"]
                .iter()
                .any(|document| name.as_bytes().starts_with(document))
        });
        if status.is_success() && !is_document {
            return Ok(self.read(response, decoder, deltas).await?);
        }
        Err(Failed {
            asked_wait: retry::asked_wait(response.headers()),
            error: refusal(self.connection.address(), status, &document(response).await),
        })
    }

    async fn read(
        &self,
        response: Response,
        mut decoder: impl Decoder,
        deltas: Deltas<'_>,
    ) -> Result<ModelResponse, ModelError> {
        let limit = self.connection.transport.max_response_bytes;
        // The parser buffers without bound, so bytes are counted before it sees them.
        let chunks =
            stream::try_unfold((response, limit), move |(mut response, room)| async move {
                let chunk = response.chunk().await;
                let Some(chunk) = chunk.map_err(|error| self.broken(&error))? else {
                    return Ok(None);
                };
                match room.checked_sub(chunk.len()) {
                    Some(room) => Ok(Some((chunk, (response, room)))),
                    None => Err(self.error(Kind::TooLarge, format!("sent over {limit} bytes"))),
                }
            });
        let mut events = SseByteStream::new(chunks.boxed());
        while let Some(event) = events.next().await {
            let data = match event.map_err(|error| self.unreadable(&error)) {
                Ok(event) if event.event.as_deref() == Some("error") => {
                    return Err(error_event(&event.data.unwrap_or_default()));
                }
                Ok(event) => event.data.unwrap_or_default(),
                // The decoder knows whether the answer was already whole.
                Err(error) if error.kind() == Kind::Interrupted => break,
                Err(error) => return Err(error),
            };
            let data = data.trim();
            if !data.is_empty() && decoder.event(data, deltas)?.is_break() {
                break;
            }
        }
        let cut = || self.error(Kind::Interrupted, "closed the stream before its end");
        decoder.finish().ok_or_else(cut)?.into_response()
    }

    fn unreadable(&self, error: &sse_stream::Error) -> ModelError {
        let own = error.source().and_then(|source| source.downcast_ref());
        own.cloned()
            .unwrap_or_else(|| self.error(Kind::Protocol, "sent text that is not UTF-8"))
    }

    fn broken(&self, error: &reqwest::Error) -> ModelError {
        // The outermost error quotes the whole URL, and the innermost names the cause.
        let cause = std::iter::successors(error.source(), |&error| error.source()).last();
        let cause = cause.map_or_else(|| "no known cause".into(), ToString::to_string);
        if error.is_connect() {
            self.error(Kind::Unreachable, format!("took no connection: {cause}"))
        } else if error.is_timeout() {
            let limit = self.connection.transport.idle_timeout;
            self.error(Kind::Timeout, format!("was silent for {limit:?}"))
        } else {
            self.error(Kind::Interrupted, format!("broke off: {cause}"))
        }
    }

    fn error(&self, kind: Kind, what: impl fmt::Display) -> ModelError {
        ModelError::new(kind, format!("{} {what}", self.connection.address()))
    }
}

/// The JSON of a body that is no stream, or null. The status says enough without it.
async fn document(mut response: Response) -> Value {
    let mut body = Vec::new();
    while body.len() < LARGEST_ERROR
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend_from_slice(&chunk);
    }
    serde_json::from_slice(&body).unwrap_or_default()
}

impl fmt::Debug for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Client")
            .field("address", &self.connection.address())
            .field("model", &self.model)
            .finish_non_exhaustive()
    }
}
