//! Answers on the keys of `application.toml`. No value in the file is ever read.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    path::Path,
};

use toml_parser::{Source, lexer::TokenKind};

use super::{Answer, Completion, CompletionKind, QueryKind, Question, wiring};
use crate::model::{Absent, Setting};

/// A place where a key is written, or could be.
struct Key {
    /// From where the key could start to the `=`, the `]` or the end of the line.
    room: Range<usize>,
    /// The table that it is in, with a final `.` unless it is empty.
    table: String,
    /// Its parts, with `.` between them and without quotes.
    written: String,
    is_header: bool,
}

pub(super) fn is_settings_file(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str());
    let profile = name.and_then(|name| name.strip_prefix("application")?.strip_suffix(".toml"));
    profile.is_some_and(|profile| profile.is_empty() || profile.starts_with('-'))
}

pub(super) fn answer(question: &Question<'_>, text: &str) -> Option<Answer> {
    let offset = question.query.offset;
    let keys = keys(text);
    let is_at_cursor = |key: &&Key| (key.room.start..=key.room.end).contains(&offset);
    let key = keys.iter().find(is_at_cursor)?;
    let room = &text[key.room.clone()];
    let start = offset.min(key.room.end - room.trim_start().len());
    let range = start..offset.max(key.room.start + room.trim_end().len());

    let models = wiring::models(question.context);
    let settings = models.iter().flat_map(|model| &model.settings);
    let settings = BTreeMap::from_iter(settings.map(|setting| (setting.key.as_str(), setting)));
    let setting = || settings.get(key.whole().as_str());
    match question.query.kind {
        QueryKind::Completion if key.is_header => {
            let groups = settings
                .keys()
                .flat_map(|key| key.match_indices('.').map(|(at, _)| &key[..at]));
            let groups = BTreeSet::from_iter(groups).into_iter();
            let groups =
                groups.map(|group| Completion::new(CompletionKind::Key, group, range.clone()));
            Some(Answer::Completions(groups.collect()))
        }
        QueryKind::Completion => {
            let others = keys.iter().filter(|other| !is_at_cursor(other));
            let set = BTreeSet::from_iter(others.map(Key::whole));
            let ending = if text[key.room.end..].starts_with('=') {
                ""
            } else {
                " = "
            };
            let unset = settings
                .values()
                .filter(|setting| !set.contains(&setting.key));
            let completions = unset.filter_map(|setting| {
                let rest = setting.key.strip_prefix(&key.table)?;
                let completion = Completion {
                    text: format!("{rest}{ending}"),
                    ..Completion::new(CompletionKind::Key, rest, range.clone())
                };
                Some(completion.described(&setting.type_name, &describe(setting)))
            });
            Some(Answer::Completions(completions.collect()))
        }
        QueryKind::Hover => Some(Answer::Hover {
            range,
            markdown: describe(setting()?),
        }),
        QueryKind::Definition => Some(question.places(&setting()?.site)),
        _ => None,
    }
}

fn describe(setting: &Setting) -> String {
    let absent = match &setting.absent {
        Absent::Required => "It is required.".to_owned(),
        Absent::Optional => "It is optional.".to_owned(),
        Absent::Text(text) if !setting.secret => format!("The default is `` {text:?} ``."),
        Absent::Text(_) | Absent::TypeDefault => "It has a default.".to_owned(),
    };
    let secret = if setting.secret {
        " It is a secret."
    } else {
        ""
    };
    format!(
        "`{}`: `{}`\n\n{}\n\n{absent}{secret} Its variable is `{}`.",
        setting.key, setting.type_name, setting.about, setting.variable
    )
}

impl Key {
    fn at(start: usize, table: &str) -> Self {
        Self {
            room: start..start,
            table: table.to_owned(),
            written: String::new(),
            is_header: false,
        }
    }

    fn whole(&self) -> String {
        format!("{}{}", self.table, self.written)
    }
}

/// One for each line that is not inside a value.
fn keys(text: &str) -> Vec<Key> {
    let (mut keys, mut table, mut depth) = (Vec::new(), String::new(), 0_usize);
    let start = text.len() - text.trim_start_matches('\u{feff}').len();
    let mut current = Some(Key::at(start, ""));
    for token in Source::new(text).lex() {
        let (kind, range) = (token.kind(), token.span().start()..token.span().end());
        match (kind, &mut current) {
            (TokenKind::Whitespace, _) => {}
            (TokenKind::LeftSquareBracket, Some(key)) if key.written.is_empty() => {
                *key = Key::at(range.end, "");
                key.is_header = true;
            }
            (
                TokenKind::Atom
                | TokenKind::Dot
                | TokenKind::BasicString
                | TokenKind::LiteralString,
                Some(key),
            ) => key.written += text[range.clone()].trim_matches(['"', '\'']),
            (_, Some(key)) => {
                key.room.end = range.start.max(key.room.start);
                if key.is_header {
                    table = format!("{}.", key.written);
                }
                keys.extend(current.take());
            }
            (TokenKind::LeftSquareBracket | TokenKind::LeftCurlyBracket, None) => depth += 1,
            (TokenKind::RightSquareBracket | TokenKind::RightCurlyBracket, None) => {
                depth = depth.saturating_sub(1);
            }
            _ => {}
        }
        if kind == TokenKind::Newline && depth == 0 {
            current = Some(Key::at(range.end, &table));
        }
    }
    keys
}
