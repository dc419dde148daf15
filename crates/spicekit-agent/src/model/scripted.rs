//! A model that follows a script, for tests.

use std::{
    fmt,
    sync::{Arc, Mutex, PoisonError},
};

use futures_util::future::BoxFuture;

use super::{
    Message, Model, ModelError, ModelErrorKind, ModelRequest, ModelResponse, OutputSchema, Part,
    StopReason, Usage,
};
use crate::{ToolCall, ToolDefinition};

/// A [`Model`] whose replies a test writes down. Clones share the script and the record.
///
/// ```
/// use serde_json::json;
/// use spicekit_agent::{Reply, ScriptedModel};
///
/// let model = ScriptedModel::new([
///     Reply::call("read_file", json!({ "path": "notes.txt" })),
///     Reply::text("The notes are empty."),
/// ]);
/// ```
#[derive(Clone)]
pub struct ScriptedModel {
    script: Arc<Script>,
    record: Option<Arc<Mutex<Vec<RecordedRequest>>>>,
}

type Script = dyn Fn(&ModelRequest<'_>) -> Reply + Send + Sync;

impl ScriptedModel {
    /// Answers a history that holds `n` assistant messages with the reply at index `n`.
    ///
    /// It keeps no position, so one script serves runs that are concurrent or resumed. Past the
    /// last reply it fails.
    pub fn new(replies: impl IntoIterator<Item = Reply>) -> Self {
        let numbered = replies.into_iter().enumerate();
        let replies: Vec<_> = numbered.map(|(turn, reply)| reply.in_turn(turn)).collect();
        Self::with_script(move |request| {
            let turn = turn_of(request);
            replies.get(turn).cloned().unwrap_or_else(|| {
                let message = format!("the script has no reply number {}", turn + 1);
                Reply::error(ModelError::new(ModelErrorKind::InvalidRequest, message))
            })
        })
    }

    /// Answers each request with what `reply` makes of it.
    pub fn from_fn(reply: impl Fn(&ModelRequest<'_>) -> Reply + Send + Sync + 'static) -> Self {
        Self::with_script(move |request| reply(request).in_turn(turn_of(request)))
    }

    fn with_script(script: impl Fn(&ModelRequest<'_>) -> Reply + Send + Sync + 'static) -> Self {
        Self {
            script: Arc::new(script),
            record: None,
        }
    }

    /// Keeps a copy of each request, for [`requests`](Self::requests).
    #[must_use]
    pub fn recording(mut self) -> Self {
        self.record = Some(Arc::default());
        self
    }

    /// The requests so far, oldest first.
    ///
    /// # Panics
    ///
    /// Without [`recording`](Self::recording), where an empty list would pass a test by mistake.
    #[track_caller]
    pub fn requests(&self) -> Vec<RecordedRequest> {
        let record = self.record.as_ref();
        let record = record.expect("`requests` needs a model made with `.recording()`");
        let requests = record.lock().unwrap_or_else(PoisonError::into_inner);
        requests.clone()
    }
}

fn turn_of(request: &ModelRequest<'_>) -> usize {
    let is_assistant = |message: &&Message| matches!(message, Message::Assistant(_));
    request.messages.iter().filter(is_assistant).count()
}

impl Model for ScriptedModel {
    fn complete<'a>(
        &'a self,
        request: ModelRequest<'a>,
        deltas: &'a (dyn Fn(&str) + Send + Sync),
    ) -> BoxFuture<'a, Result<ModelResponse, ModelError>> {
        Box::pin(async move {
            if let Some(record) = &self.record {
                let mut requests = record.lock().unwrap_or_else(PoisonError::into_inner);
                requests.push(RecordedRequest::of(&request));
            }
            let response = match (self.script)(&request).0 {
                Outcome::Answer(response) => response,
                Outcome::Failure(error) => return Err(error),
                Outcome::Silence => {
                    request.cancellation.cancelled().await;
                    return Err(ModelError::cancelled());
                }
            };
            let texts = response.parts.iter().filter_map(Part::as_text);
            texts.for_each(deltas);
            Ok(response)
        })
    }
}

impl fmt::Debug for ScriptedModel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("ScriptedModel")
            .finish_non_exhaustive()
    }
}

/// What a [`ScriptedModel`] does in one turn.
#[derive(Debug, Clone)]
pub struct Reply(Outcome);

#[derive(Debug, Clone)]
enum Outcome {
    Answer(ModelResponse),
    Failure(ModelError),
    Silence,
}

impl Reply {
    /// A final answer.
    pub fn text(text: impl Into<Arc<str>>) -> Self {
        Self::parts([Part::Text(text.into())])
    }

    /// One call.
    pub fn call(name: &str, arguments: serde_json::Value) -> Self {
        Self::calls([(name, arguments)])
    }

    /// Several calls in one turn. The second call of the first turn gets the id `call_1_2`.
    pub fn calls<'a>(calls: impl IntoIterator<Item = (&'a str, serde_json::Value)>) -> Self {
        let calls = calls.into_iter();
        Self::parts(
            calls.map(|(name, arguments)| {
                Part::Call(ToolCall::new("", name, arguments.to_string()))
            }),
        )
    }

    /// Any message: text beside calls, ids of your choosing, or arguments that are not JSON.
    pub fn parts(parts: impl IntoIterator<Item = Part>) -> Self {
        let parts: Vec<_> = parts.into_iter().collect();
        let stop = match parts.iter().any(|part| part.as_call().is_some()) {
            true => StopReason::ToolCalls,
            false => StopReason::End,
        };
        let usage = Usage::default();
        Self(Outcome::Answer(ModelResponse { parts, stop, usage }))
    }

    /// A failure.
    pub fn error(error: ModelError) -> Self {
        Self(Outcome::Failure(error))
    }

    /// No answer until the request is cancelled.
    pub fn pending() -> Self {
        Self(Outcome::Silence)
    }

    /// Reports this usage, in place of none.
    #[must_use]
    pub fn with_usage(mut self, usage: Usage) -> Self {
        if let Outcome::Answer(response) = &mut self.0 {
            response.usage = usage;
        }
        self
    }

    /// Reports this reason for stopping.
    #[must_use]
    pub fn with_stop(mut self, stop: StopReason) -> Self {
        if let Outcome::Answer(response) = &mut self.0 {
            response.stop = stop;
        }
        self
    }

    /// Gives an id to each call that has none.
    fn in_turn(mut self, turn: usize) -> Self {
        if let Outcome::Answer(response) = &mut self.0 {
            for (position, part) in response.parts.iter_mut().enumerate() {
                if let Part::Call(call) = part
                    && call.id.as_str().is_empty()
                {
                    call.id = format!("call_{}_{}", turn + 1, position + 1).into();
                }
            }
        }
        self
    }
}

/// A copy of a [`ModelRequest`], whose documentation describes the fields.
#[derive(Debug, Clone)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct RecordedRequest {
    pub instructions: Option<String>,
    pub messages: Vec<Message>,
    pub tools: Vec<ToolDefinition>,
    pub output: Option<OutputSchema>,
    pub max_output_tokens: Option<u64>,
}

impl RecordedRequest {
    fn of(request: &ModelRequest<'_>) -> Self {
        Self {
            instructions: request.instructions.map(String::from),
            messages: request.messages.to_vec(),
            tools: request.tools.to_vec(),
            output: request.output.cloned(),
            max_output_tokens: request.max_output_tokens,
        }
    }
}
