//! The rules between packages: duplicates, requirements, conflicts and ownership.

use std::collections::{BTreeMap, BTreeSet};

use super::{manifest::is_id, meets};
use crate::{
    CONTRACT, Dependency, Fault, FaultKind, Install, Part, Place, Provides, RefKind, wording,
};

/// For each package's id, the packages that it requires and where it says so.
pub(super) type Graph<'a> = BTreeMap<&'a str, BTreeMap<&'a str, Place>>;

/// One package's offer of something.
struct Offer<'a> {
    package: &'a str,
    /// That of the contract, or else of the package.
    version: &'a str,
    place: Place,
}

type Offers<'a> = BTreeMap<(RefKind, &'a str), Vec<Offer<'a>>>;

pub(super) fn check<'a>(
    installs: &'a [Install],
    incomplete: bool,
    faults: &mut Vec<Fault>,
) -> Graph<'a> {
    let mut sorted: Vec<_> = installs.iter().enumerate().collect();
    sorted.sort_by_key(|(_, install)| (&install.manifest.id, &install.manifest.version));
    let offers = offers(&sorted);
    let mut graph = Graph::new();
    let mut conflicting = BTreeSet::new();
    for &(index, Install { manifest, .. }) in &sorted {
        let package = manifest.id.as_str();
        let edges = graph.entry(package).or_default();
        if manifest.contract != CONTRACT {
            continue;
        }
        for (entry, dependency) in manifest.requires.iter().enumerate() {
            let place = Part::Manifest("requires", Some(entry)).of(index);
            match require(package, place, dependency, &offers) {
                Ok(providers) => edges.extend(providers.into_iter().map(|id| (id, place))),
                Err(fault) if incomplete && fault.kind == FaultKind::MissingDependency => {}
                Err(fault) => faults.push(*fault),
            }
        }
        for (entry, conflict) in manifest.conflicts.iter().enumerate() {
            let (kind, id, versions) = parts(conflict);
            for offer in offers.get(&(kind, id)).into_iter().flatten() {
                let other = offer.package;
                if other == package
                    || manifest.requires.contains(conflict)
                    || meets(offer.version, versions) != Some(true)
                    || !conflicting.insert((package.min(other), package.max(other)))
                {
                    continue;
                }
                let message = match kind {
                    RefKind::Package => {
                        format!("`{package}` conflicts with `{other}` {}", offer.version)
                    }
                    _ => format!(
                        "`{package}` conflicts with the {kind} `{id}`, which `{other}` provides"
                    ),
                };
                let place = Part::Manifest("conflicts", Some(entry)).of(index);
                let help = "install one of them, or put them in different Stacks";
                let fault = Fault::new(FaultKind::Conflict, place, message, help);
                faults.push(fault.related(offer.place, "it conflicts with this"));
            }
        }
    }
    for (&(kind, id), offers) in &offers {
        faults.extend(match kind {
            RefKind::Package => duplicate_package(id, offers),
            RefKind::Contract => None,
            _ => duplicate_owner(kind, id, offers, &conflicting),
        });
    }
    graph
}

/// What a dependency asks for, and the versions that it takes.
pub(super) fn parts(dependency: &Dependency<String>) -> (RefKind, &str, &str) {
    match dependency {
        Dependency::Package(id, versions) => (RefKind::Package, id, versions),
        Dependency::Contract(id, versions) => (RefKind::Contract, id, versions),
        Dependency::Service(id) => (RefKind::Service, id, "*"),
    }
}

fn offers<'a>(installs: &[(usize, &'a Install)]) -> Offers<'a> {
    let mut offers = Offers::new();
    for &(index, Install { manifest, .. }) in installs {
        let mut add = |kind, id: &'a String, version: &'a String, part: Part| {
            // An empty id is reported as such, and equals no other.
            if !id.is_empty() {
                let (package, place) = (manifest.id.as_str(), part.of(index));
                offers.entry((kind, id)).or_default().push(Offer {
                    package,
                    version,
                    place,
                });
            }
        };
        add(
            RefKind::Package,
            &manifest.id,
            &manifest.version,
            Part::Install,
        );
        if manifest.contract != CONTRACT {
            continue;
        }
        for (entry, provided) in manifest.provides.iter().enumerate() {
            let part = Part::Manifest("provides", Some(entry));
            match provided {
                Provides::Contract(id, version) => add(RefKind::Contract, id, version, part),
                Provides::Service(id) => add(RefKind::Service, id, &manifest.version, part),
            }
        }
        for (kind, field, ids) in [
            (RefKind::Operation, "operations", &manifest.operations),
            (RefKind::Action, "actions", &manifest.actions),
            (RefKind::Resource, "resources", &manifest.resources),
        ] {
            for (entry, id) in ids.iter().enumerate() {
                add(
                    kind,
                    id,
                    &manifest.version,
                    Part::Manifest(field, Some(entry)),
                );
            }
        }
    }
    offers
}

/// The packages that have to start before `package` for one requirement.
fn require<'a>(
    package: &str,
    place: Place,
    dependency: &'a Dependency<String>,
    offers: &Offers<'a>,
) -> Result<Vec<&'a str>, Box<Fault>> {
    let (kind, id, versions) = parts(dependency);
    let Some(candidates) = offers.get(&(kind, id)) else {
        if !is_id(id) {
            return Ok(Vec::new());
        }
        let (message, mut help) = match kind {
            RefKind::Package => (
                "is not installed",
                "add an `install` statement for it".to_owned(),
            ),
            _ => (
                "no installed package provides",
                "install a package that provides it".to_owned(),
            ),
        };
        let others = offers
            .keys()
            .filter(|(other, _)| *other == kind)
            .map(|(_, id)| *id);
        if let Some(near) = wording::nearest(id, others) {
            help += &format!("; the Stack has `{near}`, which is spelled differently");
        }
        let message = format!("`{package}` requires the {kind} `{id}`, which {message}");
        return Err(Fault::new(FaultKind::MissingDependency, place, message, help).into());
    };
    let fitting = candidates
        .iter()
        .filter(|offer| meets(offer.version, versions) != Some(false));
    let mut providers: Vec<_> = fitting.map(|offer| offer.package).collect();
    if !providers.is_empty() {
        // A package may use what it provides itself.
        providers.retain(|provider| kind == RefKind::Package || *provider != package);
        return Ok(providers);
    }
    let found = candidates.iter().map(|offer| match kind {
        RefKind::Package => format!("{} is installed", offer.version),
        _ => format!("`{}` provides {}", offer.package, offer.version),
    });
    let found = found.collect::<Vec<_>>().join(" and ");
    let message = format!("`{package}` requires the {kind} `{id}` at `{versions}`, but {found}");
    let help =
        format!("install a version that meets `{versions}`, or another release of `{package}`");
    let fault = Fault::new(FaultKind::IncompatibleDependency, place, message, help);
    let related = |fault: Fault, offer: &Offer<'_>| {
        fault.related(offer.place, format!("this is {}", offer.version))
    };
    Err(candidates.iter().fold(fault, related).into())
}

fn duplicate_package(id: &str, offers: &[Offer<'_>]) -> Option<Fault> {
    let mut places: Vec<_> = offers.iter().map(|offer| offer.place).collect();
    places.sort();
    let mut fault = Fault::new(
        FaultKind::DuplicatePackage,
        *places.get(1)?,
        format!("the package `{id}` is installed more than once"),
        "keep one `install` statement, with all the forms in its block",
    );
    places.remove(1);
    fault.related = places
        .into_iter()
        .map(|place| (place, "it is also installed here".into()))
        .collect();
    Some(fault)
}

fn duplicate_owner(
    kind: RefKind,
    id: &str,
    offers: &[Offer<'_>],
    conflicting: &BTreeSet<(&str, &str)>,
) -> Option<Fault> {
    let mut owners: Vec<_> = offers.iter().collect();
    owners.dedup_by_key(|offer| offer.package);
    // Two packages that are said to conflict often do so because they own the same things.
    if let [first, second] = owners[..]
        && conflicting.contains(&(first.package, second.package))
    {
        return None;
    }
    let (last, others) = owners
        .split_last()
        .filter(|(_, others)| !others.is_empty())?;
    let names = wording::list(owners.iter().map(|offer| offer.package), "and");
    let fault = Fault::new(
        FaultKind::DuplicateOwner,
        last.place,
        format!("the {kind} `{id}` is owned by {names}"),
        "install one of them, or put them in different Stacks",
    );
    Some(others.iter().fold(fault, |fault, offer| {
        fault.related(offer.place, format!("`{}` owns it too", offer.package))
    }))
}
