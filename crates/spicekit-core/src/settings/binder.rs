//! Decodes many settings and collects what is wrong with all of them.

use std::{fmt, sync::Arc};

use serde::de::DeserializeOwned;

use super::{Setting, Settings, SettingsError, SettingsProblem};
use crate::{Lazy, Slot};

/// Decodes settings without stopping at a bad one. Get one from [`Settings::binder`].
pub struct Binder<'a> {
    settings: &'a Settings,
    problems: Vec<SettingsProblem>,
}

impl<'a> Binder<'a> {
    pub(super) fn new(settings: &'a Settings, problems: Vec<SettingsProblem>) -> Self {
        Self { settings, problems }
    }

    pub(super) fn record(&mut self, problem: SettingsProblem) {
        self.problems.push(problem);
    }

    /// Decodes one setting, or records a problem and returns `None`.
    pub fn value<T: DeserializeOwned>(&mut self, setting: &Setting) -> Option<T> {
        let decoded = self.settings.decode(setting);
        decoded.map_err(|problem| self.record(problem)).ok()
    }

    /// Like [`value`](Self::value), but a setting with no value is `T::default()`.
    pub fn value_or_default<T: DeserializeOwned + Default>(
        &mut self,
        setting: &Setting,
    ) -> Option<T> {
        if self.settings.has_value(setting) {
            self.value(setting)
        } else {
            Some(T::default())
        }
    }

    /// Fills the slot of a settings bean, if it is wanted and not overridden.
    pub fn bind<T>(&mut self, slot: &mut Slot<Arc<T>>, build: fn(&mut Binder<'_>) -> Option<T>) {
        if slot.is_needed()
            && let Some(bean) = build(self)
        {
            slot.provide(Arc::new(bean));
        }
    }

    /// Fills the slot of a settings bean that may never be used: a bad value is a problem now, and
    /// a missing one is an error of the first use.
    pub fn defer<T: Send + Sync + 'static>(
        &mut self,
        slot: &mut Slot<Lazy<T>>,
        build: fn(&mut Binder<'_>) -> Option<T>,
    ) {
        if !slot.is_needed() {
            return;
        }
        let first = self.problems.len();
        if let Some(bean) = build(self) {
            slot.provide(Lazy::ready(Arc::new(bean)));
        } else if let Some(error) = self.take_missing(first) {
            slot.provide(Lazy::failed("settings", error));
        }
    }

    fn take_missing(&mut self, first: usize) -> Option<SettingsError> {
        let missing = self
            .problems
            .extract_if(first.., |problem| problem.is_missing());
        let problems: Vec<_> = missing.collect();
        (!problems.is_empty()).then_some(SettingsError { problems })
    }

    /// Ends decoding.
    ///
    /// # Errors
    ///
    /// Every problem found, each once, those of the sources included.
    pub fn finish(self) -> Result<(), SettingsError> {
        let mut problems = Vec::new();
        for problem in self.problems {
            // The value may well be in the file that could not be parsed.
            let is_doubtful = problem.is_missing() && self.settings.has_broken_file();
            if !is_doubtful && !problems.contains(&problem) {
                problems.push(problem);
            }
        }
        if problems.is_empty() {
            Ok(())
        } else {
            Err(SettingsError { problems })
        }
    }
}

impl fmt::Debug for Binder<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Binder")
            .field("problems", &self.problems)
            .finish_non_exhaustive()
    }
}

/// A [`Setting::check`] that requires the value to be a `T`: `check: Some(check::<Duration>)`.
pub fn check<T: DeserializeOwned>(binder: &mut Binder<'_>, setting: &Setting) {
    binder.value::<T>(setting);
}
