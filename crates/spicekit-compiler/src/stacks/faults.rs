//! Puts the faults of the rules at their places in the source.

use spicekit_source::{ItemId, Origin};
use spicekit_stack::{Fault, FaultKind, Part, Place};

use super::{installs::Statement, manifests::field_site};
use crate::{codes::Code, context::Context, diagnostic::Diagnostic, site::Site};

/// A code for each rule, but for a handler's failure, which has the code of its cause.
pub(crate) static RULES: std::sync::LazyLock<Vec<Code>> = std::sync::LazyLock::new(|| {
    let kinds = FaultKind::ALL.iter().copied();
    kinds
        .filter(|&kind| kind != FaultKind::HandlerFailed)
        .map(code)
        .collect()
});

fn code(kind: FaultKind) -> Code {
    Code {
        id: kind.code(),
        explanation: kind.explanation(),
    }
}

/// A fault stands where the application can mend it, and points to the manifests involved.
pub(super) fn position(
    context: &Context<'_>,
    fault: &Fault,
    statements: &[Statement<'_>],
) -> Diagnostic {
    let statement = &statements[fault.place.install];
    let package = &context
        .program
        .graph()
        .get(statement.source.krate(context))
        .package;
    if let Some(constant) = statement.manifest
        && fault.kind == FaultKind::InvalidManifest
        && package.origin == Origin::Path
    {
        return position_in_manifest(context, fault, constant);
    }
    let site = |place: Place| site(context, &statements[place.install], place.part);
    let mut diagnostic = match fault.place.part {
        Part::Manifest(..) => code(fault.kind)
            .error(&statement.site, &fault.message)
            .related(&site(fault.place), "its manifest says this")
            .help(&fault.help),
        _ => at(fault, &site(fault.place)),
    };
    for (place, role) in &fault.related {
        diagnostic = diagnostic.related(&site(*place), role);
    }
    let is_about_forms = matches!(
        fault.place.part,
        Part::Form(_) | Part::Argument(..) | Part::Value(..)
    );
    if is_about_forms
        && fault.related.is_empty()
        && let Some(constant) = statement.manifest
    {
        let declared = &statement.input.manifest.forms;
        let entry = match fault.place.part {
            Part::Form(form) | Part::Argument(form, _) | Part::Value(form, _) => declared
                .iter()
                .position(|known| known.name == statement.input.forms[form].name),
            _ => None,
        };
        let role = match entry {
            Some(_) => "the package declares the form here",
            None => "the package declares its forms here",
        };
        diagnostic = diagnostic.related(&field_site(context, constant, "forms", entry), role);
    }
    diagnostic
}

/// A fault that the package's author has to mend.
pub(super) fn position_in_manifest(
    context: &Context<'_>,
    fault: &Fault,
    constant: ItemId,
) -> Diagnostic {
    let site = |place: Place| match place.part {
        Part::Manifest(field, entry) => field_site(context, constant, field, entry),
        _ => context.name_site(constant),
    };
    let diagnostic = code(fault.kind).error(&site(fault.place), &fault.message);
    let related = fault.related.iter();
    related.fold(diagnostic.help(&fault.help), |diagnostic, (place, role)| {
        diagnostic.related(&site(*place), role)
    })
}

fn at(fault: &Fault, site: &Site) -> Diagnostic {
    let diagnostic = code(fault.kind).error(site, &fault.message);
    let is_name = |letter: char| letter == '_' || letter.is_alphanumeric();
    match (&fault.suggestion, fault.place.part) {
        (None, _) | (_, Part::Install) => diagnostic.help(&fault.help),
        (Some(name), _) if site.text().chars().all(is_name) => {
            diagnostic.suggest(&fault.help, site, name)
        }
        (Some(name), _) if site.text().starts_with('"') => {
            diagnostic.suggest(&fault.help, site, format!("{name:?}"))
        }
        _ => diagnostic.help(&fault.help),
    }
}

fn site(context: &Context<'_>, statement: &Statement<'_>, part: Part) -> Site {
    let here = &statement.site;
    match (part, statement.manifest) {
        (Part::Manifest(field, entry), Some(constant)) => {
            field_site(context, constant, field, entry)
        }
        (Part::Install | Part::Manifest(..), _) => here.clone(),
        (Part::Form(form), _) => here.with(statement.forms[form].name.span),
        (Part::Argument(form, argument), _) => here.with(statement.argument(form, argument)),
        (Part::Value(form, argument), _) => here.with(statement.value(form, argument)),
    }
}
