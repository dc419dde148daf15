//! Showing that a file holds nothing handwritten, although no record has its digest.
//!
//! When git merges, it mixes the lines of two generated versions, with or without conflict markers.
//! So the file is compared with the versions known to be generated: those in the commits around a
//! merge whose digests are in those commits' manifests. Where git is missing or fails, nothing is
//! shown, and the file counts as edited.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::process::Command;

use spicekit_compiler::manifest;

use super::conflict;
use super::folder::{Folder, normalized};
use super::record::{self, Record};

/// The three sides of a conflict in git's index, and the commits that a merge, rebase, cherry-pick
/// or stash, under way or just finished, takes lines from.
const REVISIONS: &[&str] = &[
    ":1",
    ":2",
    ":3",
    "HEAD",
    "HEAD^",
    "ORIG_HEAD",
    "MERGE_HEAD",
    "REBASE_HEAD",
    "CHERRY_PICK_HEAD",
    "refs/stash",
];

pub(super) struct Provenance<'a> {
    folder: &'a Folder,
    record: &'a Record,
    manifest_has_conflicts: bool,
    history: OnceCell<History>,
}

/// The revisions that hold a manifest, and what those manifests vouch for.
#[derive(Default)]
struct History {
    revisions: Vec<String>,
    record: Record,
}

impl<'a> Provenance<'a> {
    pub(super) fn new(
        folder: &'a Folder,
        record: &'a Record,
        manifest_has_conflicts: bool,
    ) -> Self {
        Self {
            folder,
            record,
            manifest_has_conflicts,
            history: OnceCell::new(),
        }
    }

    /// Whether all of `text`, which was found at `path`, came from `spice`.
    pub(super) fn is_generated(&self, path: &str, text: &str) -> bool {
        if self.record.vouches_for(path, text) {
            return true;
        }
        let sides = conflict::sides(text);
        let has_conflicts = !sides.is_empty();
        if has_conflicts && sides.iter().all(|side| self.record.vouches_for(path, side)) {
            return true;
        }
        let versions = self.committed_versions(path);
        let versions = || versions.iter().map(String::as_str);
        if versions().any(|version| version == text) {
            return true;
        }
        // Outside a merge, a file with only the lines of one version had some deleted by hand.
        let is_merged = has_conflicts
            || self.manifest_has_conflicts
            || !versions().any(|version| has_only_lines_of(text, [version]));
        is_merged && has_only_lines_of(text, versions())
    }

    fn committed_versions(&self, path: &str) -> HashSet<String> {
        let history = self.history.get_or_init(|| self.read_history());
        let revisions = history.revisions.iter();
        revisions
            .filter_map(|revision| self.committed(revision, path))
            .filter(|version| history.record.vouches_for(path, version))
            .collect()
    }

    fn read_history(&self) -> History {
        let directory = &self.folder.directory;
        let last_merge = [
            "rev-list",
            "-1",
            "--merges",
            "--parents",
            "HEAD",
            "--",
            directory,
        ];
        let last_merge = self.git(&last_merge).unwrap_or_default();
        let mut history = History::default();
        for revision in last_merge
            .split_whitespace()
            .chain(REVISIONS.iter().copied())
        {
            let text = self.committed(revision, manifest::FILE_NAME);
            if let Some(manifest) = text.and_then(|text| record::parse(&text).ok()) {
                history.record.add_manifest(&manifest);
                history.revisions.push(revision.to_owned());
            }
        }
        history
    }

    fn committed(&self, revision: &str, path: &str) -> Option<String> {
        let object = format!("{revision}:./{}", self.folder.in_package(path));
        self.git(&["cat-file", "blob", &object])
    }

    fn git(&self, arguments: &[&str]) -> Option<String> {
        let output = Command::new("git")
            .args(arguments)
            .current_dir(&self.folder.package_directory)
            .output()
            .ok()?;
        output.status.success().then(|| normalized(&output.stdout))
    }
}

fn has_only_lines_of<'a>(text: &str, versions: impl IntoIterator<Item = &'a str>) -> bool {
    let known: HashSet<&str> = versions.into_iter().flat_map(str::lines).collect();
    !known.is_empty()
        && text
            .lines()
            .all(|line| conflict::is_marker(line) || known.contains(line))
}
