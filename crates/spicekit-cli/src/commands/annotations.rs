//! `spice annotations`.

use anstyle::Style;
use serde_json::{Value, json};
use spicekit_compiler::diagnostic::Report;
use spicekit_compiler::{Analysis, ListedAnnotation, Parameter, Request, nearest};

use super::verify::{Format, cargo_diagnostic};
use crate::analysis;
use crate::arguments::SelectionArguments;
use crate::failure::{Failure, Outcome};
use crate::shell::{Shell, count};

const SCHEMA: &str = "spice.annotations/v1";

/// List the annotations that a package can use, and where it uses them
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// Show only the annotation of this name or path, with all its documentation
    name: Option<String>,
    /// How to print the annotations
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    selection: SelectionArguments,
}

pub(super) fn execute(arguments: Arguments, shell: &mut Shell) -> Outcome {
    let selection = arguments.selection.to_selection()?;
    let request = Request {
        selection: selection.clone(),
        annotations: true,
        ..Request::default()
    };
    let mut analysis = match (analysis::answer(shell, request), arguments.format) {
        (Err(failure), Format::Json) => {
            let mut analysis = Analysis::default();
            analysis.diagnostics = vec![cargo_diagnostic(&failure, &selection)];
            shell.print_json(&document(&analysis))?;
            return Err(failure.silenced());
        }
        (outcome, _) => outcome?,
    };
    if let Some(name) = &arguments.name {
        keep_named(&mut analysis, name)?;
    }
    match arguments.format {
        Format::Text => {
            print_text(shell, &analysis, arguments.name.is_some())?;
            analysis::report(shell, &analysis)
        }
        Format::Json => {
            shell.print_json(&document(&analysis))?;
            match analysis.has_errors() {
                true => Err(Failure::already_reported()),
                false => Ok(()),
            }
        }
    }
}

fn keep_named(analysis: &mut Analysis, name: &str) -> Outcome {
    let is_named = |found: &ListedAnnotation| {
        found.descriptor.name == name || found.import.as_deref() == Some(name)
    };
    let all = || {
        analysis
            .annotations
            .iter()
            .flat_map(|listing| &listing.annotations)
    };
    // With errors, its descriptor may be the faulty one, and they say more.
    if !all().any(is_named) && !analysis.has_errors() {
        let help = match nearest(name, all().map(|found| found.descriptor.name.as_str())) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "`spice annotations` lists those that there are".to_owned(),
        };
        return Err(Failure::new(format!("there is no annotation `{name}`")).with_help(help));
    }
    for listing in &mut analysis.annotations {
        listing.annotations.retain(is_named);
    }
    analysis
        .annotations
        .retain(|listing| !listing.annotations.is_empty());
    Ok(())
}

fn print_text(shell: &mut Shell, analysis: &Analysis, in_full: bool) -> Outcome {
    if analysis.annotations.is_empty() && !analysis.has_errors() {
        shell.warning("no selected package depends on `spicekit`");
    }
    for listing in &analysis.annotations {
        let number = count(listing.annotations.len(), "annotation");
        shell.status("Listing", format!("{number} of {}", listing.package));
        for found in &listing.annotations {
            let name = found.import.as_ref().unwrap_or(&found.descriptor.name);
            shell.print(
                Style::new().bold(),
                format!("{name} ({} {})", found.package, found.version),
            )?;
            for line in details(shell, found, in_full) {
                shell.print(Style::new(), format!("  {line}").trim_end())?;
            }
            shell.print(Style::new(), "")?;
        }
    }
    Ok(())
}

fn details(shell: &Shell, found: &ListedAnnotation, in_full: bool) -> Vec<String> {
    let descriptor = &found.descriptor;
    let docs = found
        .declaration
        .docs
        .lines()
        .take_while(|line| in_full || !line.is_empty());
    let mut lines: Vec<String> = docs.map(str::to_owned).collect();
    let targets = Vec::from_iter(descriptor.targets.iter().map(|target| target.description()));
    let repeats = if descriptor.repeatable {
        " (repeatable)"
    } else {
        ""
    };
    lines.push(format!("on: {}{repeats}", targets.join(", ")));
    if in_full {
        lines.extend(descriptor.arguments.iter().map(argument_line));
    } else if !descriptor.arguments.is_empty() {
        let names = Vec::from_iter(
            descriptor
                .arguments
                .iter()
                .map(|argument| argument.name.as_str()),
        );
        lines.push(format!("arguments: {}", names.join(", ")));
    }
    if let Some(handler) = &descriptor.handler {
        let remark = match &found.handler_symbol {
            Some(symbol) => format!(" ({symbol})"),
            None if found.is_tool_listed => String::new(),
            None => " (the tool is not listed)".to_owned(),
        };
        lines.push(format!(
            "tool: {}, handler {}{remark}",
            handler.tool, handler.name
        ));
    }
    lines.extend(found.uses.iter().map(|each| {
        let location = each.site.locate();
        let (path, start) = (shell.path(&location.path), location.range.start);
        format!(
            "used: {path}:{}:{} {}",
            start.line,
            start.column,
            each.target.symbol.label()
        )
    }));
    lines
}

fn argument_line(argument: &Parameter) -> String {
    let value = match argument.allowed.is_empty() {
        true => argument.kind.description().to_owned(),
        false => argument.allowed.join(" | "),
    };
    let traits = [
        (argument.required, ", required"),
        (argument.positional, ", positional"),
        (argument.many, ", several"),
    ];
    let traits: String = traits
        .iter()
        .filter(|(holds, _)| *holds)
        .map(|(_, word)| *word)
        .collect();
    format!(
        "argument {}: {value}{traits}. {}",
        argument.name, argument.about
    )
}

/// The report of `spice verify`, under another schema and with the packages.
fn document(analysis: &Analysis) -> Value {
    let packages = analysis.annotations.iter().map(|listing| {
        let annotations = Vec::from_iter(listing.annotations.iter().map(entry));
        json!({ "name": listing.package, "annotations": annotations })
    });
    let summary = match analysis.has_errors() {
        true => format!("found {}", analysis::findings(analysis)),
        false => format!(
            "listed the annotations of {}",
            count(packages.len(), "package")
        ),
    };
    let mut document = json!(Report::new(&analysis.diagnostics, summary));
    document["schema"] = SCHEMA.into();
    document["packages"] = packages.collect();
    document
}

fn entry(found: &ListedAnnotation) -> Value {
    let descriptor = &found.descriptor;
    let handler = descriptor.handler.as_ref().map(|handler| {
        json!({
            "tool": handler.tool,
            "name": handler.name,
            "listed": found.is_tool_listed,
            "symbol": found.handler_symbol,
        })
    });
    let uses = found.uses.iter().map(|each| {
        let symbol = &each.target.symbol;
        json!({ "location": each.site.locate(), "symbol": symbol.id(), "label": symbol.label() })
    });
    json!({
        "name": descriptor.name,
        "import": found.import,
        "package": found.package,
        "version": found.version,
        "docs": found.declaration.docs,
        "location": found.declaration.site.locate(),
        "targets": descriptor.targets,
        "repeatable": descriptor.repeatable,
        "arguments": descriptor.arguments,
        "contributes": Vec::from_iter(descriptor.contributes.iter().map(|template| template.kind)),
        "handler": handler,
        "uses": Vec::from_iter(uses),
    })
}
