//! Which members a selection means, and which features and binaries it asks of each.

use std::collections::{BTreeMap, BTreeSet};

use cargo_metadata::{Dependency, Metadata, Package, Target};

use super::{CargoError, Selection};

/// A selected member.
pub(super) struct Choice<'workspace> {
    pub(super) package: &'workspace Package,
    /// Its share of `--features`: its own features, and `dependency/feature`.
    pub(super) features: Vec<String>,
}

/// The selected members, by name.
pub(super) fn choose<'workspace>(
    selection: &Selection,
    workspace: &'workspace Metadata,
) -> Result<Vec<Choice<'workspace>>, CargoError> {
    let packages = packages(selection, workspace)?;
    let mut choices: Vec<_> = packages
        .into_iter()
        .map(|package| Choice {
            package,
            features: Vec::new(),
        })
        .collect();
    let is_separator = |c: char| c == ',' || c.is_whitespace();
    let features = selection
        .features
        .iter()
        .flat_map(|list| list.split(is_separator));
    for feature in features.filter(|feature| !feature.is_empty()) {
        assign_feature(feature, &mut choices, workspace)?;
    }
    for pattern in &selection.bins {
        let names = || {
            choices
                .iter()
                .flat_map(|choice| binaries(choice.package))
                .map(|target| target.name.clone())
        };
        if !names().any(|name| matches(pattern, &name)) {
            let owns = |package: &&Package| binaries(package).any(|target| target.name == *pattern);
            let problem = format!("the selected packages have no binary `{pattern}`");
            return Err(match workspace.packages.iter().find(owns) {
                Some(owner) => usage(format!("{problem}; add `--package {}`", owner.name)),
                None => unknown(problem, pattern, names()),
            });
        }
    }
    if !selection.bins.is_empty() {
        choices
            .retain(|choice| binaries(choice.package).any(|target| is_selected(selection, target)));
    }
    Ok(choices)
}

/// The binaries of a package that are selected and whose required features are enabled. As in
/// Cargo, one that lacks them is passed over, unless it was asked for by name.
pub(super) fn buildable_binaries<'workspace>(
    selection: &Selection,
    package: &'workspace Package,
    is_enabled: impl Fn(&str) -> bool,
) -> Result<Vec<&'workspace Target>, CargoError> {
    let mut buildable = Vec::new();
    for target in binaries(package).filter(|target| is_selected(selection, target)) {
        let required = target.required_features.iter().map(String::as_str);
        let missing: Vec<_> = required.filter(|feature| !is_enabled(feature)).collect();
        if missing.is_empty() {
            buildable.push(target);
        } else if selection.bins.contains(&target.name) {
            return Err(usage(format!(
                "the binary `{}` of `{}` requires features that are off; add `--features {}`",
                target.name,
                package.name,
                missing.join(",")
            )));
        }
    }
    Ok(buildable)
}

/// The key of a dependency in its manifest.
pub(super) fn manifest_name(dependency: &Dependency) -> &str {
    dependency.rename.as_ref().unwrap_or(&dependency.name)
}

/// The two sides of `dependency/feature` or `dependency?/feature`.
pub(super) fn split_feature(feature: &str) -> Option<(&str, &str)> {
    let (owner, name) = feature.split_once('/')?;
    Some((owner.strip_suffix('?').unwrap_or(owner), name))
}

fn packages<'workspace>(
    selection: &Selection,
    workspace: &'workspace Metadata,
) -> Result<Vec<&'workspace Package>, CargoError> {
    let members = &workspace.packages;
    let mut chosen = BTreeMap::new();
    let mut choose = |package: &'workspace Package| chosen.insert(package.name.as_str(), package);
    for specification in &selection.packages {
        let found: Vec<_> = members
            .iter()
            .filter(|member| specifies(specification, member))
            .collect();
        if found.is_empty() {
            let problem = format!("the workspace has no package `{specification}`");
            return Err(unknown(
                problem,
                specification,
                members.iter().map(|member| member.name.to_string()),
            ));
        }
        for member in found {
            choose(member);
        }
    }
    for member in members {
        if selection.workspace
            || (selection.packages.is_empty()
                && workspace.workspace_default_members.contains(&member.id))
        {
            choose(member);
        }
    }
    Ok(chosen.into_values().collect())
}

fn specifies(specification: &str, package: &Package) -> bool {
    match specification.split_once('@') {
        _ if specification == package.id.repr => true,
        Some((name, version)) => {
            *package.name == name
                && format!("{}.", package.version).starts_with(&format!("{version}."))
        }
        None => matches(specification, &package.name),
    }
}

/// A feature goes to each selected member that can take it, and at least one must.
fn assign_feature(
    feature: &str,
    choices: &mut [Choice<'_>],
    workspace: &Metadata,
) -> Result<(), CargoError> {
    let mut is_taken = false;
    for choice in choices.iter_mut() {
        if let Some(local) = local_feature(feature, choice.package, workspace) {
            choice.features.push(local.to_owned());
            is_taken = true;
        }
    }
    if is_taken {
        return Ok(());
    }
    let mut known = Vec::new();
    for Choice { package, .. } in choices.iter() {
        let Some((_, name)) = split_feature(feature) else {
            known.extend(package.features.keys().cloned());
            continue;
        };
        known.extend(
            package
                .features
                .keys()
                .map(|own| format!("{}/{own}", package.name)),
        );
        for dependency in &package.dependencies {
            let owner = manifest_name(dependency);
            match member(dependency, workspace) {
                Some(member) => {
                    known.extend(member.features.keys().map(|own| format!("{owner}/{own}")))
                }
                None => known.push(format!("{owner}/{name}")),
            }
        }
    }
    Err(unknown(
        format!("the selected packages have no feature `{feature}`"),
        feature,
        known,
    ))
}

/// How `package` would spell a feature from the command line, if it can take it.
fn local_feature<'text>(
    feature: &'text str,
    package: &Package,
    workspace: &Metadata,
) -> Option<&'text str> {
    let has =
        |package: &Package, name: &str| name == "default" || package.features.contains_key(name);
    let Some((owner, name)) = split_feature(feature) else {
        return has(package, feature).then_some(feature);
    };
    match package
        .dependencies
        .iter()
        .find(|dependency| manifest_name(dependency) == owner)
    {
        // Only Cargo can judge the features of a package outside the workspace.
        Some(dependency) => member(dependency, workspace)
            .is_none_or(|member| has(member, name))
            .then_some(feature),
        None => (*package.name == owner && has(package, name)).then_some(name),
    }
}

fn member<'workspace>(
    dependency: &Dependency,
    workspace: &'workspace Metadata,
) -> Option<&'workspace Package> {
    let folder = dependency.path.as_deref()?;
    workspace
        .packages
        .iter()
        .find(|member| member.manifest_path.parent() == Some(folder))
}

fn binaries(package: &Package) -> impl Iterator<Item = &Target> {
    package.targets.iter().filter(|target| target.is_bin())
}

fn is_selected(selection: &Selection, binary: &Target) -> bool {
    selection.bins.is_empty()
        || selection
            .bins
            .iter()
            .any(|pattern| matches(pattern, &binary.name))
}

fn matches(pattern: &str, name: &str) -> bool {
    glob::Pattern::new(pattern).is_ok_and(|pattern| pattern.matches(name))
}

/// Follows a problem with the nearest known name or, when none is near and they are few, with all.
fn unknown(problem: String, name: &str, known: impl IntoIterator<Item = String>) -> CargoError {
    let known = BTreeSet::from_iter(known);
    let nearest = known
        .iter()
        .map(|other| (strsim::osa_distance(name, other), other))
        .min();
    usage(match nearest {
        Some((distance, other)) if distance <= name.chars().count().div_ceil(3) => {
            format!("{problem}; did you mean `{other}`?")
        }
        Some(_) if known.len() <= 8 => format!(
            "{problem}; choose from `{}`",
            Vec::from_iter(known).join("`, `")
        ),
        _ => problem,
    })
}

fn usage(message: String) -> CargoError {
    CargoError::Usage { message }
}
