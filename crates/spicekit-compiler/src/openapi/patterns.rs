//! Regular expressions in the dialect of JSON Schema.

/// An expression that matches exactly this text.
pub(super) fn literal(text: &str) -> String {
    let mut escaped = String::new();
    for letter in text.chars() {
        if r"\^$.|?*+()[]{}".contains(letter) {
            escaped.push('\\');
        }
        escaped.push(letter);
    }
    escaped
}

/// An expression of the `regex` crate as ECMA-262 writes it, if it can mean the same there.
///
/// `\d`, `\w` and `\b` go beyond ASCII in Rust alone, so they carry over only if the text
/// `is_ascii`. Flags, properties and nested classes never do.
pub(super) fn translate(pattern: &str, is_ascii: bool) -> Option<String> {
    let (mut translated, mut in_class) = (String::new(), false);
    let mut letters = pattern.chars();
    while let Some(letter) = letters.next() {
        let rest = letters.as_str();
        match letter {
            '\\' => match letters.next()? {
                'A' => translated.push('^'),
                'z' => translated.push('$'),
                'x' | 'u' | 'b' if letters.as_str().starts_with('{') => return None,
                class @ ('d' | 'D' | 'w' | 'W' | 's' | 'S' | 'b' | 'B') if is_ascii => {
                    translated.extend(['\\', class]);
                }
                same @ ('n' | 'r' | 't' | 'f' | 'v' | 'x' | 'u') => translated.extend(['\\', same]),
                '-' if in_class => translated.push_str(r"\-"),
                mark if (mark.is_ascii_punctuation() || mark == ' ') && !"<>".contains(mark) => {
                    translated += &literal(&mark.to_string());
                }
                _ => return None,
            },
            '[' if in_class || rest.starts_with(']') || rest.starts_with("^]") => return None,
            '&' | '-' | '~' if in_class && rest.starts_with(letter) => return None,
            '(' if !in_class && rest.starts_with('?') && !rest.starts_with("?:") => return None,
            // There, a dot matches no kind of line end.
            '.' if !in_class => translated.push_str(r"[^\n]"),
            ']' if !in_class => translated.push_str(r"\]"),
            '[' | ']' => {
                in_class = letter == '[';
                translated.push(letter);
            }
            _ => translated.push(letter),
        }
    }
    Some(translated)
}

#[cfg(test)]
mod tests {
    use super::translate;

    #[test]
    fn a_pattern_carries_over_only_with_its_meaning() {
        for (pattern, is_ascii, expected) in [
            (
                "^[a-z0-9-]+(?:/[a-z.]+)?$",
                false,
                Some("^[a-z0-9-]+(?:/[a-z.]+)?$"),
            ),
            (r"\Aa.b\z", false, Some(r"^a[^\n]b$")),
            (r"a\-b\#\.[x\-z\]]", false, Some(r"a-b#\.[x\-z\]]")),
            (r"^\d+$", true, Some(r"^\d+$")),
            (r"^\d+$", false, None),
            ("(?i)abc", true, None),
            (r"\p{Greek}", true, None),
            (r"\x{1F600}", true, None),
            ("[[:alpha:]]", true, None),
            ("[a-z&&b]", true, None),
            ("[]a]", true, None),
            ("a\\", true, None),
        ] {
            assert_eq!(
                translate(pattern, is_ascii).as_deref(),
                expected,
                "{pattern}"
            );
        }
    }
}
