//! Between the compiler's byte offsets and the protocol's lines and columns.

use std::ops;

use gen_lsp_types::{Position, Range, TextEdit};

/// What a column counts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Encoding {
    Utf8,
    #[default]
    Utf16,
}

impl Encoding {
    pub(crate) fn width(self, text: &str) -> u32 {
        match self {
            Self::Utf8 => text.len() as u32,
            Self::Utf16 => text.encode_utf16().count() as u32,
        }
    }
}

/// A text and the starts of its lines, which end with `\n`, `\r\n` or `\r`.
pub(crate) struct Text<'a> {
    text: &'a str,
    starts: Vec<usize>,
    encoding: Encoding,
}

impl<'a> Text<'a> {
    /// A text that the editor sent.
    pub(crate) fn new(text: &'a str, encoding: Encoding) -> Self {
        let bytes = text.as_bytes();
        let ends_line = |at: &usize| match bytes[*at] {
            b'\r' => bytes.get(at + 1) != Some(&b'\n'),
            byte => byte == b'\n',
        };
        let later = (0..bytes.len()).filter(ends_line).map(|at| at + 1);
        Self {
            text,
            starts: std::iter::once(0).chain(later).collect(),
            encoding,
        }
    }

    /// A file's text. An editor that opens it hides its byte-order mark.
    pub(crate) fn saved(text: &'a str, encoding: Encoding) -> Self {
        let mut saved = Self::new(text, encoding);
        saved.starts[0] = text.len() - text.strip_prefix('\u{feff}').unwrap_or(text).len();
        saved
    }

    /// A position past the end of its line, or of the text, means that end.
    pub(crate) fn offset(&self, position: Position) -> usize {
        let Some(&start) = self.starts.get(position.line as usize) else {
            return self.text.len();
        };
        let line = self.text[start..].split(['\r', '\n']).next().unwrap_or("");
        let mut column = 0;
        let beyond = line.char_indices().find(|(_, character)| {
            column += self.encoding.width(character.encode_utf8(&mut [0; 4]));
            column > position.character
        });
        start + beyond.map_or(line.len(), |(at, _)| at)
    }

    fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset).max(self.starts[0]);
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        let before = self.text[self.starts[line]..offset].trim_end_matches('\r');
        Position::new(line as u32, self.encoding.width(before))
    }

    pub(crate) fn range(&self, bytes: &ops::Range<usize>) -> Range {
        Range::new(self.position(bytes.start), self.position(bytes.end))
    }

    /// A replacement whose lines end as the text's first line does.
    pub(crate) fn edit(&self, bytes: &ops::Range<usize>, replacement: &str) -> TextEdit {
        let first_line = self.starts.get(1).map_or("", |&end| &self.text[..end]);
        let new_text = match first_line.ends_with("\r\n") {
            true => replacement.replace("\r\n", "\n").replace('\n', "\r\n"),
            false => replacement.to_owned(),
        };
        TextEdit::new(self.range(bytes), new_text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_and_positions_agree_in_both_encodings() {
        for (encoding, after_crab) in [(Encoding::Utf8, 6), (Encoding::Utf16, 3)] {
            let text = Text::new("a\r\né🦀b\rc\n", encoding);
            for (offset, line, column) in [(1, 0, 1), (9, 1, after_crab), (11, 2, 0), (13, 3, 0)] {
                assert_eq!(text.position(offset), Position::new(line, column));
                assert_eq!(text.offset(Position::new(line, column)), offset);
            }
            let outside = [(0, 99), (1, after_crab - 1), (99, 0)];
            let offsets = outside.map(|(line, column)| text.offset(Position::new(line, column)));
            assert_eq!(offsets, [1, 5, 13]);
        }
    }

    #[test]
    fn a_saved_byte_order_mark_has_no_width_and_edits_keep_crlf() {
        let edit = Text::saved("\u{feff}ab\r\n", Encoding::Utf16).edit(&(0..4), "x\ny\r\n");
        let range = Range::new(Position::new(0, 0), Position::new(0, 1));
        assert_eq!(edit, TextEdit::new(range, "x\r\ny\r\n".to_owned()));
    }
}
