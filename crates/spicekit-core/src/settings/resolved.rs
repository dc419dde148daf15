//! The winning value of every key, and the report of them.

use std::{
    collections::BTreeMap,
    fmt,
    sync::{
        Arc,
        atomic::{AtomicU8, Ordering},
    },
};

use serde::de::DeserializeOwned;

use super::{
    Binder, Origin, Setting, SettingsError, SettingsProblem, Sources,
    decode::Decoder,
    decode_error::DecodeError,
    layering::{Layered, apply_layers},
    secret::secrets_decoded,
    value::Value,
};

// What is known about a value. It only ever rises, so that a secret stays one.
const UNREAD: u8 = 0;
const PLAIN: u8 = 1;
const SECRET: u8 = 2;

/// An application's settings after layering. Clones share them.
#[derive(Clone, Default)]
pub struct Settings(Arc<Resolved>);

#[derive(Default)]
struct Resolved {
    schema: Vec<Setting>,
    layered: Layered,
    sensitivity: BTreeMap<&'static str, AtomicU8>,
}

/// One line of [`Settings::report`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReportEntry {
    /// The setting's key.
    pub key: &'static str,
    /// Where its value comes from.
    pub source: Origin,
    /// Its value, as far as that is safe to show.
    pub value: ReportedValue,
}

/// A value in a report.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReportedValue {
    /// The value as written.
    Visible(String),
    /// The value holds a secret, or nothing has decoded it to show that it holds none.
    Redacted,
    /// There is neither a value nor a written default.
    Unset,
}

impl fmt::Display for ReportedValue {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Visible(text) => text,
            Self::Redacted => "<redacted>",
            Self::Unset => "<unset>",
        })
    }
}

impl Settings {
    /// Layers the sources over the schema. What is wrong comes out of [`Binder::finish`].
    #[doc(hidden)]
    pub fn resolve(schema: &[&[Setting]], sources: &Sources) -> Self {
        let schema = schema.concat();
        let layered = apply_layers(&schema, sources);
        let mut sensitivity = BTreeMap::new();
        for setting in &schema {
            let origin = layered.assignments.get(setting.key).map(|won| &won.origin);
            let known = sensitivity
                .entry(setting.key)
                .or_insert(AtomicU8::new(UNREAD));
            if setting.secret || matches!(origin, Some(Origin::SecretFile(_))) {
                *known.get_mut() = SECRET;
            }
        }
        Self(Arc::new(Resolved {
            schema,
            layered,
            sensitivity,
        }))
    }

    /// Starts decoding, with the problems of the sources and of every [`Setting::check`] recorded.
    #[doc(hidden)]
    pub fn binder(&self) -> Binder<'_> {
        let layered = &self.0.layered;
        let mut binder = Binder::new(self, layered.problems.clone());
        for (key, assignment) in &layered.assignments {
            if let Err(complaint) = &assignment.value {
                let origin = assignment.origin.clone();
                binder.record(SettingsProblem::invalid(key, "", origin, complaint));
            }
        }
        for setting in &self.0.schema {
            if let Some(check) = setting.check {
                check(&mut binder, setting);
            }
        }
        binder
    }

    /// Decodes one setting.
    ///
    /// # Errors
    ///
    /// The value is not a `T`, or there is none and `T` is not an `Option`.
    #[doc(hidden)]
    pub fn get<T: DeserializeOwned>(&self, setting: &Setting) -> Result<T, SettingsError> {
        self.decode(setting).map_err(SettingsError::from)
    }

    /// Decodes a number or a duration that must not be zero.
    #[cfg(feature = "cache")]
    pub(crate) fn get_positive<T: DeserializeOwned + Default + PartialEq>(
        &self,
        setting: &Setting,
    ) -> Result<T, SettingsError> {
        let value: T = self.get(setting)?;
        if value == T::default() {
            let assignment = self.0.layered.assignments.get(setting.key);
            let origin = assignment.map_or(Origin::Default, |won| won.origin.clone());
            let complaint = "must be more than zero";
            return Err(SettingsProblem::invalid(setting.key, "", origin, complaint).into());
        }
        Ok(value)
    }

    /// Lists every key in order, with its source and its redacted value.
    pub fn report(&self) -> Vec<ReportEntry> {
        let mut entries = BTreeMap::new();
        for setting in &self.0.schema {
            entries
                .entry(setting.key)
                .or_insert_with(|| self.report_entry(setting));
        }
        entries.into_values().collect()
    }

    fn report_entry(&self, setting: &Setting) -> ReportEntry {
        let assignment = self.0.layered.assignments.get(setting.key);
        let known = self.0.sensitivity.get(setting.key);
        let is_plain = known.is_some_and(|known| known.load(Ordering::Relaxed) == PLAIN);
        let value = match (assignment.map(|won| &won.value), setting.default) {
            (None, None) => ReportedValue::Unset,
            (Some(Ok(value)), _) if is_plain => ReportedValue::Visible(value.to_string()),
            (None, Some(default)) if is_plain => ReportedValue::Visible(default.to_owned()),
            _ => ReportedValue::Redacted,
        };
        ReportEntry {
            key: setting.key,
            source: assignment.map_or(Origin::Default, |won| won.origin.clone()),
            value,
        }
    }

    pub(super) fn has_broken_file(&self) -> bool {
        self.0.layered.has_broken_file
    }

    pub(super) fn has_value(&self, setting: &Setting) -> bool {
        setting.default.is_some() || self.0.layered.assignments.contains_key(setting.key)
    }

    pub(super) fn decode<T: DeserializeOwned>(
        &self,
        setting: &Setting,
    ) -> Result<T, SettingsProblem> {
        if !self.has_value(setting) {
            // Serde's unit deserializer gives `None` for an option, and fails for other types.
            let absent = serde::de::value::UnitDeserializer::<DecodeError>::new();
            let value = T::deserialize(absent).ok().filter(|_| !setting.required);
            return value.ok_or_else(|| SettingsProblem::missing(setting));
        }
        let default = Ok(Value::untyped(setting.default.unwrap_or_default()));
        let (value, origin) = match self.0.layered.assignments.get(setting.key) {
            Some(assignment) => (&assignment.value, &assignment.origin),
            None => (&default, &Origin::Default),
        };
        let value = value.as_ref().map_err(|complaint| {
            SettingsProblem::invalid(setting.key, "", origin.clone(), complaint)
        })?;
        let secrets_before = secrets_decoded();
        let decoded = T::deserialize(Decoder(value));
        if secrets_decoded() != secrets_before {
            self.learn(setting, SECRET);
        } else if decoded.is_ok() {
            self.learn(setting, PLAIN);
        }
        decoded.map_err(|error| undecodable(setting, origin, error))
    }

    fn learn(&self, setting: &Setting, sensitivity: u8) {
        if let Some(known) = self.0.sensitivity.get(setting.key) {
            known.fetch_max(sensitivity, Ordering::Relaxed);
        }
    }
}

fn undecodable(setting: &Setting, origin: &Origin, error: DecodeError) -> SettingsProblem {
    let mut origin = origin.clone();
    if let (Origin::File { line, .. }, Some(inner_line)) = (&mut origin, error.line) {
        *line = inner_line;
    }
    let complaint = match &error.complaint {
        None if error.path.is_empty() => format!("expected a valid `{}`", setting.type_name),
        _ => error.to_string(),
    };
    SettingsProblem::invalid(setting.key, &error.path, origin, &complaint)
}

impl fmt::Debug for Settings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entries = self.report().into_iter();
        let entries =
            entries.map(|entry| (entry.key, format!("{} ({})", entry.value, entry.source)));
        formatter.debug_map().entries(entries).finish()
    }
}
