//! Every version must open `fixtures/version-1.db`, and finish its runs. It is never made again.
//!
//! The first version with a new format adds a fixture of its own: the second test here writes one
//! to the path in `SPICEKIT_KEEP_JOURNAL`.

use std::{env, fs, path::Path};

use spicekit::agent::{Decider, Journal, Outcome, Phase, RunState};

use crate::{
    place::{Place, eventually, in_time},
    shop::{Shop, ann, approve, events, next_approval, order},
};

/// A finished run, one that waits for an approval and has a snapshot, and an uncertain one.
async fn make(place: &Place) {
    let ledger = place.path("earlier ledger");
    let (shop, crashing) = (Shop { ledger }, place.open().await);
    shop.agent(crashing.clone()).run(order()).await.unwrap();
    shop.note("stall", "pay");
    let stalled = shop.agent(crashing.clone()).start(order()).await.unwrap();
    eventually(async || (shop.notes("pay").len() == 2).then_some(())).await;
    crashing.close().await.unwrap();

    let journal = place.open().await;
    let (agent, decider) = (shop.asking_agent(journal.clone()), Decider::new(ann()));
    agent.resume(&ann(), &stalled.id()).await.unwrap();
    eventually(async || agent.uncertain(&decider).await.unwrap().pop()).await;
    let waiting = agent.start(order()).await.unwrap().id();
    next_approval(&agent).await;
    agent.park().await;

    assert!(journal.claim(waiting).await.unwrap());
    let first_turn = &journal.read(waiting, 0).await.unwrap()[..7];
    let snapshot = RunState::replay(first_turn).unwrap().snapshot().unwrap();
    journal.save_snapshot(waiting, snapshot).await.unwrap();
    journal.close().await.unwrap();
}

async fn finish(place: &Place) {
    let ledger = place.path("ledger");
    let (shop, journal) = (Shop { ledger }, place.open().await);
    let (agent, decider) = (shop.asking_agent(journal.clone()), Decider::new(ann()));
    let runs = agent.runs(&ann()).await.unwrap();
    let phases: Vec<_> = runs.iter().map(|run| run.phase).collect();
    assert_eq!(phases, [Phase::Waiting, Phase::Waiting, Phase::Completed]);
    let snapshot = journal.snapshot(runs[0].id).await.unwrap();
    assert_eq!(snapshot.unwrap().records(), 7);

    approve(&agent).await;
    let call = agent.uncertain(&decider).await.unwrap().remove(0);
    assert_eq!(
        (call.run, &*call.arguments),
        (runs[1].id, r#"{"cents":700}"#)
    );
    let outcome = Outcome::Happened("pay done".into());
    agent.resolve(&decider, &call.id, outcome).await.unwrap();
    for run in &runs {
        let resumed = agent.resume(&ann(), &run.id).await.unwrap();
        assert_eq!(resumed.wait().await.unwrap().text(), "Ordered.");
        events(&agent, run.id).await;
        let answer = agent.run(order().in_conversation(run.conversation)).await;
        assert_eq!(answer.unwrap().text(), "You are welcome.");
    }
    assert_eq!(shop.notes("pay"), [runs[0].id.idempotency_key(2)]);
    assert!(shop.notes("reserve").is_empty());
}

#[tokio::test]
async fn a_journal_of_version_1_is_resumed() {
    let place = Place::sqlite();
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/version-1.db");
    fs::copy(fixture, place.path("journal.db")).unwrap();
    in_time(finish(&place)).await;
}

#[tokio::test]
async fn so_is_one_of_this_version() {
    let place = Place::sqlite();
    in_time(make(&place)).await;
    if let Ok(path) = env::var("SPICEKIT_KEEP_JOURNAL") {
        let path = path.replace('\'', "''");
        let copy = format!("PRAGMA page_size = 512; VACUUM INTO '{path}'");
        place.execute(copy).await;
    }
    in_time(finish(&place)).await;
}

#[tokio::test]
async fn a_damaged_snapshot_gives_way_to_the_records() {
    let place = Place::sqlite();
    in_time(make(&place)).await;
    let damage = "UPDATE spicekit_journal_snapshots SET body = substr(body, 2)";
    place.execute(damage).await;
    let ledger = place.path("ledger");
    let agent = Shop { ledger }.asking_agent(place.open().await);
    let run = next_approval(&agent).await.run();
    let resumed = agent.resume(&ann(), &run).await.unwrap();
    approve(&agent).await;
    assert_eq!(in_time(resumed.wait()).await.unwrap().text(), "Ordered.");
}
