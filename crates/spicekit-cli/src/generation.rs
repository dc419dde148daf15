//! Guarded writing for the applications of an analysis, with its messages.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Context;
use spicekit_compiler::{Application, manifest};

use crate::analysis::application_name;
use crate::failure::{Failure, Outcome};
use crate::shell::{Shell, count};
use crate::writing::{self, Folder, Inspection, Lock, Options};

/// The inspected folders of some applications, locked for as long as this lives.
pub(crate) struct Generation<'a> {
    pub(crate) targets: Vec<Target<'a>>,
    target_directory: &'a Path,
    _locks: Vec<Lock>,
}

/// One application's generated folder.
pub(crate) struct Target<'a> {
    pub(crate) application: &'a Application,
    pub(crate) folder: Folder,
    pub(crate) inspection: Inspection,
}

impl<'a> Generation<'a> {
    pub(crate) fn inspect(
        shell: &mut Shell,
        applications: &'a [Application],
        target_directory: &'a Path,
        options: Options<'_>,
    ) -> Outcome<Self> {
        // Every process locks in the same order, so none waits for another that waits for it.
        let packages: BTreeSet<_> = applications
            .iter()
            .map(|application| (&application.package_directory, &application.package))
            .collect();
        let mut locks = Vec::new();
        for (directory, package) in packages {
            locks.push(Lock::acquire(directory, target_directory, &mut || {
                let message = format!("waiting for another `spice` to finish with `{package}`");
                shell.status("Blocking", message);
            })?);
        }
        let mut targets = Vec::new();
        for application in applications {
            let plan = application
                .plan
                .as_ref()
                .context("the analysis made no plan")?;
            let folder = Folder::open(&application.package_directory, &plan.directory)?;
            let inspection = writing::inspect(&folder, plan, options)?;
            targets.push(Target {
                application,
                folder,
                inspection,
            });
        }
        Ok(Self {
            targets,
            target_directory,
            _locks: locks,
        })
    }

    /// Prints every refusal with its way out, and fails if there is one.
    pub(crate) fn report_refusals(&self, shell: &mut Shell) -> Outcome {
        let mut reasons = Vec::new();
        for target in &self.targets {
            for refusal in &target.inspection.refusals {
                let path = shell.path(&target.application.package_directory.join(&refusal.path));
                shell.error(format!("`{path}` {}", refusal.reason.predicate()));
                shell.help(refusal.reason.way_out());
                reasons.push(&refusal.reason);
            }
        }
        if reasons.is_empty() {
            return Ok(());
        }
        shell.note("nothing was written");
        let failure = Failure::already_reported();
        Err(match reasons.iter().all(|reason| reason.yields_to_force()) {
            true => failure.with_help(
                "`spice generate --force` generates all the same, and keeps a backup of what it replaces",
            ),
            false => failure,
        })
    }

    /// Writes every folder, or none if anything is refused.
    pub(crate) fn write(self, shell: &mut Shell) -> Outcome {
        self.report_refusals(shell)?;
        for target in &self.targets {
            let backups = self.target_directory.join("spice").join("backups");
            let backups = backups.join(&target.application.package);
            if let Some(backup) = writing::back_up(&target.inspection, &backups)? {
                let backup = shell.path(&backup);
                shell.warning(format!(
                    "`--force` is replacing files; their backup is in `{backup}`"
                ));
            }
            for step in writing::steps(&target.inspection) {
                step.perform(&target.folder)?;
            }
            let name = application_name(target.application);
            if target.inspection.changes.is_empty() {
                shell.status("Fresh", name);
            } else {
                let folder = shell.path(&target.folder.absolute(""));
                let tally = tally(&target.inspection);
                shell.status("Generated", format!("{name} in {folder} ({tally})"));
            }
        }
        Ok(())
    }
}

fn tally(inspection: &Inspection) -> String {
    let changes = &inspection.changes;
    if changes.keys().eq([manifest::FILE_NAME]) {
        return "only the manifest changed".to_owned();
    }
    let removed = changes
        .values()
        .filter(|change| change.planned.is_none())
        .count();
    let written = count(changes.len() - removed, "file");
    match removed {
        0 => format!("{written} written"),
        _ => format!("{written} written, {removed} removed"),
    }
}
