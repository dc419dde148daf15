//! Finds and decodes the `PACKAGE` constants, and the places of their parts.

use rustc_hash::FxHashMap;
use spicekit_source::{
    ItemId,
    syntax::{ExprKind, ItemKind},
};
use spicekit_stack::{Declaration, FaultKind, Install, Manifest};

use super::faults;
use crate::{context::Context, literal, site::Site};

/// The manifests that the selected Cargo package itself defines.
fn own_manifests(context: &Context<'_>) -> Vec<ItemId> {
    let graph = context.program.graph();
    let crates = graph.binaries().iter().copied().chain(graph.library());
    let modules = crates.flat_map(|krate| context.program.modules(krate));
    modules
        .filter_map(|module| context.program.manifest_in(module))
        .collect()
}

/// The manifests that have been decoded so far.
#[derive(Default)]
pub(super) struct Manifests(FxHashMap<ItemId, Option<Manifest>>);

impl Manifests {
    pub(super) fn decode(&mut self, context: &Context<'_>, constant: ItemId) -> Option<Manifest> {
        let entry = self.0.entry(constant);
        entry
            .or_insert_with(|| literal::decode(context, constant, &[]))
            .clone()
    }

    /// Gives a package's author the faults that would meet anyone who installed it.
    pub(super) fn check_uninstalled(&mut self, context: &Context<'_>) {
        for constant in own_manifests(context) {
            if self.0.contains_key(&constant) {
                continue;
            }
            let Some(manifest) = self.decode(context, constant) else {
                continue;
            };
            let mut alone = Declaration::new("Alone", "author", [Install::new(manifest)]);
            alone.incomplete = true;
            let faults = spicekit_stack::compile_with(&alone, |_, _, _| None).err();
            for fault in faults.iter().flatten() {
                if !matches!(
                    fault.kind,
                    FaultKind::MissingForm | FaultKind::HandlerFailed
                ) {
                    context.report(faults::position_in_manifest(context, fault, constant));
                }
            }
        }
    }
}

/// Where a field of a manifest is written, or an entry of it, as nearly as can be told.
pub(super) fn field_site(
    context: &Context<'_>,
    constant: ItemId,
    field: &str,
    entry: Option<usize>,
) -> Site {
    let span = || {
        let ItemKind::Const { value, .. } = &context.program.item(constant).kind else {
            return None;
        };
        let ExprKind::Struct { fields, .. } = &value.kind else {
            return None;
        };
        let (_, value) = fields.iter().find(|(name, _)| name.text == field)?;
        Some(match (&value.kind, entry) {
            (ExprKind::List(entries), Some(index)) => entries.get(index).unwrap_or(value).span,
            _ => value.span,
        })
    };
    span().map_or_else(
        || context.name_site(constant),
        |span| context.site(constant, span),
    )
}
