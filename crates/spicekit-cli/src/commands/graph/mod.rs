//! `spice graph`.

mod diagrams;
mod gathering;
mod groups;
mod page;
mod picture;

use std::path::PathBuf;

use anstyle::Style;
use anyhow::Context;
use spicekit_compiler::{Analysis, Application};

use self::diagrams::Diagram;
use self::picture::Picture;
use crate::analysis::{self, application_name};
use crate::arguments::SelectionArguments;
use crate::failure::{Failure, Outcome};
use crate::shell::Shell;

/// What Mermaid draws unless its host raises `maxEdges` and `maxTextSize`.
const MERMAID_ARROWS: usize = 500;
const MERMAID_CHARACTERS: usize = 50_000;

/// Draw an application's beans, as a diagram or as a page to explore
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// How to print the graph
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Draw only this module or bean, and its direct neighbours
    #[arg(long, value_name = "NAME")]
    focus: Option<String>,
    /// Write one self-contained page, to FILE or else to spice-graph.html
    #[arg(
        long,
        value_name = "FILE",
        num_args = 0..=1,
        default_missing_value = "spice-graph.html",
        conflicts_with_all = ["format", "focus"]
    )]
    html: Option<PathBuf>,
    #[command(flatten)]
    selection: SelectionArguments,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    #[default]
    Mermaid,
    Dot,
    Json,
}

pub(super) fn execute(arguments: Arguments, shell: &mut Shell) -> Outcome {
    if arguments.format == Format::Json && arguments.focus.is_some() {
        return Err(Failure::usage(
            "`--focus` is for diagrams; the JSON is always whole",
        ));
    }
    let analysis = analysis::analyze(shell, &arguments.selection.to_selection()?)?;
    analysis::report(shell, &analysis)?;
    let picture = gathering::gather(only_application(&analysis)?);
    let focus = arguments.focus.as_deref();
    match (arguments.html, arguments.format) {
        (Some(path), _) => {
            std::fs::write(&path, page::render(&picture)?)
                .with_context(|| format!("could not write `{}`", path.display()))?;
            shell.status("Wrote", path.display());
        }
        (None, Format::Json) => shell.print_json(&picture)?,
        (None, Format::Dot) => shell.print(Style::new(), Diagram::new(&picture, focus)?.dot())?,
        (None, Format::Mermaid) => print_mermaid(shell, &picture, focus)?,
    }
    Ok(())
}

fn print_mermaid(shell: &mut Shell, picture: &Picture, focus: Option<&str>) -> Outcome {
    let diagram = Diagram::new(picture, focus)?;
    let text = diagram.mermaid();
    if diagram.arrow_count() > MERMAID_ARROWS || text.len() > MERMAID_CHARACTERS {
        shell.warning(format!(
            "by default, Mermaid draws at most {MERMAID_ARROWS} arrows and {MERMAID_CHARACTERS} \
             characters, and this diagram has more"
        ));
        shell.help("draw a part with `--focus NAME`, or explore it all with `--html FILE`");
    }
    Ok(shell.print(Style::new(), text)?)
}

fn only_application(analysis: &Analysis) -> Outcome<&Application> {
    let all = &analysis.applications;
    match &all[..] {
        [only] => Ok(only),
        [] => Err(Failure::new("no selected package has an application")
            .with_help("a graph starts from a `main` that is marked `#[application]`")),
        _ => {
            let names: Vec<String> = all.iter().map(application_name).collect();
            let message = format!("there are several applications: {}", names.join(", "));
            Err(Failure::usage(message).with_help("choose one with `--package` or `--bin`"))
        }
    }
}
