//! The values of settings stay out of what `spice` writes.

use std::fs;
use std::path::Path;

use crate::project::Project;

const SECRET: &str = "planted-5f3a9c";

fn text_below(folder: &Path) -> String {
    let paths = fs::read_dir(folder).unwrap();
    let read = |path: &Path| match path.is_dir() {
        true => text_below(path),
        false => fs::read_to_string(path).unwrap(),
    };
    paths.map(|entry| read(&entry.unwrap().path())).collect()
}

#[test]
fn a_secret_in_a_file_or_a_variable_is_in_no_generated_file() {
    let project = Project::new("shop");
    project.replace(
        "src/greetings.rs",
        "pub salutation: String,",
        "pub salutation: String,\n    pub api_key: Secret<String>,",
    );
    project.write(
        "application.toml",
        &format!("greeting.api-key = \"{SECRET}\"\n"),
    );

    let mut generate = project.spice("generate");
    let output = generate
        .env("SPICE_GREETING_API_KEY", SECRET)
        .output()
        .unwrap();

    assert!(output.status.success(), "{}", project.transcript(&output));
    let written =
        project.transcript(&output) + &text_below(&project.directory.join("src/spicegen"));
    let has = |text| written.contains(text);
    assert_eq!([has("greeting.api-key"), has(SECRET)], [true, false]);
}
