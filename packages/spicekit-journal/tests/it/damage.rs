//! A journal that cannot be trusted is refused, and left as it is.

use std::fs;

use spicekit::agent::{Journal, JournalError, RunId};
use spicekit_journal::{OpenError, SqlJournal};

use crate::{
    place::{Place, chain},
    shop::{Shop, ann, approve, next_approval, order},
};

crate::on_both_databases!(
    a_damaged_record_is_named_and_stops_the_run,
    a_newer_format_is_refused_even_by_a_journal_that_is_open,
);

/// A run that would pay as soon as it was resumed.
async fn approved_and_parked(place: &Place) -> (Shop, RunId) {
    let ledger = place.path("ledger");
    let (shop, journal) = (Shop { ledger }, place.open().await);
    let agent = shop.asking_agent(journal.clone());
    let run = agent.start(order()).await.unwrap().id();
    next_approval(&agent).await;
    agent.park().await;
    approve(&agent).await;
    journal.close().await.unwrap();
    (shop, run)
}

async fn a_damaged_record_is_named_and_stops_the_run(place: &Place) {
    let (shop, run) = approved_and_parked(place).await;
    let table = "spicekit_journal_records";
    let copy = format!("CREATE TABLE intact AS SELECT * FROM {table}");
    place.execute(copy).await;
    let journal = place.open().await;
    let agent = shop.asking_agent(journal.clone());
    let other = "FROM intact WHERE number = 2";
    for (number, damage) in [
        (
            5,
            format!("UPDATE {table} SET body = (SELECT body {other})"),
        ),
        (3, format!("UPDATE {table} SET body = substr(body, 1, 9)")),
        (
            8,
            format!("UPDATE {table} SET (body, checksum) = (SELECT body, checksum {other})"),
        ),
        (4, format!("DELETE FROM {table}")),
        (10, format!("DELETE FROM {table}")),
    ] {
        let damage = format!("{damage} WHERE number = {number}");
        place.execute(damage).await;
        let before = place.bodies().await;
        let error = chain(&agent.resume(&ann(), &run).await.unwrap_err());
        let expected = format!("record {number} of the run {run} is corrupt");
        assert!(error.contains(&expected), "{error}");
        assert_eq!(place.bodies().await, before);
        assert!(shop.notes("pay").is_empty());
        let repair = format!("DELETE FROM {table}; INSERT INTO {table} SELECT * FROM intact");
        place.execute(repair).await;
    }
    let resumed = agent.resume(&ann(), &run).await.unwrap();
    assert_eq!(resumed.wait().await.unwrap().text(), "Ordered.");
}

async fn a_newer_format_is_refused_even_by_a_journal_that_is_open(place: &Place) {
    let (shop, run) = approved_and_parked(place).await;
    let journal = place.open().await;
    let upgrade = "UPDATE spicekit_journal_format SET version = 2";
    place.execute(upgrade).await;
    let before = place.bodies().await;

    let error = SqlJournal::open(&place.url).await.unwrap_err();
    assert!(
        matches!(error, OpenError::Journal(JournalError::NewerFormat { .. })),
        "{error:?}"
    );
    let claim = journal.claim(run).await;
    assert!(matches!(claim, Err(JournalError::NewerFormat { .. })));
    let agent = shop.asking_agent(journal);
    assert!(agent.resume(&ann(), &run).await.is_err());
    assert!(agent.run(order()).await.is_err());
    assert!(agent.delete_conversations(&ann()).await.is_err());
    assert_eq!(place.bodies().await, before);
    assert!(shop.notes("pay").is_empty());
}

#[tokio::test]
async fn a_damaged_file_is_not_written_to() {
    let place = Place::sqlite();
    approved_and_parked(&place).await;
    place.execute("PRAGMA wal_checkpoint(TRUNCATE)").await;
    let file = place.path("journal.db");
    let intact = fs::read(&file).unwrap();
    let mut scrambled = intact.clone();
    scrambled[100..].fill(0xaa);
    let notes = b"These are somebody's notes, and no database.\n".repeat(9);
    for bytes in [&intact[..intact.len() / 2], &scrambled, &notes] {
        let place = Place::sqlite();
        let file = place.path("journal.db");
        fs::write(&file, bytes).unwrap();
        let error = SqlJournal::open_file(&file).await.unwrap_err();
        assert!(
            chain(&error).contains("the journal is corrupt"),
            "{error:?}"
        );
        assert!(fs::read(&file).unwrap() == bytes);
    }
}
