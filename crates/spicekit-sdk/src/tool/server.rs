//! Answers `spice`'s requests with a tool's handlers.

use std::any::{Any, type_name};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::{self, ExitCode};
use std::sync::mpsc;
use std::time::Duration;
use std::{fmt, io, thread};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::protocol::{
    self, Call, Description, Error, HandlerDescription, HandlerKind, JsonRpc, Request, Response,
};
use super::{Answer, Compiled, Forms, Usage};

/// How long a handler may go on once standard input is closed.
const ORPHAN_GRACE: Duration = Duration::from_secs(1);

type Function = Box<dyn Fn(Value) -> Result<Value, Error>>;

/// A tool's handlers.
///
/// A handler's answer must depend on its input alone. It must not write to standard output, which
/// carries the protocol. If it panics, that use gets an error and the tool goes on.
///
/// ```no_run
/// use spicekit_sdk::Kind;
/// use spicekit_sdk::tool::{Contribution, Tool, Usage};
///
/// fn main() -> std::process::ExitCode {
///     Tool::new().annotation("audited", audited).serve()
/// }
///
/// fn audited(usage: &Usage) -> Contribution {
///     Contribution::new(Kind::BeanMetadata).with("qualifier", usage.target.name.to_lowercase())
/// }
/// ```
#[derive(Default)]
pub struct Tool {
    handlers: Vec<(HandlerDescription, Function)>,
    is_initialized: bool,
}

impl Tool {
    /// A tool without handlers.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the handler of an annotation.
    #[must_use]
    pub fn annotation<A: Into<Answer>>(
        self,
        name: &str,
        handler: impl Fn(&Usage) -> A + 'static,
    ) -> Self {
        self.register::<_, Answer, _, _>(name, HandlerKind::Annotation, handler)
    }

    /// Adds the compile handler of a package's forms.
    #[must_use]
    pub fn forms<A: Into<Compiled>>(
        self,
        name: &str,
        handler: impl Fn(&Forms) -> A + 'static,
    ) -> Self {
        self.register::<_, Compiled, _, _>(name, HandlerKind::Forms, handler)
    }

    fn register<I, O, A, F>(mut self, name: &str, kind: HandlerKind, handler: F) -> Self
    where
        I: DeserializeOwned,
        O: Serialize,
        A: Into<O>,
        F: Fn(&I) -> A + 'static,
    {
        let (name, symbol) = (name.to_owned(), type_name::<F>().to_owned());
        let function = move |input| {
            let input = decode(input)?;
            let output: O = catch_unwind(AssertUnwindSafe(|| handler(&input).into()))
                .map_err(|payload| panicked(&*payload))?;
            Ok(json!(output))
        };
        self.handlers.push((
            HandlerDescription { name, kind, symbol },
            Box::new(function),
        ));
        self
    }

    /// Answers on standard input and output until `spice` has finished or is gone.
    pub fn serve(mut self) -> ExitCode {
        if io::IsTerminal::is_terminal(&io::stdin()) {
            eprintln!("this program is an annotation tool, which `spice` runs during analysis");
            return ExitCode::from(2);
        }
        let (sender, frames) = mpsc::channel();
        thread::spawn(move || {
            while let Some(frame) = protocol::read_frame(&mut io::stdin().lock()).transpose() {
                let is_last = frame.is_err();
                if sender.send(frame).is_err() || is_last {
                    break;
                }
            }
            drop(sender);
            // If `spice` was killed, nobody else is left to end a handler that hangs.
            thread::sleep(ORPHAN_GRACE);
            process::exit(1);
        });
        let converse = || -> Result<(), Box<dyn std::error::Error>> {
            for frame in frames {
                let request: Request = serde_json::from_slice(&frame?)?;
                let is_last = request.method == "shutdown";
                let response = serde_json::to_vec(&self.respond(request))?;
                protocol::write_frame(&mut io::stdout().lock(), &response)?;
                if is_last {
                    break;
                }
            }
            Ok(())
        };
        match converse() {
            Ok(()) => ExitCode::SUCCESS,
            Err(error) => {
                eprintln!("could not talk with `spice`: {error}");
                ExitCode::FAILURE
            }
        }
    }

    /// Answers one request.
    #[doc(hidden)]
    pub fn respond(&mut self, request: Request) -> Response<Value> {
        let (result, error) = match self.dispatch(&request.method, request.params) {
            Ok(result) => (Some(result), None),
            Err(error) => (None, Some(error)),
        };
        Response {
            jsonrpc: JsonRpc::Two,
            id: request.id,
            result,
            error,
        }
    }

    fn dispatch(&mut self, method: &str, params: Value) -> Result<Value, Error> {
        match method {
            "initialize" => {
                // The tool names its own version either way, so that `spice` can show both.
                self.is_initialized = params["protocol"] == protocol::VERSION;
                Ok(json!({ "protocol": protocol::VERSION }))
            }
            "shutdown" => Ok(json!({})),
            _ if !self.is_initialized => Err(Error {
                code: Error::INVALID_REQUEST,
                message: format!("`initialize` with `{}` must come first", protocol::VERSION),
            }),
            "describe" => {
                let handlers = self
                    .handlers
                    .iter()
                    .map(|(about, _)| about.clone())
                    .collect();
                Ok(json!(Description { handlers }))
            }
            "analyze" => self.call(HandlerKind::Annotation, decode(params)?),
            "compile" => self.call(HandlerKind::Forms, decode(params)?),
            _ => Err(Error {
                code: Error::METHOD_NOT_FOUND,
                message: format!("there is no method `{method}`"),
            }),
        }
    }

    fn call(&self, kind: HandlerKind, call: Call<Value>) -> Result<Value, Error> {
        let mut handlers = self.handlers.iter();
        match handlers.find(|(about, _)| about.name == call.handler && about.kind == kind) {
            Some((_, function)) => function(call.input),
            None => Err(Error {
                code: Error::INVALID_PARAMS,
                message: format!("there is no handler `{}` for this method", call.handler),
            }),
        }
    }
}

impl fmt::Debug for Tool {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_list()
            .entries(self.handlers.iter().map(|(about, _)| about))
            .finish()
    }
}

fn decode<T: DeserializeOwned>(value: Value) -> Result<T, Error> {
    serde_json::from_value(value).map_err(|error| Error {
        code: Error::INVALID_PARAMS,
        message: error.to_string(),
    })
}

fn panicked(payload: &(dyn Any + Send)) -> Error {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let message = match text.or_else(|| payload.downcast_ref::<&str>().copied()) {
        Some(text) => format!("it panicked: {text}"),
        None => "it panicked".to_owned(),
    };
    Error {
        code: Error::INTERNAL,
        message,
    }
}
