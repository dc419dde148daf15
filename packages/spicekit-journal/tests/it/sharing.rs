//! Several holders on one database.

use std::{sync::Arc, time::Duration};

use futures_util::future::join_all;
use serde_json::{Value, json};
use spicekit::agent::*;
use spicekit_journal::{JournalOptions, SqlJournal};

use crate::{
    place::{Place, chain, eventually},
    shop::{Shop, ann, approve, events, next_approval, order},
};

crate::on_both_databases!(
    it_conforms,
    another_holder_follows_approves_and_continues,
    another_holder_cancels,
    one_of_many_claims_wins,
    any_text_survives,
    a_record_that_could_not_be_read_back_is_not_stored,
    retention_deletes_only_what_has_ended,
);

async fn it_conforms(place: &Place) {
    journal_conformance(place.open().await, place.open().await).await;
}

fn shop(place: &Place) -> Shop {
    let ledger = place.path("ledger");
    Shop { ledger }
}

async fn another_holder_follows_approves_and_continues(place: &Place) {
    let shop = shop(place);
    let first = shop.asking_agent(place.open().await);
    let second = shop.asking_agent(place.open().await);
    let run = first.start(order()).await.unwrap();
    // Far more than there are connections.
    let followers = join_all((0..100).map(|_| events(&second, run.id())));
    let (seen, ()) = tokio::join!(followers, approve(&second));
    assert!(seen.iter().all(|events| *events == seen[0]));
    let conversation = run.wait().await.unwrap().conversation();
    assert_eq!(shop.notes("pay").len(), 1);
    let answer = second.run(order().in_conversation(conversation)).await;
    assert_eq!(answer.unwrap().text(), "You are welcome.");
}

async fn another_holder_cancels(place: &Place) {
    let shop = shop(place);
    let first = shop.asking_agent(place.open().await);
    let second = shop.asking_agent(place.open().await);
    let run = first.start(order()).await.unwrap();
    next_approval(&second).await;
    second.cancel(&ann(), &run.id()).await.unwrap();
    let error = run.wait().await.unwrap_err();
    assert_eq!(error.failure(), Some(Failure::Cancelled));
}

async fn one_of_many_claims_wins(place: &Place) {
    let journal = place.open().await;
    let agent = shop(place).asking_agent(journal.clone());
    let run = agent.start(order()).await.unwrap().id();
    next_approval(&agent).await;
    let rivals = join_all((0..6).map(|_| place.open())).await;
    let winners = async || {
        let claims = join_all(rivals.iter().map(|rival| rival.claim(run))).await;
        claims.iter().filter(|it| *it.as_ref().unwrap()).count()
    };
    assert_eq!(winners().await, 0);
    journal.close().await.unwrap();
    assert_eq!(winners().await, 1);
}

fn echo(journal: Arc<SqlJournal>, name: &str, text: &str) -> Agent<Value> {
    let model = Arc::new(ScriptedModel::new([Reply::text(text)]));
    let builder = Agent::builder(name).model(model).journal(journal);
    builder.build().unwrap()
}

async fn any_text_survives(place: &Place) {
    let text = "\0 \u{feff}\u{202e}\u{10ffff} 🌶 e\u{301} '; -- \\u0000 $1\r\n";
    // Longer than an entry of PostgreSQL's indexes may be.
    let noise: String = (0..9_000).map(|_| fastrand::alphanumeric()).collect();
    let owner = Owner::from(format!("{text}{noise}"));
    let writer = echo(place.open().await, "echo", text);
    let request = RunRequest::new(owner.clone(), json!({ text: text }), text);
    let conversation = writer.run(request).await.unwrap().conversation();

    let reader = echo(place.open().await, "echo", "");
    assert_eq!(reader.runs(&owner).await.unwrap()[0].owner, owner);
    assert!(reader.runs(&"\0".into()).await.unwrap().is_empty());
    let history = reader.history(&owner, &conversation).await.unwrap();
    let reply = Message::Assistant([Part::Text(text.into())].into());
    assert_eq!(history, [Message::user(text), reply]);
}

async fn a_record_that_could_not_be_read_back_is_not_stored(place: &Place) {
    let deep = (0..150).fold(Value::Null, |inner, _| Value::Array(vec![inner]));
    let agent = echo(place.open().await, "echo", "");
    let error = agent.run(RunRequest::new(ann(), deep, "Hi.")).await;
    assert!(chain(&error.unwrap_err()).contains("nested too deeply"));
    assert_eq!(place.count("conversations").await, 0);
}

async fn retention_deletes_only_what_has_ended(place: &Place) {
    let (shop, journal) = (shop(place), place.open().await);
    let waiting = shop.asking_agent(journal.clone());
    let kept = waiting.start(order()).await.unwrap();
    next_approval(&waiting).await;
    let records = place.count("records").await;
    shop.agent(journal).run(order()).await.unwrap();

    let mut options = JournalOptions::default();
    options.retention = Some(Duration::from_secs(1));
    let _keeper = SqlJournal::open_with(&place.url, options).await.unwrap();
    eventually(async || (place.count("conversations").await == 1).then_some(())).await;
    assert_eq!(place.count("records").await, records);
    assert_eq!(waiting.runs(&ann()).await.unwrap()[0].id, kept.id());
}

#[tokio::test]
#[ignore = "needs PostgreSQL: cargo xtask services databases"]
async fn a_holder_that_was_taken_for_dead_starts_no_call_and_comes_back() {
    let place = Place::postgres().await;
    let mut options = JournalOptions::default();
    options.holder_timeout = Duration::from_secs(4);
    let slow = SqlJournal::open_with(&place.url, options).await.unwrap();
    let (shop, successor) = (shop(&place), place.open().await);
    let agent = shop.asking_agent(Arc::new(slow));
    crate::place::in_time(async {
        let run = agent.start(order()).await.unwrap();
        next_approval(&agent).await;
        let silence = "UPDATE spicekit_journal_holders SET expires_at = 0 WHERE id IN \
            (SELECT holder FROM spicekit_journal_runs)";
        eventually(async || {
            place.execute(silence).await;
            successor.claim(run.id()).await.unwrap().then_some(())
        })
        .await;
        approve(&agent).await;
        assert!(run.wait().await.is_err());
        assert!(shop.notes("pay").is_empty());
        eventually(async || (place.count("holders").await == 2).then_some(())).await;
    })
    .await;
    place.remove().await;
}
