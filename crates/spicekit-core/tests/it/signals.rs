//! Real signals, sent to a copy of this test binary that calls `Command::main`. The test's name
//! is the copy's first argument, so the rest go to its runner and not to the command.

use std::{
    env,
    io::{BufRead, BufReader, Lines},
    process::{self, Child, ChildStderr, ExitCode, Stdio},
    sync::Arc,
};

use spicekit_core::{
    Cleanup, Command,
    wiring::{self, Assembly, Binder, Cause, Setting},
};

const BLOCK_IN: &str = "SPICEKIT_TEST_BLOCK_IN";

#[derive(Default)]
struct Job;

/// Announces a step, and blocks its thread until standard input closes if it is the chosen one.
fn step(name: &str) {
    eprintln!("{name}");
    if env::var(BLOCK_IN).unwrap() == name {
        std::io::stdin().read_line(&mut String::new()).unwrap();
    }
}

impl wiring::Wiring for Job {
    type Http = ();
    const NAME: &'static str = "job";
    const VERSION: &'static str = "1";
    const RUNNER: bool = true;
    const SETTINGS: &'static [&'static [Setting]] = &[wiring::SETTINGS];

    fn demand(&self) {}

    fn bind(&mut self, _: &mut Binder<'_>) {}

    async fn construct(&mut self, assembly: &mut Assembly) -> Result<(), Cause> {
        step("constructor");
        assembly.on_cleanup(Cleanup::from_fn(|| {
            step("cleanup");
            Ok(())
        }));
        assembly.runner(Arc::new(()), |_, host| async move {
            step("runner");
            host.cancellation().cancelled().await;
            Ok(ExitCode::SUCCESS)
        });
        Ok(())
    }
}

struct Subject {
    child: Child,
    lines: Lines<BufReader<ChildStderr>>,
}

impl Subject {
    fn spawn(block_in: &str, shutdown_timeout: &str) -> Self {
        let mut child = process::Command::new(env::current_exe().unwrap())
            .args([
                "signals::the_process_answers_signals",
                "--exact",
                "--nocapture",
            ])
            .env_clear()
            .envs([
                (BLOCK_IN, block_in),
                ("SPICE_SHUTDOWN_TIMEOUT", shutdown_timeout),
            ])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(child.stderr.take().unwrap()).lines();
        Self { child, lines }
    }

    fn signal_after(mut self, line: &str, signal: &str) -> Self {
        assert!(self.lines.any(|seen| seen.unwrap() == line));
        self.signal(signal);
        self
    }

    fn signal(&self, signal: &str) {
        let kill = format!("kill -{signal} {}", self.child.id());
        assert!(
            process::Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
    }

    /// The rest of the log, and the exit code.
    fn finish(mut self) -> (String, Option<i32>) {
        let lines: Vec<_> = self.lines.map(Result::unwrap).collect();
        (lines.join(" | "), self.child.wait().unwrap().code())
    }
}

#[test]
fn the_process_answers_signals() {
    if env::var_os(BLOCK_IN).is_some() {
        process::exit(i32::from(Command::<Job>::main() != ExitCode::SUCCESS));
    }
    for signal in ["TERM", "INT"] {
        let ending = Subject::spawn("nothing", "1h")
            .signal_after("runner", signal)
            .finish();
        assert_eq!(
            ending,
            (
                "INFO job: stopping | cleanup | INFO job: stopped".into(),
                Some(0)
            )
        );
    }

    // How far start-up gets before the signal is heard is up to the scheduler.
    let mut early = Subject::spawn("constructor", "1h").signal_after("constructor", "TERM");
    drop(early.child.stdin.take());
    assert_eq!(early.finish().1, Some(0));

    // Signals that arrive together count as one, so this sends as many as it takes.
    let mut stuck = Subject::spawn("constructor", "1h").signal_after("constructor", "TERM");
    while stuck.child.try_wait().unwrap().is_none() {
        stuck.signal("TERM");
    }
    assert_eq!(stuck.finish(), (String::new(), Some(1)));

    let abandoned = "ERROR job: run timed out bean=job | cleanup | INFO job: stopped";
    let timed_out = Subject::spawn("runner", "10ms").signal_after("runner", "TERM");
    assert_eq!(
        timed_out.finish(),
        (format!("INFO job: stopping | {abandoned}"), Some(1))
    );
    let forced = Subject::spawn("runner", "1h")
        .signal_after("runner", "INT")
        .signal_after("INFO job: stopping", "INT");
    assert_eq!(forced.finish(), (abandoned.into(), Some(1)));
}
