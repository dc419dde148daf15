//! Finds the attributes under an inactive `cfg` that no configuration could make annotations.
//!
//! Names resolve only for the active configuration, so this goes by where a name could come from.
//! In doubt an attribute stays an annotation, which costs a regeneration but hides no bean.

use std::collections::BTreeSet;

use spicekit_lexical::{guard::CrateDigest, tokens};
use spicekit_source::{CrateGraph, CrateId, syntax::Path};

use crate::context::Context;

/// The paths that these digests took for annotations, and that are none in any of their crates.
pub(super) fn foreign_paths(
    context: &Context<'_>,
    digests: &[(CrateId, CrateDigest)],
) -> BTreeSet<String> {
    let (mut foreign, mut doubtful) = (BTreeSet::new(), BTreeSet::new());
    for (krate, digest) in digests {
        for (path, origins) in &digest.origins {
            if !doubtful.contains(path)
                && (origins.iter()).all(|origin| is_foreign(context, *krate, origin))
            {
                foreign.insert(path);
            } else {
                doubtful.insert(path);
            }
        }
    }
    (&foreign - &doubtful).into_iter().cloned().collect()
}

fn is_foreign(context: &Context<'_>, from: CrateId, origin: &str) -> bool {
    let graph = context.program.graph();
    let Some((first, rest)) = origin.split_once("::") else {
        return false;
    };
    match (context.facade(from), rest.strip_prefix("prelude::")) {
        (Some((facade, name)), Some(attribute)) if name == first => {
            is_absent_from_prelude(context, facade, attribute)
        }
        _ => (graph.get(from).dependencies.iter())
            .any(|other| other.name == first && !may_use_spicekit(graph, other.id)),
    }
}

/// The prelude's text names its annotations whatever features are on.
fn is_absent_from_prelude(context: &Context<'_>, facade: CrateId, name: &str) -> bool {
    let program = context.program;
    let prelude = program.resolve_module(program.root(facade), &Path::of_names(["prelude"]));
    prelude.is_some_and(|prelude| {
        let text = program.text(program.module(prelude).file);
        tokens(&text).all(|token| token.text(&text) != name)
    })
}

/// Whether a crate reaches one of ours, or has a feature by which it would.
fn may_use_spicekit(graph: &CrateGraph, krate: CrateId) -> bool {
    let (mut pending, mut seen) = (vec![krate], BTreeSet::new());
    while let Some(id) = pending.pop() {
        let krate = graph.get(id);
        let mut entries = krate.package.declared_features.values().flatten();
        if krate.package.framework || entries.any(|entry| entry.contains("spicekit")) {
            return true;
        }
        let dependencies = krate.dependencies.iter().map(|other| other.id);
        pending.extend(dependencies.filter(|&other| seen.insert(other)));
    }
    false
}
