//! The settings that form values are the defaults of.

use std::collections::BTreeMap;

use super::arguments;
use crate::{Fault, FaultKind, FormSettings, Install, Part, Value};

/// A form's value, as the default of the setting with this key if there is one.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
#[doc(hidden)]
pub struct SettingDefault {
    /// The setting's key.
    pub key: String,
    /// The value as a setting's default is written: plain text, or a TOML array.
    pub text: String,
    /// The key with its names as they are written, `_` and all.
    pub written_key: String,
    /// The value as TOML, for a setting that is a table around the key.
    pub toml: String,
    /// The index of the written form.
    pub form: usize,
    /// The index of the written argument.
    pub argument: usize,
}

impl Install {
    /// What the block's sound values are the defaults of, in the order of its forms.
    #[doc(hidden)]
    pub fn setting_defaults(&self) -> Vec<SettingDefault> {
        let mut defaults = Vec::new();
        for (position, written) in self.forms.iter().enumerate() {
            let Some(form) = self
                .manifest
                .forms
                .iter()
                .find(|form| form.name == written.name)
            else {
                continue;
            };
            let prefix = match &form.settings {
                _ if form.repeatable && !form.named => continue,
                FormSettings::Nowhere => continue,
                FormSettings::Package => &self.manifest.id,
                FormSettings::Under(prefix) => prefix,
            };
            let bound = arguments::bind(0, position, form, written, &mut Vec::new());
            for (name, argument, value) in bound.values(form) {
                let segments = [Some(prefix.as_str()), bound.name.as_deref(), Some(name)];
                let segments: Vec<_> = segments.into_iter().flatten().collect();
                let written_key = segments.join(".");
                // JSON is TOML here, but for one character that only TOML has to escape.
                let toml = value.to_string().replace('\x7f', "\\u007f");
                defaults.push(SettingDefault {
                    key: written_key.replace('_', "-"),
                    text: match value {
                        Value::Text(text) => text,
                        _ => toml.clone(),
                    },
                    written_key,
                    toml,
                    form: position,
                    argument,
                });
            }
        }
        defaults
    }
}

/// Reports each setting that two forms fill, since the order of writing would have to decide.
pub(super) fn check(
    installs: &[Install],
    sound: impl Iterator<Item = usize>,
    faults: &mut Vec<Fault>,
) {
    let mut first_places = BTreeMap::new();
    for index in sound {
        for SettingDefault {
            key,
            form,
            argument,
            ..
        } in installs[index].setting_defaults()
        {
            let place = Part::Argument(form, argument).of(index);
            let first = *first_places.entry(key.clone()).or_insert(place);
            let is_repeated_package = first.install != index
                && installs[first.install].manifest.id == installs[index].manifest.id;
            if first != place && !is_repeated_package {
                let message = format!("two forms give the default of the setting `{key}`");
                let fault = Fault::new(
                    FaultKind::DuplicateForm,
                    place,
                    message,
                    "remove one value, or rename one form",
                );
                faults.push(fault.related(first, "the other is here"));
            }
        }
    }
}
