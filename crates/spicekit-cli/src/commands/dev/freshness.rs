//! Noticing an edit that Cargo has missed.
//!
//! Cargo goes by times, so a file that gets other content with an older time, as from `mv` or
//! `cp -p`, is not compiled.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::SystemTime;

/// The digest of each file that a build reads.
pub(super) type Digests = BTreeMap<PathBuf, u64>;

/// What the executable was last made from.
#[derive(Default)]
pub(super) struct Freshness {
    linked: Option<SystemTime>,
    digests: Digests,
}

impl Freshness {
    /// After a build, the files that have changed although the executable has not.
    pub(super) fn missed(&mut self, linked: Option<SystemTime>, digests: Digests) -> Vec<PathBuf> {
        if linked.is_none() || linked != self.linked {
            *self = Self { linked, digests };
            return Vec::new();
        }
        let changed = (digests.into_iter())
            .filter(|(path, digest)| self.digests.get(path).is_some_and(|old| old != digest));
        changed.map(|(path, _)| path).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_change_is_missed_until_it_is_undone_or_the_executable_is_new() {
        let mut freshness = Freshness::default();
        let builds = [(1, 10), (1, 11), (1, 11), (1, 10), (2, 11), (2, 11)];
        let missed = builds.map(|(linked, digest)| {
            let linked = SystemTime::UNIX_EPOCH + Duration::from_secs(linked);
            let digests = [("lib.rs".into(), 0), ("orders.rs".into(), digest)];
            freshness.missed(Some(linked), digests.into()).len()
        });
        assert_eq!(missed, [0, 1, 1, 0, 0, 0]);
    }
}
