//! Warns of flattened fields that a path, a query or a form cannot fill.

use super::{
    requests::{Input, Source},
    shape::{Member, NamedType, Shape},
    well_known::BOOLEAN,
};
use crate::{codes::Code, context::Context};

pub(super) const FLATTENED: Code = Code {
    id: "spice.route.flattened",
    explanation: "serde hands the fields of a `#[serde(flatten)]` struct their values as they \
        came. In a path, a query or a form that is text, so a number, a `bool` or a list there \
        refuses valid requests. Write the fields out in one struct, or take a second `Query`.",
};

pub(super) fn check(context: &Context<'_>, types: &[NamedType], input: &Input) {
    if !matches!(input.source, Source::Path | Source::Query | Source::Form) {
        return;
    }
    let mut pending = Vec::from_iter(
        members(types, &input.shape)
            .iter()
            .filter(|it| it.is_flattened),
    );
    let mut seen = Vec::<*const Member>::new();
    while let Some(member) = pending.pop() {
        if seen.contains(&std::ptr::from_ref(member)) {
            continue;
        }
        seen.push(member);
        if member.is_flattened {
            pending.extend(members(types, &member.shape).iter().rev());
        } else if refuses_text(types, &member.shape) {
            let site = context.site(input.at.item, input.at.span);
            let message = "a flattened struct here has a field that cannot be read from text";
            let help = "write the struct's fields out, or take it as a second `Query`";
            return context.report(FLATTENED.warning(&site, message).help(help));
        }
    }
}

/// A shape without the names, options and newtypes around it, which can form a cycle.
fn bare<'a>(types: &'a [NamedType], shape: &'a Shape) -> Option<&'a Shape> {
    let inner = |shape: &&'a Shape| match shape {
        Shape::Named(named) => Some(&types[*named].shape),
        Shape::Option(inner) => Some(&**inner),
        Shape::Wrapper { member, .. } => Some(&member.shape),
        _ => None,
    };
    std::iter::successors(Some(shape), inner).take(32).last()
}

fn members<'a>(types: &'a [NamedType], shape: &'a Shape) -> &'a [Member] {
    match bare(types, shape) {
        Some(Shape::Struct(own)) => &own.members,
        _ => &[],
    }
}

fn refuses_text(types: &[NamedType], shape: &Shape) -> bool {
    matches!(
        bare(types, shape),
        Some(
            Shape::Integer { .. }
                | Shape::Number(_)
                | Shape::Fixed(BOOLEAN)
                | Shape::List(_)
                | Shape::Set(..)
        )
    )
}
