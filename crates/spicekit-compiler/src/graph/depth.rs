//! Warns before a long chain of beans overflows rustc's check that they are `Send`.

use spicekit_source::{Type, syntax::ExprKind};

use crate::{
    codes::Code,
    context::Context,
    model::{Access, Model},
    target::Target,
};

pub(super) const DEEP: Code = Code {
    id: "spice.graph.deep",
    explanation: "To prove a bean `Send`, rustc follows each `Arc` that it holds, two steps a bean, \
        and gives up at the crate's `recursion_limit` (128 by default). Raise the limit in the \
        crate that holds `spicegen`, or put a trait between two beans of the chain.",
};

const DEFAULT_LIMIT: usize = 128;
/// The steps that the generated code and the last bean's own fields take.
const MARGIN: usize = 8;

pub(super) fn check(context: &Context<'_>, model: &Model, target: &Target) {
    let mut depths = vec![0_usize; model.beans.len()];
    for &id in &model.order {
        let held = model.beans[id].dependencies.iter().filter(|dependency| {
            matches!(dependency.access, Access::Shared | Access::Cloned)
                && !matches!(dependency.ty.key, Type::Dyn(_))
        });
        depths[id] = 1 + held
            .flat_map(|dependency| &dependency.chosen)
            .map(|offer| depths[offer.bean])
            .max()
            .unwrap_or(0);
    }
    let Some(&deepest) = model.order.iter().max_by_key(|&&id| depths[id]) else {
        return;
    };
    let program = context.program;
    let written = program
        .module(program.root(target.host))
        .attributes
        .iter()
        .find_map(|attribute| {
            match (attribute.path.as_ident()?, &attribute.value.as_ref()?.kind) {
                ("recursion_limit", ExprKind::Text(limit)) => limit.parse().ok(),
                _ => None,
            }
        });
    let needed = depths[deepest] * 2 + MARGIN;
    if needed > written.unwrap_or(DEFAULT_LIMIT) {
        let (bean, host) = (&model.beans[deepest], program.graph().get(target.host));
        context.report(
            DEEP.warning(
                &bean.declaration.site,
                format!(
                    "`{}` ends a chain of {} beans, which may be too deep for rustc",
                    bean.name, depths[deepest]
                ),
            )
            .help(format!(
                "put `#![recursion_limit = \"{}\"]` at the top of `{}`",
                needed.next_power_of_two(),
                crate::site::relative_path(&host.package.directory, &host.root_file),
            )),
        );
    }
}
