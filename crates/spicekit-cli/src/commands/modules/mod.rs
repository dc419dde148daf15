//! `spice modules`.

mod diagrams;
pub(super) mod graphs;
mod json;
mod text;

use anstyle::Style;
use spicekit_compiler::modules::ModuleGraph;

use crate::analysis;
use crate::arguments::SelectionArguments;
use crate::failure::Outcome;
use crate::shell::Shell;

/// Show the modules: what each owns, may use and does use
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// How to print the modules
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Only this module, and what it really depends on
    #[arg(long, value_name = "PATH")]
    focus: Option<String>,
    #[command(flatten)]
    selection: SelectionArguments,
}

#[derive(Debug, Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Mermaid,
    Plantuml,
}

/// What every format shows.
struct View {
    /// Its modules are sorted by id, with a focus too.
    graph: ModuleGraph,
    focus: Option<Focus>,
}

struct Focus {
    id: String,
    /// The ids of the modules, dependencies first.
    order: Vec<String>,
}

pub(super) fn execute(arguments: Arguments, shell: &mut Shell) -> Outcome {
    let analysis = analysis::analyze(shell, &arguments.selection.to_selection()?)?;
    analysis::report(shell, &analysis)?;
    let graph = graphs::union(&analysis)?;
    let view = match arguments.focus {
        Some(id) => focused_view(&graph, id)?,
        None => View { graph, focus: None },
    };
    if view.graph.is_empty() {
        shell.warning(graphs::NO_MODULES);
        shell.help(graphs::HOW_TO_DECLARE);
    }
    match arguments.format {
        Format::Text => text::print(shell, &view)?,
        Format::Json => shell.print_json(&json::report(&view))?,
        Format::Mermaid => shell.print(Style::new(), diagrams::mermaid(&view))?,
        Format::Plantuml => shell.print(Style::new(), diagrams::plantuml(&view))?,
    }
    Ok(())
}

fn focused_view(whole: &ModuleGraph, id: String) -> Outcome<View> {
    let mut graph = graphs::focus(whole, &id)?;
    let order = graph.modules.iter().map(|module| module.id.clone());
    let order = order.collect();
    graph.modules.sort_by(|left, right| left.id.cmp(&right.id));
    for module in &mut graph.modules {
        // What is allowed and not used may name a module that is left out.
        let observed = &module.observed;
        (module.allowed).retain(|api| observed.iter().any(|used| used.api == *api));
    }
    let focus = Some(Focus { id, order });
    Ok(View { graph, focus })
}
