//! Makes Rust identifiers and file names from users' text.

use heck::ToSnakeCase;
use rustc_hash::FxHashSet;

const KEYWORDS: &[&str] = &[
    "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "crate",
    "do", "dyn", "else", "enum", "extern", "false", "final", "fn", "for", "gen", "if", "impl",
    "in", "let", "loop", "macro", "match", "mod", "move", "mut", "override", "priv", "pub", "ref",
    "return", "self", "static", "struct", "super", "trait", "true", "try", "type", "typeof",
    "union", "unsafe", "unsized", "use", "virtual", "where", "while", "yield",
];

/// A lower-case identifier that is as close to `text` as Rust allows.
pub(crate) fn snake(text: &str) -> String {
    let is_plain = |word: &[u8]| {
        !word.is_empty()
            && word
                .iter()
                .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
    };
    let mut name = match text.as_bytes().split(|&byte| byte == b'_').all(is_plain) {
        true => text.to_owned(),
        false => text
            .replace(|letter| !unicode_ident::is_xid_continue(letter), "_")
            .to_snake_case(),
    };
    if !name.starts_with(unicode_ident::is_xid_start) {
        name = format!("bean_{name}").trim_end_matches('_').to_owned();
    }
    if name.len() <= 8 && KEYWORDS.contains(&name.as_str()) {
        name.push('_');
    }
    name
}

/// A function's name as source text in any edition, whichever edition declared it.
pub(crate) fn escaped(name: &str) -> String {
    match KEYWORDS.contains(&name) {
        true => format!("r#{name}"),
        false => name.to_owned(),
    }
}

/// Six hex digits that tell two things with one name apart.
pub(crate) fn short_digest(text: &str) -> String {
    format!("{:06x}", stable_hash(text) >> 8)
}

/// A number that depends on the text alone, on every machine.
pub(crate) fn stable_hash(text: &str) -> u32 {
    use sha2::{Digest, Sha256};
    let digest = Sha256::digest(text);
    u32::from_be_bytes([digest[0], digest[1], digest[2], digest[3]])
}

/// The identifiers that are in use in one scope.
#[derive(Default, Clone)]
pub(crate) struct Names(FxHashSet<String>);

impl Names {
    pub(crate) fn reserving(names: &[&str]) -> Self {
        Self(names.iter().map(|&name| name.to_owned()).collect())
    }

    /// An identifier for `text` that is not in use yet.
    pub(crate) fn claim(&mut self, text: &str) -> String {
        let wanted = snake(text);
        let mut name = wanted.clone();
        for number in 2.. {
            if self.0.insert(name.clone()) {
                break;
            }
            name = format!("{}_{number}", wanted.trim_end_matches('_'));
        }
        name
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_gives_an_identifier() {
        let names = [
            "http2_client",
            "card-EU",
            "type",
            "2fa",
            "größe",
            "\"; panic!()",
            "",
            "__x",
            "½",
        ]
        .map(snake);
        assert_eq!(
            names,
            [
                "http2_client",
                "card_eu",
                "type_",
                "bean_2fa",
                "größe",
                "panic",
                "bean",
                "x",
                "bean"
            ]
        );
    }
}
