//! `spice verify`.

use spicekit_compiler::diagnostic::{Diagnostic, Location, Report};
use spicekit_compiler::{Analysis, Selection};

use crate::analysis::{self, application_name};
use crate::arguments::SelectionArguments;
use crate::failure::{Failure, Outcome};
use crate::fixing;
use crate::shell::{Shell, count};

const NOTHING_TO_VERIFY: &str = "no selected package depends on `spicekit`";

/// Check annotations and the dependency graph
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// First apply the fixes that make no choice for you
    #[arg(long)]
    fix: bool,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    selection: SelectionArguments,
}

#[derive(Debug, Clone, Copy, Default, clap::ValueEnum)]
pub(super) enum Format {
    #[default]
    Text,
    Json,
}

pub(super) fn execute(arguments: Arguments, shell: &mut Shell) -> Outcome {
    let selection = arguments.selection.to_selection()?;
    let outcome = match arguments.fix {
        true => fixing::fix(shell, &selection),
        false => analysis::analyze(shell, &selection),
    };
    match (arguments.format, outcome) {
        (Format::Text, outcome) => print_text(shell, &outcome?),
        (Format::Json, Ok(analysis)) => print_json(shell, &analysis),
        (Format::Json, Err(failure)) => {
            let diagnostics = [cargo_diagnostic(&failure, &selection)];
            shell.print_json(&Report::new(&diagnostics, "found 1 error"))?;
            Err(failure.silenced())
        }
    }
}

fn print_text(shell: &mut Shell, analysis: &Analysis) -> Outcome {
    analysis::report(shell, analysis)?;
    let verified = verified(analysis);
    if verified.is_empty() {
        shell.warning(NOTHING_TO_VERIFY);
    }
    for line in verified {
        shell.status("Verified", line);
    }
    if !analysis.diagnostics.is_empty() {
        shell.status("Finished", format!("with {}", analysis::findings(analysis)));
    }
    Ok(())
}

fn print_json(shell: &mut Shell, analysis: &Analysis) -> Outcome {
    let verified = verified(analysis);
    let summary = if analysis.has_errors() {
        format!("found {}", analysis::findings(analysis))
    } else if verified.is_empty() {
        NOTHING_TO_VERIFY.to_owned()
    } else {
        format!("verified {}", verified.join(", "))
    };
    shell.print_json(&Report::new(&analysis.diagnostics, summary))?;
    match analysis.has_errors() {
        true => Err(Failure::already_reported()),
        false => Ok(()),
    }
}

/// A line for each application and library.
fn verified(analysis: &Analysis) -> Vec<String> {
    let applications = analysis.applications.iter().map(|application| {
        format!(
            "{} ({}, {}, {})",
            application_name(application),
            count(application.model.beans.len(), "bean"),
            count(application.model.routes.len(), "route"),
            count(application.model.settings.len(), "setting"),
        )
    });
    let libraries = analysis.libraries.iter();
    applications
        .chain(libraries.map(|package| format!("{package} (no application)")))
        .collect()
}

/// A failure of Cargo has no position, so it is put at the top of the manifest that Cargo started from.
pub(super) fn cargo_diagnostic(failure: &Failure, selection: &Selection) -> Diagnostic {
    let directory = &selection.directory;
    let manifest = match &selection.manifest_path {
        Some(path) => directory.join(path),
        None => directory
            .ancestors()
            .map(|folder| folder.join("Cargo.toml"))
            .find(|path| path.is_file())
            .unwrap_or_else(|| directory.join("Cargo.toml")),
    };
    let message = failure.message.clone().unwrap_or_default();
    let location = Location::start_of(&manifest);
    let mut diagnostic = Diagnostic::error("spice.source.cargo", message, location);
    diagnostic.help.extend(failure.help.clone());
    diagnostic
}
