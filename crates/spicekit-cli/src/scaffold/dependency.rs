//! Which Spicekit a new package depends on.
//!
//! It is never a bare version in a registry: on crates.io, an unrelated crate has the name.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use toml_writer::{ToTomlValue, TomlStringBuilder};

use super::checksums;
use crate::failure::{Failure, Outcome};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The lock file of the package or git revision that this binary was built from, or nothing.
const OWN_LOCK_FILE: &str = include_str!(concat!(env!("OUT_DIR"), "/Cargo.lock"));

/// A source of Spicekit's crates.
#[derive(Debug)]
pub(crate) enum Dependency {
    /// The root of a checkout.
    Checkout(PathBuf),
    /// A folder of unpacked packages, such as `spicekit-0.1.0`.
    Unpacked(PathBuf),
    Git {
        url: String,
        revision: Option<String>,
    },
    /// The registry that this binary came from. Its lock file has the packages' checksums.
    Registry,
}

impl Dependency {
    /// The Spicekit that this binary was built from.
    pub(crate) fn of_this_binary() -> Outcome<Self> {
        if let Some(url) = option_env!("SPICEKIT_GIT_URL") {
            return Ok(Self::Git {
                url: url.to_owned(),
                revision: option_env!("SPICEKIT_GIT_REVISION").map(str::to_owned),
            });
        }
        let package = Path::new(env!("CARGO_MANIFEST_DIR"));
        let folder = package.parent().unwrap_or(package);
        // Cargo marks what it unpacks itself. That is a cache, which holds only what was used.
        let is_cached = package.join(".cargo-ok").exists();
        match Self::at(folder) {
            Ok(found) if !is_cached => Ok(found),
            _ if checksums::of_ours(OWN_LOCK_FILE).contains_key(&format!("spicekit {VERSION}")) => {
                Ok(Self::Registry)
            }
            _ => Err(Failure::new(format!(
                "the Spicekit that this `spice` was built from is not in `{}`",
                folder.display()
            ))
            .with_help("say where it is, with `--spicekit-path <PATH>` or `--spicekit-git <URL>`")),
        }
    }

    /// The crates at `path`: a folder of unpacked packages, the root of a checkout, or a folder on
    /// the way from there to a crate.
    pub(crate) fn at(path: &Path) -> Outcome<Self> {
        let whole = path.canonicalize().ok();
        // Cargo does not take the verbatim form that Windows gives a canonical path.
        let whole = whole.as_deref().map(dunce::simplified);
        let found = whole
            .filter(|whole| whole.to_str().is_some())
            .and_then(|whole| {
                let checkouts = whole.ancestors().take(3).map(Path::to_owned);
                std::iter::once(Self::Unpacked(whole.to_owned()))
                    .chain(checkouts.map(Self::Checkout))
                    .find(|found| found.has("spicekit") && found.has("spicekit-macros"))
            });
        found.ok_or_else(|| {
            Failure::usage(format!(
                "`{}` is not a checkout of Spicekit",
                path.display()
            ))
            .with_help(format!(
                "give the folder that holds `crates/spicekit`, or the unpacked packages such as \
                 `spicekit-{VERSION}`, by a path that is UTF-8"
            ))
        })
    }

    /// Where the crate is, if the source is on this machine and has it.
    fn folder_of(&self, name: &str) -> Option<PathBuf> {
        let folders = match self {
            Self::Checkout(root) => vec![
                root.join("crates").join(name),
                root.join("packages").join(name),
            ],
            Self::Unpacked(folder) => vec![folder.join(format!("{name}-{VERSION}"))],
            Self::Git { .. } | Self::Registry => Vec::new(),
        };
        let is_package = |folder: &PathBuf| folder.join("Cargo.toml").is_file();
        folders.into_iter().find(is_package)
    }

    fn has(&self, name: &str) -> bool {
        self.folder_of(name).is_some()
    }

    /// The text of a lock file with the versions that Spicekit is tested with.
    pub(crate) fn lock_file(&self) -> io::Result<Option<String>> {
        let own = (!OWN_LOCK_FILE.is_empty()).then(|| OWN_LOCK_FILE.to_owned());
        match self {
            Self::Checkout(root) if root.join("Cargo.lock").is_file() => {
                fs::read_to_string(root.join("Cargo.lock")).map(Some)
            }
            _ => Ok(own),
        }
    }

    /// The keys that name one of our crates in an inline table of Cargo.toml.
    pub(super) fn keys(&self, name: &str) -> Outcome<String> {
        let quoted = |text: &str| TomlStringBuilder::new(text).as_basic().to_toml_value();
        Ok(match self {
            Self::Checkout(place) | Self::Unpacked(place) => {
                let folder = self.folder_of(name).ok_or_else(|| {
                    Failure::new(format!("`{}` has no `{name}` {VERSION}", place.display()))
                        .with_help("the new package needs it, from the same Spicekit as the rest")
                })?;
                format!("path = {}", quoted(&folder.to_string_lossy()))
            }
            Self::Git { url, revision } => match revision {
                Some(revision) => format!("git = {}, rev = {}", quoted(url), quoted(revision)),
                None => format!("git = {}", quoted(url)),
            },
            Self::Registry => format!("version = \"={VERSION}\""),
        })
    }

    /// The table that keeps unpacked packages from looking for each other on crates.io.
    pub(super) fn patches(&self, names: &[&str]) -> Outcome<String> {
        if !matches!(self, Self::Unpacked(_)) {
            return Ok(String::new());
        }
        let mut table = String::from(
            "\n# Spicekit's packages name each other by version. On crates.io, `spicekit` is an \
             unrelated crate.\n[patch.crates-io]\n",
        );
        for name in names {
            table += &format!("{name} = {{ {} }}\n", self.keys(name)?);
        }
        Ok(table)
    }

    /// Fails if a workspace's lock file has other packages than ours under our names.
    pub(crate) fn confirm(&self, lock_file: &Path) -> Outcome {
        let (Self::Registry, Ok(locked)) = (self, fs::read_to_string(lock_file)) else {
            return Ok(());
        };
        match checksums::first_stranger(OWN_LOCK_FILE, &locked) {
            None => Ok(()),
            Some(package) => Err(Failure::new(format!(
                "the `{package}` that Cargo found is not the one that this `spice` came with"
            ))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unpack(names: &[&str]) -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        for name in names {
            let folder = root.path().join(format!("{name}-{VERSION}"));
            fs::create_dir(&folder).unwrap();
            fs::write(folder.join("Cargo.toml"), "").unwrap();
        }
        root
    }

    #[test]
    fn a_url_stays_text_in_toml() {
        let dependency = Dependency::Git {
            url: "C:\\my \"kit\"\n{{crate}} é".to_owned(),
            revision: None,
        };
        assert_eq!(
            dependency.keys("spicekit").unwrap(),
            r#"git = "C:\\my \"kit\"\n{{crate}} é""#
        );
    }

    #[test]
    fn a_package_that_is_not_unpacked_is_named_rather_than_left_to_a_registry() {
        let root = unpack(&["spicekit", "spicekit-macros"]);
        let dependency = Dependency::at(root.path()).unwrap();

        let table = dependency.patches(&["spicekit"]).unwrap();
        assert!(table.contains("[patch.crates-io]\nspicekit = { path = "));
        let failure = dependency.patches(&["spicekit-core"]).unwrap_err();
        let message = failure.message.unwrap();
        assert!(message.ends_with(&format!("has no `spicekit-core` {VERSION}")));
    }

    #[test]
    fn a_lone_crate_of_our_name_is_not_spicekit() {
        assert!(Dependency::at(unpack(&["spicekit"]).path()).is_err());
    }
}
