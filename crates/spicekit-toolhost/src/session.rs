//! The conversation with one process of a tool.
//!
//! A thread writes the requests and another reads the frames, so that a tool that neither reads nor
//! writes blocks only them. The caller waits for a frame, and meanwhile watches the clock, the
//! cancellation flag, standard error and the process. Anything but a well-formed response ends the
//! process group, since what it would send next cannot be trusted.

use std::collections::HashSet;
use std::io::{self, BufReader};
use std::process::Command;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, TryRecvError};
use std::thread;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use spicekit_compiler::{Cancellation, ToolFailure, ToolFailureKind};
use spicekit_sdk::tool::protocol::{
    self, Call, Description, FrameError, HandlerDescription, Handshake, JsonRpc, MAX_MESSAGE,
    Request, Response,
};
use spicekit_sdk::tool::{Answer, Compiled, Forms, Usage};

use crate::group::Group;
use crate::{POLL, cancelled};

/// How long a tool has to exit, once it is asked to or has closed its output.
const EXIT_GRACE: Duration = Duration::from_millis(500);

/// The most characters of a tool's own words in the cause of a failure.
const MAX_CAUSE: usize = 400;

/// What a tool may take for one request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The time to answer. The default is 10 seconds.
    pub time: Duration,
    /// The bytes on standard error. The default is 1 MiB.
    pub error_output: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            time: Duration::from_secs(10),
            error_output: 1 << 20,
        }
    }
}

/// A running tool. Dropping it asks the tool to shut down, and then ends its process group.
pub struct Session {
    group: Group,
    requests: Sender<Vec<u8>>,
    frames: Receiver<Result<Vec<u8>, FrameError>>,
    limits: Limits,
    last_id: u64,
    handlers: Vec<HandlerDescription>,
}

impl Session {
    /// Starts a tool, agrees on the protocol and learns its handlers.
    pub fn start(
        command: Command,
        limits: Limits,
        cancellation: &Cancellation,
    ) -> Result<Self, ToolFailure> {
        let mut session = Self::spawn(command, limits).map_err(|error| {
            ToolFailure::new(
                ToolFailureKind::Process,
                format!("it could not be started: {error}"),
            )
        })?;
        match session.greet(cancellation) {
            Err(failure) if failure.kind == ToolFailureKind::Handler => {
                Err(session.fail(format!("it refused the handshake: {}", failure.cause)))
            }
            outcome => outcome.map(|()| session),
        }
    }

    /// The handlers that the tool described.
    pub fn handlers(&self) -> &[HandlerDescription] {
        &self.handlers
    }

    /// Calls the handler of an annotation.
    pub fn analyze(
        &mut self,
        handler: &str,
        usage: &Usage,
        cancellation: &Cancellation,
    ) -> Result<Answer, ToolFailure> {
        let call = Call {
            handler: handler.to_owned(),
            input: usage,
        };
        self.request("analyze", json!(call), cancellation)
    }

    /// Calls the compile handler of a package.
    pub fn compile(
        &mut self,
        handler: &str,
        forms: &Forms,
        cancellation: &Cancellation,
    ) -> Result<Compiled, ToolFailure> {
        let call = Call {
            handler: handler.to_owned(),
            input: forms,
        };
        self.request("compile", json!(call), cancellation)
    }

    /// Whether a failure has ended the process group.
    pub fn is_ended(&self) -> bool {
        self.group.is_ended()
    }

    /// Whether the tool has neither ended nor spoken since its last answer.
    pub(crate) fn is_ready(&mut self) -> bool {
        self.group.status().is_none() && matches!(self.frames.try_recv(), Err(TryRecvError::Empty))
    }

    fn spawn(command: Command, limits: Limits) -> io::Result<Self> {
        let (group, mut input, output) = Group::spawn(command)?;
        let (requests, unsent) = mpsc::channel::<Vec<u8>>();
        // A failure to write shows as the tool's exit or its silence.
        thread::Builder::new().spawn(move || {
            unsent
                .iter()
                .try_for_each(|body| protocol::write_frame(&mut input, &body))
        })?;
        // The bound keeps a flood of frames in the pipe, and out of memory.
        let (received, frames) = mpsc::sync_channel(1);
        thread::Builder::new().spawn(move || {
            let mut output = BufReader::new(output);
            while let Some(frame) = protocol::read_frame(&mut output).transpose() {
                if received.send(frame).is_err() {
                    break;
                }
            }
        })?;
        Ok(Self {
            group,
            requests,
            frames,
            limits,
            last_id: 0,
            handlers: Vec::new(),
        })
    }

    fn greet(&mut self, cancellation: &Cancellation) -> Result<(), ToolFailure> {
        let ours = Handshake {
            protocol: protocol::VERSION.to_owned(),
        };
        let theirs: Handshake = self.request("initialize", json!(ours), cancellation)?;
        if theirs != ours {
            let (theirs, ours) = (theirs.protocol, ours.protocol);
            return Err(self.fail(format!(
                "it speaks `{theirs}`, and this `spice` speaks `{ours}`"
            )));
        }
        let Description { handlers } = self.request("describe", json!({}), cancellation)?;
        let mut names = HashSet::new();
        for HandlerDescription { name, symbol, .. } in &handlers {
            if !names.insert(name) {
                return Err(self.fail(format!("it has two handlers named `{name}`")));
            }
            if symbol.trim().is_empty() {
                return Err(self.fail(format!(
                    "it gives no source symbol for the handler `{name}`"
                )));
            }
        }
        self.handlers = handlers;
        Ok(())
    }

    fn request<T: DeserializeOwned>(
        &mut self,
        method: &str,
        params: Value,
        cancellation: &Cancellation,
    ) -> Result<T, ToolFailure> {
        if self.is_ended() {
            return Err(ToolFailure::new(ToolFailureKind::Process, "it has ended"));
        }
        self.send(method, params)?;
        let frame = self.receive(method, cancellation)?;
        let response: Response<T> = serde_json::from_slice(&frame).map_err(|error| {
            self.fail(format!("its answer to `{method}` is malformed: {error}"))
        })?;
        if response.id != self.last_id {
            let (given, wanted) = (response.id, self.last_id);
            return Err(self.fail(format!("it answered request {given} instead of {wanted}")));
        }
        self.group.forget_errors();
        match (response.result, response.error) {
            (Some(result), None) => Ok(result),
            (None, Some(error)) => Err(ToolFailure::new(
                ToolFailureKind::Handler,
                shortened(&error.message),
            )),
            _ => Err(self.fail(format!(
                "its answer to `{method}` must have one of `result` and `error`"
            ))),
        }
    }

    fn send(&mut self, method: &str, params: Value) -> Result<(), ToolFailure> {
        self.last_id += 1;
        let request = Request {
            jsonrpc: JsonRpc::Two,
            id: self.last_id,
            method: method.to_owned(),
            params,
        };
        let body = json!(request).to_string().into_bytes();
        if body.len() > MAX_MESSAGE {
            let cause = format!("its input is over the limit of {MAX_MESSAGE} bytes");
            return Err(ToolFailure::new(ToolFailureKind::Handler, cause));
        }
        // If the writer is gone, the wait for the answer finds out why.
        let _ = self.requests.send(body);
        Ok(())
    }

    fn receive(
        &mut self,
        method: &str,
        cancellation: &Cancellation,
    ) -> Result<Vec<u8>, ToolFailure> {
        let start = Instant::now();
        let cause = loop {
            let received = self.frames.recv_timeout(POLL);
            if self.group.error_bytes() > self.limits.error_output {
                break format!(
                    "it wrote over {} bytes to standard error",
                    self.limits.error_output
                );
            }
            match received {
                Ok(Ok(frame)) => return Ok(frame),
                Ok(Err(FrameError::Io(_))) | Err(RecvTimeoutError::Disconnected) => {
                    break match self.group.status_within(EXIT_GRACE) {
                        Some(status) => {
                            format!("it ended before it answered `{method}` ({status})")
                        }
                        None => format!("it closed its output before it answered `{method}`"),
                    };
                }
                Ok(Err(error @ FrameError::TooLarge(_))) => break error.to_string(),
                Ok(Err(error)) => {
                    break format!("{error}; only messages may go to standard output");
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
            if cancellation.is_cancelled() {
                self.group.end();
                return Err(cancelled());
            }
            if start.elapsed() > self.limits.time {
                break format!("it did not answer `{method}` within {:?}", self.limits.time);
            }
            // If the tool has died, this ends its children, which would keep the pipe open.
            self.group.status();
        };
        Err(self.fail(cause))
    }

    fn fail(&mut self, cause: String) -> ToolFailure {
        ToolFailure {
            output: self.group.last_words(),
            ..ToolFailure::new(ToolFailureKind::Process, shortened(&cause))
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if !self.is_ended() && self.send("shutdown", json!({})).is_ok() {
            self.group.status_within(EXIT_GRACE);
        }
    }
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(MAX_CAUSE) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
