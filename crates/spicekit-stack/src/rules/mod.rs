//! Applies every rule to a declaration, in one pass.
//!
//! Each manifest is checked alone, then each block against its manifest, then the packages against
//! each other. A part that is at fault is given the benefit of the doubt from there on: a version
//! that cannot be read meets every requirement, a package that is installed twice does not compete
//! with itself, and nothing is missing while some name is unreadable. So one mistake is one fault.
//!
//! Packages are visited by id and forms are sorted, so the order in which they were written shows
//! only in the places of faults.

mod arguments;
mod forms;
mod manifest;
mod order;
mod portable;
mod relations;
mod settings;

use std::collections::BTreeMap;

pub(crate) use manifest::check as check_manifest;
pub use settings::SettingDefault;
use spicekit_sdk::HandlerId;

use crate::{
    Declaration, Definition, Fault, FaultKind, FormValues, Install, Installation, Part, Provides,
    Value, digest,
};

/// Compiles a Stack without running compile handlers, whose results are then empty.
pub fn compile(declaration: &Declaration) -> Result<Definition, Vec<Fault>> {
    compile_with(declaration, |_, _, _| Some(serde_json::Map::new().into()))
}

/// Compiles a Stack, or gives all its faults in the order of their places.
///
/// `run_handler` is called for each package that names a handler and whose block is sound. It gets
/// the index of the `install` statement, the handler, and the JSON of the sorted [`FormValues`]. It
/// returns the handler's result, or `None` if there is none.
pub fn compile_with(
    declaration: &Declaration,
    mut run_handler: impl FnMut(usize, &HandlerId, serde_json::Value) -> Option<serde_json::Value>,
) -> Result<Definition, Vec<Fault>> {
    let installs = &declaration.installs;
    let mut faults = Vec::new();
    let mut blocks = BTreeMap::new();
    let mut incomplete = declaration.incomplete;
    for (index, install) in installs.iter().enumerate() {
        let own = manifest::check(index, install);
        let spoils = |fields: &[&str]| {
            own.iter().any(|fault| {
                matches!(fault.place.part, Part::Manifest(field, _) if fields.contains(&field))
            })
        };
        incomplete |= spoils(&["contract", "id", "provides"]);
        if !spoils(&["contract", "forms"]) {
            let block = forms::check(index, install).and_then(|forms| {
                let compiled = match &install.manifest.handler {
                    Some(handler) if own.is_empty() => {
                        let result = run_handler(index, handler, serde_json::json!(forms));
                        portable::check(index, &install.manifest.id, result)
                            .map_err(|f| vec![*f])?
                    }
                    _ => BTreeMap::new(),
                };
                Ok((forms, compiled))
            });
            match block {
                Ok(block) => drop(blocks.insert(index, block)),
                Err(found) => faults.extend(found),
            }
        }
        faults.extend(own);
    }
    settings::check(installs, blocks.keys().copied(), &mut faults);
    let graph = relations::check(installs, incomplete, &mut faults);
    let order = order::sort(&graph, &mut faults);
    if !faults.is_empty() {
        return Err(without_repeats(installs, faults));
    }
    let mut by_id: BTreeMap<_, _> = blocks
        .into_iter()
        .map(|(index, block)| {
            (
                installs[index].manifest.id.as_str(),
                (&installs[index], block),
            )
        })
        .collect();
    let installations: Vec<_> = order
        .into_iter()
        .filter_map(|id| {
            let (install, (forms, compiled)) = by_id.remove(id)?;
            let depends_on = graph[id].keys().copied().map(String::from).collect();
            Some(installation(install, depends_on, forms, compiled))
        })
        .collect();
    Ok(Definition {
        id: declaration.id.clone(),
        owner: declaration.owner.clone(),
        digest: digest::of_stack(&declaration.id, &declaration.owner, &installations),
        installations,
    })
}

/// Sorts faults, and drops those that are only there again because their package is.
fn without_repeats(installs: &[Install], mut faults: Vec<Fault>) -> Vec<Fault> {
    faults.sort_by_key(|Fault { place, .. }| {
        let written = match place.part {
            Part::Install | Part::Manifest(..) => None,
            Part::Form(form) => Some((form, None)),
            Part::Argument(form, index) | Part::Value(form, index) => Some((form, Some(index))),
        };
        (place.install, written, place.part)
    });
    let mut first_installs = BTreeMap::new();
    faults.retain(|fault| {
        let package = &installs[fault.place.install].manifest.id;
        let of_package = matches!(fault.place.part, Part::Install | Part::Manifest(..));
        let first = first_installs.entry((package, fault.message.clone()));
        !of_package || *first.or_insert(fault.place.install) == fault.place.install
    });
    // With two blocks for one package, a form that one of them lacks may be in the other.
    let repeated = |index: usize| {
        let id = &installs[index].manifest.id;
        installs
            .iter()
            .filter(|other| other.manifest.id == *id)
            .count()
            > 1
    };
    faults.retain(|fault| {
        !matches!(
            fault.kind,
            FaultKind::MissingForm | FaultKind::DanglingReference
        ) || !repeated(fault.place.install)
    });
    faults
}

fn installation(
    install: &Install,
    depends_on: Vec<String>,
    forms: Vec<FormValues>,
    compiled: BTreeMap<String, Value>,
) -> Installation {
    let manifest = &install.manifest;
    let (mut contracts, mut services) = (BTreeMap::new(), Vec::new());
    for provided in manifest.provides.iter().cloned() {
        match provided {
            Provides::Contract(id, version) => drop(contracts.insert(id, version)),
            Provides::Service(id) => services.push(id),
        }
    }
    let sorted = |mut ids: Vec<String>| {
        ids.sort();
        ids
    };
    let package_digest = manifest.digest();
    Installation {
        id: manifest.id.clone(),
        version: manifest.version.clone(),
        legacy: install.legacy,
        package_digest,
        digest: digest::of_installation(package_digest, install.legacy, &forms, &compiled),
        depends_on,
        contracts,
        services: sorted(services),
        operations: sorted(manifest.operations.clone()),
        actions: sorted(manifest.actions.clone()),
        resources: manifest.resources.clone(),
        agent_extensions: manifest.agent_extensions.clone(),
        metadata: manifest.metadata.iter().cloned().collect(),
        forms,
        compiled,
    }
}

/// Whether a version meets a requirement, if both can be read. `*` takes pre-releases too.
fn meets(version: &str, requirement: &str) -> Option<bool> {
    let requirement = semver::VersionReq::parse(requirement).ok()?;
    let version = semver::Version::parse(version).ok()?;
    Some(requirement == semver::VersionReq::STAR || requirement.matches(&version))
}
