//! Matches what is written in a form's parentheses with the arguments that it declares.

use std::collections::BTreeMap;

use spicekit_sdk::ValueKind;

use super::manifest::is_name;
use crate::{
    Fault, FaultKind, ManifestArgument, ManifestForm, Part, Place, Value, Written, WrittenArgument,
    WrittenForm, wording,
};

/// The sound parts of one written form.
#[derive(Default)]
pub(super) struct Bound {
    pub(super) name: Option<String>,
    /// For each argument that was given, its values and the index at which each was written.
    pub(super) given: BTreeMap<String, Vec<(usize, Value)>>,
    first: BTreeMap<String, usize>,
}

impl Bound {
    /// Each given argument's name, the index at which it was first written, and its whole value.
    pub(super) fn values<'a>(
        &'a self,
        form: &'a ManifestForm,
    ) -> impl Iterator<Item = (&'a str, usize, Value)> {
        form.arguments.iter().filter_map(|declared| {
            let mut values = self
                .given
                .get(&declared.name)?
                .iter()
                .map(|(_, value)| value.clone());
            let value = if declared.many {
                Value::List(values.collect())
            } else {
                values.next()?
            };
            Some((declared.name.as_str(), self.first[&declared.name], value))
        })
    }
}

pub(super) fn bind(
    install: usize,
    position: usize,
    form: &ManifestForm,
    written: &WrittenForm,
    faults: &mut Vec<Fault>,
) -> Bound {
    let mut bound = Bound::default();
    let mut arguments = written.arguments.iter().enumerate().peekable();
    let whole = Part::Form(position).of(install);
    if form.named {
        let first = arguments.next_if(|(_, argument)| argument.name.is_none());
        match first.map(|(_, argument)| &argument.value) {
            Some(Written::Word(name)) if is_name(name) => bound.name = Some(name.clone()),
            other => faults.push(invalid(
                other.map_or(whole, |_| Part::Value(position, 0).of(install)),
                format!(
                    "`{}` begins with a bare name in lower-case ASCII",
                    form.name
                ),
                format!("write `{}`", form_usage(form)),
            )),
        }
    }
    let mut has_stray = false;
    for (index, argument) in arguments {
        let place = Part::Argument(position, index).of(install);
        let (declared, value) = match select(form, &bound, argument, place) {
            Ok(selected) => selected,
            Err(fault) => {
                faults.push(*fault);
                has_stray = true;
                continue;
            }
        };
        let first = *bound.first.entry(declared.name.clone()).or_insert(index);
        if first != index && !declared.many {
            let message = format!("`{}` is given twice", declared.name);
            let fault = invalid(place, message, "remove one");
            faults.push(fault.related(
                Part::Argument(position, first).of(install),
                "it is first given here",
            ));
            continue;
        }
        let values = bound.given.entry(declared.name.clone()).or_default();
        let (elements, listed) = match value {
            Written::List(elements) if declared.many => (elements.as_slice(), true),
            single => (std::slice::from_ref(single), false),
        };
        if elements.is_empty() && declared.required {
            faults.push(invalid(
                Part::Value(position, index).of(install),
                format!("`{}` needs at least one value", declared.name),
                format!("write `{}`", usage(declared)),
            ));
        }
        for element in elements {
            match convert(declared, element, Part::Value(position, index).of(install)) {
                Ok(value) => values.push((index, value)),
                Err(mut fault) => {
                    fault.suggestion.take_if(|_| listed);
                    faults.push(*fault);
                    break;
                }
            }
        }
    }
    // An argument that matched nothing is most likely the one that seems to be missing.
    for declared in form
        .arguments
        .iter()
        .filter(|declared| declared.required && !has_stray)
    {
        if !bound.given.contains_key(&declared.name) {
            let message = format!("`{}` needs the argument `{}`", form.name, declared.name);
            faults.push(invalid(
                whole,
                message,
                format!("write `{}`", usage(declared)),
            ));
        }
    }
    bound
}

/// The declared argument that a written one stands for, and its value.
fn select<'a>(
    form: &'a ManifestForm,
    bound: &Bound,
    argument: &'a WrittenArgument,
    place: Place,
) -> Result<(&'a ManifestArgument, &'a Written), Box<Fault>> {
    static YES: Written = Written::Flag(true);
    let named = |name: &str| form.arguments.iter().find(|declared| declared.name == name);
    let names = form.arguments.iter().map(|declared| &declared.name);
    let accepted = || match form.arguments.is_empty() {
        true => "it takes no arguments".to_owned(),
        false => format!("it takes {}", wording::list(names.clone(), "and")),
    };
    let unknown = |name: &str| {
        let message = format!("`{}` has no argument `{name}`", form.name);
        Fault::new(FaultKind::UnknownArgument, place, message, accepted())
            .suggest(wording::nearest(name, names.clone()))
    };
    if let Some(name) = &argument.name {
        return Ok((named(name).ok_or_else(|| unknown(name))?, &argument.value));
    }
    let next = form.arguments.iter().find(|declared| {
        declared.positional && (declared.many || !bound.given.contains_key(&declared.name))
    });
    let word = match &argument.value {
        Written::Word(word) => Some(word.as_str()),
        _ => None,
    };
    Err(Box::new(match (word, word.and_then(named), next) {
        (_, Some(flag), _) if flag.kind == ValueKind::Flag => return Ok((flag, &YES)),
        (_, _, Some(next)) => return Ok((next, &argument.value)),
        (_, Some(declared), None) => invalid(
            place,
            format!("`{}` needs a value", declared.name),
            format!("write `{}`", usage(declared)),
        ),
        (Some(word), None, None) => unknown(word),
        (None, ..) => invalid(
            place,
            format!("`{}` does not take this value without a name", form.name),
            accepted(),
        ),
    }))
}

fn convert(
    declared: &ManifestArgument,
    written: &Written,
    place: Place,
) -> Result<Value, Box<Fault>> {
    let name = &declared.name;
    let text = match (declared.kind, written) {
        (ValueKind::Flag, Written::Flag(flag)) => return Ok(Value::Flag(*flag)),
        (ValueKind::Integer, Written::Integer(number)) => return Ok(Value::Integer(*number)),
        (ValueKind::Text, Written::Text(text)) | (ValueKind::Word, Written::Word(text)) => text,
        (ValueKind::Duration, Written::Text(text)) if humantime::parse_duration(text).is_ok() => {
            text
        }
        (kind, _) => {
            let message = format!("`{name}` takes {}", kind.description());
            return Err(invalid(place, message, format!("write `{}`", usage(declared))).into());
        }
    };
    if declared.allowed.is_empty() || declared.allowed.contains(text) {
        return Ok(text.into());
    }
    let near = wording::nearest(text, &declared.allowed).map(|near| match written {
        Written::Text(_) => format!("{near:?}"),
        _ => near.to_owned(),
    });
    let message = format!("`{name}` cannot be `{}`", text.escape_debug());
    let help = format!("write {}", wording::list(&declared.allowed, "or"));
    Err(invalid(place, message, help)
        .suggest(near.as_deref())
        .into())
}

fn invalid(place: Place, message: String, help: impl Into<String>) -> Fault {
    Fault::new(FaultKind::InvalidArgument, place, message, help)
}

fn usage(declared: &ManifestArgument) -> String {
    let value = match declared.kind {
        ValueKind::Flag => "true",
        ValueKind::Integer => "1",
        ValueKind::Duration => "\"30s\"",
        ValueKind::Word => declared.allowed.first().map_or("name", String::as_str),
        _ => "\"..\"",
    };
    match declared.many {
        true => format!("{} = [{value}]", declared.name),
        false => format!("{} = {value}", declared.name),
    }
}

/// The least that a use of the form holds.
pub(super) fn form_usage(form: &ManifestForm) -> String {
    let required = form
        .arguments
        .iter()
        .filter(|declared| declared.required)
        .map(usage);
    let parts: Vec<_> = form
        .named
        .then(|| "name".to_owned())
        .into_iter()
        .chain(required)
        .collect();
    format!("{}({})", form.name, parts.join(", "))
}
