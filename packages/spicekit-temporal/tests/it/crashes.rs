//! Two worker processes, of which the one that is in a call gets killed.

use std::{
    env, fs,
    io::Write,
    path::PathBuf,
    process::{self, Child, Command, Stdio},
    thread,
};

use spicekit::agent::*;
use spicekit_temporal::{TemporalAgent, TemporalRun};
use tempfile::NamedTempFile;
use tokio_util::sync::CancellationToken;

use crate::cluster::*;

const QUEUE: &str = "SPICEKIT_TEST_WORKER_QUEUE";
const EFFECTS: &str = "SPICEKIT_TEST_WORKER_EFFECTS";

struct Crash {
    agent: TemporalAgent<String>,
    effects: NamedTempFile,
    workers: Vec<Child>,
}

/// Its tool writes a line, and the first call ever then hangs.
fn clerk(replay: ReplaySafety, effects: PathBuf) -> AgentBuilder<String> {
    caller_of(tool(replay, move |context| {
        let is_first = fs::read(&effects).unwrap().is_empty();
        let line = format!("{} {}\n", process::id(), context.idempotency_key());
        let mut file = fs::File::options().append(true).open(&effects).unwrap();
        file.write_all(line.as_bytes()).unwrap();
        async move {
            if is_first {
                std::future::pending::<()>().await;
            }
            Ok(ToolResult::text("done"))
        }
    }))
}

impl Crash {
    /// A worker is this same test in another process, where this function serves until its
    /// parent has gone.
    async fn during(replay: ReplaySafety) -> (Self, TemporalRun) {
        let mut settings = server();
        if let (Ok(queue), Ok(effects)) = (env::var(QUEUE), env::var(EFFECTS)) {
            settings.task_queue_prefix = queue;
            thread::spawn(|| process::exit(std::io::stdin().lines().count() as i32));
            let agent = on_temporal(&settings, clerk(replay, effects.into()));
            panic!("{:?}", agent.serve(CancellationToken::new()).await);
        }
        let effects = NamedTempFile::new().unwrap();
        let mut worker = Command::new(env::current_exe().unwrap());
        worker
            .args([
                thread::current().name().unwrap(),
                "--exact",
                "--ignored",
                "--nocapture",
            ])
            .env(QUEUE, &settings.task_queue_prefix)
            .env(EFFECTS, effects.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::null());
        let mut crash = Self {
            agent: on_temporal(&settings, clerk(replay, effects.path().into())),
            effects,
            workers: vec![worker.spawn().unwrap(), worker.spawn().unwrap()],
        };
        let run = crash.agent.start(request("Act.")).await.unwrap();
        let (busy, _) = eventually(async || crash.effects().pop()).await;
        let busy = crash.workers.iter_mut().find(|worker| worker.id() == busy);
        busy.unwrap().kill().unwrap();
        (crash, run)
    }

    /// The process and the idempotency key of each execution.
    fn effects(&self) -> Vec<(u32, String)> {
        let text = fs::read_to_string(self.effects.path()).unwrap();
        let lines = text.lines().filter_map(|line| line.split_once(' '));
        lines
            .map(|(id, key)| (id.parse().unwrap(), key.to_owned()))
            .collect()
    }
}

impl Drop for Crash {
    fn drop(&mut self) {
        for worker in &mut self.workers {
            worker.kill().unwrap();
            worker.wait().unwrap();
        }
    }
}

#[tokio::test]
#[ignore = "needs Temporal"]
async fn an_unsafe_call_has_one_effect_and_waits_for_a_person() {
    let (crash, run) = Crash::during(ReplaySafety::Unsafe).await;
    let (agent, owner, stranger) = (&crash.agent, Decider::new("ann"), Decider::new("bob"));
    let call = eventually(async || agent.uncertain(&owner).await.unwrap().pop()).await;
    assert_eq!((&*call.tool, crash.effects().len()), ("act", 1));
    let status = agent.status(&ann(), &run.id()).await.unwrap();
    assert_eq!(status.phase, Phase::Waiting);

    assert!(agent.uncertain(&stranger).await.unwrap().is_empty());
    let refusal = agent
        .resolve(&stranger, &call.id, Outcome::DidNotHappen)
        .await;
    assert_eq!(refusal.unwrap_err().kind(), Some(RunErrorKind::NotFound));

    let outcome = Outcome::Happened("paid, says the bank".into());
    agent.resolve(&owner, &call.id, outcome).await.unwrap();
    let answer = soon(run.wait()).await.unwrap();
    assert!(answer.text().contains("paid, says the bank"));
    assert_eq!(crash.effects().len(), 1);
}

async fn the_other_worker_finishes(replay: ReplaySafety) {
    let (crash, run) = Crash::during(replay).await;
    assert_eq!(soon(run.wait()).await.unwrap().text(), "done");
    let [(killed, key), (other, same_key)] = crash.effects().try_into().unwrap();
    assert_ne!(killed, other);
    assert_eq!(key, same_key);
    let numbers = events(&run).await.into_iter().map(|event| event.number);
    assert_eq!(Vec::from_iter(numbers), Vec::from_iter(1..=12));
}

#[tokio::test]
#[ignore = "needs Temporal"]
async fn a_safe_call_is_repeated_by_the_other_worker() {
    the_other_worker_finishes(ReplaySafety::Safe).await;
}

#[tokio::test]
#[ignore = "needs Temporal"]
async fn an_idempotent_call_is_repeated_with_its_key() {
    the_other_worker_finishes(ReplaySafety::Idempotent).await;
}
