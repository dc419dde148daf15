//! Which diagnostics the editor shows, and what it must be sent after an analysis.
//!
//! A file's list replaces the one before, and a library is read by several members and workspaces,
//! so the lists of all are joined. While a member has a file that does not parse, it is not checked,
//! and its silence means nothing: what it found stays, and the editor moves that with the text.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use gen_lsp_types::{Diagnostic, PublishDiagnosticsParams};

use crate::documents::Documents;
use crate::findings::{ByFile, Report};

#[derive(Default)]
pub(crate) struct Publication {
    /// By the root of their workspace, and the folder of the member whose analysis made them.
    found: BTreeMap<PathBuf, BTreeMap<PathBuf, ByFile>>,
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
        let members = self.found.entry(root.to_owned()).or_default();
        let outdated = members.extract_if(.., |member, _| !report.unchecked.contains(member));
        let outdated: Vec<_> = outdated.flat_map(|(_, by_file)| by_file).collect();
        let mut paths = BTreeSet::new();
        for (path, list) in outdated {
            // What a checked member had found as well is for that member to repeat or take back.
            for kept in members.values_mut().filter_map(|kept| kept.get_mut(&path)) {
                kept.retain(|diagnostic| !list.contains(diagnostic));
            }
            paths.insert(path);
        }
        for (member, by_file) in report.diagnostics {
            paths.extend(by_file.keys().cloned());
            members.entry(member).or_default().extend(by_file);
        }
        // An open file hears of each version, so that the editor can tell that it is up to date.
        // A list that was only kept is not sent again, since its positions may be old.
        let open = documents.paths().filter(|path| path.starts_with(root));
        let clean = open.filter(|path| self.lists(path).all(Vec::is_empty));
        paths.extend(clean.map(Path::to_owned));
        self.send(paths, documents)
    }

    /// Takes back what a workspace has found.
    pub(crate) fn remove(
        &mut self,
        root: &Path,
        documents: &Documents,
    ) -> Vec<PublishDiagnosticsParams> {
        let found = self.found.remove(root).unwrap_or_default();
        let paths = found.into_values().flat_map(ByFile::into_keys);
        self.send(paths.collect(), documents)
    }

    /// Versions start again when a file is opened again.
    pub(crate) fn forget(&mut self, path: &Path) {
        self.sent.remove(path);
    }

    fn lists(&self, path: &Path) -> impl Iterator<Item = &Vec<Diagnostic>> {
        let members = self.found.values().flat_map(BTreeMap::values);
        members.filter_map(move |by_file| by_file.get(path))
    }

    fn send(
        &mut self,
        paths: BTreeSet<PathBuf>,
        documents: &Documents,
    ) -> Vec<PublishDiagnosticsParams> {
        let mut messages = Vec::new();
        for path in paths {
            let mut diagnostics: Vec<Diagnostic> = Vec::new();
            for list in self.lists(&path) {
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

#[cfg(test)]
mod tests {
    use gen_lsp_types::Message;

    use super::*;

    /// The messages that `parts/lib.rs` is sent after an analysis, if any. `shop` depends on
    /// `parts`, and finds `None` while it does not parse.
    fn sent(
        publication: &mut Publication,
        shop: Option<&[&str]>,
        parts: &[&str],
    ) -> Option<Vec<Message>> {
        let root = std::env::temp_dir();
        let diagnostic = |text: &&str| Diagnostic {
            message: Message::String((*text).to_owned()),
            ..Diagnostic::default()
        };
        let found = |(member, texts): (&str, &[&str])| {
            let list = (
                root.join("parts/lib.rs"),
                texts.iter().map(diagnostic).collect(),
            );
            (
                root.join(member),
                ByFile::from_iter((!texts.is_empty()).then_some(list)),
            )
        };
        let report = Report {
            diagnostics: [("shop", shop.unwrap_or_default()), ("parts", parts)]
                .map(found)
                .into(),
            read: BTreeSet::new(),
            unchecked: shop
                .is_none()
                .then(|| root.join("shop"))
                .into_iter()
                .collect(),
        };
        let message = publication
            .update(&root, report, &Documents::default())
            .pop()?;
        Some(
            message
                .diagnostics
                .into_iter()
                .map(|it| it.message)
                .collect(),
        )
    }

    #[test]
    fn a_member_that_does_not_parse_keeps_only_what_it_alone_found() {
        let publication = &mut Publication::default();
        let just = |text: &str| Some(vec![Message::String(text.to_owned())]);
        let all = sent(publication, Some(&["shop's", "shared"]), &["shared"]);
        assert_eq!(all.unwrap().len(), 2);
        assert_eq!(sent(publication, None, &["shared"]), None);
        assert_eq!(sent(publication, None, &[]), just("shop's"));
        assert_eq!(sent(publication, None, &[]), None);
        assert_eq!(sent(publication, Some(&[]), &[]), Some(Vec::new()));
    }
}
