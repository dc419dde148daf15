//! Keys in `application.toml`.

use spicekit_compiler::editor::QueryKind;

use super::Editor;

#[test]
fn keys_that_are_not_set_are_completed_within_their_table() {
    let editor = Editor::on("shop/application-local.toml");
    assert_eq!(
        editor.labels("[payments]\r\n§"),
        ["api-key", "most-attempts"]
    );
    assert_eq!(
        editor.labels("[payments]\n§\napi-key = 'x'"),
        ["most-attempts"]
    );
    assert_eq!(
        editor.accept("\u{feff}payments.mo§", "payments.most-attempts"),
        "\u{feff}payments.most-attempts = "
    );
    assert_eq!(
        editor.accept("# 🦀\n[payments]\n  m§x = 1", "most-attempts"),
        "# 🦀\n[payments]\n  most-attempts = 1"
    );
    assert_eq!(editor.accept("[pay§]", "payments"), "[payments]");
    for elsewhere in ["a = §", "a = [\n§\n]", "a = '''\n§\n'''", "# §"] {
        assert_eq!(editor.labels(elsewhere), [""; 0], "{elsewhere}");
    }
    assert_eq!(Editor::on("shop/Cargo.toml").labels("§"), [""; 0]);
}

#[test]
fn a_key_is_described_and_leads_to_its_field() {
    let (editor, text) = (
        Editor::on("shop/application.toml"),
        "[payments]\nmost-at§tempts = 5",
    );
    assert_eq!(
        editor.hover(text),
        "`payments.most-attempts`: `u32`\n\nHow often to try.\n\n\
         The default is `` \"3\" ``. Its variable is `SPICE_PAYMENTS_MOST_ATTEMPTS`."
    );
    assert_eq!(
        editor.places(QueryKind::Definition, text),
        ["mail.rs: most_attempts"]
    );
}

#[test]
fn no_answer_holds_a_secret() {
    let editor = Editor::on("shop/application.toml");
    for kind in [QueryKind::Hover, QueryKind::Completion] {
        let answer = format!("{:?}", editor.ask(kind, "payments.api§-key = \"hunter3\""));
        assert!(
            answer.contains("It is a secret.") && !answer.contains("hunter"),
            "{answer}"
        );
    }
}
