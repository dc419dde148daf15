//! Which Spicekit a new package depends on.
//!
//! It is never a version in a registry, where an unrelated crate may have the name.

use std::path::{Path, PathBuf};

use toml_writer::{ToTomlValue, TomlStringBuilder};

use crate::failure::{Failure, Outcome};

/// A source of the `spicekit` crate.
#[derive(Debug)]
pub(crate) enum Dependency {
    /// The crate's folder in a checkout.
    Path(String),
    Git {
        url: String,
        revision: Option<String>,
    },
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
        let sibling = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("spicekit");
        Self::in_checkout(&sibling).map_err(|_| {
            Failure::new(format!(
                "the Spicekit that this `spice` was built from is not at `{}`",
                sibling.display()
            ))
            .with_help("say where it is, with `--spicekit-path <PATH>` or `--spicekit-git <URL>`")
        })
    }

    /// The crate at `path`, which is the root of a checkout or the crate's own folder.
    pub(crate) fn in_checkout(path: &Path) -> Outcome<Self> {
        let is_spicekit = |folder: &PathBuf| {
            folder.join("Cargo.toml").is_file() && folder.join("../spicekit-macros").is_dir()
        };
        let found = [
            path.join("crates").join("spicekit"),
            path.join("../spicekit"),
        ]
        .into_iter()
        .filter(is_spicekit)
        .find_map(|folder| {
            folder
                .canonicalize()
                .ok()?
                .into_os_string()
                .into_string()
                .ok()
        });
        // Cargo does not take the verbatim form that Windows gives a canonical path.
        let found = found.map(|folder| folder.trim_start_matches(r"\\?\").to_owned());
        found.map(Self::Path).ok_or_else(|| {
            Failure::usage(format!(
                "`{}` is not a checkout of Spicekit",
                path.display()
            ))
            .with_help("give the folder that holds `crates/spicekit`, by a path that is UTF-8")
        })
    }

    /// The checkout's lock file, which holds the versions that Spicekit is tested with.
    pub(crate) fn lock_file(&self) -> Option<PathBuf> {
        match self {
            Self::Path(folder) => Some(Path::new(folder).join("../../Cargo.lock")),
            Self::Git { .. } => None,
        }
        .filter(|path| path.is_file())
    }

    /// The keys that name it in an inline table of Cargo.toml.
    pub(super) fn to_toml(&self) -> String {
        let quoted = |text: &str| TomlStringBuilder::new(text).as_basic().to_toml_value();
        match self {
            Self::Path(folder) => format!("path = {}", quoted(folder)),
            Self::Git { url, revision } => match revision {
                Some(revision) => format!("git = {}, rev = {}", quoted(url), quoted(revision)),
                None => format!("git = {}", quoted(url)),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stays_text_in_toml() {
        let dependency = Dependency::Path("C:\\my \"kit\"\n{{crate}} é".to_owned());
        assert_eq!(
            dependency.to_toml(),
            r#"path = "C:\\my \"kit\"\n{{crate}} é""#
        );
    }
}
