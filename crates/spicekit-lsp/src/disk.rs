//! Which files matter, where their workspace is, and whether any has changed.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use walkdir::{DirEntry, WalkDir};

pub(crate) const MANIFEST: &str = "Cargo.toml";

/// The files that [`is_input`] accepts, as patterns for an editor's watcher.
pub(crate) const PATTERNS: [&str; 3] = ["**/*.rs", "**/*.toml", "**/Cargo.lock"];

fn is_input(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension == "rs" || extension == "toml" || path.ends_with("Cargo.lock")
}

/// Cargo tags its target folder, wherever that is.
fn is_build_output(folder: &Path) -> bool {
    folder.join("CACHEDIR.TAG").exists()
}

/// Whether the file is in a target folder below `root`. Building a tool writes such files.
pub(crate) fn is_built(path: &Path, root: &Path) -> bool {
    let mut below = path
        .ancestors()
        .take_while(|above| !root.starts_with(above));
    below.any(is_build_output)
}

/// The folder of the nearest manifest, unless Cargo downloaded the package.
pub(crate) fn package_of(path: &Path) -> Option<&Path> {
    let holding = |name| path.ancestors().find(|folder| folder.join(name).is_file());
    holding(MANIFEST).filter(|_| holding(".cargo-ok").is_none())
}

/// The root of a package's workspace, or `None` while a manifest is broken.
pub(crate) fn workspace_of(package: &Path) -> Option<PathBuf> {
    let output = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
        .args(["locate-project", "--workspace", "--offline"])
        .arg("--message-format=plain")
        .current_dir(package)
        .env("RUSTUP_AUTO_INSTALL", "0")
        .stdin(Stdio::null())
        .output();
    let manifest = String::from_utf8(output.ok()?.stdout).ok()?;
    Some(Path::new(manifest.lines().next()?).parent()?.to_owned())
}

/// A digest of the names, sizes and times of the inputs below `root`.
pub(crate) fn fingerprint(root: &Path) -> u64 {
    let is_skipped = |entry: &DirEntry| {
        let name = entry.file_name();
        let is_hidden = name.as_encoded_bytes().starts_with(b".") && name != ".cargo";
        entry.depth() > 0
            && entry.file_type().is_dir()
            && (is_hidden || name == "node_modules" || is_build_output(entry.path()))
    };
    let walk = WalkDir::new(root).sort_by_file_name().into_iter();
    let mut digest = DefaultHasher::new();
    for entry in walk.filter_entry(|entry| !is_skipped(entry)).flatten() {
        if is_input(entry.path())
            && let Ok(metadata) = entry.path().metadata()
        {
            (entry.path(), metadata.len(), metadata.modified().ok()).hash(&mut digest);
        }
    }
    digest.finish()
}
