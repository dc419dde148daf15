//! A tool that misbehaves gives a failure, and leaves no process.

use std::io::BufReader;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde_json::json;
use spicekit_compiler::{Cancellation, ToolFailure, ToolFailureKind};
use spicekit_sdk::tool::{Forms, protocol};
use spicekit_toolhost::{Limits, Session};
use tempfile::NamedTempFile;

use crate::{TOOL, counted, usage};

const HELLO: &str = r#"{"jsonrpc":"2.0","id":1,"result":{"protocol":"spice.tool/v1"}}"#;
const NO_HANDLERS: &str = r#"{"jsonrpc":"2.0","id":2,"result":{"handlers":[]}}"#;

/// A file that the tool and its child keep locked while they live.
struct Witness(NamedTempFile);

impl Witness {
    fn new() -> Self {
        Self(NamedTempFile::new().unwrap())
    }

    fn start(&self, answers: &[&str], limits: Limits) -> Result<Session, ToolFailure> {
        let mut command = Command::new(TOOL);
        command.args(answers).env("WITNESS", self.0.path());
        Session::start(command, limits, &Cancellation::new())
    }

    fn session(&self) -> Session {
        let session = self.start(&[], Limits::default()).unwrap();
        assert!(self.0.as_file().try_lock().is_err());
        session
    }

    fn assert_no_process_is_left(&self) {
        let (file, (sender, locked)) = (self.0.reopen().unwrap(), mpsc::channel());
        thread::spawn(move || sender.send(file.lock().is_ok()));
        assert_eq!(locked.recv_timeout(Duration::from_secs(30)), Ok(true));
    }
}

/// The cause and output of a call that must end the tool.
fn fatal(handler: &str) -> (String, String) {
    let witness = Witness::new();
    let mut session = witness.session();
    let failure = session
        .analyze(handler, &usage(), &Cancellation::new())
        .unwrap_err();
    assert_eq!(
        (failure.kind, session.is_ended()),
        (ToolFailureKind::Process, true)
    );
    witness.assert_no_process_is_left();
    (failure.cause, failure.output)
}

/// Why a tool that gives these answers is ended.
fn refusal(answers: &[&str]) -> String {
    let witness = Witness::new();
    let mut started = witness.start(answers, Limits::default());
    let failure = match &mut started {
        Ok(session) => session
            .analyze("any", &usage(), &Cancellation::new())
            .unwrap_err(),
        Err(failure) => failure.clone(),
    };
    assert_eq!(failure.kind, ToolFailureKind::Process);
    witness.assert_no_process_is_left();
    // The position is serde's business.
    failure.cause.split(" at line ").next().unwrap().to_owned()
}

#[test]
fn one_process_answers_until_the_session_is_dropped() {
    let (witness, go_on) = (Witness::new(), &Cancellation::new());
    let mut session = witness.session();
    assert_eq!(
        json!(session.handlers()[0]),
        json!({ "name": "count", "kind": "annotation", "symbol": "spicekit_test_tool::count" })
    );
    assert_eq!(session.analyze("count", &usage(), go_on), Ok(counted(1)));
    let forms = Forms::new("café", json!([1, null]));
    assert_eq!(
        session.compile("wrap", &forms, go_on),
        Ok(json!({ "café": [1, null] }).into())
    );
    assert_eq!(session.analyze("count", &usage(), go_on), Ok(counted(2)));
    drop(session);
    witness.assert_no_process_is_left();
}

#[test]
fn a_panic_an_unknown_handler_or_a_huge_input_fails_only_its_call() {
    let (witness, go_on) = (Witness::new(), &Cancellation::new());
    let mut session = witness.session();
    let huge = usage().with("text", "x".repeat(protocol::MAX_MESSAGE));
    for (handler, usage, cause) in [
        ("panic", usage(), "it panicked: boom"),
        (
            "wrap",
            usage(),
            "there is no handler `wrap` for this method",
        ),
        (
            "count",
            huge,
            "its input is over the limit of 4194304 bytes",
        ),
    ] {
        let failure = ToolFailure::new(ToolFailureKind::Handler, cause);
        assert_eq!(session.analyze(handler, &usage, go_on), Err(failure));
    }
    assert_eq!(session.analyze("count", &usage(), go_on), Ok(counted(1)));
}

#[test]
fn a_crash_is_seen_although_a_child_holds_the_pipe() {
    let status = if cfg!(windows) {
        "exit code: 3"
    } else {
        "exit status: 3"
    };
    let cause = format!("it ended before it answered `analyze` ({status})");
    assert_eq!(fatal("crash"), (cause, "out of luck".to_owned()));
}

#[test]
fn stray_output_is_quoted() {
    let cause = |text| {
        format!("{text:?} is not the header of a message; only messages may go to standard output")
    };
    assert_eq!(fatal("print").0, cause("hello\n".to_owned()));
    assert_eq!(fatal("flood").0, cause("x".repeat(64)));
}

#[test]
fn floods_are_cut_off() {
    assert_eq!(
        fatal("huge").0,
        "a message of 4194408 bytes is over the limit of 4194304"
    );
    let (cause, output) = fatal("flood-errors");
    assert_eq!(
        (&*cause, output.lines().count()),
        ("it wrote over 1048576 bytes to standard error", 24)
    );
}

#[test]
fn a_tool_that_neither_reads_nor_answers_times_out() {
    let (witness, mut limits) = (Witness::new(), Limits::default());
    limits.time = Duration::from_secs(3);
    let mut session = witness.start(&[HELLO, NO_HANDLERS], limits).unwrap();
    let more_than_a_pipe_holds = usage().with("text", "x".repeat(1 << 20));
    assert_eq!(
        session.analyze("any", &more_than_a_pipe_holds, &Cancellation::new()),
        Err(ToolFailure::new(
            ToolFailureKind::Process,
            "it did not answer `analyze` within 3s"
        ))
    );
    witness.assert_no_process_is_left();
}

#[test]
fn cancellation_ends_a_hanging_call() {
    let (witness, cancellation) = (Witness::new(), Cancellation::new());
    let mut session = witness.session();
    cancellation.cancel();
    let failure = session
        .analyze("hang", &usage(), &cancellation)
        .unwrap_err();
    assert_eq!(failure.kind, ToolFailureKind::Cancelled);
    witness.assert_no_process_is_left();
}

#[test]
fn a_tool_that_ignores_shutdown_is_ended() {
    let witness = Witness::new();
    drop(
        witness
            .start(&[HELLO, NO_HANDLERS], Limits::default())
            .unwrap(),
    );
    witness.assert_no_process_is_left();
}

#[test]
fn a_hanging_handler_ends_itself_when_spice_is_gone() {
    let mut command = Command::new(TOOL);
    let mut tool = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, mut output) = (
        tool.stdin.take().unwrap(),
        BufReader::new(tool.stdout.take().unwrap()),
    );
    for (method, params) in [
        ("initialize", json!({ "protocol": protocol::VERSION })),
        ("analyze", json!({ "handler": "hang", "input": usage() })),
    ] {
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        protocol::write_frame(&mut input, request.to_string().as_bytes()).unwrap();
    }
    assert_eq!(
        protocol::read_frame(&mut output).unwrap(),
        Some(HELLO.into())
    );
    drop(input);
    assert_eq!(tool.wait().unwrap().code(), Some(1));
}

#[test]
fn a_bad_handshake_is_refused() {
    let handler = r#"{"name":"a","kind":"forms","symbol":"tool::a"}"#;
    let described =
        |handlers: String| refusal(&[HELLO, &NO_HANDLERS.replace("[]", &format!("[{handlers}]"))]);
    assert_eq!(
        [
            refusal(&[&HELLO.replace("v1", "v2")]),
            refusal(&[r#"{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"no"}}"#]),
            described(format!("{handler},{handler}")),
            described(handler.replace("tool::a", "")),
        ],
        [
            "it speaks `spice.tool/v2`, and this `spice` speaks `spice.tool/v1`",
            "it refused the handshake: no",
            "it has two handlers named `a`",
            "it gives no source symbol for the handler `a`",
        ]
    );
}

#[test]
fn answers_are_decoded_strictly() {
    let good = r#"{"jsonrpc":"2.0","id":3,"result":{"contributions":[{"kind":"Hook","fields":{"phase":["start"]}}],"diagnostics":[]}}"#;
    let malformed = |detail| format!("its answer to `analyze` is malformed: {detail}");
    for (from, to, cause) in [
        (good, "nonsense", malformed("expected ident")),
        (
            "\"id\":3",
            "\"id\":9",
            "it answered request 9 instead of 3".to_owned(),
        ),
        (
            "2.0",
            "1.0",
            malformed("unknown variant `1.0`, expected `2.0`"),
        ),
        (
            "fields",
            "code",
            malformed("unknown field `code`, expected `kind` or `fields`"),
        ),
        (
            "\"start\"",
            "1.5",
            malformed("expected a string, a whole number, `true` or `false`"),
        ),
        (
            ",\"diagnostics\":[]",
            "",
            malformed("missing field `diagnostics`"),
        ),
        (
            good,
            r#"{"jsonrpc":"2.0","id":3}"#,
            "its answer to `analyze` must have one of `result` and `error`".to_owned(),
        ),
    ] {
        assert_eq!(
            refusal(&[HELLO, NO_HANDLERS, &good.replace(from, to)]),
            cause
        );
    }
}
