//! Describes what an application takes from its packages, and what it leaves.

use spicekit_compiler::model::{Bean, Model, Omission, Provenance, Reason, TypeName};
use spicekit_compiler::site::Site;

type Place<'a> = &'a dyn Fn(&Site) -> String;

/// Where a bean comes from, and which defaults it stands in for.
pub(crate) fn of_bean(model: &Model, bean: &Bean, place: Place<'_>) -> Vec<String> {
    let origin = bean
        .provenance
        .iter()
        .map(|provenance| origin(provenance, place));
    let displaced = model
        .omissions
        .iter()
        .filter(|default| match &default.reason {
            Reason::Replaced(rival) | Reason::Yielded(rival) => {
                rival.name == bean.name
                    && rival.site.locate() == bean.declaration.site.locate()
                    && default.provenance.further_stack() == bean.further_stack()
            }
            _ => false,
        });
    let displaced = displaced.map(|default| {
        format!(
            "  stands in for `{}` of {}{}",
            default.name,
            default.provenance,
            as_type(default)
        )
    });
    let withdrawn = model
        .omissions
        .iter()
        .filter(|default| is_of(default, bean));
    origin
        .chain(displaced)
        .chain(withdrawn.map(|default| fate(default, place)))
        .collect()
}

/// The defaults of a type that the application does not get.
pub(super) fn of_type(model: &Model, ty: &TypeName, place: Place<'_>) -> Vec<String> {
    let omitted = model
        .omissions
        .iter()
        .filter(|default| default.ty.as_ref().is_some_and(|own| own.key == ty.key));
    let lines = omitted.map(|default| {
        let Omission {
            name, provenance, ..
        } = default;
        format!(
            "  is not provided by `{name}` of {provenance}: it {}",
            reason(default, place)
        )
    });
    lines.collect()
}

/// A paragraph for each default of this name that is left out altogether.
pub(super) fn left_out(model: &Model, subject: &str, place: Place<'_>) -> Vec<Vec<String>> {
    let is_gone = |default: &&Omission| {
        default.name == subject && !model.beans.iter().any(|bean| is_of(default, bean))
    };
    let omitted: Vec<&Omission> = model.omissions.iter().filter(is_gone).collect();
    let paragraphs = omitted.chunk_by(|a, b| {
        a.provenance.stack_id == b.provenance.stack_id
            && a.declaration.symbol == b.declaration.symbol
    });
    let paragraphs = paragraphs.map(|omissions| {
        let Omission {
            declaration,
            provenance,
            ..
        } = omissions[0];
        let mut lines = vec![
            format!("default `{subject}`, left out"),
            format!(
                "  declared by `{}` at {}",
                declaration.symbol.label(),
                place(&declaration.site)
            ),
            origin(provenance, place),
        ];
        lines.extend(omissions.iter().map(|default| fate(default, place)));
        lines
    });
    paragraphs.collect()
}

fn is_of(default: &Omission, bean: &Bean) -> bool {
    default.declaration.symbol == bean.declaration.symbol
        && default.name == bean.name
        && bean
            .provenance
            .as_ref()
            .is_some_and(|own| own.stack_id == default.provenance.stack_id)
}

fn origin(provenance: &Provenance, place: Place<'_>) -> String {
    format!(
        "  comes from {provenance}, installed at {}",
        place(&provenance.site)
    )
}

fn fate(default: &Omission, place: Place<'_>) -> String {
    match &default.ty {
        Some(ty) => format!(
            "  is not offered as `{}`: it {}",
            ty.display,
            reason(default, place)
        ),
        None => format!("  is not served: it {}", reason(default, place)),
    }
}

fn as_type(default: &Omission) -> String {
    default
        .ty
        .iter()
        .map(|ty| format!(", as `{}`", ty.display))
        .collect()
}

fn reason(default: &Omission, place: Place<'_>) -> String {
    let reason = &default.reason;
    match reason {
        Reason::Replaced(rival) | Reason::Yielded(rival) | Reason::Controller(rival) => {
            format!("{reason} at {}", place(&rival.site))
        }
        Reason::Dropped(dependency) => {
            format!("{reason}, which it needs at {}", place(&dependency.site))
        }
        _ => reason.to_string(),
    }
}
