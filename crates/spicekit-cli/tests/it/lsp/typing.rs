//! Files are typed a character at a time, with questions after each.

use std::fs;
use std::path::Path;

use serde_json::json;

use super::editor::{Editor, position};
use super::*;

/// Types `text` into the empty `file`, with CRLF. The typist waits for the answers to about one
/// keystroke in `haste`, and types over the rest. Returns how many lists of completions were read.
fn type_out(editor: &mut Editor, file: &str, text: &str, haste: usize) -> usize {
    let mut random = fastrand::Rng::with_seed(7);
    let (mut line, mut column, mut asked, mut lists) = (0, 0, Vec::new(), 0);
    for character in text.chars().filter(|character| *character != '\r') {
        let range = json!({ "start": position(line, column), "end": position(line, column) });
        let text = character.to_string().replace('\n', "\r\n");
        editor.change(file, json!({ "range": range, "text": text }));
        (line, column) = match character {
            '\n' => (line + 1, 0),
            _ => (line, column + character.len_utf16()),
        };
        let at = editor.at(file, position(line, column));
        let completion = editor.ask("textDocument/completion", at.clone());
        let other = random.choice(["hover", "signatureHelp", "definition", "references"]);
        let other = editor.ask(&format!("textDocument/{}", other.unwrap()), at);
        asked.extend([completion, other]);
        if random.usize(..haste) == 0 || character == '[' {
            lists += usize::from(editor.response(completion)["result"][0].is_object());
            editor.response(other);
        }
    }
    for id in asked {
        let error = editor.response(id)["error"]["code"].as_i64();
        let is_expected = matches!(error, None | Some(REQUEST_CANCELLED | CONTENT_MODIFIED));
        assert!(is_expected, "{error:?}");
    }
    let mut methods = editor.received.iter().map(|message| &message["method"]);
    assert!(methods.all(|method| method != "window/showMessage"));
    lists
}

#[test]
fn every_request_in_a_file_with_emoji_gets_an_answer() {
    let text = "use spicekit::prelude::*;\npub struct Clock;\n/// 🦀 é\n\
        #[bean(primary, name = \"wall\")]\npub fn wall() -> Clock { Clock }\n";
    let project = shop();
    let mut editor = Editor::start(&project, json!({}));
    editor.open(PROVIDER, "");
    assert!(!editor.settled(CONSUMER).is_empty());

    assert!(type_out(&mut editor, PROVIDER, text, 2) > 0);

    assert!(editor.settled(CONSUMER).is_empty());
    editor.shut_down();
}

#[test]
fn every_request_in_a_file_of_the_commerce_example_gets_an_answer() {
    let (typed, consumer) = ("src/payments.rs", "src/orders/checkout.rs");
    let commerce = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/commerce");
    let commerce = commerce.canonicalize().unwrap();
    let text = fs::read_to_string(commerce.join(typed)).unwrap();
    let scratch = Project::vacant("cache");
    let mut editor = Editor::spawn(scratch.spice("lsp --package commerce"));
    editor.initialize(&commerce, json!({}));
    editor.open(typed, "");
    assert!(!editor.settled(consumer).is_empty());

    assert!(type_out(&mut editor, typed, &text, 64) > 0);

    assert!(editor.settled(consumer).is_empty());
    assert!(editor.settled(typed).is_empty());
    editor.shut_down();
    assert_eq!(fs::read_to_string(commerce.join(typed)).unwrap(), text);
}
