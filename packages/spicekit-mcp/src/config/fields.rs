//! Typed readers of a server's keys, whose errors quote no value. `null` counts as absent.

use std::{collections::BTreeMap, time::Duration};

use serde_json::{Map, Value};

#[derive(Clone, Copy)]
pub(super) struct Fields<'a>(pub(super) &'a Map<String, Value>);

impl<'a> Fields<'a> {
    fn get<T>(
        self,
        key: &str,
        expected: &str,
        read: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<Option<T>, String> {
        let value = self.0.get(key).filter(|value| !value.is_null());
        let read = |value| read(value).ok_or_else(|| format!("`{key}` must be {expected}"));
        value.map(read).transpose()
    }

    pub(super) fn flag(self, key: &str) -> Result<Option<bool>, String> {
        self.get(key, "true or false", Value::as_bool)
    }

    /// Editors that show a form save the fields that were left blank, so those are absent too.
    pub(super) fn text(self, key: &str) -> Result<Option<&'a str>, String> {
        let text = self.get(key, "a string", Value::as_str)?;
        Ok(text.map(str::trim).filter(|text| !text.is_empty()))
    }

    pub(super) fn duration(self, key: &str) -> Result<Option<Duration>, String> {
        self.get(key, "a duration of up to a day, such as \"90s\"", |value| {
            let duration = humantime::parse_duration(value.as_str()?).ok()?;
            (!duration.is_zero() && duration <= Duration::from_hours(24)).then_some(duration)
        })
    }

    pub(super) fn list(self, key: &str) -> Result<Option<Vec<String>>, String> {
        self.get(key, "a list of strings", |value| {
            value.as_array()?.iter().map(scalar).collect()
        })
    }

    pub(super) fn map(self, key: &str) -> Result<BTreeMap<String, String>, String> {
        let map = self.get(key, "an object of strings", |value| {
            let members = value.as_object()?.iter().filter(|(_, it)| !it.is_null());
            members
                .map(|(name, it)| Some((name.clone(), scalar(it)?)))
                .collect()
        });
        Ok(map?.unwrap_or_default())
    }
}

/// People write a port or a switch without quotes.
fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
