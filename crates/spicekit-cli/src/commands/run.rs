//! `spice run`.

use std::ffi::OsString;
use std::process::Command;

use spicekit_compiler::{Analysis, Application, Selection};

use crate::analysis::{self, application_name};
use crate::arguments::SelectionArguments;
use crate::failure::{Failure, Outcome};
use crate::generation::Generation;
use crate::shell::Shell;
use crate::writing::Options;
use crate::{cargo, launch, library_wiring};

pub(super) const CONFIGURATION_VARIABLE: &str = "SPICE_CONFIG_DIR";

/// Generate, compile and run an application
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// Arguments for the application
    #[arg(last = true)]
    arguments: Vec<OsString>,
    #[command(flatten)]
    selection: SelectionArguments,
}

pub(super) fn execute(arguments: Arguments, shell: &mut Shell) -> Outcome {
    let selection = arguments.selection.to_selection()?;
    let network = arguments.selection.network;
    let analysis = analysis::plan(shell, &selection, network)?;
    let application = choose(&analysis)?;
    let target_directory = &analysis.target_directory;
    let chosen = std::slice::from_ref(application);
    Generation::inspect(shell, chosen, target_directory, Options::default())?.write(shell)?;
    library_wiring::refresh(shell, &selection, chosen, analysis::answer)?;

    let selection = Selection {
        packages: vec![application.package.clone()],
        workspace: false,
        bins: vec![application.binary.clone()],
        ..selection
    };
    let mut private_copy = None;
    cargo::build(shell, &selection, network, &mut |binary, executable| {
        if binary == application.binary {
            private_copy = Some(launch::private_copy(executable, target_directory));
        }
    })?;
    let executable = private_copy.ok_or_else(|| {
        Failure::new(format!(
            "cargo built no executable for `{}`",
            application.binary
        ))
    })??;

    let mut command = Command::new(&executable);
    command.args(&arguments.arguments);
    if std::env::var_os(CONFIGURATION_VARIABLE).is_none() {
        command.env(CONFIGURATION_VARIABLE, &application.package_directory);
    }
    // The arguments are not shown, because `--set` may carry a secret.
    shell.status("Running", application_name(application));
    let Err(error) = launch::hand_over(command);
    let executable = shell.path(&executable);
    Err(Failure::new(format!(
        "could not run `{executable}`: {error}"
    )))
}

pub(super) fn choose(analysis: &Analysis) -> Outcome<&Application> {
    let applications = &analysis.applications[..];
    let defaults: Vec<_> = applications
        .iter()
        .filter(|found| found.is_default_run)
        .collect();
    match (applications, &defaults[..]) {
        ([only], _) | (_, &[only]) => Ok(only),
        ([], _) => Err(
            Failure::new("no selected package has an application to run").with_help(
                "depend on `spicekit`, and put this in `src/main.rs`:\n\n    \
             mod spicegen;\n\n    \
             #[spicekit::application]\n    \
             fn main() -> std::process::ExitCode {\n        \
             spicegen::main()\n    \
             }",
            ),
        ),
        _ => {
            let choices: Vec<String> = applications
                .iter()
                .map(|found| format!("    spice run -p {} --bin {}", found.package, found.binary))
                .collect();
            Err(
                Failure::usage("there are several applications to run").with_help(format!(
                    "set `default-run` in Cargo.toml, or choose one:\n{}",
                    choices.join("\n")
                )),
            )
        }
    }
}
