//! What can be wrong with settings, and how it reads.

use std::fmt;

use super::{Origin, Setting};

/// Every problem found in an application's settings. It holds no value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SettingsError {
    pub(super) problems: Vec<SettingsProblem>,
}

impl SettingsError {
    /// The problems, those of the sources first. There is at least one.
    pub fn problems(&self) -> &[SettingsProblem] {
        &self.problems
    }
}

impl From<SettingsProblem> for SettingsError {
    fn from(problem: SettingsProblem) -> Self {
        Self {
            problems: vec![problem],
        }
    }
}

impl fmt::Display for SettingsError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let [problem] = self.problems.as_slice() {
            return problem.fmt(formatter);
        }
        write!(formatter, "{} problems in settings:", self.problems.len())?;
        self.problems
            .iter()
            .try_for_each(|problem| write!(formatter, "\n  {problem}"))
    }
}

impl std::error::Error for SettingsError {}

/// One bad or missing setting, or one source that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SettingsProblem {
    key: Option<String>,
    origin: Option<Origin>,
    message: String,
}

impl SettingsProblem {
    /// The key concerned, unless the problem is with a whole source.
    pub fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    /// Where the bad value or key was written.
    pub fn origin(&self) -> Option<&Origin> {
        self.origin.as_ref()
    }

    /// Whether a required setting has no value.
    pub fn is_missing(&self) -> bool {
        self.key.is_some() && self.origin.is_none()
    }

    pub(super) fn of_source(message: String) -> Self {
        Self {
            key: None,
            origin: None,
            message,
        }
    }

    /// `path` leads from the setting to the bad part of its value.
    pub(super) fn invalid(key: &str, path: &str, origin: Origin, complaint: &str) -> Self {
        Self {
            message: format!("invalid setting `{key}{path}` ({origin}): {complaint}"),
            key: Some(key.to_owned()),
            origin: Some(origin),
        }
    }

    pub(super) fn unknown(key: &str, origin: Origin, advice: &str) -> Self {
        Self {
            message: format!(
                "unknown setting `{}` ({origin}): {advice}",
                key.escape_debug()
            ),
            key: Some(key.to_owned()),
            origin: Some(origin),
        }
    }

    pub(super) fn missing(setting: &Setting) -> Self {
        let Setting { key, variable, .. } = setting;
        let ways = if setting.secret {
            format!("set {variable}, or name a file that holds it in {variable}_FILE")
        } else {
            format!("add it to application.toml, set {variable}, or pass --set {key}=<value>")
        };
        Self {
            message: format!("missing setting `{key}`: {ways}"),
            key: Some((*key).to_owned()),
            origin: None,
        }
    }
}

impl fmt::Display for SettingsProblem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}
