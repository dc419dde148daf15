//! The [`Journal`] trait, over the store.
//!
//! Each operation runs in a task of its own. So a caller that drops its future leaves no
//! transaction half done, and one that stops polling it keeps no connection or lock.

use std::{sync::Arc, time::SystemTime};

use spicekit::agent::{
    ConversationId, Journal, JournalError, JournalFuture, Owner, PendingApproval, Record,
    RunHeader, RunId, RunSummary, Signal, Snapshot, UncertainCall,
};
use tokio::runtime::Handle;

use crate::{
    SqlJournal,
    database::check_format,
    error::Fault,
    open::Store,
    rows::integer,
    watch::{Progress, progress},
};

impl SqlJournal {
    fn perform<'a, T, F>(
        &'a self,
        operation: impl FnOnce(Arc<Store>) -> F + Send + 'a,
    ) -> JournalFuture<'a, T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, Fault>> + Send + 'static,
    {
        Box::pin(async move {
            let store = Arc::clone(&self.store);
            let operation = operation(Arc::clone(&store));
            let task = tokio::spawn(async move {
                let result = store.holder.in_the_end(operation).await;
                let result = result.map_err(|fault| fault.0);
                // What looks like damage may be the work of a newer replica.
                if matches!(result, Err(JournalError::Corrupt { .. }))
                    && let Err(Fault(newer @ JournalError::NewerFormat { .. })) =
                        check_format(&store.database.pool).await
                {
                    return Err(newer);
                }
                result
            });
            let stopped = |_| Fault::store("the journal's task was stopped");
            let ended = (self.store.holder).in_time(async { task.await.map_err(stopped) });
            ended.await.map_err(|fault| fault.0)?
        })
    }

    async fn until(
        &self,
        run: RunId,
        holds: impl Fn(&Progress) -> bool,
    ) -> Result<(), JournalError> {
        loop {
            let mut changes = self.store.watches.subscribe(run);
            let now =
                self.perform(move |store| async move { progress(&store.database.pool, run).await });
            // When the channel closes, the next look says why.
            if holds(&now.await?) || changes.wait_for(&holds).await.is_ok() {
                return Ok(());
            }
        }
    }
}

/// A claim on its way to the caller. If the caller has gone, nothing would drive the run, so it is
/// released for another to take.
struct Undelivered(Option<(Arc<Store>, RunId)>);

impl Undelivered {
    fn deliver(mut self) -> bool {
        self.0.take().is_some()
    }
}

impl Drop for Undelivered {
    fn drop(&mut self) {
        if let Some((store, run)) = self.0.take()
            && let Ok(runtime) = Handle::try_current()
        {
            runtime.spawn(async move { store.holder.release(&store.database, run).await });
        }
    }
}

impl Journal for SqlJournal {
    fn create(&self, header: Arc<RunHeader>) -> JournalFuture<'_, ()> {
        let claim = self.perform(move |store| async move {
            let run = header.id;
            store.create(header).await?;
            Ok(Undelivered(Some((store, run))))
        });
        Box::pin(async { claim.await.map(Undelivered::deliver).map(drop) })
    }

    fn append(&self, run: RunId, number: u64, record: Record) -> JournalFuture<'_, ()> {
        self.perform(move |store| async move { store.append(run, integer(number), record).await })
    }

    fn claim(&self, run: RunId) -> JournalFuture<'_, bool> {
        let claim = self.perform(move |store| async move {
            let is_taken = store.holder.claim(&store.database, run).await?;
            Ok(Undelivered(is_taken.then_some((store, run))))
        });
        Box::pin(async { claim.await.map(Undelivered::deliver) })
    }

    fn release(&self, run: RunId) -> JournalFuture<'_, ()> {
        Box::pin(async move {
            let store = Arc::clone(&self.store);
            let task =
                tokio::spawn(async move { store.holder.release(&store.database, run).await });
            // One that is late still takes effect, and the caller must not repeat it.
            let ended = async { task.await.unwrap_or(Ok(())) };
            self.store.holder.in_time(ended).await.or(Ok(()))
        })
    }

    fn unclaimed<'a>(&'a self, agent: &'a str) -> JournalFuture<'a, Vec<RunId>> {
        let agent = agent.to_owned();
        self.perform(move |store| async move { store.unclaimed(&agent).await })
    }

    fn read(&self, run: RunId, after: u64) -> JournalFuture<'_, Vec<Record>> {
        self.perform(move |store| async move { store.read(run, integer(after)).await })
    }

    fn wait(&self, run: RunId, after: u64) -> JournalFuture<'_, ()> {
        Box::pin(self.until(run, move |now| now.records > integer(after)))
    }

    fn conversation(&self, conversation: ConversationId) -> JournalFuture<'_, Vec<Record>> {
        self.perform(move |store| async move { store.conversation(conversation).await })
    }

    fn summary(&self, run: RunId) -> JournalFuture<'_, RunSummary> {
        self.perform(move |store| async move { store.summary(run).await })
    }

    fn runs<'a>(
        &'a self,
        agent: &'a str,
        owner: &'a Owner,
        limit: usize,
    ) -> JournalFuture<'a, Vec<RunSummary>> {
        let (agent, owner) = (agent.to_owned(), owner.clone());
        self.perform(move |store| async move { store.runs(&agent, &owner, integer(limit)).await })
    }

    fn approvals<'a>(&'a self, agent: &'a str) -> JournalFuture<'a, Vec<Arc<PendingApproval>>> {
        let agent = agent.to_owned();
        let pick = |record| match record {
            Record::ApprovalAsked(it) => Some((it.asked_at, it)),
            _ => None,
        };
        self.perform(move |store| async move { store.unanswered(&agent, pick).await })
    }

    fn uncertain<'a>(&'a self, agent: &'a str) -> JournalFuture<'a, Vec<Arc<UncertainCall>>> {
        let agent = agent.to_owned();
        let pick = |record| match record {
            Record::CallInterrupted(it) => Some((it.found_at, it)),
            _ => None,
        };
        self.perform(move |store| async move { store.unanswered(&agent, pick).await })
    }

    fn send(&self, run: RunId, signal: Signal) -> JournalFuture<'_, bool> {
        self.perform(move |store| async move { store.send(run, signal).await })
    }

    fn receive(&self, run: RunId, after: usize) -> JournalFuture<'_, Vec<Signal>> {
        let after = integer(after);
        Box::pin(async move {
            self.until(run, |now| now.signals > after).await?;
            let signals = self.perform(move |store| async move { store.signals(run, after).await });
            signals.await
        })
    }

    fn inbox(&self, run: RunId) -> JournalFuture<'_, Vec<Signal>> {
        self.perform(move |store| async move { store.signals(run, 0).await })
    }

    fn save_snapshot(&self, run: RunId, snapshot: Snapshot) -> JournalFuture<'_, ()> {
        self.perform(move |store| async move { store.save_snapshot(run, snapshot).await })
    }

    fn snapshot(&self, run: RunId) -> JournalFuture<'_, Option<Snapshot>> {
        self.perform(move |store| async move { store.snapshot(run).await })
    }

    fn delete_conversation(&self, conversation: ConversationId) -> JournalFuture<'_, ()> {
        self.perform(move |store| async move { store.delete_conversation(conversation).await })
    }

    fn delete_owner<'a>(&'a self, agent: &'a str, owner: &'a Owner) -> JournalFuture<'a, u64> {
        let (agent, owner) = (agent.to_owned(), owner.clone());
        self.perform(move |store| async move { store.delete_owner(&agent, &owner).await })
    }

    fn delete_ended_before(&self, time: SystemTime) -> JournalFuture<'_, u64> {
        self.perform(move |store| async move { store.delete_ended_before(time).await })
    }
}
