//! `spice explain`.

mod beans;
mod defaults;
mod generated;

use anstyle::Style;
use spicekit_compiler::site::Site;
use spicekit_compiler::{Analysis, codes, nearest};

use crate::analysis::{self, application_name};
use crate::arguments::SelectionArguments;
use crate::failure::{Failure, Outcome};
use crate::shell::Shell;

pub(super) use beans::{reason_for_choice, traits_of};
pub(super) use defaults::of_bean as origin_of;

const WIDTH: usize = 80;

/// Explain a bean, a type, a diagnostic code or a generated line
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// A bean's name, a type, a code such as `spice.graph.cycle`, or a generated `FILE:LINE`
    subject: String,
    #[command(flatten)]
    selection: SelectionArguments,
}

pub(super) fn execute(arguments: Arguments, shell: &mut Shell) -> Outcome {
    let subject = arguments.subject.trim();
    if subject.starts_with("spice.") {
        return explain_code(shell, subject);
    }
    let selection = arguments.selection.to_selection()?;
    if let Some((file, line)) = generated::parse(subject) {
        return generated::explain(shell, &selection, file, line);
    }
    let analysis = analysis::analyze(shell, &selection)?;
    if analysis.has_errors() {
        analysis::report(shell, &analysis)?;
    }
    explain_beans(shell, &analysis, subject)
}

fn explain_code(shell: &mut Shell, id: &str) -> Outcome {
    let Some(code) = codes::find(id) else {
        let failure = Failure::new(format!("there is no diagnostic code `{id}`"));
        let near = nearest(id, codes::all().into_iter().map(|code| code.id));
        return Err(with_suggestion(
            failure,
            near,
            "codes look like `spice.graph.cycle`",
        ));
    };
    shell.print(Style::new().bold(), code.id)?;
    for line in textwrap::wrap(code.explanation, WIDTH) {
        shell.print(Style::new(), line)?;
    }
    Ok(())
}

fn explain_beans(shell: &mut Shell, analysis: &Analysis, subject: &str) -> Outcome {
    let mut paragraphs = Vec::new();
    for application in &analysis.applications {
        let place = |site: &Site| position(shell, site);
        for mut lines in beans::describe(&application.model, subject, &place) {
            if analysis.applications.len() > 1 {
                lines[0] += &format!(" in {}", application_name(application));
            }
            paragraphs.push(lines);
        }
    }
    if paragraphs.is_empty() {
        let failure = Failure::new(format!(
            "no application has a bean or a type named `{subject}`"
        ));
        let names = analysis
            .applications
            .iter()
            .flat_map(|application| beans::subjects(&application.model));
        return Err(with_suggestion(
            failure,
            nearest(subject, names),
            "give a bean's name, or a type such as `dyn Mailer`",
        ));
    }
    for (index, lines) in paragraphs.iter().enumerate() {
        if index > 0 {
            shell.print(Style::new(), "")?;
        }
        shell.print(Style::new().bold(), &lines[0])?;
        for line in &lines[1..] {
            shell.print(Style::new(), line)?;
        }
    }
    Ok(())
}

pub(super) fn with_suggestion(failure: Failure, near: Option<&str>, otherwise: &str) -> Failure {
    failure.with_help(near.map_or_else(
        || otherwise.to_owned(),
        |near| format!("did you mean `{near}`?"),
    ))
}

fn position(shell: &Shell, site: &Site) -> String {
    let location = site.locate();
    let start = location.range.start;
    format!(
        "{}:{}:{}",
        shell.path(&location.path),
        start.line,
        start.column
    )
}
