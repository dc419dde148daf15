//! The named values of an event or a span.

use std::{error::Error, fmt};

use serde_json::Value;
use tracing::field::{Field, Visit};

use crate::error::chain;

/// Values in the order of their recording, with each name once.
#[derive(Default)]
pub(super) struct Fields(pub(super) Vec<(&'static str, Value)>);

impl Fields {
    pub(super) fn get(&self, name: &str) -> Option<&Value> {
        let found = self.0.iter().find(|(candidate, _)| *candidate == name);
        found.map(|(_, value)| value)
    }

    pub(super) fn set(&mut self, name: &'static str, value: Value) {
        match self.0.iter_mut().find(|(candidate, _)| *candidate == name) {
            Some((_, old)) => *old = value,
            None => self.0.push((name, value)),
        }
    }

    /// Adds those of an enclosing span's fields whose names are still free.
    pub(super) fn inherit(&mut self, outer: &Self) {
        for (name, value) in &outer.0 {
            if *name != "message" && self.get(name).is_none() {
                self.0.push((name, value.clone()));
            }
        }
    }

    fn record<V: Into<Value>>(&mut self, field: &Field, value: impl FnOnce() -> V) {
        let name = field.name();
        // These instruct an exporter, or repeat the metadata of a record of the `log` crate.
        if !name.starts_with("otel.") && !name.starts_with("log.") {
            self.set(name.trim_start_matches("r#"), value().into());
        }
    }
}

impl Visit for Fields {
    fn record_f64(&mut self, field: &Field, value: f64) {
        match value.is_finite() {
            true => self.record(field, || value),
            false => self.record_debug(field, &value),
        }
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.record(field, || value);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.record(field, || value);
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        self.record(field, || value);
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.record(field, || value);
    }

    fn record_error(&mut self, field: &Field, value: &(dyn Error + 'static)) {
        self.record(field, || chain(value));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.record(field, || format!("{value:?}"));
    }
}
