//! Keeps the wiring in a package's library current when another of its binaries is built.
//!
//! Every binary links that library, so its guard would stop the build.

use spicekit_compiler::manifest::{self, Manifest};
use spicekit_compiler::{Analysis, Application, Request, Selection};

use crate::analysis;
use crate::failure::Outcome;
use crate::generation::Generation;
use crate::shell::Shell;
use crate::writing::{Options, normalized};

/// Regenerates it, unless it belongs to one of the applications that were `written`.
pub(crate) fn refresh(
    shell: &mut Shell,
    selection: &Selection,
    written: &[Application],
    mut analyze: impl FnMut(&mut Shell, Request) -> Outcome<Analysis>,
) -> Outcome {
    for package in written.chunk_by(|one, other| one.package == other.package) {
        let Some(binary) = unwritten_owner(package) else {
            continue;
        };
        let request = Request {
            selection: Selection {
                packages: vec![package[0].package.clone()],
                workspace: false,
                bins: vec![binary],
                ..selection.clone()
            },
            plan: true,
            ..Request::default()
        };
        // That binary may be gone, or need other features. If it matters, the build says so.
        let Ok(analysis) = analyze(shell, request) else {
            continue;
        };
        if analysis.has_errors() {
            return analysis::report(shell, &analysis);
        }
        let (applications, target) = (&analysis.applications, &analysis.target_directory);
        Generation::inspect(shell, applications, target, Options::default())?.write(shell)?;
    }
    Ok(())
}

/// The binary that the library's wiring is for, if that is none of these applications of a package.
fn unwritten_owner(package: &[Application]) -> Option<String> {
    let first = package.first()?;
    let directory = first.library_directory.as_ref()?;
    if package
        .iter()
        .any(|it| it.generated_directory == *directory)
    {
        return None;
    }
    let folder = first.package_directory.join(directory);
    let bytes = std::fs::read(folder.join(manifest::FILE_NAME)).ok()?;
    let manifest: Manifest = serde_json::from_str(&normalized(&bytes)).ok()?;
    Some(manifest.target.binary)
}
