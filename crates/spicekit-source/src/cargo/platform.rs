//! The target of a build, and the `cfg` options that rustc sets for it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use toml::{Table, Value};

use super::configuration::{Configuration, lookup};
use super::{CargoError, Selection, process};
use crate::Cancellation;
use crate::cfg::{Options, Predicate};

pub(super) struct Platform<'load> {
    configuration: &'load Configuration<'load>,
    cancellation: &'load Cancellation,
    profile: &'static str,
    pub(super) triple: String,
    pub(super) sysroot: PathBuf,
}

impl<'load> Platform<'load> {
    pub(super) fn detect(
        selection: &Selection,
        configuration: &'load Configuration<'load>,
        cancellation: &'load Cancellation,
    ) -> Result<Self, CargoError> {
        let mut rustc = configuration.environment.command(&configuration.rustc());
        let printed = process::run(
            rustc.args(["--print=host-tuple", "--print=sysroot"]),
            cancellation,
        )?;
        let mut lines = printed.lines();
        let (Some(host), Some(sysroot)) = (lines.next(), lines.next()) else {
            let rustc = rustc.get_program().display();
            return Err(CargoError::Failed {
                message: format!("`{rustc}` did not print its host and sysroot"),
            });
        };
        let requested = match &selection.target {
            Some(target) => Some(target.clone()),
            None => configured_target(configuration)?,
        };
        Ok(Self {
            configuration,
            cancellation,
            profile: if selection.release { "release" } else { "dev" },
            triple: requested
                .filter(|target| target != "host-tuple")
                .unwrap_or_else(|| host.to_owned()),
            sysroot: sysroot.into(),
        })
    }

    /// Flags under `[target.'cfg(..)']` depend on the options and can add to them. Like Cargo, this
    /// asks once without those flags, and once more if any apply.
    pub(super) fn options(&self, root_manifest: &Table) -> Result<Options, CargoError> {
        let flags = self.rustflags(None);
        let options = self.print_options(root_manifest, &flags)?;
        let conditional_flags = self.rustflags(Some(&options));
        if conditional_flags == flags {
            Ok(options)
        } else {
            self.print_options(root_manifest, &conditional_flags)
        }
    }

    fn print_options(
        &self,
        root_manifest: &Table,
        flags: &[String],
    ) -> Result<Options, CargoError> {
        let mut rustc = self
            .configuration
            .environment
            .command(&self.configuration.rustc());
        rustc
            .arg("--print=cfg")
            .arg(format!("--target={}", self.triple));
        let assertions = self.profile_setting(root_manifest, "debug-assertions");
        let assertions = assertions.unwrap_or_else(|| (self.profile == "dev").to_string());
        rustc.arg(format!("-Cdebug-assertions={assertions}"));
        if self.profile_setting(root_manifest, "panic").as_deref() == Some("abort") {
            rustc.arg("-Cpanic=abort");
        }
        Ok(Options::from_listing(&process::run(
            rustc.args(flags),
            self.cancellation,
        )?))
    }

    fn profile_setting(&self, root_manifest: &Table, name: &str) -> Option<String> {
        let key = ["profile", self.profile, name];
        if let Some(value) = self.configuration.variable(&key) {
            return Some(value.to_owned());
        }
        let configured = self
            .configuration
            .values(&key)
            .next()
            .map(|(value, _)| value);
        match configured.or_else(|| lookup(root_manifest, &key))? {
            Value::String(text) => Some(text.clone()),
            other => Some(other.to_string()),
        }
    }

    /// The first of Cargo's four sources of flags that is set.
    fn rustflags(&self, options: Option<&Options>) -> Vec<String> {
        let configuration = self.configuration;
        if let Some(encoded) = configuration.environment.text("CARGO_ENCODED_RUSTFLAGS") {
            return encoded
                .split_terminator('\x1f')
                .map(str::to_owned)
                .collect();
        }
        if let Some(text) = configuration.environment.text("RUSTFLAGS") {
            return text.split_whitespace().map(str::to_owned).collect();
        }
        let mut flags = configuration.words(&["target", &self.triple, "rustflags"]);
        let tables = configuration
            .values(&["target"])
            .filter_map(|(value, _)| value.as_table());
        for key in tables.flat_map(Table::keys).collect::<BTreeSet<_>>() {
            if let Some(options) = options
                && let Some(text) = key
                    .strip_prefix("cfg(")
                    .and_then(|rest| rest.strip_suffix(')'))
                && let Some(predicate) = Predicate::parse(text)
                && predicate.holds(&|name, value| options.contains(name, value))
            {
                flags.extend(configuration.words(&["target", key, "rustflags"]));
            }
        }
        if flags.is_empty() {
            configuration.words(&["build", "rustflags"])
        } else {
            flags
        }
    }
}

fn configured_target(configuration: &Configuration<'_>) -> Result<Option<String>, CargoError> {
    let key = ["build", "target"];
    if let Some(target) = configuration.variable(&key) {
        return Ok(Some(target.to_owned()));
    }
    let mut targets = BTreeSet::from_iter(configuration.words(&key));
    if targets.len() > 1 {
        let targets = Vec::from_iter(targets).join("`, `");
        return Err(CargoError::Usage {
            message: format!(
                "`build.target` names several targets (`{targets}`); choose one with `--target`"
            ),
        });
    }
    Ok(targets.pop_first())
}
