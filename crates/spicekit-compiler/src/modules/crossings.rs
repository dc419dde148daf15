//! Picks out the paths that lead from one module into another.

use rustc_hash::FxHashSet;
use spicekit_source::{CrateId, ModuleId, Reference};

use super::ownership::Ownership;
use crate::{context::Context, site::Site};

/// A path that leads out of its module and into another.
pub(super) struct Crossing {
    pub(super) reference: Reference,
    pub(super) site: Site,
    /// The root of the module that has the path.
    pub(super) user: ModuleId,
    /// The root of the module that it leads into.
    pub(super) used: ModuleId,
    /// The Rust module whose name it relies on.
    pub(super) to: ModuleId,
}

/// The crossings of these crates, by Rust module and position.
pub(super) fn find(
    context: &Context<'_>,
    ownership: &Ownership<'_>,
    crates: &[CrateId],
) -> Vec<Crossing> {
    let program = context.program;
    let references = program.references(crates);
    // After `use crate::payments;`, the path `payments::spi::Gateway` needs only `spi`.
    let prefixes: FxHashSet<(ModuleId, ModuleId)> = references
        .iter()
        .filter_map(|reference| match reference.modules[..] {
            [(_, first), _, ..] => Some((reference.from, first)),
            _ => None,
        })
        .collect();
    let crossing = |reference: Reference| {
        let user = ownership.owner(reference.from)?;
        let to = relied_on(ownership, user, &reference);
        let used = ownership.owner(to).filter(|&used| used != user)?;
        let is_prefix = reference.imports_module
            && ownership.is_api(reference.to)
            && to == reference.to
            && prefixes.contains(&(reference.from, to));
        let site = context.site_in(program.module(reference.from).krate, reference.location);
        let is_declaration = ownership.marker(reference.from).is_some_and(|marker| {
            let call = &marker.site;
            call.file.path == site.file.path && call.span.range().contains(&site.span.range().start)
        });
        (!is_prefix && !is_declaration).then_some(Crossing {
            reference,
            site,
            user,
            used,
            to,
        })
    };
    references.into_iter().filter_map(crossing).collect()
}

/// What another module re-exports is that module's own API, unless it is an API by itself or a
/// third module's inside, which only its owner can open.
fn relied_on(ownership: &Ownership<'_>, user: ModuleId, reference: &Reference) -> ModuleId {
    let foreign_owner = |module| ownership.owner(module).filter(|&root| root != user);
    let mut importers = reference.importers.iter().copied();
    let Some(first) = importers.clone().find(|&it| foreign_owner(it).is_some()) else {
        return reference.to;
    };
    match foreign_owner(reference.to) {
        _ if !ownership.is_api(first) => first,
        _ if ownership.is_api(reference.to) => reference.to,
        Some(owner) => importers
            .find(|&importer| ownership.owner(importer) == Some(owner))
            .unwrap_or(reference.to),
        None => first,
    }
}
