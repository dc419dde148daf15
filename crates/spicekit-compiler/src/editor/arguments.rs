//! Answers between the parentheses of an annotation or a form, from the list of what it takes.

use spicekit_lexical::{Token, TokenKind};
use spicekit_sdk::ValueKind;

use super::{
    Answer, Completion, CompletionKind, QueryKind,
    cursor::{Cursor, Group},
};
use crate::{Parameter, phrases};

/// An annotation, a helper attribute or a package's form.
pub(super) struct Callable {
    pub(super) name: String,
    pub(super) documentation: String,
    pub(super) parameters: Vec<Parameter>,
}

/// Where the cursor is among the arguments.
#[derive(Default)]
struct Position {
    /// The parameters that earlier arguments gave.
    given: Vec<usize>,
    /// The parameter that the argument at the cursor gives, or would give as a bare value.
    parameter: Option<usize>,
    takes_name: bool,
    takes_value: bool,
}

/// With no `groups`, the cursor is on the callable's name. `values` lists what a parameter can be
/// given, where its own description does not.
pub(super) fn answer(
    kind: QueryKind,
    cursor: &Cursor<'_>,
    groups: &[Group],
    callable: &Callable,
    values: impl FnOnce(&Parameter) -> Vec<Completion>,
) -> Option<Answer> {
    let hover = |markdown| Answer::Hover {
        range: cursor.word.clone(),
        markdown,
    };
    let Some((arguments, nested)) = groups.split_first() else {
        return (kind == QueryKind::Hover).then(|| hover(callable.describe()));
    };
    let position = callable.position(cursor, arguments, nested);
    let word = &cursor.text[cursor.word.clone()];
    let named = callable.find(word).filter(|_| position.takes_name);
    let active = named.or(position.parameter);
    match kind {
        QueryKind::Completion => {
            let parameter = position.parameter.filter(|_| position.takes_value);
            let parameter = parameter.map(|index| (index, &callable.parameters[index]));
            let mut completions = parameter.map_or_else(Vec::new, |(_, parameter)| {
                own_values(cursor, parameter).unwrap_or_else(|| values(parameter))
            });
            let value_is_due = parameter
                .is_some_and(|(index, due)| due.required && !position.given.contains(&index));
            if position.takes_name && !value_is_due {
                completions.extend(callable.names(cursor, &position.given));
            }
            Some(Answer::Completions(completions))
        }
        QueryKind::Hover if !word.is_empty() => {
            Some(hover(describe(&callable.parameters[active?])))
        }
        QueryKind::Signature => {
            let (label, parameters) = callable.signature();
            let about = active.map(|index| describe(&callable.parameters[index]));
            Some(Answer::Signature {
                label,
                parameters,
                active,
                documentation: about.unwrap_or_else(|| callable.documentation.clone()),
            })
        }
        _ => None,
    }
}

impl Callable {
    fn find(&self, name: &str) -> Option<usize> {
        let name = name.trim_start_matches("r#");
        self.parameters.iter().position(|known| known.name == name)
    }

    fn position(&self, cursor: &Cursor<'_>, arguments: &Group, nested: &[Group]) -> Position {
        let mut position = Position::default();
        let mut current: &[Token] = &[];
        for piece in arguments.pieces(b',') {
            position.given.extend(position.parameter);
            let mut parameters = self.parameters.iter().enumerate();
            let bare = parameters.find(|(index, parameter)| {
                parameter.positional && (parameter.many || !position.given.contains(index))
            });
            position.parameter = match piece {
                [name, sign, ..] if sign.kind == TokenKind::Punctuation(b'=') => {
                    self.find(name.text(cursor.text))
                }
                _ => (piece.first())
                    .and_then(|name| self.find(name.text(cursor.text)))
                    .or(bare.map(|(index, _)| index)),
            };
            current = piece;
        }
        let starts_element = |group: &Group| group.pieces(b',').last().is_some_and(<[_]>::is_empty);
        position.takes_value = match (current, nested) {
            ([], []) => true,
            ([_, sign], []) => sign.kind == TokenKind::Punctuation(b'='),
            (_, [list]) => starts_element(list),
            _ => false,
        };
        position.takes_name = current.is_empty()
            && nested.is_empty()
            && !cursor.is_in_string
            && cursor.qualifier().is_none();
        position
    }

    /// The names that can still be given, the required ones first.
    fn names(&self, cursor: &Cursor<'_>, given: &[usize]) -> Vec<Completion> {
        let mut open = Vec::from_iter(self.parameters.iter().enumerate());
        open.retain(|(index, known)| !known.positional && (known.many || !given.contains(index)));
        open.sort_by_key(|(_, parameter)| !parameter.required);
        let has_value = cursor.text[cursor.word.end..]
            .trim_start()
            .starts_with(['=', '(']);
        let completions = open.into_iter().map(|(_, parameter)| {
            let mut completion = Completion::new(
                CompletionKind::Argument,
                &parameter.name,
                cursor.word.clone(),
            );
            // A list can follow in parentheses too, so what comes after its name is left open.
            if parameter.kind != ValueKind::Flag && !parameter.many && !has_value {
                completion.text.push_str(" = ");
            }
            completion.described(usage(parameter), &parameter.about)
        });
        completions.collect()
    }

    fn signature(&self) -> (String, Vec<std::ops::Range<usize>>) {
        let (mut label, mut ranges) = (format!("{}(", self.name), Vec::new());
        for parameter in &self.parameters {
            if !ranges.is_empty() {
                label.push_str(", ");
            }
            let start = label.len();
            label.push_str(&usage(parameter));
            ranges.push(start..label.len());
        }
        (label + ")", ranges)
    }

    pub(super) fn describe(&self) -> String {
        let parameters = self.parameters.iter();
        let list = Vec::from_iter(parameters.map(|parameter| format!("- {}", describe(parameter))));
        let text = format!(
            "**{}**\n\n{}\n\n{}",
            self.name,
            self.documentation,
            list.join("\n")
        );
        text.trim_end().to_owned()
    }
}

/// The values that a parameter's description lists.
fn own_values(cursor: &Cursor<'_>, parameter: &Parameter) -> Option<Vec<Completion>> {
    let values = match parameter.kind {
        ValueKind::Flag => vec!["true", "false"],
        _ if parameter.allowed.is_empty() => return None,
        _ => parameter.allowed.iter().map(String::as_str).collect(),
    };
    let completions = values
        .into_iter()
        .filter_map(|text| value(cursor, parameter.kind, text));
    Some(completions.collect())
}

/// Writes a value, with the quotes that its kind needs and the cursor lacks.
pub(super) fn value(cursor: &Cursor<'_>, kind: ValueKind, value: &str) -> Option<Completion> {
    let is_quoted = matches!(kind, ValueKind::Text | ValueKind::Duration);
    let literal = format!("{value:?}");
    let text = match (is_quoted, cursor.is_in_string) {
        (false, true) => return None,
        (false, false) => value,
        (true, false) => &literal,
        (true, true) => {
            let is_closed = cursor.text[cursor.word.end..].starts_with('"');
            &literal[1..literal.len() - usize::from(is_closed)]
        }
    };
    Some(Completion {
        text: text.to_owned(),
        ..Completion::new(CompletionKind::Value, value, cursor.word.clone())
    })
}

/// How a parameter is written, such as `order = 1`.
fn usage(parameter: &Parameter) -> String {
    let name = &parameter.name;
    let value = match parameter.kind {
        ValueKind::Flag => return name.clone(),
        ValueKind::Text if parameter.positional => format!("\"{name}\""),
        _ if parameter.positional => name.clone(),
        ValueKind::Text => "\"…\"".to_owned(),
        ValueKind::Duration => "\"30s\"".to_owned(),
        ValueKind::Integer => "1".to_owned(),
        ValueKind::Trait => "Trait".to_owned(),
        ValueKind::Path => "path".to_owned(),
        _ => "word".to_owned(),
    };
    match (parameter.positional, parameter.many) {
        (true, true) => format!("{value}…"),
        (true, false) => value,
        (false, true) => format!("{name}({value}, …)"),
        (false, false) => format!("{name} = {value}"),
    }
}

fn describe(parameter: &Parameter) -> String {
    let required = if parameter.required {
        " (required)"
    } else {
        ""
    };
    let mut text = format!("`{}`{required}: {}", usage(parameter), parameter.about);
    if !parameter.allowed.is_empty() {
        text += &format!(
            " It takes {}.",
            phrases::quoted_list(&parameter.allowed, "or")
        );
    }
    text.trim_end_matches([':', ' ']).to_owned()
}
