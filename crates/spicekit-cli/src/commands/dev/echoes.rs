//! Telling when the rounds are caused by what they write themselves.
//!
//! Nothing says who wrote a file, so this goes by repetition. A person seldom saves the same files
//! during two runs in a row that both end by themselves, and such a runner is not started again. A
//! person does often save during several builds in a row, so that earns only a warning.

use std::collections::BTreeSet;
use std::mem;
use std::path::PathBuf;

/// How many runs or builds in a row may change some input before that is taken for their own doing.
const PATIENCE: usize = 5;

#[derive(Default)]
pub(super) struct Echoes {
    /// What has changed since the last round ended.
    since_round: BTreeSet<PathBuf>,
    /// What has changed since the last round that was complete.
    since_start: BTreeSet<PathBuf>,
    /// What changed during the last run, if it ended by itself.
    by_last_run: BTreeSet<PathBuf>,
    writing_runs: usize,
    /// What changed in every one of the latest cancelled rounds.
    by_every_round: BTreeSet<PathBuf>,
    cancelled_rounds: usize,
}

impl Echoes {
    pub(super) fn notice(&mut self, paths: &[PathBuf]) {
        self.since_round.extend(paths.iter().cloned());
        self.since_start.extend(paths.iter().cloned());
    }

    /// A round is complete. `replaces` says that the last run has not ended by itself.
    pub(super) fn complete_round(&mut self, replaces: bool) {
        self.since_round.clear();
        self.since_start.clear();
        self.by_every_round.clear();
        if replaces {
            *self = Self::default();
        }
    }

    /// A round was cancelled. Gives the files that a build script seems to write, once.
    pub(super) fn cancel_round(&mut self) -> Option<Vec<PathBuf>> {
        let changed = mem::take(&mut self.since_round);
        self.by_every_round.retain(|path| changed.contains(path));
        if self.by_every_round.is_empty() {
            (self.by_every_round, self.cancelled_rounds) = (changed, 0);
        }
        self.cancelled_rounds += 1;
        (self.cancelled_rounds == PATIENCE).then(|| self.by_every_round.iter().cloned().collect())
    }

    /// The application has ended by itself. Gives the files that it seems to write.
    pub(super) fn end_run(&mut self) -> Option<Vec<PathBuf>> {
        let before = mem::replace(&mut self.by_last_run, mem::take(&mut self.since_start));
        let runs = mem::take(&mut self.writing_runs) + 1;
        if self.by_last_run.is_empty() {
            return None;
        }
        // The count is for a runner that makes up a new name each time.
        if self.by_last_run.is_subset(&before) || runs == PATIENCE {
            return Some(self.by_last_run.iter().cloned().collect());
        }
        self.writing_runs = runs;
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_held_after(echoes: &mut Echoes, written: &[&str]) -> bool {
        echoes.complete_round(false);
        echoes.notice(&Vec::from_iter(written.iter().map(PathBuf::from)));
        echoes.end_run().is_some()
    }

    #[test]
    fn a_runner_that_writes_an_input_again_is_held_unless_another_was_edited() {
        let echoes = &mut Echoes::default();
        assert!(!is_held_after(echoes, &["out.rs"]));
        assert!(is_held_after(echoes, &["out.rs"]));
        assert!(!is_held_after(echoes, &["out.rs", "edited.rs"]));
        assert!(!is_held_after(echoes, &[]));
        let held = ["1.rs", "2.rs", "3.rs", "4.rs", "5.rs"].map(|it| is_held_after(echoes, &[it]));
        assert_eq!(held, [false, false, false, false, true]);
        echoes.complete_round(true);
        assert!(!is_held_after(echoes, &["5.rs"]));
    }

    #[test]
    fn a_file_that_cancels_every_round_is_named_once() {
        let mut echoes = Echoes::default();
        let named = (0..3 * PATIENCE).filter_map(|round| {
            echoes.notice(&["stamp.rs".into(), format!("{round}.rs").into()]);
            echoes.cancel_round()
        });
        assert_eq!(Vec::from_iter(named), [[PathBuf::from("stamp.rs")]]);
    }
}
