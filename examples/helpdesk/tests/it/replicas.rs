//! Two processes and two shops. Each story is told on SQLite and on PostgreSQL.

use rustix::process::Signal;
use serde_json::json;

use crate::{
    cluster::{Cluster, Database},
    desk::eventually,
};

const SOON_MISSED: &str = "journal.holder-timeout=5s";

macro_rules! on_both_databases {
    ($($story:ident),*) => {$(
        mod $story {
            use super::Database;

            #[tokio::test]
            async fn on_sqlite() {
                super::$story(Database::Sqlite).await;
            }

            #[tokio::test]
            #[ignore = "needs PostgreSQL: run `cargo xtask services databases`"]
            async fn on_postgres() {
                super::$story(Database::Postgres).await;
            }
        }
    )*};
}

on_both_databases!(
    a_refund_is_approved_after_its_replica_was_killed,
    a_payment_that_a_crash_interrupts_waits_for_staff,
    a_terminated_replica_hands_over_its_run
);

async fn a_refund_is_approved_after_its_replica_was_killed(database: Database) {
    let cluster = Cluster::new(database, 0).await;
    let (mut first, second) = (
        cluster.replica(&[SOON_MISSED]).await,
        cluster.replica(&[]).await,
    );
    let customer = first.client("north", "ada").await;
    // The order has room for this twice, so nothing but the journal prevents a second payment.
    let run = customer.ask_for_refund(9000).await;
    let before = customer.events(&run, 0, "interaction_started").await;
    first.end(Signal::KILL).await;

    let (customer, clerk) = (
        second.client("north", "ada").await,
        second.client("north", "clerk").await,
    );
    let (approval, approve) = (clerk.first_of("/approvals").await, json!({"approve": true}));
    assert_eq!(customer.post(&approval, approve.clone()).await, 403);
    let (namesake, outsider) = (
        second.client("south", "ada").await,
        second.client("south", "clerk").await,
    );
    assert_eq!(namesake.get(&run).await.0, 404);
    assert_eq!(namesake.get(&format!("{run}/events")).await.0, 404);
    assert_eq!(outsider.get("/approvals").await, (200, json!([])));
    assert_eq!(outsider.post(&approval, approve.clone()).await, 404);
    assert_eq!(cluster.payouts().await, [""; 0]);

    assert_eq!(clerk.post(&approval, approve.clone()).await, 204);
    assert_eq!(clerk.post(&approval, approve).await, 409);
    let after = customer
        .events(&run, before.last().unwrap().0, "run_ended")
        .await;
    let (numbers, names): (Vec<_>, Vec<_>) = before.into_iter().chain(after).unzip();
    assert_eq!(numbers, Vec::from_iter(1..=14));
    assert_eq!(
        names.join(" "),
        "run_started turn_started model_started model_ended tool_started interaction_started \
         interaction_ended tool_ended turn_ended turn_started model_started model_ended \
         turn_ended run_ended"
    );
    assert_eq!(customer.events(&run, 14, "run_ended").await, []);
    assert_eq!(customer.get(&run).await.1["answer"], "refunded 9000 cents");
    assert_eq!(cluster.payouts().await, ["north 9000 north/clerk"]);
}

async fn a_payment_that_a_crash_interrupts_waits_for_staff(database: Database) {
    let cluster = Cluster::new(database, 0).await;
    let mut first = cluster
        .replica(&[SOON_MISSED, "refunds.provider-latency=1h"])
        .await;
    let run = first
        .client("north", "ada")
        .await
        .ask_for_refund(1000)
        .await;
    eventually("the money has left", async || cluster.payouts().await.pop()).await;
    first.end(Signal::KILL).await;

    let second = cluster.replica(&[]).await;
    let (customer, clerk) = (
        second.client("north", "ada").await,
        second.client("north", "clerk").await,
    );
    let (call, happened) = (
        clerk.first_of("/uncertain").await,
        json!({"happened": true}),
    );
    let outsider = second.client("south", "clerk").await;
    assert_eq!(outsider.get("/uncertain").await, (200, json!([])));
    assert_eq!(outsider.post(&call, happened.clone()).await, 404);
    assert_eq!(customer.post(&call, happened.clone()).await, 403);
    assert_eq!(
        customer.post(&format!("{run}/cancel"), json!({})).await,
        409
    );
    assert_eq!(clerk.post(&call, happened).await, 204);

    customer.events(&run, 0, "run_ended").await;
    assert_eq!(
        customer.get(&run).await.1["answer"],
        "staff confirmed that it went through"
    );
    assert_eq!(cluster.payouts().await, ["north 1000 nobody"]);
}

async fn a_terminated_replica_hands_over_its_run(database: Database) {
    let cluster = Cluster::new(database, 1).await;
    let (mut first, second) = (cluster.replica(&[]).await, cluster.replica(&[]).await);
    let run = first
        .client("south", "ada")
        .await
        .ask_for_refund(1000)
        .await;
    eventually("the first replica waits for the model", async || {
        (*cluster.answers.borrow() == 1).then_some(())
    })
    .await;
    assert_eq!(first.end(Signal::TERM).await.code(), Some(0));

    let customer = second.client("south", "ada").await;
    customer.events(&run, 0, "run_ended").await;
    assert_eq!(customer.get(&run).await.1["answer"], "refunded 1000 cents");
    assert_eq!(cluster.payouts().await, ["south 1000 nobody"]);
}
