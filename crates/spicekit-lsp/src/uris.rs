//! Between the editor's URIs and the compiler's paths, whose links are resolved down to a package.

use std::path::{Path, PathBuf};

use gen_lsp_types::Uri;
use percent_encoding::percent_decode_str;
use spicekit_compiler::diagnostic::file_uri;

use crate::disk::MANIFEST;

/// The path of a local `file:` URI, as the editor spells it.
fn spelled_path(uri: &Uri) -> Option<PathBuf> {
    let rest = uri.0.strip_prefix("file:")?;
    let prefixes = ["//localhost", "//", ""];
    let rest = prefixes.iter().find_map(|start| rest.strip_prefix(start))?;
    let path = percent_decode_str(rest).decode_utf8().ok()?;
    let path = match cfg!(windows) {
        true => Path::new(path.strip_prefix('/')?),
        false => Path::new(&*path),
    };
    path.is_absolute().then(|| path.to_owned())
}

/// The compiler's path for a file, which need not exist.
pub(crate) fn path(uri: &Uri) -> Option<PathBuf> {
    let spelled = spelled_path(uri)?;
    // The compiler follows `mod` through a link below `src` without resolving it.
    let package = spelled.ancestors().skip(1).find_map(|folder| {
        (folder.parent()).filter(|above| folder.ends_with("src") && above.join(MANIFEST).is_file())
    });
    let folder = package.or(spelled.parent())?;
    Some(resolve(folder).join(spelled.strip_prefix(folder).ok()?))
}

/// Resolves the links in as much of a folder's path as exists, as entering it does on Unix.
fn resolve(folder: &Path) -> PathBuf {
    let resolved = folder.ancestors().find_map(|above| {
        let mut real = above.canonicalize().ok().filter(|_| cfg!(unix))?;
        real.extend(folder.strip_prefix(above).ok()?);
        Some(real)
    });
    resolved.unwrap_or_else(|| folder.to_owned())
}

/// A folder that the editor has open.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Folder {
    pub(crate) path: PathBuf,
    spelled: PathBuf,
}

impl Folder {
    pub(crate) fn new(uri: &Uri) -> Option<Self> {
        spelled_path(uri).map(|spelled| Self {
            path: resolve(&spelled),
            spelled,
        })
    }
}

/// The URI by which an editor with these folders would open a file.
pub(crate) fn uri(path: &Path, folders: &[Folder]) -> Uri {
    let spell = |folder: &Folder| Some(folder.spelled.join(path.strip_prefix(&folder.path).ok()?));
    Uri(file_uri(
        folders.iter().find_map(spell).as_deref().unwrap_or(path),
    ))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_local_file_uris_are_paths() {
        let path = |uri: &str| spelled_path(&uri.into());
        for start in ["file:", "file://", "file://localhost"] {
            let uri = format!("{start}/%c3%A9%20%25/é+.rs");
            assert_eq!(path(&uri), Some("/é %/é+.rs".into()));
        }
        for uri in ["untitled:1", "file://host/a.rs", "file:///%ff", "file:"] {
            assert_eq!(path(uri), None);
        }
    }
}
