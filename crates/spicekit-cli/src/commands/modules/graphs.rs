//! One graph of modules for all that is selected, and the part of it that a path names.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use spicekit_compiler::modules::{Module, ModuleGraph};
use spicekit_compiler::{Analysis, nearest};

use crate::failure::{Failure, Outcome};

pub(super) const NO_MODULES: &str = "no selected package declares a module";
pub(super) const HOW_TO_DECLARE: &str =
    "write `spicekit::module! {}` in a Rust module to make it the root of one";

/// The modules of every application and library. One that several of them reach is there once.
pub(crate) fn union(analysis: &Analysis) -> Outcome<ModuleGraph> {
    let applications = analysis.applications.iter();
    let models = applications
        .map(|application| &application.model)
        .chain(analysis.library_models.values());
    let mut modules = BTreeMap::new();
    let mut unassigned = BTreeSet::new();
    for model in models {
        unassigned.extend(&model.modules.unassigned);
        for module in &model.modules.modules {
            match modules.entry(&module.id) {
                Entry::Vacant(place) => drop(place.insert(module.clone())),
                Entry::Occupied(known) => merge(known.into_mut(), module)?,
            }
        }
    }
    let mut graph = ModuleGraph::default();
    graph.modules = modules.into_values().collect();
    graph.unassigned = unassigned.into_iter().cloned().collect();
    Ok(graph)
}

/// Two packages may turn on different features of a library, and so see different parts of it.
fn merge(known: &mut Module, other: &Module) -> Outcome {
    if !is_in_same_crate(known, other) {
        let [first, second] = [&*known, other].map(|module| module.site.file.portable_name());
        let message = format!(
            "`{}` is the path of modules in {first} and {second}",
            other.id
        );
        return Err(Failure::usage(message).with_help("select one with `-p`"));
    }
    unite(&mut known.members, &other.members, String::clone);
    unite(&mut known.interfaces, &other.interfaces, |interface| {
        interface.name.clone()
    });
    unite(&mut known.allowed, &other.allowed, Clone::clone);
    for theirs in &other.observed {
        if let Some(ours) = known
            .observed
            .iter_mut()
            .find(|ours| ours.api == theirs.api)
        {
            unite(&mut ours.edges, &theirs.edges, |edge| {
                (edge.from.clone(), edge.site.locate(), edge.to.clone())
            });
        }
    }
    unite(&mut known.observed, &other.observed, |used| {
        used.api.clone()
    });
    Ok(())
}

/// Adds what `ours` lacks, and sorts it.
fn unite<T: Clone, K: Ord>(ours: &mut Vec<T>, theirs: &[T], key: impl Fn(&T) -> K) {
    ours.extend_from_slice(theirs);
    ours.sort_by_cached_key(&key);
    ours.dedup_by_key(|item| key(item));
}

pub(crate) fn is_in_same_crate(left: &Module, right: &Module) -> bool {
    left.site.file.package == right.site.file.package && left.binary == right.binary
}

/// The module that the command line names and all that it depends on, dependencies first.
pub(crate) fn focus(graph: &ModuleGraph, id: &str) -> Outcome<ModuleGraph> {
    graph.focus(id).ok_or_else(|| {
        let failure = Failure::usage(format!("no module has the path `{id}`"));
        if graph.is_empty() {
            return failure.with_help(format!("{NO_MODULES}: {HOW_TO_DECLARE}"));
        }
        let ids = || graph.modules.iter().map(|module| module.id.as_str());
        let ending = format!("::{}", id.trim_start_matches("crate::"));
        let similar = ids().find(|known| known.ends_with(&ending));
        failure.with_help(
            match (graph.owner(id), similar.or_else(|| nearest(id, ids()))) {
                (Some(owner), _) => format!("it is a part of the module `{}`", owner.id),
                (None, Some(similar)) => format!("did you mean `{similar}`?"),
                (None, None) => "`spice modules` lists them".to_owned(),
            },
        )
    })
}
