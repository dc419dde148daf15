//! `spice build`.

use spicekit_compiler::{Analysis, Selection};

use crate::arguments::SelectionArguments;
use crate::failure::Outcome;
use crate::generation::Generation;
use crate::shell::Shell;
use crate::writing::Options;
use crate::{analysis, cargo, library_wiring};

/// Generate, then compile with cargo
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    selection: SelectionArguments,
}

pub(super) fn execute(arguments: Arguments, shell: &mut Shell) -> Outcome {
    let selection = arguments.selection.to_selection()?;
    let network = arguments.selection.network;
    let analysis = analysis::plan(shell, &selection, network)?;
    let target_directory = &analysis.target_directory;
    Generation::inspect(
        shell,
        &analysis.applications,
        target_directory,
        Options::default(),
    )?
    .write(shell)?;
    library_wiring::refresh(shell, &selection, &analysis.applications, analysis::answer)?;
    for selection in separate_builds(selection, &analysis) {
        cargo::build(shell, &selection, network, &mut |_, _| {})?;
    }
    Ok(())
}

/// Cargo unites the features of packages that it builds together, but wiring is generated for the
/// features that a package has alone. So each package with an application gets its own build.
pub(super) fn separate_builds(selection: Selection, analysis: &Analysis) -> Vec<Selection> {
    let applications = analysis.applications.iter();
    let mut builds: Vec<Vec<String>> = applications
        .map(|application| vec![application.package.clone()])
        .collect();
    builds.dedup();
    let others = [&analysis.libraries[..], &analysis.skipped[..]].concat();
    builds.extend((!others.is_empty()).then_some(others));
    // Cargo refuses a feature or binary that none of the packages in a build has.
    if builds.len() < 2 || !selection.features.is_empty() || !selection.bins.is_empty() {
        return vec![selection];
    }
    let of_packages = |packages| Selection {
        packages,
        workspace: false,
        ..selection.clone()
    };
    builds.into_iter().map(of_packages).collect()
}
