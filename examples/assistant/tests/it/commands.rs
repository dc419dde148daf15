//! The tool for programs.

use std::{fs, io::Read};

use assistant::workspace::OUTPUT_LIMIT;
use serde_json::{Value, json};
use tokio::{sync::oneshot, time::timeout};

use crate::folder::{Folder, PATIENCE};

/// Watches a grandchild through a named pipe, which it holds open for as long as it lives.
pub(crate) struct Grandchild {
    opened: oneshot::Receiver<()>,
    closed: oneshot::Receiver<()>,
}

impl Grandchild {
    /// Also gives the arguments of a command that starts it, and then does `rest`.
    pub(crate) fn watch(folder: &Folder, rest: &str) -> (Self, Value) {
        let pipe = folder.path("pipe");
        assert!(
            std::process::Command::new("mkfifo")
                .arg(&pipe)
                .status()
                .unwrap()
                .success()
        );
        let (has_opened, opened) = oneshot::channel();
        let (has_closed, closed) = oneshot::channel();
        std::thread::spawn(move || {
            let mut pipe = fs::File::open(pipe).unwrap();
            pipe.read_exact(&mut [0]).unwrap();
            let _ = has_opened.send(());
            std::io::read_to_string(pipe).unwrap();
            let _ = has_closed.send(());
        });
        let script = format!("exec 3>pipe; sleep 600 & echo >&3; {rest}");
        (
            Self { opened, closed },
            json!({"argv": ["sh", "-c", script]}),
        )
    }

    pub(crate) async fn started(&mut self) {
        timeout(PATIENCE, &mut self.opened).await.unwrap().unwrap();
    }

    pub(crate) async fn ended(self) {
        timeout(PATIENCE, self.closed)
            .await
            .expect("it still runs")
            .unwrap();
    }
}

#[tokio::test]
async fn arguments_reach_the_program_without_a_shell() {
    let folder = Folder::new().with("notes.txt", b"caf\xe9");
    let tools = folder.tools(&[]).await;
    for (argv, expected) in [
        (
            json!(["echo", "$HOME; *"]),
            Ok("exit status: 0\nstdout:\n$HOME; *\n"),
        ),
        (
            json!(["cat", "-", "notes.txt"]),
            Ok("exit status: 0\nstdout:\ncaf\u{fffd}\n"),
        ),
        (
            json!(["sh", "-c", "echo no >&2; exit 3"]),
            Err("exit status: 3\nstderr:\nno\n"),
        ),
        (
            json!(["./absent"]),
            Err("cannot run ./absent: No such file or directory (os error 2)"),
        ),
        (json!([]), Err("argv is empty: name a program")),
    ] {
        let result = tools.call("run_command", json!({ "argv": argv })).await;
        assert_eq!(result.as_deref().map_err(String::as_str), expected);
    }
}

#[tokio::test]
async fn long_output_keeps_its_start_and_its_end() {
    let folder = Folder::new();
    let tools = folder.tools(&[]).await;
    let output = tools
        .call("run_command", json!({"argv": ["seq", "100000"]}))
        .await
        .unwrap();
    let (start, end) = output
        .split_once("\n[572511 bytes are not shown]\n")
        .unwrap();
    assert!(start.starts_with("exit status: 0\nstdout:\n1\n2\n"));
    assert!(end.ends_with("\n99999\n100000\n"));
    assert!(output.len() < OUTPUT_LIMIT);
}

#[tokio::test]
async fn a_command_is_killed_at_its_timeout() {
    let folder = Folder::new();
    let tools = folder.tools(&[("assistant.command-timeout", "50ms")]).await;
    let result = tools
        .call("run_command", json!({"argv": ["sleep", "600"]}))
        .await;
    assert_eq!(result.unwrap_err(), "killed after 50ms\n");
}

#[tokio::test]
async fn what_a_command_leaves_behind_is_killed() {
    let folder = Folder::new();
    let tools = folder.tools(&[]).await;
    let (grandchild, command) = Grandchild::watch(&folder, "echo done");
    let result = tools.call("run_command", command).await;
    assert_eq!(result.unwrap(), "exit status: 0\nstdout:\ndone\n");
    grandchild.ended().await;
}

#[tokio::test]
async fn cancelling_kills_the_whole_group() {
    let folder = Folder::new();
    let tools = folder.tools(&[]).await;
    let (mut grandchild, command) = Grandchild::watch(&folder, "wait");
    let (result, ()) = tokio::join!(tools.call("run_command", command), async {
        grandchild.started().await;
        tools.cancellation.cancel();
    });
    assert_eq!(result.unwrap_err(), "killed, as the run was cancelled\n");
    grandchild.ended().await;
}

#[tokio::test]
async fn dropping_a_call_kills_the_whole_group() {
    let folder = Folder::new();
    let tools = folder.tools(&[]).await;
    let (mut grandchild, command) = Grandchild::watch(&folder, "wait");
    tokio::select! {
        result = tools.call("run_command", command) => panic!("it ended with {result:?}"),
        () = grandchild.started() => {}
    }
    grandchild.ended().await;
}
