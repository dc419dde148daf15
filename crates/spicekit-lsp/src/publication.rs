//! Which diagnostics the editor shows, and what it must be sent after an analysis.
//!
//! A file's list replaces the one before, and a library can be in several workspaces, so the lists
//! of all workspaces are joined. While a file does not parse, its package is not checked, and the
//! silence about it means nothing: what was shown stays, and the editor moves it with the text.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use gen_lsp_types::{Diagnostic, PublishDiagnosticsParams};

use crate::disk;
use crate::documents::Documents;
use crate::findings::{ByFile, Report};

#[derive(Default)]
pub(crate) struct Publication {
    /// By the root of their workspace.
    found: BTreeMap<PathBuf, ByFile>,
    /// The version and the list that were last sent, for files that are open or have any.
    sent: BTreeMap<PathBuf, (Option<i32>, Vec<Diagnostic>)>,
}

impl Publication {
    pub(crate) fn update(
        &mut self,
        root: &Path,
        report: Report,
        documents: &Documents,
    ) -> Vec<PublishDiagnosticsParams> {
        let is_checked = |path: &Path| {
            let is_sound = |package| report.sound.iter().any(|sound| sound == package);
            !report.is_partial || disk::package_of(path).is_some_and(is_sound)
        };
        let found = self.found.entry(root.to_owned()).or_default();
        // An open file hears of each version, so that the editor can tell that it is up to date.
        let open = documents.paths().filter(|path| path.starts_with(root));
        let mut paths: BTreeSet<PathBuf> = (found.keys().map(PathBuf::as_path).chain(open))
            .filter(|path| is_checked(path))
            .map(Path::to_owned)
            .collect();
        found.retain(|path, _| !paths.contains(path));
        paths.extend(report.diagnostics.keys().cloned());
        found.extend(report.diagnostics);
        self.send(paths, documents)
    }

    /// Takes back what a workspace has found.
    pub(crate) fn remove(
        &mut self,
        root: &Path,
        documents: &Documents,
    ) -> Vec<PublishDiagnosticsParams> {
        let found = self.found.remove(root).unwrap_or_default();
        self.send(found.into_keys().collect(), documents)
    }

    /// Versions start again when a file is opened again.
    pub(crate) fn forget(&mut self, path: &Path) {
        self.sent.remove(path);
    }

    fn send(
        &mut self,
        paths: BTreeSet<PathBuf>,
        documents: &Documents,
    ) -> Vec<PublishDiagnosticsParams> {
        let mut messages = Vec::new();
        for path in paths {
            let mut diagnostics: Vec<Diagnostic> = Vec::new();
            for list in self.found.values().filter_map(|found| found.get(&path)) {
                let unseen = list.iter().filter(|new| !diagnostics.contains(new));
                diagnostics.append(&mut unseen.cloned().collect());
            }
            let current = (documents.version(&path), diagnostics);
            if self.sent.remove(&path).as_ref() != Some(&current) {
                messages.push(PublishDiagnosticsParams {
                    uri: documents.uri(&path),
                    version: current.0,
                    diagnostics: current.1.clone(),
                });
            }
            if current.0.is_some() || !current.1.is_empty() {
                self.sent.insert(path, current);
            }
        }
        messages
    }
}
