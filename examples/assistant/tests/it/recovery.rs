//! The program after SIGKILL.

use std::time::Duration;

use expect_test::expect;
use serde_json::json;
use tokio::time::{sleep, timeout};

use crate::{
    folder::{Folder, PATIENCE},
    mock::{Mock, call, text},
    program::{Finished, assistant, run},
};

/// A workspace whose run was killed by its own command, which had just made its mark.
struct Crash {
    folder: Folder,
    mock: Mock,
    run: String,
}

impl Crash {
    /// After that command, the model writes a file and answers.
    async fn new() -> Self {
        let folder = Folder::new();
        let mock = Mock::start([
            call(
                "run_command",
                json!({"argv": ["sh", "-c", "echo mark >> marks; kill -9 $PPID"]}),
            ),
            call("write_file", json!({"path": "new.txt", "content": "hello"})),
            text("Done."),
        ])
        .await;
        let killed = run(assistant(&folder, &mock.url).args(["ask", "--yes", "Go\x1b[2J"])).await;
        assert_eq!(killed.code, None, "{killed:?}");
        let listed = run(assistant(&folder, &mock.url).arg("runs")).await.stdout;
        assert!(
            listed.ends_with("Z  interrupted  Go\\u{1b}[2J\n"),
            "{listed}"
        );
        let run = listed.split(' ').next().unwrap().to_owned();
        Self { folder, mock, run }
    }

    async fn then(&self, arguments: &[&str]) -> Finished {
        run(assistant(&self.folder, &self.mock.url).args(arguments)).await
    }

    async fn transcript(&self, commands: &[&[&str]]) -> String {
        let mut said = String::new();
        for arguments in commands {
            let Finished {
                code,
                stdout,
                stderr,
            } = self.then(arguments).await;
            said += &format!(
                "$ {}\n{stderr}{stdout}[{}]\n",
                arguments.join(" "),
                code.unwrap()
            );
        }
        said.replace(&self.run, "RUN")
    }
}

#[tokio::test]
async fn an_interrupted_command_waits_for_a_person_and_runs_once() {
    let crash = Crash::new().await;
    let said = crash
        .transcript(&[
            &["resume", "--yes"],
            &["resolve"],
            &["resolve", &crash.run, "--happened", "it made a mark"],
            &["approve"],
            &["approve", &crash.run],
            &["approve", &crash.run],
            &["resume"],
            &["show"],
        ])
        .await;
    expect![[r#"
        $ resume --yes
        run_command was interrupted, so its outcome is uncertain:
          argv: ["sh","-c","echo mark >> marks; kill -9 $PPID"]
        It will not run again. Check what it did, and then say so with one of:
        assistant resolve RUN.7 --happened
        assistant resolve RUN.7 --did-not-happen
        [3]
        $ resolve
        to resolve: RUN.7 run_command {"argv":["sh","-c","echo mark >> marks; kill -9 $PPID"]}
        [0]
        $ resolve RUN --happened it made a mark
        * write_file
        write_file waits for approval:
          content: "hello"
          path: "new.txt"
        assistant approve RUN.11 [--deny]
        [3]
        $ approve
        to approve: RUN.11 write_file {"content":"hello","path":"new.txt"}
        [0]
        $ approve RUN
          write new.txt
        Done.
        [0]
        $ approve RUN
        error: no call to approve has the id `RUN`
        [1]
        $ resume
        The run RUN has already ended.
        Done.
        [0]
        $ show
        run RUN: completed
        you:
          | Go\u{1b}[2J
        call: run_command {"argv":["sh","-c","echo mark >> marks; kill -9 $PPID"]}
        result:
          | it made a mark
        call: write_file {"content":"hello","path":"new.txt"}
        result:
          | wrote 5 bytes to new.txt
        assistant:
          | Done.
        [0]
    "#]]
    .assert_eq(&said);
    assert_eq!(crash.folder.text("marks").unwrap(), "mark\n");
    assert_eq!(crash.folder.text("new.txt").unwrap(), "hello");
}

#[tokio::test]
async fn a_waiting_call_can_be_denied_or_allowed_by_yes() {
    for allows in [false, true] {
        let crash = Crash::new().await;
        let start = &crash.run[..8];
        assert_eq!(crash.then(&["resume", start]).await.code, Some(3));
        assert_eq!(
            crash
                .then(&["resolve", start, "--did-not-happen"])
                .await
                .code,
            Some(3)
        );
        let finished = match allows {
            true => crash.then(&["resume", "--yes"]).await,
            false => {
                crash
                    .then(&["approve", start, "--deny", "not that file"])
                    .await
            }
        };
        assert_eq!((finished.code, &*finished.stdout), (Some(0), "Done.\n"));
        assert_eq!(crash.folder.text("new.txt").is_some(), allows);
        assert_eq!(
            crash.mock.heard("tool")[1].contains("not that file"),
            !allows
        );
        assert_eq!(crash.folder.text("marks").unwrap(), "mark\n");
    }
}

#[tokio::test]
async fn another_folder_cannot_resume_the_run() {
    let mut crash = Crash::new().await;
    crash.folder = crash.folder.with("other/notes.txt", "");
    let elsewhere = ["--set", "assistant.workspace=other", "resume", &crash.run];
    let refused = crash.then(&elsewhere).await;
    assert_eq!(refused.code, Some(1));
    assert!(refused.stderr.contains("no such run"), "{refused:?}");
}

#[tokio::test]
async fn a_finished_call_is_kept_and_a_live_run_is_not_taken() {
    let folder = Folder::new();
    let mark = call(
        "run_command",
        json!({"argv": ["sh", "-c", "echo mark >> marks"]}),
    );
    let silent = Mock::start([mark.clone(), Mock::SILENCE.to_owned()]).await;
    let mut child = assistant(&folder, &silent.url)
        .args(["ask", "--yes", "Go"])
        .spawn()
        .unwrap();
    let asked_again = async {
        while silent.heard("tool").is_empty() {
            sleep(Duration::from_millis(20)).await;
        }
    };
    timeout(PATIENCE, asked_again).await.unwrap();

    let mock = Mock::start([mark, text("Done.")]).await;
    let refused = run(assistant(&folder, &mock.url).arg("resume")).await;
    assert!(refused.stderr.contains("another process"), "{refused:?}");
    child.kill().await.unwrap();
    let resumed = run(assistant(&folder, &mock.url).arg("resume")).await;
    assert_eq!((resumed.code, &*resumed.stdout), (Some(0), "Done.\n"));
    assert_eq!(mock.heard("tool"), silent.heard("tool"));
    assert_eq!(folder.text("marks").unwrap(), "mark\n");
}
