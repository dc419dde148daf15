//! Text from a model, made safe to show: it cannot move the cursor, recolour or hide anything.

/// Keeps line breaks and tabs, for an answer. It goes by single characters, so a stream may be
/// cut anywhere.
pub(super) fn paragraphs(text: &str) -> String {
    escape(&text.replace('\r', ""), |character| {
        steers(character) && !matches!(character, '\n' | '\t')
    })
}

/// Also shows line breaks and invisible characters, for what a person is to approve.
pub(super) fn one_line(text: &str) -> String {
    escape(text, |character| {
        let is_invisible = matches!(
            character,
            '\u{ad}' | '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2060}'..='\u{2064}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}'
        );
        steers(character) || is_invisible
    })
}

/// Control characters, the line and paragraph separators, and changes of text direction.
fn steers(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(text: &str, is_escaped: impl Fn(char) -> bool) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match is_escaped(character) {
            true => shown.extend(character.escape_default()),
            false => shown.push(character),
        }
    }
    shown
}
