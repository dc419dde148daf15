//! Checks what is written in an annotation's parentheses.

use std::collections::BTreeMap;

use spicekit_sdk::ValueKind;
use spicekit_source::syntax::{Expr, ExprKind, Path, Span};

use super::descriptor::Parameter;
use crate::{codes::Code, context::Context, diagnostic::Diagnostic, phrases, site::Site};

pub(crate) const UNKNOWN: Code = Code {
    id: "spice.annotation.unknown-argument",
    explanation: "The annotation has no argument of this name. The message lists those it has.",
};
pub(crate) const INVALID: Code = Code {
    id: "spice.annotation.invalid-argument",
    explanation: "An argument is missing, is given twice, or has a value of the wrong kind. \
        Values are literals and paths: they are read from source, never computed.",
};

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Value {
    Flag(bool),
    Integer(i64),
    /// A string, a word or a duration.
    Text(String),
    Path(Path),
}

#[derive(Debug, Clone)]
pub(crate) struct Entry {
    pub(crate) value: Value,
    pub(crate) span: Span,
}

/// Checked values by name. A single value is a list of one.
#[derive(Debug, Clone, Default)]
pub(crate) struct Values(pub(crate) BTreeMap<String, Vec<Entry>>);

impl Values {
    pub(crate) fn entries(&self, name: &str) -> &[Entry] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn span(&self, name: &str) -> Option<Span> {
        self.entries(name).first().map(|entry| entry.span)
    }

    pub(crate) fn flag(&self, name: &str) -> bool {
        self.entries(name)
            .iter()
            .any(|entry| entry.value == Value::Flag(true))
    }

    pub(crate) fn integer(&self, name: &str) -> Option<i64> {
        match self.entries(name).first()?.value {
            Value::Integer(number) => Some(number),
            _ => None,
        }
    }

    pub(crate) fn text(&self, name: &str) -> Option<&str> {
        self.texts(name).next()
    }

    pub(crate) fn texts(&self, name: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.entries(name)
            .iter()
            .filter_map(|entry| match &entry.value {
                Value::Text(text) => Some(text.as_str()),
                _ => None,
            })
    }

    pub(crate) fn paths(&self, name: &str) -> impl Iterator<Item = (&Path, Span)> + use<'_> {
        self.entries(name)
            .iter()
            .filter_map(|entry| match &entry.value {
                Value::Path(path) => Some((path, entry.span)),
                _ => None,
            })
    }
}

/// Matches arguments with parameters. `site` is the annotation and `name` what messages call it.
pub(crate) fn check(
    context: &Context<'_>,
    site: &Site,
    name: &str,
    parameters: &[Parameter],
    arguments: &[Expr],
) -> Option<Values> {
    let values = context.stage(|| {
        let mut values = Values::default();
        for argument in arguments {
            if let Err(diagnostic) = add(&mut values, site, name, parameters, argument) {
                context.report(*diagnostic);
            }
        }
        values
    })?;
    context.stage(|| {
        for parameter in parameters {
            if parameter.required && values.entries(&parameter.name).is_empty() {
                let message = match values.0.contains_key(&parameter.name) {
                    true => format!("`{name}` needs at least one value for `{}`", parameter.name),
                    false => format!("`{name}` needs the argument `{}`", parameter.name),
                };
                context.report(
                    INVALID
                        .error(site, message)
                        .help(format!("write {}", usage(parameter))),
                );
            }
        }
        values
    })
}

fn add(
    values: &mut Values,
    site: &Site,
    annotation: &str,
    parameters: &[Parameter],
    argument: &Expr,
) -> Result<(), Box<Diagnostic>> {
    let here = site.with(argument.span);
    let named = |name: &str, span: Span| {
        let found = parameters.iter().find(|parameter| parameter.name == name);
        found.ok_or_else(|| Box::new(unknown(&site.with(span), annotation, name, parameters)))
    };
    let next_positional = parameters.iter().find(|parameter| {
        parameter.positional && (parameter.many || !values.0.contains_key(&parameter.name))
    });
    let takes_names = next_positional.is_some_and(|parameter| {
        matches!(
            parameter.kind,
            ValueKind::Word | ValueKind::Path | ValueKind::Trait
        )
    });
    let bare = match &argument.kind {
        ExprKind::Path(path) => path.as_ident().filter(|&name| {
            let names = parameters.iter().map(|parameter| parameter.name.as_str());
            // Where a value may stand, a word that is no argument's name is taken as that value.
            match next_positional {
                None => true,
                Some(_) if takes_names => names.into_iter().any(|known| known == name),
                Some(_) => phrases::nearest(name, names).is_some(),
            }
        }),
        _ => None,
    };
    let yes = [Expr {
        kind: ExprKind::Bool(true),
        span: argument.span,
    }];
    let (parameter, written) = match (&argument.kind, bare, next_positional) {
        (ExprKind::Assign { name, value }, ..) => (
            named(&name.text, name.span)?,
            std::slice::from_ref(&**value),
        ),
        (ExprKind::Call { path, arguments }, ..) => {
            (named(&path.to_string(), path.span)?, arguments.as_slice())
        }
        (_, Some(name), _) => match named(name, argument.span)? {
            flag if flag.kind == ValueKind::Flag => (flag, yes.as_slice()),
            other => {
                let diagnostic = INVALID.error(&here, format!("`{name}` needs a value"));
                return Err(diagnostic.help(format!("write {}", usage(other))).into());
            }
        },
        (_, None, Some(parameter)) => (parameter, std::slice::from_ref(argument)),
        (_, None, None) => {
            let diagnostic =
                INVALID.error(&here, format!("`{annotation}` does not take this argument"));
            return Err(diagnostic.help(accepted(annotation, parameters)).into());
        }
    };
    let written = match written {
        [
            Expr {
                kind: ExprKind::List(elements),
                ..
            },
        ] if parameter.many => elements,
        other => other,
    };
    let entries = values.0.entry(parameter.name.clone()).or_default();
    if !parameter.many && entries.len() + written.len() != 1 {
        let mut diagnostic = INVALID.error(&here, format!("`{}` takes one value", parameter.name));
        if let Some(first) = entries.first() {
            diagnostic = diagnostic.related(&site.with(first.span), "it is first given here");
        }
        return Err(diagnostic
            .help(format!("write {} once", usage(parameter)))
            .into());
    }
    for expr in written {
        let here = site.with(expr.span);
        let value = convert(&here, parameter, expr)?;
        // A list of names is a set, and one of numbers a sequence.
        if !matches!(parameter.kind, ValueKind::Integer | ValueKind::Duration)
            && let Some(first) = entries
                .iter()
                .find(|entry| site.with(entry.span).text() == here.text())
        {
            let diagnostic = INVALID.error(&here, format!("`{}` lists this twice", parameter.name));
            return Err(diagnostic
                .related(&site.with(first.span), "it is first listed here")
                .help("remove one")
                .into());
        }
        entries.push(Entry {
            value,
            span: expr.span,
        });
    }
    Ok(())
}

fn convert(site: &Site, parameter: &Parameter, expr: &Expr) -> Result<Value, Box<Diagnostic>> {
    let value = match (parameter.kind, &expr.kind) {
        (ValueKind::Flag, ExprKind::Bool(flag)) => Some(Value::Flag(*flag)),
        (ValueKind::Integer, ExprKind::Integer(number)) => {
            i64::try_from(*number).ok().map(Value::Integer)
        }
        (ValueKind::Text | ValueKind::Duration, ExprKind::Text(text)) => {
            Some(Value::Text(text.clone()))
        }
        (ValueKind::Word, ExprKind::Path(path)) => {
            path.as_ident().map(|word| Value::Text(word.to_owned()))
        }
        (ValueKind::Path | ValueKind::Trait, ExprKind::Path(path)) => {
            Some(Value::Path(path.clone()))
        }
        _ => None,
    };
    let name = &parameter.name;
    let wrong_kind = || {
        let message = format!("`{name}` takes {}", parameter.kind.description());
        INVALID
            .error(site, message)
            .help(format!("write {}", usage(parameter)))
    };
    let Some(value) = value else {
        return Err(Box::new(match (parameter.kind, &expr.kind) {
            (ValueKind::Word, ExprKind::Text(word)) if parameter.allowed.contains(word) => INVALID
                .error(site, format!("`{name}` takes a bare name"))
                .safe_fix("remove the quotes", site, word),
            (ValueKind::Text, ExprKind::Path(_)) => wrong_kind()
                .note("arguments are read from source, so a constant cannot stand for one"),
            _ => wrong_kind(),
        }));
    };
    let Value::Text(text) = &value else {
        return Ok(value);
    };
    if parameter.kind == ValueKind::Duration
        && let Err(error) = humantime::parse_duration(text)
    {
        return Err(wrong_kind().label(error.to_string()).into());
    }
    if !parameter.allowed.is_empty() && !parameter.allowed.contains(text) {
        let mut diagnostic = INVALID
            .error(
                site,
                format!("`{}` is not a value of `{name}`", text.escape_debug()),
            )
            .help(format!(
                "use {}",
                phrases::quoted_list(&parameter.allowed, "or")
            ));
        if let Some(near) = phrases::nearest(text, parameter.allowed.iter().map(String::as_str)) {
            diagnostic = diagnostic.suggest(
                format!("did you mean `{near}`?"),
                site,
                site.text().replace(text, near),
            );
        }
        return Err(diagnostic.into());
    }
    Ok(value)
}

fn unknown(site: &Site, annotation: &str, name: &str, parameters: &[Parameter]) -> Diagnostic {
    let diagnostic = UNKNOWN.error(site, format!("`{annotation}` has no argument `{name}`"));
    match phrases::nearest(
        name,
        parameters.iter().map(|parameter| parameter.name.as_str()),
    ) {
        Some(near) => diagnostic.suggest(format!("did you mean `{near}`?"), site, near),
        None => diagnostic.help(accepted(annotation, parameters)),
    }
}

fn accepted(annotation: &str, parameters: &[Parameter]) -> String {
    if parameters.is_empty() {
        return format!("remove it: `{annotation}` takes no arguments");
    }
    let names = parameters.iter().map(|parameter| &parameter.name);
    format!(
        "`{annotation}` takes {}",
        phrases::quoted_list(names, "and")
    )
}

/// An example of a parameter in use, in backticks.
fn usage(parameter: &Parameter) -> String {
    let name = &parameter.name;
    let value = match parameter.kind {
        ValueKind::Flag => return format!("`{name}`"),
        ValueKind::Trait => return format!("`{name}(Trait)`"),
        ValueKind::Integer => "1",
        ValueKind::Duration => "\"30s\"",
        ValueKind::Word => parameter.allowed.first().map_or("name", String::as_str),
        ValueKind::Path => "path::to::Item",
        _ => "\"…\"",
    };
    match parameter.many {
        _ if parameter.positional => format!("`{value}` in the parentheses"),
        // A list of things has a plural name. Any other argument is repeated instead.
        true if !name.ends_with('s') => format!("`{name} = {value}`"),
        true => format!("`{name} = [{value}]`"),
        false => format!("`{name} = {value}`"),
    }
}
