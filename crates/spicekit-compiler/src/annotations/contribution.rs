//! Turns an annotation's checked arguments into what it adds to the application.

use spicekit_sdk::{Argument, Kind, Target, ValueKind};
use spicekit_source::{ItemId, Program};

use super::{
    arguments::{Entry, Value, Values},
    descriptor::{Parameter, Source, Template},
};
use crate::site::Site;

/// One thing that an annotation adds.
#[derive(Debug, Clone)]
pub(crate) struct Contribution {
    pub(crate) kind: Kind,
    pub(crate) item: ItemId,
    /// The annotation, as a whole.
    pub(crate) site: Site,
    /// The annotation's path as written. It is for messages only.
    pub(crate) written: String,
    /// Values that fit [`Kind::fields`].
    pub(crate) values: Values,
}

impl Contribution {
    /// Where a field's value is written, or else the annotation.
    pub(crate) fn site_of(&self, field: &str) -> Site {
        self.site
            .with(self.values.span(field).unwrap_or(self.site.span))
    }
}

/// Refuses a template that reads an argument which its annotation does not have.
pub(super) fn check_sources(template: &Template, parameters: &[Parameter]) -> Result<(), String> {
    template
        .fields
        .iter()
        .try_for_each(|field| match &field.value {
            Source::Argument(name)
                if parameters.iter().all(|parameter| parameter.name != *name) =>
            {
                Err(format!("it has no argument `{}`", name.escape_debug()))
            }
            _ => Ok(()),
        })
}

/// The values of a template's contribution, before they are checked.
pub(super) fn fill(template: &Template, arguments: &Values, site: &Site) -> Values {
    let mut values = Values::default();
    let redirected = |name: &str| {
        template
            .fields
            .iter()
            .any(|field| matches!(&field.value, Source::Argument(from) if from == name))
    };
    for field in template.kind.fields() {
        if let Some(entries) = arguments
            .0
            .get(field.name)
            .filter(|_| !redirected(field.name))
        {
            values.0.insert(field.name.to_owned(), entries.clone());
        }
    }
    // A fixed value is a default: what the user wrote for a single field stands.
    let (written, defaults): (Vec<_>, Vec<_>) =
        (template.fields.iter()).partition(|field| matches!(field.value, Source::Argument(_)));
    for field in written.into_iter().chain(defaults) {
        let fixed = |value| {
            vec![Entry {
                value,
                span: site.span,
            }]
        };
        let entries = match &field.value {
            Source::Argument(name) => arguments.entries(name).to_vec(),
            Source::Text(text) => fixed(Value::Text(text.clone())),
            Source::Integer(number) => fixed(Value::Integer(*number)),
            Source::Flag(flag) => fixed(Value::Flag(*flag)),
        };
        let many = template
            .kind
            .fields()
            .iter()
            .any(|known| known.name == field.name && known.many);
        let slot = values.0.entry(field.name.clone()).or_default();
        if many || slot.is_empty() {
            slot.extend(entries);
        }
    }
    values
}

/// Checks values against a kind, whatever made them. Text for a path field is parsed.
pub(super) fn conform(kind: Kind, target: Target, mut values: Values) -> Result<Values, String> {
    if !kind.targets().contains(&target) {
        return Err(format!(
            "`{kind:?}` cannot be contributed on {}",
            target.description()
        ));
    }
    for (name, entries) in &mut values.0 {
        let Some(field) = kind.fields().iter().find(|field| field.name == name) else {
            return Err(format!("`{kind:?}` has no field `{}`", name.escape_debug()));
        };
        if entries.len() > 1 && !field.many {
            return Err(format!("`{name}` of `{kind:?}` takes one value"));
        }
        for entry in entries {
            if !fits(field, &mut entry.value) {
                return Err(format!("`{name}` of `{kind:?}` does not take this value"));
            }
        }
    }
    match kind
        .fields()
        .iter()
        .find(|field| field.required && values.entries(field.name).is_empty())
    {
        Some(field) => Err(format!("`{kind:?}` needs the field `{}`", field.name)),
        None => Ok(values),
    }
}

fn fits(field: &Argument, value: &mut Value) -> bool {
    match (field.kind, &*value) {
        (ValueKind::Flag, Value::Flag(_))
        | (ValueKind::Integer, Value::Integer(_))
        | (ValueKind::Path | ValueKind::Trait, Value::Path(_)) => true,
        (ValueKind::Text | ValueKind::Word, Value::Text(text)) => {
            field.allowed.is_empty() || field.allowed.contains(&text.as_str())
        }
        (ValueKind::Duration, Value::Text(text)) => humantime::parse_duration(text).is_ok(),
        (ValueKind::Path | ValueKind::Trait, Value::Text(text)) => Program::parse_path(text)
            .map(|path| *value = Value::Path(path))
            .is_some(),
        _ => false,
    }
}
