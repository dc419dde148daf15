//! `spice stack`.

use std::collections::BTreeMap;

use anstyle::Style;
use serde::Serialize;
use spicekit_compiler::Analysis;
use spicekit_compiler::model::{Model, Provenance, Reason, StackId};
use spicekit_compiler::stack::{Digest, FormValues, Ref, RefKind, Value};

use super::verify::Format;
use crate::analysis::{self, application_name};
use crate::arguments::SelectionArguments;
use crate::failure::Outcome;
use crate::shell::Shell;

const SCHEMA: &str = "spice.stack/v1";

/// Show each Stack: its installations, forms, Refs and default beans
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// How to print the Stacks
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    selection: SelectionArguments,
}

#[derive(Serialize)]
struct Report<'a> {
    schema: &'static str,
    stacks: Vec<StackReport<'a>>,
}

#[derive(Serialize)]
struct StackReport<'a> {
    id: &'a str,
    owner: &'a str,
    digest: Digest,
    package: &'a str,
    /// None in a library.
    application: Option<String>,
    main: bool,
    installations: Vec<InstallationReport<'a>>,
}

#[derive(Serialize)]
struct InstallationReport<'a> {
    id: &'a str,
    version: &'a str,
    digest: Digest,
    legacy: bool,
    depends_on: &'a [String],
    forms: &'a [FormValues],
    compiled: &'a BTreeMap<String, Value>,
    refs: Vec<Ref>,
    agent_extensions: &'a [String],
    beans: Vec<BeanReport<'a>>,
}

#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
struct BeanReport<'a> {
    name: &'a str,
    /// None for a route.
    r#type: Option<&'a str>,
    state: &'static str,
    reason: Option<String>,
}

pub(super) fn execute(arguments: Arguments, shell: &mut Shell) -> Outcome {
    let analysis = analysis::analyze(shell, &arguments.selection.to_selection()?)?;
    analysis::report(shell, &analysis)?;
    let stacks = gather(&analysis);
    if let Format::Json = arguments.format {
        shell.print_json(&Report {
            schema: SCHEMA,
            stacks,
        })?;
        return Ok(());
    }
    if stacks.is_empty() {
        shell.warning("no selected package declares a Stack");
    }
    for (index, stack) in stacks.iter().enumerate() {
        if index > 0 {
            shell.print(Style::new(), "")?;
        }
        print_stack(shell, stack)?;
    }
    Ok(())
}

fn gather(analysis: &Analysis) -> Vec<StackReport<'_>> {
    let applications = analysis.applications.iter();
    let applications =
        applications.map(|found| (&found.package, Some(application_name(found)), &*found.model));
    let libraries = analysis.library_models.iter();
    let libraries = libraries.map(|(package, model)| (package, None, &**model));
    let mut reports = Vec::new();
    for (package, application, model) in applications.chain(libraries) {
        for (index, stack) in model.stacks.iter().enumerate() {
            let definition = &stack.definition;
            reports.push(StackReport {
                id: &definition.id,
                owner: &definition.owner,
                digest: definition.digest,
                package,
                application: application.clone(),
                main: stack.is_main,
                installations: (0..definition.installations.len())
                    .map(|place| installation(model, index, place, application.is_some()))
                    .collect(),
            });
        }
    }
    reports
}

/// Which defaults are active is up to an application, so a library lists none.
fn installation(
    model: &Model,
    stack: StackId,
    place: usize,
    with_beans: bool,
) -> InstallationReport<'_> {
    let definition = &model.stacks[stack].definition;
    let installation = &definition.installations[place];
    let offers = RefKind::ALL.iter().flat_map(|&kind| {
        let ids = installation.offers(kind).into_iter();
        ids.flat_map(move |id| definition.resolve_all(kind, id))
    });
    let is_own = |origin: &Provenance| {
        with_beans && origin.stack_id == stack && origin.installation == place
    };
    InstallationReport {
        id: &installation.id,
        version: &installation.version,
        digest: installation.digest,
        legacy: installation.legacy,
        depends_on: &installation.depends_on,
        forms: &installation.forms,
        compiled: &installation.compiled,
        refs: offers
            .filter(|found| found.package == installation.id)
            .collect(),
        agent_extensions: &installation.agent_extensions,
        beans: defaults(model, is_own),
    }
}

fn defaults(model: &Model, is_own: impl Fn(&Provenance) -> bool) -> Vec<BeanReport<'_>> {
    let beans = model.beans.iter();
    let active = beans
        .filter(|bean| bean.provenance.as_ref().is_some_and(&is_own))
        .map(|bean| BeanReport {
            name: &bean.name,
            r#type: Some(&bean.ty().display),
            state: "active",
            reason: None,
        });
    let omissions = model.omissions.iter();
    let omitted = omissions
        .filter(|left| is_own(&left.provenance))
        .map(|left| BeanReport {
            name: &left.name,
            r#type: left.ty.as_ref().map(|ty| ty.display.as_str()),
            state: match left.reason {
                Reason::Replaced(_) | Reason::Yielded(_) => "backed-off",
                Reason::Unused => "unused",
                _ => "dropped",
            },
            reason: Some(left.reason.to_string()),
        });
    let mut reports: Vec<_> = active.chain(omitted).collect();
    reports.sort();
    reports
}

fn print_stack(shell: &mut Shell, stack: &StackReport<'_>) -> Outcome {
    let role = match (&stack.application, stack.main) {
        (Some(application), true) => format!("the main Stack of {application}"),
        (Some(application), false) => format!("a further Stack of {application}"),
        (None, _) => format!("a Stack of the library {}", stack.package),
    };
    let title = format!("{}::{}, {role}", stack.owner, stack.id);
    shell.print(Style::new().bold(), title)?;
    shell.print(Style::new(), format!("  digest {}", stack.digest))?;
    for installation in &stack.installations {
        let mark = if installation.legacy { " (legacy)" } else { "" };
        let title = format!("  {} {}{mark}", installation.id, installation.version);
        shell.print(Style::new().bold(), title)?;
        for (label, text) in rows(installation) {
            shell.print(Style::new(), format!("    {label:<9} {text}"))?;
        }
    }
    Ok(())
}

fn rows(installation: &InstallationReport<'_>) -> Vec<(&'static str, String)> {
    let mut rows = vec![("digest", installation.digest.to_string())];
    let needs = installation.depends_on.iter();
    rows.extend(needs.map(|id| ("after", id.clone())));
    rows.extend(installation.forms.iter().map(|form| {
        let arguments = form.arguments.iter();
        let arguments = arguments.map(|(name, value)| format!("{name} = {value}"));
        let parts: Vec<String> = form.name.iter().cloned().chain(arguments).collect();
        ("form", format!("{}({})", form.form, parts.join(", ")))
    }));
    let compiled = installation.compiled.iter();
    rows.extend(
        compiled.map(|(name, value)| ("compiled", format!("{} = {value}", name.escape_debug()))),
    );
    let refs = installation.refs.iter();
    rows.extend(refs.map(|found| ("ref", format!("{} {}", found.kind, found.id))));
    let extensions = installation.agent_extensions.iter();
    rows.extend(extensions.map(|name| ("extension", name.clone())));
    rows.extend(installation.beans.iter().map(|bean| {
        let state = bean.reason.as_deref().unwrap_or("is active");
        match bean.r#type {
            Some(ty) => ("bean", format!("{}: {ty} {state}", bean.name)),
            None => ("route", format!("{} {state}", bean.name)),
        }
    }));
    rows
}
