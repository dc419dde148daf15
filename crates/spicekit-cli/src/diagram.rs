//! Users' text as labels in diagram languages.
//!
//! Mermaid and PlantUML read markup, directives and keywords even between quotes, and which ones
//! changes between versions. So nothing here lists what is dangerous. An ordinary Rust path stays as
//! it is, and in any other text all but letters, digits and spaces is written by its code point.

/// The text for between the double quotes of a Mermaid label. A line break becomes a space.
pub fn mermaid(text: &str) -> String {
    by_code_point(text, |code| format!("#{code};"))
}

/// The text for between the double quotes of a PlantUML name, or after an arrow's colon.
pub fn plantuml(text: &str) -> String {
    by_code_point(text, |code| format!("<U+{code:04X}>"))
}

/// The text for between the double quotes of a DOT label. A line break becomes a space.
pub fn dot(text: &str) -> String {
    let text = on_one_line(text).replace('\\', "\\\\");
    // Graphviz decodes entities in plain labels too.
    text.replace('"', "\\\"").replace('&', "&amp;")
}

fn by_code_point(text: &str, spell: fn(u32) -> String) -> String {
    // One underscore between two words is no markup in either language.
    let is_word = |word: &str| !word.is_empty() && word.chars().all(char::is_alphanumeric);
    if text.split("::").all(|name| name.split('_').all(is_word)) {
        return text.to_owned();
    }
    let mut label = String::new();
    for letter in on_one_line(text).chars() {
        // Mermaid takes any line that holds `direction TB` for that statement.
        let is_plain_space = letter == ' ' && !label.is_empty() && !label.ends_with("direction");
        match letter.is_alphanumeric() || is_plain_space {
            true => label.push(letter),
            false => label.push_str(&spell(letter.into())),
        }
    }
    // An empty label is a syntax error.
    if label.is_empty() {
        spell(' '.into())
    } else {
        label
    }
}

fn on_one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}
