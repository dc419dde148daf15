//! URLs, paths, settings and the package.

use std::{sync::Arc, time::Duration};

use futures_util::future::join_all;
use serde_json::{Value, json};
use spicekit::{
    agent::{Agent, Reply, RunRequest, ScriptedModel},
    stack::{Address, conformance, verify_installable, wiring},
};
use spicekit_journal::{
    JournalOptions, JournalSettings, PACKAGE, SqlJournal, journal_extension, sql_journal,
};

use crate::place::{Place, chain};

crate::on_both_databases!(
    replicas_that_start_together_make_one_schema,
    records_hold_the_identity_of_the_stack_and_no_setting,
);

async fn replicas_that_start_together_make_one_schema(place: &Place) {
    join_all((0..8).map(|_| place.open())).await;
    assert_eq!(place.count("format").await, 1);
    assert_eq!(place.count("holders").await, 0);
}

async fn records_hold_the_identity_of_the_stack_and_no_setting(place: &Place) {
    verify_installable(&PACKAGE).unwrap();
    let url = Some(place.url.as_str().into());
    let settings = JournalSettings::spice_new(url, None, Duration::from_mins(5));
    let (journal, _cleanup) = sql_journal(&settings).await.unwrap();
    let definition = Arc::new(conformance([PACKAGE]).unwrap());
    let extension = journal_extension(Arc::new(journal));
    let stack: spicekit::stack::Stack<()> = wiring::stack(&definition, &Address::new())
        .extension("journal", "journal_extension", extension)
        .finish();
    let agent: Agent = Agent::builder("greeter")
        .stack(&stack)
        .model(Arc::new(ScriptedModel::new([Reply::text("Hello.")])))
        .instructions("The password is swordfish.")
        .build()
        .unwrap();
    agent.run(RunRequest::new("ann", (), "Hi.")).await.unwrap();

    let bodies = place.bodies().await;
    let first: Value = serde_json::from_str(&bodies[0]).unwrap();
    let identity = definition.identity();
    let installation = json!({
        "id": "journal",
        "version": PACKAGE.version,
        "digest": identity.installations[0].digest,
    });
    let expected = json!({
        "id": identity.id,
        "owner": identity.owner,
        "digest": identity.digest,
        "installations": [installation],
    });
    assert_eq!(first["stack"], expected);
    for secret in [place.url.split_once(':').unwrap().1, "swordfish"] {
        assert!(!bodies.concat().contains(secret));
    }
}

#[tokio::test]
async fn a_path_is_taken_as_it_is_written() {
    let place = Place::sqlite();
    let file = place.path("a 100% naïve #journal&mode=ro.db");
    SqlJournal::open_file(&file).await.unwrap();
    assert!(file.is_file());
    let error = SqlJournal::open_file(place.path("missing/journal.db")).await;
    assert!(chain(&error.unwrap_err()).contains("check that its folder exists"));
}

#[tokio::test]
async fn an_error_does_not_quote_the_url() {
    for url in [
        "mysql://ann:hunter2@127.0.0.1/shop",
        "postgres://ann:hunter2@127.0.0.1:port/shop",
        "sqlite::memory:?password=hunter2",
    ] {
        let error = SqlJournal::open(url).await.unwrap_err();
        let shown = format!("{} {error:?}", chain(&error));
        assert!(shown.contains("URL is not valid"), "{shown}");
        assert!(!shown.contains("hunter2"), "{shown}");
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL: cargo xtask services databases"]
async fn nor_a_password_that_the_server_refuses() {
    let place = Place::postgres().await;
    let url = format!("{}?password=hunter2", place.url);
    let error = SqlJournal::open(url).await.unwrap_err();
    let shown = format!("{} {error:?}", chain(&error));
    assert!(shown.contains("authentication failed"), "{shown}");
    assert!(!shown.contains("hunter2"), "{shown}");
    place.remove().await;
}

#[tokio::test]
async fn a_setting_out_of_range_is_named() {
    let (mut hasty, mut forgetful) = (JournalOptions::default(), JournalOptions::default());
    hasty.holder_timeout = Duration::ZERO;
    forgetful.retention = Some(Duration::ZERO);
    for (options, expected) in [
        (hasty, "`journal.holder-timeout` must be from 1s to 1h"),
        (
            forgetful,
            "`journal.retention` must be at least 1s, or left out",
        ),
    ] {
        let error = SqlJournal::open_with("sqlite::memory:", options).await;
        assert_eq!(error.unwrap_err().to_string(), expected);
    }
}
