//! The program in a pipeline, with no terminal.

use std::fs::File;

use expect_test::expect;
use serde_json::json;

use crate::{
    folder::Folder,
    mock::{Mock, call, text},
    program::{assistant, run},
};

#[tokio::test]
async fn the_answer_goes_to_stdout_and_progress_to_stderr() {
    let folder = Folder::new().with("docs/notes.txt", "Marigold");
    let mock = Mock::start([
        call("read_file", json!({"path": "notes.txt"})),
        text("A flower."),
    ])
    .await;
    let arguments = ["--set", "assistant.workspace=docs", "ask", "What is it?"];
    let finished = run(assistant(&folder, &mock.url).args(arguments)).await;
    assert_eq!(finished.stderr, "* read_file\n  read notes.txt\n");
    assert_eq!((finished.code, &*finished.stdout), (Some(0), "A flower.\n"));
    assert_eq!(mock.heard("tool"), ["Marigold"]);
}

#[tokio::test]
async fn sampling_and_further_members_go_from_the_settings_to_the_model() {
    let (folder, mock) = (Folder::new(), Mock::start([text("Yes.")]).await);
    // The temperature is quoted, as a form gives it.
    let settings = [
        ("SPICE_OPENAI_TOP_P", "0.9"),
        ("SPICE_OPENAI_EXTRA_BODY", r#"{ top_k = 7, stop = ["1"] }"#),
        (
            "SPICE_OPENAI_MODELS",
            r#"{ local = { id = "m", temperature = "0.2", extra-body = { min_p = 0.1 } } }"#,
        ),
    ];
    let finished = run(assistant(&folder, &mock.url)
        .envs(settings)
        .args(["ask", "Well?"]))
    .await;
    assert_eq!(finished.code, Some(0), "{finished:?}");
    let sent = ["temperature", "top_p", "top_k", "stop", "min_p"].map(|name| mock.member(name));
    assert_eq!(json!(sent), json!([0.2, 0.9, 7, ["1"], 0.1]));
}

#[tokio::test]
async fn a_change_is_denied_without_a_terminal_unless_yes_is_given() {
    let folder = Folder::new().with("typed.txt", "y\n");
    let write = call("write_file", json!({"path": "new.txt", "content": "hello"}));
    let mock = Mock::start([write, text("Done.")]).await;

    let typed = File::open(folder.path("typed.txt")).unwrap();
    let denied = run(assistant(&folder, &mock.url)
        .args(["ask", "Write"])
        .stdin(typed))
    .await;
    expect![[r#"
        * write_file
          there is no terminal to ask on; --yes allows changes
          write_file was denied
    "#]]
    .assert_eq(&denied.stderr);
    assert_eq!((denied.code, folder.text("new.txt")), (Some(0), None));

    run(assistant(&folder, &mock.url).args(["ask", "Write", "--yes"])).await;
    assert_eq!(folder.text("new.txt").unwrap(), "hello");
}

#[tokio::test]
async fn a_model_cannot_steer_the_terminal() {
    let folder = Folder::new();
    let mock = Mock::start([
        call("read_file", json!({"path": "\x1b]0;title\x07\n* forged"})),
        call("\x1b[2J", json!({})),
        text("a\x1b[31m\u{9b}b\u{202e}\x08\r\n\tç"),
    ])
    .await;
    let finished = run(assistant(&folder, &mock.url).args(["ask", "Go"])).await;
    assert_eq!(
        finished.stdout,
        "a\\u{1b}[31m\\u{9b}b\\u{202e}\\u{8}\n\tç\n"
    );
    expect![[r#"
        * read_file
          read \u{1b}]0;title\u{7}\n* forged
          read_file did not succeed
        * an unknown tool
          an unknown tool did not succeed
    "#]]
    .assert_eq(&finished.stderr);
}

#[tokio::test]
async fn a_long_answer_arrives_whole() {
    let (folder, answer) = (Folder::new(), "0123456789".repeat(1000));
    let mock = Mock::start([text(&answer)]).await;
    let finished = run(assistant(&folder, &mock.url).args(["ask", "Go"])).await;
    assert_eq!(finished.stdout, answer + "\n");
}

#[tokio::test]
async fn chat_keeps_the_conversation() {
    let folder = Folder::new().with("typed.txt", "\u{feff}One\r\n\r\nTwo");
    let mock = Mock::start([text("First."), text("Second.")]).await;
    let typed = File::open(folder.path("typed.txt")).unwrap();
    let finished = run(assistant(&folder, &mock.url).arg("chat").stdin(typed)).await;
    assert_eq!(
        (finished.code, &*finished.stdout),
        (Some(0), "First.\nSecond.\n")
    );
    assert_eq!(mock.heard("user"), ["One", "Two"]);
}

#[tokio::test]
async fn with_no_model_it_says_how_to_get_one() {
    // It does not listen, and keeps the port from other tests.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let closed = socket.local_addr().unwrap();
    let folder = Folder::new();
    let mut said = String::new();
    for provider in ["openai", "anthropic"] {
        let mut command = assistant(&folder, &format!("http://{closed}"));
        command.env("SPICE_ASSISTANT_PROVIDER", provider);
        command.args(["--set", &format!("{provider}.retries=0"), "ask", "Hello"]);
        let finished = run(&mut command).await;
        assert_eq!((finished.code, &*finished.stdout), (Some(1), ""));
        // The first line ends in the system's own words.
        let (error, advice) = finished.stderr.split_once('\n').unwrap();
        assert!(error.contains("the model cannot be reached"), "{error}");
        said += advice;
    }
    expect![[r#"
        Start a local model with llama.cpp, where the assistant looks by default:
            llama-server --jinja --port 8081 --model <a GGUF file of a model that calls tools>
        Or configure another server:
            SPICE_OPENAI_BASE_URL=https://api.openai.com/v1
            SPICE_OPENAI_MODEL=<the model's id>
            SPICE_OPENAI_API_KEY=<your key>
        SPICE_ASSISTANT_PROVIDER=anthropic chooses the other API.
        Start a local model with llama.cpp, where the assistant looks by default:
            llama-server --jinja --port 8081 --model <a GGUF file of a model that calls tools>
        Or configure another server:
            SPICE_ANTHROPIC_BASE_URL=https://api.anthropic.com
            SPICE_ANTHROPIC_MODEL=<the model's id>
            SPICE_ANTHROPIC_API_KEY=<your key>
        SPICE_ASSISTANT_PROVIDER=openai chooses the other API.
    "#]]
    .assert_eq(&said);
}

#[tokio::test]
async fn the_working_folder_gives_no_settings() {
    let folder = Folder::new().with("application.toml", "[assistant]\nprovider = \"other\"");
    let mock = Mock::start([text("Hello.")]).await;
    let finished = run(assistant(&folder, &mock.url).args(["ask", "Go"])).await;
    assert_eq!((finished.code, &*finished.stdout), (Some(0), "Hello.\n"));
}

#[tokio::test]
async fn mistakes_are_named() {
    let (folder, mock) = (Folder::new(), Mock::start([]).await);
    let mut said = String::new();
    for arguments in [
        &["ask"][..],
        &["ask", " "],
        &["--set", "assistant.provider=other", "chat"],
        &["serve"],
        &["show", "f"],
        &["approve", ""],
        &["resolve", "f"],
    ] {
        let finished = run(assistant(&folder, &mock.url).args(arguments)).await;
        said += &format!(
            "{arguments:?} gives {:?}\n{}\n",
            finished.code, finished.stderr
        );
    }
    expect![[r#"
        ["ask"] gives Some(2)
        error: the following required arguments were not provided:
          <PROMPT>...

        Usage: assistant ask <PROMPT>...

        For more information, try '--help'.

        ["ask", " "] gives Some(1)
        error: the prompt is empty

        ["--set", "assistant.provider=other", "chat"] gives Some(1)
        ERROR assistant: invalid setting `assistant.provider` (--set): expected one of `openai`, `anthropic`

        ["serve"] gives Some(1)
        ERROR assistant: start failed bean=middleware cause="`oidc.issuer` is required: set SPICE_OIDC_ISSUER to the provider's URL, or, on your own machine, SPICE_OIDC_DEVELOPMENT=true"

        ["show", "f"] gives Some(1)
        error: no run has the id `f`

        ["approve", ""] gives Some(1)
        error: no call to approve has the id ``

        ["resolve", "f"] gives Some(2)
        error: the following required arguments were not provided:
          <--happened [<RESULT>]|--did-not-happen>

        Usage: assistant resolve <--happened [<RESULT>]|--did-not-happen> <ID>

        For more information, try '--help'.

    "#]].assert_eq(&said);
}

#[cfg(unix)]
#[tokio::test]
async fn a_command_gets_no_secret() {
    let folder = Folder::new();
    let mock = Mock::start([call("run_command", json!({"argv": ["env"]})), text("Done.")]).await;
    let mut command = assistant(&folder, &mock.url);
    command
        .env("SPICE_OPENAI_API_KEY", "hunter2")
        .env("OTHER_TOKEN", "hunter2");
    run(command.args(["ask", "--yes", "Go"])).await;
    let path = std::env::var("PATH").unwrap();
    assert_eq!(
        mock.heard("tool"),
        [format!("exit status: 0\nstdout:\nPATH={path}\n")]
    );
}

#[cfg(unix)]
#[tokio::test]
async fn an_interrupt_cancels_the_run_and_its_command() {
    use crate::{
        commands::Grandchild,
        program::{finish, interrupt},
    };

    let folder = Folder::new();
    let (mut grandchild, command) = Grandchild::watch(&folder, "wait");
    let mock = Mock::start([call("run_command", command)]).await;
    let child = assistant(&folder, &mock.url)
        .args(["ask", "--yes", "Go"])
        .spawn()
        .unwrap();
    grandchild.started().await;
    interrupt(&child);
    let finished = finish(child).await;
    assert_eq!(
        finished.stderr.lines().last(),
        Some("error: the run was cancelled")
    );
    assert_eq!(finished.code, Some(130));
    grandchild.ended().await;
}
