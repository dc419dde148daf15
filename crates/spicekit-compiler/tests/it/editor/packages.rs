//! Inside `module!` and `stack!`.

use super::Editor;

#[test]
fn allowed_dependencies_are_the_apis_of_other_modules() {
    let editor = Editor::new();
    let own = "mod own { spicekit::named_interface!(\"own\"); }\n";
    let text = format!("{own}spicekit::module! {{ allowed_dependencies = [crate::st§");
    assert_eq!(
        editor.labels(&text),
        ["crate::stock", "crate::stock::read_only"]
    );
    assert!(
        editor
            .accept(&text, "crate::stock")
            .ends_with("= [crate::stock")
    );
    assert_eq!(
        editor.labels("spicekit::module! { § }"),
        ["allowed_dependencies"]
    );
}

#[test]
fn a_stack_is_offered_packages_forms_and_arguments() {
    let editor = Editor::new();
    let stack = |rest: &str| format!("spicekit::stack! {{\n    pub Ai {{\n        install {rest}");
    assert_eq!(editor.labels(&stack("§")), ["models"]);
    assert_eq!(
        editor.labels(&stack("models { provider(a); §")),
        ["provider", "model"]
    );
    assert_eq!(editor.labels(&stack("models { model(§")), [""; 0]);
    assert_eq!(
        editor.labels(&stack("models { model(fast, §")),
        ["id", "provider"]
    );
    let referring = "models { provider(local); model(fast, provider = §); provider(remote); } } }";
    assert_eq!(editor.labels(&stack(referring)), ["local", "remote"]);
    assert_eq!(
        editor.signature(&stack("models { model(fast, id = §")),
        (
            "model(<name>, provider = word, id = \"…\")".into(),
            Some("id = \"…\"".into())
        )
    );
    let hover = editor.hover(&stack("models { mo§del(fast); } } }"));
    assert!(
        hover.starts_with("**model**\n\nA model to call."),
        "{hover}"
    );
}
