//! The application's modules: what each owns, what it may use, and what it does use.
//!
//! The calls of `module!` and `named_interface!` say who owns each Rust module, and which ones are
//! APIs: roots and named interfaces. Every path in the source is then followed to the last Rust
//! module that it names. If that has another owner than the path itself, the path is a crossing,
//! which must end at an API that its module is allowed. The crossings must form no cycle.

mod allowed;
mod crossings;
mod cycles;
mod faults;
mod graph;
mod ownership;

use std::collections::{BTreeMap, BTreeSet};

pub use graph::{Api, Edge, Interface, Module, ModuleGraph, Observed};
use spicekit_sdk::Kind;
use spicekit_source::{CrateId, CrateKind, ModuleId, Program, syntax::ItemKind};

use self::{allowed::Allowed, crossings::Crossing, ownership::Ownership};
use crate::{
    annotations::{self, Contribution},
    codes::Code,
    context::Context,
    membership::{self, Members},
};

pub(crate) const CODES: &[&Code] = &[
    &allowed::ALLOWED,
    &cycles::CYCLE,
    &faults::INTERNAL,
    &faults::UNDECLARED,
    &ownership::DECLARATION,
];

/// Checks the modules of the crates that `roots` reach, and of the installed path crates. The
/// result counts only if no error was reported.
pub(crate) fn check(
    context: &Context<'_>,
    members: &Members<'_>,
    roots: impl IntoIterator<Item = CrateId>,
) -> ModuleGraph {
    let program = context.program;
    let own_crates = membership::reach(program, roots);
    let mut crates = own_crates.clone();
    crates.extend(members.editable(program));
    crates.sort();
    crates.dedup();
    let rust_modules = Vec::from_iter(crates.iter().flat_map(|&krate| program.modules(krate)));
    let markers = markers(context, members, &rust_modules);
    let checked = || {
        let ownership = context.stage(|| Ownership::read(context, &markers))?;
        if ownership.roots.is_empty() {
            return None;
        }
        let allowed = context.stage(|| allowed::read(context, &ownership))?;
        let crossings = crossings::find(context, &ownership, &crates);
        let on_cycles = cycles::check(context, &ownership, &allowed, &crossings);
        faults::report(context, &ownership, &allowed, &crossings, &on_cycles);
        let is_listed = |&module: &ModuleId| {
            let is_own = own_crates.contains(&program.module(module).krate);
            ownership.owner(module).is_some() || (is_own && !is_of_other_package(program, module))
        };
        let listed = Vec::from_iter(rust_modules.iter().copied().filter(is_listed));
        Some(describe(context, &ownership, &allowed, &crossings, &listed))
    };
    checked().unwrap_or_default()
}

/// Such code is left out of the unassigned modules, as it would be if it came from a registry.
fn is_of_other_package(program: &Program, module: ModuleId) -> bool {
    let (graph, krate) = (program.graph(), program.module(module).krate);
    graph.get(krate).package.id != graph.package().id
        && (membership::has_stable_wiring(program, krate)
            || membership::is_in_package(program, module))
}

/// The contributions that declare modules. A package that is not installed keeps its boundary.
fn markers(
    context: &Context<'_>,
    members: &Members<'_>,
    rust_modules: &[ModuleId],
) -> Vec<Contribution> {
    let program = context.program;
    let unread = rust_modules
        .iter()
        .filter(|module| !members.modules.contains(module));
    let calls = unread
        .flat_map(|&module| program.items(module))
        .filter(|&&item| {
            !program.is_plain(item) && matches!(program.item(item).kind, ItemKind::MacroCall { .. })
        });
    let further = annotations::collect(context, &[], &Vec::from_iter(calls.copied()));
    let is_marker =
        |found: &&Contribution| matches!(found.kind, Kind::Module | Kind::NamedInterface);
    let read = members
        .annotations
        .contributions
        .iter()
        .filter(is_marker)
        .filter(|found| {
            let module = program.module_of(found.item);
            members.modules.contains(&module) && rust_modules.contains(&module)
        });
    read.chain(further.contributions.iter().filter(is_marker))
        .cloned()
        .collect()
}

fn describe(
    context: &Context<'_>,
    ownership: &Ownership<'_>,
    allowed: &Allowed,
    crossings: &[Crossing],
    rust_modules: &[ModuleId],
) -> ModuleGraph {
    let program = context.program;
    let path = |module| ownership.path(module).to_owned();
    let mut members: BTreeMap<Option<ModuleId>, BTreeSet<String>> = BTreeMap::new();
    for &module in rust_modules {
        members
            .entry(ownership.owner(module))
            .or_default()
            .insert(path(module));
    }
    let mut observed: BTreeMap<ModuleId, BTreeMap<Api, Vec<Edge>>> = BTreeMap::new();
    for crossing in crossings {
        let of_module = observed.entry(crossing.user).or_default();
        of_module
            .entry(ownership.api(crossing.to))
            .or_default()
            .push(Edge {
                from: path(crossing.reference.from),
                to: path(crossing.to),
                site: crossing.site.clone(),
            });
    }
    let modules = ownership.roots.values().map(|&(root, marker)| {
        let krate = program.graph().get(program.module(root).krate);
        let interfaces = ownership
            .interfaces_of(root)
            .map(|(name, module, marker)| Interface {
                name: name.to_owned(),
                path: path(module),
                site: marker.site.clone(),
            });
        let allowed = BTreeSet::from_iter(allowed[&root].keys().map(|&to| ownership.api(to)));
        let observed = observed.remove(&root).into_iter().flatten();
        Module {
            id: path(root),
            site: marker.site.clone(),
            binary: (krate.kind == CrateKind::Binary).then(|| krate.target_name.clone()),
            doc: program.module(root).docs.clone(),
            members: members.remove(&Some(root)).into_iter().flatten().collect(),
            interfaces: interfaces.collect(),
            allowed: allowed.into_iter().collect(),
            observed: observed
                .map(|(api, edges)| Observed { api, edges })
                .collect(),
        }
    });
    ModuleGraph {
        modules: modules.collect(),
        unassigned: members.remove(&None).into_iter().flatten().collect(),
    }
}
