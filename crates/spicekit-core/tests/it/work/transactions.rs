use std::{future::pending, sync::Arc, time::Duration};

use expect_test::expect;
use spicekit_core::{
    Isolation, TransactionError, TransactionErrorKind, TransactionOptions, Transactions,
};
use tokio::time::timeout;

use super::{
    Timeline,
    ledger::{Entry, transactions},
};

#[derive(Debug, PartialEq)]
enum OrderError {
    SoldOut,
    Store(TransactionErrorKind),
}

impl From<TransactionError> for OrderError {
    fn from(error: TransactionError) -> Self {
        Self::Store(error.kind())
    }
}

struct Orders {
    transactions: Transactions<Entry>,
    table: String,
}

impl Orders {
    /// Its closure borrows `self`, a parameter and a local, as users' closures do.
    async fn place(&self, options: TransactionOptions, items: &[&str]) -> Result<u32, OrderError> {
        let mut count = 0;
        let work = async |entry: &mut Entry| {
            for &item in items {
                entry.write(&format!("{item} to {}", self.table)).await;
                count += 1;
                match item {
                    "sold-out" => return Err(OrderError::SoldOut),
                    "contested" => entry.conflicts = true,
                    "broken" => panic!("a broken invariant"),
                    "stuck" => pending().await,
                    _ => {}
                }
            }
            Ok(())
        };
        self.transactions.run(options, work).await?;
        Ok(count)
    }

    async fn cancel(&self, item: &str) -> anyhow::Result<usize> {
        let options = TransactionOptions::new();
        (self.transactions)
            .run(options, async |entry| {
                entry.write(item).await;
                Ok(self.table.len())
            })
            .await
    }
}

fn orders(timeline: &Arc<Timeline>) -> Orders {
    Orders {
        transactions: transactions(timeline),
        table: "orders".to_owned(),
    }
}

/// Places an order in a task, which proves that the future is `Send`, and gives up after a minute.
async fn place(options: TransactionOptions, item: &'static str) -> String {
    let timeline = Timeline::new();
    let orders = orders(&timeline);
    let task = tokio::spawn(async move {
        timeout(Duration::from_secs(60), orders.place(options, &[item])).await
    });
    timeline.note(format_args!("{:?}", task.await.map_err(|_| "panicked")));
    timeline.text()
}

#[tokio::test(start_paused = true)]
async fn success_commits() {
    expect![[r#"
        0ns write saffron to orders
        1s commit
        1s Ok(Ok(Ok(1)))
    "#]]
    .assert_eq(&place(TransactionOptions::new(), "saffron").await);
    let orders = orders(&Timeline::new());
    let task = tokio::spawn(async move { orders.cancel("saffron").await });
    assert_eq!(task.await.unwrap().unwrap(), 6);
}

#[tokio::test(start_paused = true)]
async fn an_error_rolls_back_and_survives_a_failed_rollback() {
    expect![[r#"
        0ns write sold-out to orders
        0ns rollback
        0ns Ok(Ok(Err(SoldOut)))
    "#]]
    .assert_eq(&place(TransactionOptions::new(), "sold-out").await);
}

#[tokio::test(start_paused = true)]
async fn a_panic_or_a_dropped_future_rolls_back() {
    expect![[r#"
        0ns write broken to orders
        0ns rollback on drop
        0ns Err("panicked")
    "#]]
    .assert_eq(&place(TransactionOptions::new(), "broken").await);
    expect![[r#"
        0ns write stuck to orders
        60s rollback on drop
        60s Ok(Err(Elapsed(())))
    "#]]
    .assert_eq(&place(TransactionOptions::new(), "stuck").await);
}

#[tokio::test(start_paused = true)]
async fn a_failed_begin_or_commit_becomes_the_callers_error() {
    let unavailable = TransactionOptions::new().isolation(Isolation::ReadUncommitted);
    expect![[r#"
        0ns Ok(Ok(Err(Store(Unavailable))))
    "#]]
    .assert_eq(&place(unavailable, "saffron").await);
    expect![[r#"
        0ns write contested to orders
        1s rollback on drop
        1s Ok(Ok(Err(Store(Conflict))))
    "#]]
    .assert_eq(&place(TransactionOptions::new(), "contested").await);
}
