//! Digests the parts of a `Cargo.toml` that decide which beans exist.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use toml::de::{DeTable, DeValue};

use super::paths::{normalize, portable};
use super::short_hash;

/// Digests a package's path dependencies, the features that it asks of them, and how its own
/// features turn each other on. Registry, git, build and dev-dependencies are left out, and so is
/// `spicekit` itself. Gives `None` if the file cannot be read or is not TOML.
pub fn digest_manifest(manifest: &Path) -> Option<String> {
    let text = fs::read_to_string(manifest).ok()?;
    let package = parse(&text)?;
    let folder = normalize(std::path::absolute(manifest).ok()?.parent()?);
    let (to_workspace, workspace_text) = find_workspace(&folder, &package).unwrap_or_default();
    let workspace = parse(&workspace_text)?;

    let mut tables = vec![("", get(&package, &["dependencies"]))];
    for (target, table) in entries(get(&package, &["target"])) {
        tables.push((target, get(table, &["dependencies"])));
    }
    let mut lines = BTreeSet::new();
    let mut path_dependencies = BTreeSet::new();
    for (target, table) in tables {
        for (name, own) in entries(table) {
            let inherited = get(&workspace, &["workspace", "dependencies", name])
                .filter(|_| flag(own, "workspace") == Some(true));
            let source = inherited.unwrap_or(own);
            let package_name = string(source, &["package"]).unwrap_or(name);
            let Some(path) = string(source, &["path"]).filter(|_| package_name != "spicekit")
            else {
                continue;
            };
            let path = match inherited {
                Some(_) => shorten(&folder, &to_workspace.join(path)),
                None => shorten(&folder, path.as_ref()),
            };
            let features: BTreeSet<&str> = [own, source]
                .iter()
                .flat_map(|entry| strings(get(entry, &["features"])))
                .collect();
            let defaults =
                |entry| flag(entry, "default-features").or(flag(entry, "default_features"));
            let has_defaults = defaults(source).unwrap_or(true) || defaults(own) == Some(true);
            let is_optional = flag(own, "optional") == Some(true);
            let features = Vec::from_iter(features).join(",");
            let target = target.replace(' ', "");
            lines.insert(format!("dependency {target} {name} {package_name} {path} {features} {has_defaults} {is_optional}"));
            path_dependencies.insert(name);
        }
    }
    for (feature, enabled) in entries(get(&package, &["features"])) {
        for value in strings(Some(enabled)) {
            let dependency = value
                .strip_prefix("dep:")
                .or_else(|| Some(value.split_once('/')?.0.trim_end_matches('?')));
            if dependency.is_none_or(|name| path_dependencies.contains(name)) {
                lines.insert(format!("feature {feature} {value}"));
            }
        }
    }
    if let Some(root) = string(&package, &["lib", "path"]).filter(|root| *root != "src/lib.rs") {
        lines.insert(format!("library {root}"));
    }
    Some(short_hash(&Vec::from_iter(lines).join("\n")))
}

/// The way from a package's folder to its workspace's, and the text of the manifest there.
fn find_workspace(folder: &Path, package: &DeValue<'_>) -> Option<(PathBuf, String)> {
    let candidates: Vec<PathBuf> = match string(package, &["package", "workspace"]) {
        Some(named) => vec![named.into()],
        None => (0..folder.ancestors().count())
            .map(|up| std::iter::repeat_n("..", up).collect())
            .collect(),
    };
    candidates.into_iter().find_map(|way| {
        let text = fs::read_to_string(normalize(&folder.join(&way).join("Cargo.toml"))).ok()?;
        let is_workspace = get(&parse(&text)?, &["workspace"]).is_some();
        is_workspace.then_some((way, text))
    })
}

/// The shortest spelling of a relative `path` from `folder`, so that moving a dependency into the
/// workspace's table changes nothing.
fn shorten(folder: &Path, path: &Path) -> String {
    if path.is_absolute() {
        return portable(&normalize(path));
    }
    let target = normalize(&folder.join(path));
    let shortest = folder.ancestors().enumerate().find_map(|(up, ancestor)| {
        let way: PathBuf = std::iter::repeat_n("..", up).collect();
        Some(way.join(target.strip_prefix(ancestor).ok()?))
    });
    portable(&normalize(&shortest.unwrap_or(target)))
}

fn parse(text: &str) -> Option<DeValue<'_>> {
    Some(DeValue::Table(DeTable::parse(text).ok()?.into_inner()))
}

fn get<'v, 'a>(value: &'v DeValue<'a>, keys: &[&str]) -> Option<&'v DeValue<'a>> {
    keys.iter()
        .try_fold(value, |value, key| Some(value.get(*key)?.get_ref()))
}

fn string<'v>(value: &'v DeValue<'_>, keys: &[&str]) -> Option<&'v str> {
    get(value, keys)?.as_str()
}

fn flag(value: &DeValue<'_>, key: &str) -> Option<bool> {
    get(value, &[key])?.as_bool()
}

fn strings<'v>(list: Option<&'v DeValue<'_>>) -> Vec<&'v str> {
    let values = list
        .and_then(DeValue::as_array)
        .into_iter()
        .flat_map(|list| list.iter());
    values
        .filter_map(|value| value.get_ref().as_str())
        .collect()
}

fn entries<'v, 'a>(table: Option<&'v DeValue<'a>>) -> Vec<(&'v str, &'v DeValue<'a>)> {
    let entries = table.and_then(DeValue::as_table).into_iter().flatten();
    entries
        .map(|(key, value)| (key.get_ref().as_ref(), value.get_ref()))
        .collect()
}
