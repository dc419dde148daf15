//! The program with a real model, which llama.cpp serves. The prompt is one that it copes with.

use crate::{
    folder::Folder,
    program::{assistant, run},
};

async fn answers_from_a_file(provider: &str) {
    let url = std::env::var("SPICEKIT_TEST_MODEL_URL").expect("run `cargo xtask services model`");
    let folder = Folder::new().with("notes.txt", "The boat is named Marigold.\n");
    let mut command = assistant(&folder, &url);
    command.env("SPICE_ASSISTANT_PROVIDER", provider);
    command.args([
        "ask",
        "Read the file notes.txt. What is the name of the boat?",
    ]);
    let finished = run(&mut command).await;
    assert_eq!(finished.code, Some(0), "{finished:?}");
    assert!(
        finished
            .stderr
            .starts_with("* read_file\n  read notes.txt\n"),
        "{finished:?}"
    );
    // Only the file has the name. The words around it may vary with the processor.
    assert!(finished.stdout.contains("Marigold"), "{finished:?}");
}

#[tokio::test]
#[ignore = "needs a model: run `cargo xtask services model`"]
async fn answers_from_a_file_over_the_openai_api() {
    answers_from_a_file("openai").await;
}

#[tokio::test]
#[ignore = "needs a model: run `cargo xtask services model`"]
async fn answers_from_a_file_over_the_anthropic_api() {
    answers_from_a_file("anthropic").await;
}
