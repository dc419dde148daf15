//! Reads the arguments of `guard!`, and compares them with the files on disk.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use super::paths::{normalize, portable};
use super::walk::walk;
use super::{VERSION, digest_manifest};
use crate::tokenizer::Delimiter;
use crate::trees::{Tree, trees};

/// How many changed files an error names.
const MAX_NAMED: usize = 5;

/// Why the guard refuses a build.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum GuardError {
    /// These files, given from the package's folder, no longer have the recorded digests.
    Stale(Vec<String>),
    /// The digests are of this other version.
    Version(u32),
    /// The arguments are not what `spice generate` writes.
    Malformed,
}

impl fmt::Display for GuardError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            GuardError::Stale(files) => {
                let mut names: Vec<_> = files
                    .iter()
                    .take(MAX_NAMED)
                    .map(|file| format!("`{file}`"))
                    .collect();
                if files.len() > MAX_NAMED {
                    names.push(format!("and {} more", files.len() - MAX_NAMED));
                }
                write!(
                    formatter,
                    "the generated wiring is out of date: {} changed; run `spice generate`",
                    names.join(", ")
                )
            }
            GuardError::Version(version) => write!(
                formatter,
                "the generated wiring has guard version {version}, but this `spicekit` checks version {VERSION}; \
                 run `spice generate` with the `spice` command of the same release as `spicekit`"
            ),
            GuardError::Malformed => {
                formatter.write_str("the generated guard is damaged; run `spice generate`")
            }
        }
    }
}

impl std::error::Error for GuardError {}

#[derive(Default)]
struct Call {
    foreign: BTreeSet<String>,
    manifests: Vec<(String, String)>,
    crates: Vec<(String, BTreeMap<String, String>)>,
}

/// Checks the `arguments` of a `guard!` call against the package in `package_folder`.
///
/// On success, gives the source files of the package's crates other than the one that holds the
/// generated module. If that one is a library, Cargo does not know that it depends on them.
///
/// # Errors
///
/// If a digest differs, or the arguments are of another version or malformed.
pub fn check(arguments: &str, package_folder: &Path) -> Result<Vec<PathBuf>, GuardError> {
    let call = parse(&trees(arguments))?;
    // `cargo package` and `cargo vendor` rewrite the manifest and leave the siblings behind.
    let is_packaged = ["Cargo.toml.orig", ".cargo-checksum.json"]
        .iter()
        .any(|name| package_folder.join(name).exists());
    let is_sibling = |path: &str| path.starts_with("../") || Path::new(path).is_absolute();
    let on_disk = |path: &str| normalize(&package_folder.join(path));
    let is_skipped = |path: &str| match (is_packaged, is_sibling(path)) {
        (true, true) => true,
        (false, false) => false,
        _ => !on_disk(path).exists(),
    };

    let mut changed = BTreeSet::new();
    for (path, recorded) in &call.manifests {
        if !is_packaged
            && !is_skipped(path)
            && digest_manifest(&on_disk(path)).as_ref() != Some(recorded)
        {
            changed.insert(path.clone());
        }
    }
    let mut untracked = Vec::new();
    for (root, recorded) in call.crates.iter().filter(|(root, _)| !is_skipped(root)) {
        let walked = walk(&on_disk(root), &call.foreign, &|file| {
            fs::read_to_string(file).ok()
        });
        let current = &walked.digest.files;
        for file in recorded.keys().chain(current.keys()) {
            if recorded.get(file) != current.get(file) {
                changed.insert(portable(&normalize(&Path::new(root).with_file_name(file))));
            }
        }
        if !is_sibling(root) && !walked.declares_generated_module {
            untracked.extend(walked.files_read);
        }
    }
    if changed.is_empty() {
        Ok(untracked)
    } else {
        Err(GuardError::Stale(changed.into_iter().collect()))
    }
}

fn parse(trees: &[Tree<'_>]) -> Result<Call, GuardError> {
    // The version comes first, since another one may have another syntax.
    let (version, entries) = match trees {
        [keyword, number, entries @ ..] if keyword.is_word("version") => {
            (number.text().parse().ok(), entries)
        }
        _ => (None, trees),
    };
    match version {
        Some(VERSION) => parse_entries(entries).ok_or(GuardError::Malformed),
        Some(other) => Err(GuardError::Version(other)),
        None => Err(GuardError::Malformed),
    }
}

fn parse_entries(mut trees: &[Tree<'_>]) -> Option<Call> {
    let mut call = Call::default();
    loop {
        trees = match trees {
            [] => return Some(call),
            [end, rest @ ..] if end.is_mark(b';') => rest,
            [keyword, path, rest @ ..] if keyword.is_word("foreign") => {
                call.foreign.insert(path.string_value()?);
                rest
            }
            [keyword, path, digest, rest @ ..] if keyword.is_word("manifest") => {
                call.manifests
                    .push((path.string_value()?, digest.string_value()?));
                rest
            }
            [keyword, root, files, rest @ ..]
                if keyword.is_word("crate") && files.is_group(Delimiter::Brace) =>
            {
                let files = files.content();
                let files = files.chunks(3).map(|entry| match entry {
                    [file, digest, end] if end.is_mark(b';') => {
                        Some((file.string_value()?, digest.string_value()?))
                    }
                    _ => None,
                });
                call.crates
                    .push((root.string_value()?, files.collect::<Option<_>>()?));
                rest
            }
            _ => return None,
        };
    }
}
