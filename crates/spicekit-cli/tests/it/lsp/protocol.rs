use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, mpsc};
use std::thread::JoinHandle;

use serde_json::{Value, json};
use spicekit_compiler::{Selection, Service};
use spicekit_lsp::{Ending, Server};

use super::editor::{Editor, position};
use super::*;

/// A server in this process, so that a test decides what making a service does.
fn embedded(
    project: &Project,
    new_service: impl Fn() -> Service + Send + Sync + 'static,
) -> (Editor, JoinHandle<Ending>) {
    let (server_input, input) = std::io::pipe().unwrap();
    let (output, server_output) = std::io::pipe().unwrap();
    let server = Server::new(Selection::default(), new_service);
    let server = std::thread::spawn(move || server.run(server_input, server_output).unwrap());
    let mut editor = Editor::over(input, output);
    editor.initialize(&project.directory, json!({}));
    (editor, server)
}

#[test]
fn malformed_messages_are_refused_and_the_server_goes_on() {
    let project = Project::vacant("empty");
    let mut editor = Editor::launch(&project);
    editor.request("textDocument/hover", json!({}));
    editor.initialize(&project.directory, json!({}));
    editor.frame("{ not JSON");
    editor.frame("[1]");
    editor.write(b"Content-Length: 2\r\n\r\n\xff\xfe");
    editor.write(b"Content-Length: 99999999999999\r\n\r\n{}");
    editor.write(b"Content-Length: many\r\n\r\n{}");
    editor.notify("textDocument/didOpen", json!({ "textDocument": 1 }));
    editor.change("never/opened.rs", json!({ "text": "" }));
    editor.request("textDocument/hover", json!({ "position": "here" }));
    editor.request("textDocument/rename", json!({}));
    editor.request("initialize", json!({}));
    let nowhere = editor.at("nowhere.rs", position(9, 9));
    let answer = editor.request("textDocument/hover", nowhere);
    assert_eq!(answer.get("result"), Some(&Value::Null));
    editor.shut_down();
    let errors = editor.received.iter();
    let codes = errors.filter_map(|message| message["error"]["code"].as_i64());
    assert_eq!(
        codes.collect::<Vec<_>>(),
        [
            -32002, -32700, -32600, -32700, -32700, -32700, -32602, -32601, -32600
        ]
    );
}

#[test]
fn the_server_ends_when_the_editor_leaves_without_a_word() {
    let project = Project::vacant("empty");
    expect_test::expect![[r#"
        $ spice lsp
        error: the editor left without sending `shutdown`
        [1]
    "#]]
    .assert_eq(&project.session(&["lsp"]));
}

#[test]
fn a_panic_in_analysis_is_told_and_the_next_edit_is_analysed() {
    let project = shop();
    let has_panicked = AtomicBool::new(false);
    let (mut editor, server) = embedded(&project, move || {
        assert!(has_panicked.swap(true, Ordering::Relaxed), "on purpose");
        Service::default()
    });
    editor.message(|message| message["method"] == "window/showMessage");
    editor.open(PROVIDER, NO_CLOCK);
    assert_eq!(editor.settled(CONSUMER), [MISSING]);
    editor.shut_down();
    assert_eq!(server.join().unwrap(), Ending::Orderly);
}

#[test]
fn what_is_outdated_while_analysis_is_busy_is_cancelled_and_never_published() {
    let project = shop();
    let (release, held) = mpsc::channel::<()>();
    let held = Mutex::new(held);
    let (mut editor, _server) = embedded(&project, move || {
        held.lock().unwrap().recv().unwrap();
        Service::default()
    });
    editor.open(PROVIDER, NO_CLOCK);
    let at = editor.at(PROVIDER, position(0, 0));
    let withdrawn = editor.ask("textDocument/definition", at.clone());
    editor.notify("$/cancelRequest", json!({ "id": withdrawn }));
    let replaced = editor.ask("textDocument/hover", at.clone());
    let outdated = editor.ask("textDocument/hover", at.clone());
    let completion = editor.ask("textDocument/completion", at);
    editor.change(PROVIDER, json!({ "text": TWO_CLOCKS }));
    let last = editor.change(PROVIDER, json!({ "text": ONE_CLOCK }));
    let codes =
        [withdrawn, replaced, outdated].map(|id| editor.response(id)["error"]["code"].clone());
    assert_eq!(
        codes,
        [REQUEST_CANCELLED, REQUEST_CANCELLED, CONTENT_MODIFIED]
    );
    // The main loop has seen the last edit once it has refused this.
    editor.request("unknown", Value::Null);

    release.send(()).unwrap();
    assert!(editor.response(completion)["error"].is_null());
    editor.settled(PROVIDER);
    let published = editor.received.iter().map(|message| &message["params"]);
    let published: Vec<_> = published.filter(|params| !params.is_null()).collect();
    let only = json!({ "uri": editor.uri(PROVIDER), "version": last, "diagnostics": [] });
    assert_eq!(published, [&only]);
    editor.shut_down();
}
