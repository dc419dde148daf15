//! `spice generate`.

use anstyle::{AnsiColor, Style};

use crate::analysis::{self, application_name};
use crate::arguments::SelectionArguments;
use crate::failure::{Failure, Outcome};
use crate::generation::Generation;
use crate::shell::{Shell, count};
use crate::writing::{self, Change, Options};

/// Once `--diff` has printed this many lines, it only names the remaining files.
const MOST_DIFF_LINES: usize = 2000;

/// Write each application's wiring into its `spicegen` folder
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// Write nothing; list what is out of date, and exit with 1 if anything is
    #[arg(long)]
    check: bool,
    /// As --check, and show the differences
    #[arg(long)]
    diff: bool,
    /// Replace edited and unowned files too, after backing them up
    #[arg(long, conflicts_with_all = ["check", "diff"])]
    force: bool,
    /// Take over the files generated when the package had this name
    #[arg(long, value_name = "PACKAGE", conflicts_with_all = ["check", "diff", "force"], value_parser = package_name)]
    relocate_module_from: Option<String>,
    #[command(flatten)]
    selection: SelectionArguments,
}

fn package_name(text: &str) -> Result<String, &'static str> {
    let is_allowed = |letter: char| letter.is_alphanumeric() || matches!(letter, '-' | '_');
    match !text.is_empty() && text.chars().all(is_allowed) {
        true => Ok(text.to_owned()),
        false => Err("a package's name has only letters, digits, `-` and `_`"),
    }
}

pub(super) fn execute(arguments: Arguments, shell: &mut Shell) -> Outcome {
    let selection = arguments.selection.to_selection()?;
    let analysis = analysis::plan(shell, &selection, arguments.selection.network)?;
    let applications = &analysis.applications;
    if applications.is_empty() {
        shell.warning("nothing to generate: no selected package has a `#[spicekit::application]`");
        return Ok(());
    }
    let options = Options {
        force: arguments.force,
        previous_package: arguments.relocate_module_from.as_deref(),
    };
    if let Some(name) = options.previous_package
        && applications
            .iter()
            .all(|application| application.package == name)
    {
        return Err(
            Failure::usage(format!("`{name}` is the package's present name"))
                .with_help("give `--relocate-module-from` the name that it had before"),
        );
    }

    let generation = Generation::inspect(shell, applications, &analysis.target_directory, options)?;
    if arguments.check || arguments.diff {
        return check(shell, &generation, arguments.diff);
    }
    let mut targets = generation.targets.iter();
    let is_relocated = targets.any(|target| target.inspection.is_relocated);
    generation.write(shell)?;
    // This is no error, so that the same command can finish a relocation that was interrupted.
    if let Some(name) = options.previous_package.filter(|_| !is_relocated) {
        shell.warning(format!(
            "nothing was relocated: no manifest names the package `{name}`"
        ));
    }
    Ok(())
}

fn check(shell: &mut Shell, generation: &Generation<'_>, with_diff: bool) -> Outcome {
    let mut differences = 0;
    let mut diff_lines = 0;
    for target in &generation.targets {
        let inspection = &target.inspection;
        for (path, change) in &inspection.changes {
            let path = shell.path(&target.folder.absolute(path));
            shell.print(Style::new().bold(), format!("{}: {path}", state(change)))?;
            if with_diff && diff_lines < MOST_DIFF_LINES {
                for line in writing::unified_diff(&path, change) {
                    shell.print(diff_style(&line), line)?;
                    diff_lines += 1;
                }
            }
        }
        if inspection.is_interrupted() {
            let path = shell.path(&target.folder.absolute(""));
            shell.print(Style::new().bold(), format!("interrupted: {path}"))?;
        }
        let found = inspection.changes.len() + usize::from(inspection.is_interrupted());
        if found == 0 && inspection.refusals.is_empty() {
            shell.status("Fresh", application_name(target.application));
        }
        differences += found;
    }
    if diff_lines >= MOST_DIFF_LINES {
        shell.note(format!("the diff stops at about {MOST_DIFF_LINES} lines"));
    }
    generation.report_refusals(shell)?;
    if differences == 0 {
        return Ok(());
    }
    let differences = count(differences, "difference");
    Err(
        Failure::new(format!("the generated code is out of date ({differences})"))
            .with_help("run `spice generate`"),
    )
}

fn state(change: &Change) -> &'static str {
    match (&change.current, &change.planned) {
        _ if change.needs_backup => "modified",
        (None, _) => "missing",
        (_, None) => "obsolete",
        _ => "stale",
    }
}

fn diff_style(line: &str) -> Style {
    match line.chars().next() {
        Some('+') => AnsiColor::Green.on_default(),
        Some('-') => AnsiColor::Red.on_default(),
        Some('@') => AnsiColor::Cyan.on_default(),
        _ => Style::new(),
    }
}
