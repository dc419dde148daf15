//! Telling our packages from others of the same name, by the checksums in lock files.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Default, Deserialize)]
struct LockFile {
    package: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    checksum: Option<String>,
}

/// The checksum of each package from a registry with a name like ours, by name and version.
pub(super) fn of_ours(lock_file: &str) -> BTreeMap<String, String> {
    let locked: LockFile = toml::from_str(lock_file).unwrap_or_default();
    let packages = locked.package.into_iter();
    packages
        .filter(|found| found.name.starts_with("spicekit"))
        .filter_map(|found| Some((format!("{} {}", found.name, found.version), found.checksum?)))
        .collect()
}

/// The first package that the two lock files give different checksums.
pub(super) fn first_stranger(ours: &str, theirs: &str) -> Option<String> {
    let ours = of_ours(ours);
    let mut theirs = of_ours(theirs).into_iter();
    theirs
        .find(|(package, found)| ours.get(package).is_some_and(|wanted| wanted != found))
        .map(|(package, _)| package)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_another_checksum_for_the_same_version_is_a_stranger() {
        let locked = |version: &str, checksum: &str| {
            format!(
                "[[package]]\nname = 'spicekit'\nversion = '{version}'\nchecksum = '{checksum}'"
            )
        };
        let ours = locked("0.1.0", "aa");
        let found = [("0.1.0", "aa"), ("0.2.0", "bb"), ("0.1.0", "bb")]
            .map(|(version, checksum)| first_stranger(&ours, &locked(version, checksum)));
        assert_eq!(found, [None, None, Some("spicekit 0.1.0".to_owned())]);
    }
}
