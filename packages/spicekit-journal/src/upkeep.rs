//! What an open journal does by itself.

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use tokio::time::{Instant, sleep};

use crate::{JournalOptions, error::Fault, open::Store};

const WATCH_PAUSE: Duration = Duration::from_millis(100);
const RELEASE_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_RETENTION_PAUSE: Duration = Duration::from_mins(10);

pub(crate) async fn run(store: Arc<Store>, options: JournalOptions) {
    let Store {
        database,
        holder,
        watches,
    } = &*store;
    let watch = || async {
        let began = Instant::now();
        holder.in_time(watches.refresh(&database.pool)).await?;
        // However many runs are watched, looking takes at most a fifth of one connection's time.
        sleep((began.elapsed() * 4).min(RELEASE_PAUSE * 5)).await;
        Ok(())
    };
    let release = || holder.release_abandoned(database);
    let retain = async {
        let Some(age) = options.retention else { return };
        let delete = || async {
            match SystemTime::now().checked_sub(age) {
                Some(time) => (holder.in_time(store.delete_ended_before(time)).await).map(drop),
                None => Ok(()),
            }
        };
        let pause = (age / 2).min(LONGEST_RETENTION_PAUSE);
        repeat("delete old conversations", pause, delete).await;
    };
    let heartbeat_pause = options.holder_timeout / 4;
    tokio::join!(
        repeat("watch its runs", WATCH_PAUSE, watch),
        repeat("send its heartbeat", heartbeat_pause, || holder.beat()),
        repeat("release its runs", RELEASE_PAUSE, release),
        retain,
    );
}

/// Warns once for each spell of failures.
async fn repeat<F>(task: &'static str, pause: Duration, work: impl Fn() -> F)
where
    F: Future<Output = Result<(), Fault>>,
{
    let mut was_failing = false;
    loop {
        let failure = work().await.err();
        if let Some(Fault(error)) = &failure
            && !was_failing
        {
            let error: &(dyn std::error::Error + 'static) = error;
            tracing::warn!(error, "the journal cannot {task}, and will try again");
        }
        was_failing = failure.is_some();
        sleep(pause).await;
    }
}
