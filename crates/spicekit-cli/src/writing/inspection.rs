//! Comparing a generated folder with a plan. Nothing here writes.

use std::collections::{BTreeMap, BTreeSet};

use spicekit_compiler::manifest;
use spicekit_compiler::plan::{MARKER, Plan};

use super::conflict;
use super::folder::{Folder, Kind, normalized};
use super::portable_name::{self, ancestors};
use super::provenance::Provenance;
use super::record::{INTENT_FILE_NAME, Record, read_manifests};
use super::refusal::{Reason, Refusal};
use super::step::TEMPORARY_SUFFIX;

/// What the user has allowed beyond the usual.
#[derive(Debug, Clone, Copy, Default)]
pub struct Options<'a> {
    /// Replace files that may hold handwritten text. They must be backed up first.
    pub force: bool,
    /// Accept a manifest written when the package had this name.
    pub previous_package: Option<&'a str>,
}

/// One file that differs from the plan.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    /// What it holds now, if it exists.
    pub current: Option<Vec<u8>>,
    /// What it should hold, if it should exist.
    pub planned: Option<String>,
    /// Whether only `--force` allows the change.
    pub needs_backup: bool,
}

/// How a generated folder differs from a plan.
#[derive(Debug, Default)]
pub struct Inspection {
    /// The files that differ, the manifest among them, by their path in the folder.
    pub changes: BTreeMap<String, Change>,
    /// What forbids those changes, by path.
    pub refusals: Vec<Refusal>,
    /// Whether the manifest was written under the package's previous name.
    pub is_relocated: bool,
    pub(super) record: Record,
    pub(super) has_intent: bool,
    pub(super) leftovers: Vec<String>,
    /// Innermost first.
    pub(super) emptied_folders: Vec<String>,
}

impl Inspection {
    /// Whether a run was stopped before it had finished.
    pub fn is_interrupted(&self) -> bool {
        self.has_intent || !self.leftovers.is_empty()
    }

    fn refuse(&mut self, path: String, reason: Reason) {
        self.refusals.push(Refusal { path, reason });
    }

    /// Notes that a file differs. `doubt` is whether it may hold something handwritten.
    fn change(&mut self, path: &str, current: Option<Vec<u8>>, planned: Option<&str>, doubt: bool) {
        let change = Change {
            current,
            planned: planned.map(str::to_owned),
            needs_backup: doubt,
        };
        self.changes.insert(path.to_owned(), change);
    }
}

type Listing = BTreeMap<String, Kind>;

/// Finds what must change for `folder` to match `plan`, and everything that forbids it.
pub fn inspect(folder: &Folder, plan: &Plan, options: Options<'_>) -> anyhow::Result<Inspection> {
    let mut inspection = Inspection::default();
    check_plan(folder, plan, &mut inspection);
    if inspection.refusals.is_empty() {
        check_surroundings(folder, &mut inspection)?;
    }
    if inspection.refusals.is_empty() {
        let listing = folder.list()?;
        let has_conflicts = compare_manifest(folder, plan, options, &listing, &mut inspection)?;
        // Without a manifest to go by, every file would be refused too, and hide the one cause.
        if inspection.refusals.is_empty() {
            compare_files(folder, plan, &listing, has_conflicts, &mut inspection)?;
            check_what_remains(folder, plan, listing, &mut inspection);
        }
    }
    let refusals = &mut inspection.refusals;
    refusals.retain(|refusal| !(options.force && refusal.reason.yields_to_force()));
    refusals.sort();
    refusals.dedup();
    Ok(inspection)
}

/// Every path that the plan needs, and whether it is a folder.
fn needed_paths(plan: &Plan) -> BTreeSet<(&str, bool)> {
    let files = plan.files.iter().map(|file| file.path.as_str());
    files
        .chain([manifest::FILE_NAME, INTENT_FILE_NAME])
        .flat_map(|path| {
            ancestors(path)
                .map(|above| (above, true))
                .chain([(path, false)])
        })
        .collect()
}

fn check_plan(folder: &Folder, plan: &Plan, inspection: &mut Inspection) {
    if let Some(fault) = portable_name::fault(&plan.directory) {
        return inspection.refuse(plan.directory.clone(), Reason::Unportable { fault });
    }
    for file in &plan.files {
        if let Some(fault) = portable_name::fault(&file.path) {
            inspection.refuse(folder.in_package(&file.path), Reason::Unportable { fault });
        }
    }
    let mut by_folded_name = BTreeMap::new();
    for (path, _) in needed_paths(plan) {
        if let Some(other) = by_folded_name.insert(path.to_lowercase(), path) {
            let reason = if other == path {
                let fault = "it would be both a file and a folder";
                Reason::Unportable { fault }
            } else {
                let other = folder.in_package(other);
                Reason::CaseCollision { other }
            };
            inspection.refuse(folder.in_package(path), reason);
        }
    }
}

fn check_surroundings(folder: &Folder, inspection: &mut Inspection) -> anyhow::Result<()> {
    let directory = folder.directory.as_str();
    for path in ancestors(directory).chain([directory]) {
        let reason = match folder.kind_in_package(path)? {
            None | Some(Kind::Folder) => continue,
            Some(Kind::Link) => Reason::Link,
            Some(Kind::File | Kind::Other) => Reason::Obstacle,
        };
        inspection.refuse(path.to_owned(), reason);
        return Ok(());
    }
    let module_file = format!("{directory}.rs");
    if folder.kind_in_package(&module_file)?.is_some() {
        inspection.refuse(module_file, Reason::ModuleFile);
    }
    Ok(())
}

/// Fills the record from the intent and the manifest, and says whether that has conflict markers.
fn compare_manifest(
    folder: &Folder,
    plan: &Plan,
    options: Options<'_>,
    listing: &Listing,
    inspection: &mut Inspection,
) -> anyhow::Result<bool> {
    let read = |path: &str| match listing.get(path) {
        Some(Kind::File) => folder.read(path),
        _ => Ok(None),
    };
    if let Some(intent) = read(INTENT_FILE_NAME)? {
        inspection.has_intent = true;
        // An intent that cannot be read vouches for nothing, which errs on the safe side.
        inspection.record = serde_json::from_slice(&intent).unwrap_or_default();
    }
    let planned = plan.manifest.to_json();
    let Some(bytes) = read(manifest::FILE_NAME)? else {
        inspection.change(manifest::FILE_NAME, None, Some(&planned), false);
        return Ok(false);
    };
    let text = normalized(&bytes);
    let target = &plan.manifest.target;
    let stored = read_manifests(&text, target, options.previous_package);
    if text != planned {
        inspection.change(
            manifest::FILE_NAME,
            Some(bytes),
            Some(&planned),
            stored.is_err(),
        );
    }
    match stored {
        Ok(manifests) => {
            for manifest in manifests {
                inspection.is_relocated |= manifest.target.package != target.package;
                inspection.record.add_manifest(&manifest);
            }
        }
        Err(reason) if options.force && reason.yields_to_force() => {}
        Err(reason) => inspection.refuse(folder.in_package(manifest::FILE_NAME), reason),
    }
    Ok(text.lines().any(conflict::is_marker))
}

fn compare_files(
    folder: &Folder,
    plan: &Plan,
    listing: &Listing,
    manifest_has_conflicts: bool,
    inspection: &mut Inspection,
) -> anyhow::Result<()> {
    let record = inspection.record.clone();
    let provenance = Provenance::new(folder, &record, manifest_has_conflicts);
    let files = plan.files.iter();
    let mut unseen: BTreeMap<&str, &str> =
        files.map(|file| (&*file.path, &*file.content)).collect();
    for (path, _) in listing.iter().filter(|(_, kind)| **kind == Kind::File) {
        if path.ends_with(TEMPORARY_SUFFIX) {
            inspection.leftovers.push(path.clone());
            continue;
        }
        let planned = unseen.get(path.as_str()).copied();
        let is_claimed = planned.is_some() || record.has_path(path);
        let is_bookkeeping = [manifest::FILE_NAME, INTENT_FILE_NAME].contains(&path.as_str());
        if is_bookkeeping || !(is_claimed || path.ends_with(".rs")) {
            continue;
        }
        let Some(bytes) = folder.read(path)? else {
            continue;
        };
        unseen.remove(path.as_str());
        let text = normalized(&bytes);
        let is_marked = text.starts_with(MARKER);
        if planned == Some(&text) || !(is_claimed || is_marked) {
            continue;
        }
        let is_doubtful = !provenance.is_generated(path, &text);
        if is_doubtful {
            let reason = if text.lines().any(conflict::is_marker) {
                Reason::Conflicted
            } else if record.has_path(path) {
                Reason::Edited
            } else if is_marked {
                Reason::Unrecorded
            } else {
                Reason::Handwritten
            };
            inspection.refuse(folder.in_package(path), reason);
        }
        inspection.change(path, Some(bytes), planned, is_doubtful);
    }
    for (path, planned) in unseen {
        inspection.change(path, None, Some(planned), false);
    }
    Ok(())
}

/// Works out what is left after the removals, and refuses what of that stands in the plan's way.
fn check_what_remains(
    folder: &Folder,
    plan: &Plan,
    mut rest: Listing,
    inspection: &mut Inspection,
) {
    let changes = inspection.changes.iter();
    let removed = changes.filter_map(|(path, change)| change.planned.is_none().then_some(path));
    let mut candidates: BTreeSet<&str> = inspection.record.paths().flat_map(ancestors).collect();
    for path in removed.chain(&inspection.leftovers) {
        rest.remove(path);
        candidates.extend(ancestors(path));
    }
    let needed = needed_paths(plan);
    for candidate in candidates.into_iter().rev() {
        let inside = format!("{candidate}/");
        let next = rest.range(inside.clone()..).next();
        let is_empty = next.is_none_or(|(path, _)| !path.starts_with(&inside));
        let is_folder = rest.get(candidate) == Some(&Kind::Folder);
        if is_folder && is_empty && !needed.contains(&(candidate, true)) {
            rest.remove(candidate);
            inspection.emptied_folders.push(candidate.to_owned());
        }
    }

    let by_folded_name: BTreeMap<String, (&str, bool)> = needed
        .into_iter()
        .map(|needed| (needed.0.to_lowercase(), needed))
        .collect();
    for (path, kind) in rest {
        let reason = match by_folded_name.get(&path.to_lowercase()) {
            Some((other, _)) if *other != path => {
                let other = folder.in_package(other);
                Reason::CaseCollision { other }
            }
            Some((_, true)) if kind == Kind::Folder => continue,
            Some((_, false)) if kind == Kind::File => continue,
            Some(_) if kind == Kind::Link => Reason::Link,
            Some(_) => Reason::Obstacle,
            None if kind == Kind::Link && inspection.record.has_path(&path) => Reason::Link,
            None => continue,
        };
        inspection.refuse(folder.in_package(&path), reason);
    }
}
