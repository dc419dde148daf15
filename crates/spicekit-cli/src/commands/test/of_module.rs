//! Choosing the tests of a module and of its dependencies.
//!
//! A test binary filters by substring, which cannot tell `orders` from `orders_archive`, from
//! `other::orders` or from a module nested in it. So each crate's tests are listed, each test goes
//! to the longest root above it, and those of the wanted modules are run by their exact names.
//! Integration tests are placed as if their crate were the module's.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use spicekit_compiler::modules::{Module, ModuleGraph};
use spicekit_compiler::{Analysis, Selection};

use super::{Arguments, Run};
use crate::cargo::testing::{self, Suite};
use crate::commands::modules::graphs;
use crate::failure::{Failure, Outcome};
use crate::shell::{Shell, count};

/// How many bytes of names go on one command line. Windows allows 32,767 characters in all.
const NAME_BYTES_PER_RUN: usize = 24_000;

/// Compiles the crates that hold the modules, and returns the runs, dependencies first.
pub(super) fn runs(
    shell: &mut Shell,
    analysis: &Analysis,
    id: &str,
    selection: &Selection,
    arguments: &Arguments,
) -> Outcome<Vec<Run>> {
    let network = arguments.selection.network;
    let filter = arguments.filter.as_deref();
    // Beside our `--exact`, the test binary would skip only a whole name.
    let options = &arguments.harness_options;
    let is_exact = options.iter().any(|option| option == "--exact");
    let is_skipped = |name: &str| {
        let mut parts = options.iter().filter_map(|it| it.strip_prefix("--skip="));
        !is_exact && parts.any(|part| name.contains(part))
    };
    let graph = graphs::union(analysis)?;
    let focused = graphs::focus(&graph, id)?;
    let packages = testing::local_packages(shell, selection, network)?;
    let mut crates = BTreeMap::new();
    let mut test_targets = BTreeMap::new();
    let mut runs = Vec::new();
    for module in &focused.modules {
        let package = &module.site.file.package;
        let Some(of_package) = packages.get(package) else {
            let id = &module.id;
            shell.warning(format!(
                "`{id}` is not tested, since `{package}` is no local package"
            ));
            continue;
        };
        let (suite, names) = match crates.entry((package, &module.binary)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let suite = Suite::of_crate(of_package.clone(), module.binary.clone(), network);
                let names = suite.list(shell)?;
                place.insert((suite, names))
            }
        };
        let targets = match test_targets.entry(package) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let list =
                    |(target, suite): (String, Suite)| Ok((target, suite.list(shell)?, suite));
                let targets = Suite::of_test_targets(of_package, network)?.into_iter();
                place.insert(targets.map(list).collect::<Outcome<Vec<_>>>()?)
            }
        };
        let integration =
            (targets.iter()).map(|(target, names, suite)| (Some(target.as_str()), names, suite));
        for (target, names, suite) in std::iter::once((None, &*names, &*suite)).chain(integration) {
            let chosen: Vec<&String> = (names.iter())
                .filter(|name| filter.is_none_or(|filter| name.contains(filter)))
                .filter(|name| !is_skipped(name) && owns(&graph, module, target, name))
                .collect();
            let within = target
                .map(|name| format!(" in `{name}`"))
                .unwrap_or_default();
            let tests = count(chosen.len(), "test");
            let mut announcement = Some(format!("{} ({tests}{within})", module.id));
            runs.extend(batches(&chosen).into_iter().map(|filters| Run {
                announcement: announcement.take(),
                suite: suite.clone(),
                filters,
            }));
        }
    }
    if runs.is_empty() {
        let message = format!("`{id}` and its dependencies have no test");
        match filter {
            Some(filter) => return Err(Failure::new(format!("{message} that matches `{filter}`"))),
            None => shell.warning(message),
        }
    }
    Ok(runs)
}

/// Whether a test of the module's crate, or of this test target of its package, is the module's.
/// Analysis does not see `#[cfg(test)]` modules, so this goes by the roots and not by the members.
fn owns(graph: &ModuleGraph, module: &Module, target: Option<&str>, test: &str) -> bool {
    let rivals = || {
        graph.modules.iter().filter(|other| match target {
            None => graphs::is_in_same_crate(module, other),
            Some(_) => module.site.file.package == other.site.file.package,
        })
    };
    // A test's name lacks the crate's, and ends with a function, which may be named as a module is.
    let mut place = segments(test);
    place.pop();
    let is_own = |place: &[&str]| {
        let depth = |candidate: &Module| {
            let root = &segments(&candidate.id)[1..];
            place.starts_with(root).then_some(root.len())
        };
        depth(module).is_some_and(|own| rivals().all(|other| depth(other) <= Some(own)))
    };
    let Some(target) = target.map(|name| name.replace('-', "_")) else {
        return is_own(&place);
    };
    // `tests/orders.rs` stands for `orders`, whereas `tests/it/main.rs` stands for the crate.
    let mut parents = parents_of(&target, rivals());
    if !parents.is_empty() {
        place.insert(0, &target);
    } else if let Some(first) = place.first() {
        parents = parents_of(first, rivals());
    }
    match parents.is_empty() {
        true => is_own(&place),
        false => (parents.iter()).any(|parent| is_own(&[parent.as_slice(), &place].concat())),
    }
}

/// Where in the crate a name is meant: at its top if a root's path begins so, and otherwise
/// above each root that has the name.
fn parents_of<'a>(name: &str, modules: impl Iterator<Item = &'a Module>) -> Vec<Vec<&'a str>> {
    let mut parents = Vec::new();
    for module in modules {
        match &segments(&module.id)[1..] {
            [first, ..] if *first == name => return vec![Vec::new()],
            [parent @ .., last] if *last == name => parents.push(parent.to_vec()),
            _ => {}
        }
    }
    parents
}

fn segments(path: &str) -> Vec<&str> {
    let names = path.split("::");
    names.map(|name| name.trim_start_matches("r#")).collect()
}

/// The filters of as few runs as can hold the names. No name makes no run, which would run all.
fn batches(names: &[&String]) -> Vec<Vec<String>> {
    let longest = names.iter().map(|name| name.len()).max().unwrap_or(0);
    let batch = |names: &[&String]| {
        let names = names.iter().map(|name| name.as_str());
        let words = std::iter::once("--exact").chain(names);
        words.map(str::to_owned).collect()
    };
    let size = (NAME_BYTES_PER_RUN / (longest + 1)).max(1);
    names.chunks(size).map(batch).collect()
}
