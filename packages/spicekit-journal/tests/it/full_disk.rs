//! The disk fills just before the unsafe call, in a child whose files may not grow.

use std::{env, path::Path, sync::Arc};

use rustix::process::{Resource, Rlimit, Signal, getrlimit, setrlimit};
use spicekit::agent::{Failure, Journal, Record};
use spicekit_journal::SqlJournal;
use tokio::signal::unix::{SignalKind, signal};

use crate::{
    place::{Place, chain, in_time},
    shop::{Shop, ann, order},
    tripwire::{Boundary, Tripwire, run_child},
};

const FOLDER: &str = "SPICEKIT_TEST_FULL_FOLDER";

fn limit_files_to(current: Option<u64>) {
    let maximum = getrlimit(Resource::Fsize).maximum;
    setrlimit(Resource::Fsize, Rlimit { current, maximum }).unwrap();
}

async fn fill_and_recover(folder: &Path) {
    // Unless it is handled, a write past the limit ends the process.
    let _handler = signal(SignalKind::from_raw(Signal::XFSZ.as_raw())).unwrap();
    let journal = SqlJournal::open_file(folder.join("journal.db")).await;
    let shop = Shop {
        ledger: folder.join("ledger"),
    };
    let log = folder.join("journal.db-wal");
    let is_armed = std::sync::atomic::AtomicBool::new(true);
    let journal = Arc::new(Tripwire::new(journal.unwrap(), move |boundary, record| {
        if matches!(
            (boundary, record),
            (Boundary::Before, Record::CallStarted { call: 2, .. })
        ) && is_armed.swap(false, std::sync::atomic::Ordering::SeqCst)
        {
            // There is room for a part of the write, and for the ledger.
            limit_files_to(Some(log.metadata().unwrap().len() + 1_000));
        }
    }));
    let agent = shop.agent(journal.clone());

    let error = agent.run(order()).await.unwrap_err();
    assert_eq!(error.failure(), Some(Failure::Journal));
    assert!(chain(&error).contains("full"), "{}", chain(&error));
    let refused = agent.run(order()).await.unwrap_err();
    assert!(chain(&refused).contains("full"), "{}", chain(&refused));
    assert_eq!(shop.notes("reserve").len(), 1);
    assert!(shop.notes("pay").is_empty());
    let run = error.run().unwrap();
    let kept = journal.read(run, 0).await.unwrap();
    assert_eq!(kept.len(), 9);

    limit_files_to(getrlimit(Resource::Fsize).maximum);
    let resumed = agent.resume(&ann(), &run).await.unwrap();
    assert_eq!(resumed.wait().await.unwrap().text(), "Ordered.");
}

#[tokio::test]
async fn a_full_disk_starts_no_call_and_the_run_goes_on_once_there_is_room() {
    if let Some(folder) = env::var_os(FOLDER) {
        return in_time(fill_and_recover(folder.as_ref())).await;
    }
    let test = "full_disk::a_full_disk_starts_no_call_and_the_run_goes_on_once_there_is_room";
    let place = Place::sqlite();
    let child = run_child(test, FOLDER, place.path("").to_str().unwrap()).await;
    assert!(child.status.success(), "{child:?}");
    let shop = Shop {
        ledger: place.path("ledger"),
    };
    assert_eq!(shop.notes("reserve").len(), 1);
    assert_eq!(shop.notes("pay").len(), 1);
}
