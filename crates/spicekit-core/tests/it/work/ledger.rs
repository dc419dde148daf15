//! A store that notes what becomes of its transactions. A commit takes a second.

use std::sync::Arc;

use spicekit_core::{AfterCommit, Isolation, Transaction, TransactionError, Transactions};

use super::{Timeline, seconds};

pub(super) struct Entry {
    timeline: Arc<Timeline>,
    is_open: bool,
    pub(super) conflicts: bool,
    after_commit: AfterCommit,
}

/// It is unavailable to whoever asks to read uncommitted changes.
pub(super) fn transactions(timeline: &Arc<Timeline>) -> Transactions<Entry> {
    let timeline = Arc::clone(timeline);
    Transactions::new(move |options| {
        let timeline = Arc::clone(&timeline);
        async move {
            if options.isolation_level() == Some(Isolation::ReadUncommitted) {
                return Err(TransactionError::unavailable("connection refused"));
            }
            Ok(Entry {
                timeline,
                is_open: true,
                conflicts: false,
                after_commit: AfterCommit::new(),
            })
        }
    })
}

impl Entry {
    pub(super) async fn write(&mut self, text: &str) {
        self.timeline.note(format_args!("write {text}"));
        tokio::task::yield_now().await;
    }
}

impl Transaction for Entry {
    async fn commit_changes(mut self) -> Result<(), TransactionError> {
        seconds(1).await;
        if self.conflicts {
            return Err(TransactionError::conflict("could not serialize access"));
        }
        self.is_open = false;
        self.timeline.note("commit");
        Ok(())
    }

    async fn rollback(mut self) -> Result<(), TransactionError> {
        self.is_open = false;
        self.timeline.note("rollback");
        Err(TransactionError::unavailable("connection reset"))
    }

    fn after_commit(&mut self) -> &mut AfterCommit {
        &mut self.after_commit
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        if self.is_open {
            self.timeline.note("rollback on drop");
        }
    }
}
