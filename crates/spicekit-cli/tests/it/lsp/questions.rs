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
