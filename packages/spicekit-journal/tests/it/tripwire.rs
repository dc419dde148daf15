//! A journal that calls a hook on each side of every record, and a child process to use it in.

use std::{env, process::Output, sync::Arc, time::SystemTime};

use spicekit::agent::*;
use spicekit_journal::SqlJournal;

/// Runs one test of this binary in a process of its own, with a variable set.
pub(crate) async fn run_child(test: &str, variable: &str, value: &str) -> Output {
    let mut child = tokio::process::Command::new(env::current_exe().unwrap());
    child.args(["--exact", test, "--include-ignored", "--nocapture"]);
    child.env(variable, value).kill_on_drop(true);
    child.output().await.unwrap()
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Boundary {
    Before,
    After,
}

type Hook = dyn Fn(Boundary, &Record) + Send + Sync;

pub(crate) struct Tripwire {
    journal: SqlJournal,
    hook: Box<Hook>,
}

impl Tripwire {
    pub(crate) fn new(
        journal: SqlJournal,
        hook: impl Fn(Boundary, &Record) + Send + Sync + 'static,
    ) -> Self {
        let hook = Box::new(hook);
        Self { journal, hook }
    }

    fn around<'a>(&'a self, record: Record, store: JournalFuture<'a, ()>) -> JournalFuture<'a, ()> {
        Box::pin(async move {
            (self.hook)(Boundary::Before, &record);
            store.await?;
            (self.hook)(Boundary::After, &record);
            Ok(())
        })
    }
}

macro_rules! forward {
    ($($method:ident $(<$a:lifetime>)? ($($name:ident: $type:ty),*) -> $output:ty;)*) => {$(
        fn $method $(<$a>)? (& $($a)? self, $($name: $type),*) -> $output {
            self.journal.$method($($name),*)
        }
    )*};
}

impl Journal for Tripwire {
    fn create(&self, header: Arc<RunHeader>) -> JournalFuture<'_, ()> {
        let record = Record::RunStarted(Arc::clone(&header));
        self.around(record, self.journal.create(header))
    }

    fn append(&self, run: RunId, number: u64, record: Record) -> JournalFuture<'_, ()> {
        self.around(record.clone(), self.journal.append(run, number, record))
    }

    forward! {
        claim(run: RunId) -> JournalFuture<'_, bool>;
        release(run: RunId) -> JournalFuture<'_, ()>;
        unclaimed<'a>(agent: &'a str) -> JournalFuture<'a, Vec<RunId>>;
        read(run: RunId, after: u64) -> JournalFuture<'_, Vec<Record>>;
        wait(run: RunId, after: u64) -> JournalFuture<'_, ()>;
        conversation(id: ConversationId) -> JournalFuture<'_, Vec<Record>>;
        summary(run: RunId) -> JournalFuture<'_, RunSummary>;
        runs<'a>(agent: &'a str, owner: &'a Owner, limit: usize) -> JournalFuture<'a, Vec<RunSummary>>;
        approvals<'a>(agent: &'a str) -> JournalFuture<'a, Vec<Arc<PendingApproval>>>;
        uncertain<'a>(agent: &'a str) -> JournalFuture<'a, Vec<Arc<UncertainCall>>>;
        send(run: RunId, signal: Signal) -> JournalFuture<'_, bool>;
        receive(run: RunId, after: usize) -> JournalFuture<'_, Vec<Signal>>;
        inbox(run: RunId) -> JournalFuture<'_, Vec<Signal>>;
        save_snapshot(run: RunId, snapshot: Snapshot) -> JournalFuture<'_, ()>;
        snapshot(run: RunId) -> JournalFuture<'_, Option<Snapshot>>;
        delete_conversation(id: ConversationId) -> JournalFuture<'_, ()>;
        delete_owner<'a>(agent: &'a str, owner: &'a Owner) -> JournalFuture<'a, u64>;
        delete_ended_before(time: SystemTime) -> JournalFuture<'_, u64>;
    }
}
