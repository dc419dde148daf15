use serde_json::json;

use super::editor::{Editor, position};
use super::*;

#[test]
fn answers_come_in_the_editors_positions() {
    let project = shop();
    let mut editor = Editor::start(&project, json!({}));
    editor.open(CONSUMER, REPORT);
    editor.open(PROVIDER, ONE_CLOCK);
    editor.settled(PROVIDER);
    let mut ask = |method: &str, file, line, column| {
        let at = editor.at(file, position(line, column));
        editor.request(&format!("textDocument/{method}"), at)["result"].clone()
    };
    let provider = ask("definition", CONSUMER, 4, 16);
    assert_eq!(provider[0]["range"]["start"], position(3, 7), "{provider}");
    let consumers = ask("references", PROVIDER, 3, 8);
    assert_eq!(consumers[0]["range"]["start"]["line"], 4, "{consumers}");
    let hover = ask("hover", PROVIDER, 2, 3);
    assert_eq!(hover["contents"]["kind"], "markdown");
    assert_eq!(hover["range"]["start"], position(2, 2));
    assert_eq!(provider[0]["uri"], editor.uri(PROVIDER));

    editor.change(
        PROVIDER,
        json!({ "text": format!("{NO_CLOCK}/* 🦀 */ #[bean(pri") }),
    );
    let at = editor.at(PROVIDER, position(2, 19));
    let completions = editor.request("textDocument/completion", at.clone());
    let mut items = completions["result"].as_array().unwrap().iter();
    let primary = items.find(|item| item["label"] == "primary").unwrap();
    let typed = json!({ "start": position(2, 16), "end": position(2, 19) });
    assert_eq!(primary["textEdit"]["range"], typed);
    let help = editor.request("textDocument/signatureHelp", at);
    let signature = &help["result"]["signatures"][0];
    let label: Vec<u16> = signature["label"]
        .as_str()
        .unwrap()
        .encode_utf16()
        .collect();
    let mut parameters = signature["parameters"].as_array().unwrap().iter();
    assert!(parameters.any(|parameter| {
        let [start, end] = [0, 1].map(|side| parameter["label"][side].as_u64().unwrap() as usize);
        String::from_utf16_lossy(&label[start..end]).starts_with("primary")
    }));
}

#[test]
fn typing_a_file_character_by_character_gets_every_request_an_answer() {
    let example = "use spicekit::prelude::*;\r\npub struct Clock;\r\n/// 🦀 é\r\n\
        #[bean(primary, name = \"wall\")]\r\npub fn wall() -> Clock { Clock }\r\n";
    let project = shop();
    let mut editor = Editor::start(&project, json!({}));
    editor.open(PROVIDER, "");
    assert!(!editor.settled(CONSUMER).is_empty());
    let mut random = fastrand::Rng::with_seed(7);
    let (mut line, mut column, mut asked, mut lists) = (0, 0, Vec::new(), 0);
    for character in example.chars().filter(|character| *character != '\r') {
        let range = json!({ "start": position(line, column), "end": position(line, column) });
        let text = character.to_string().replace('\n', "\r\n");
        editor.change(PROVIDER, json!({ "range": range, "text": text }));
        (line, column) = match character {
            '\n' => (line + 1, 0),
            _ => (line, column + character.len_utf16()),
        };
        let at = editor.at(PROVIDER, position(line, column));
        let completion = editor.ask("textDocument/completion", at.clone());
        let other = random.choice(["hover", "signatureHelp", "definition", "references"]);
        let other = editor.ask(&format!("textDocument/{}", other.unwrap()), at);
        asked.extend([completion, other]);
        // Sometimes the typist waits, and sometimes types over the analysis.
        if random.bool() {
            lists += usize::from(editor.response(completion)["result"][0].is_object());
            editor.response(other);
        }
    }
    for id in asked {
        let error = editor.response(id)["error"]["code"].as_i64();
        let is_expected = matches!(error, None | Some(REQUEST_CANCELLED | CONTENT_MODIFIED));
        assert!(is_expected, "{error:?}");
    }
    assert!(lists > 0);
    assert!(editor.settled(CONSUMER).is_empty());
    let mut methods = editor.received.iter().map(|message| &message["method"]);
    assert!(methods.all(|method| method != "window/showMessage"));
    editor.shut_down();
}
