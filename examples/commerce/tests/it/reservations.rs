//! What happens to stock while a payment is under way. These tests override the card processor
//! with one that lets them decide when, and how, each charge ends.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use commerce::{
    money::Cents,
    payments::{Declined, Processor},
};
use serde_json::{Value, json};
use tokio::{
    sync::{mpsc, oneshot},
    task::JoinSet,
    time::{sleep, timeout},
};

use crate::shop::{IN_MEMORY, Shop};

type Charge = (Cents, oneshot::Sender<Result<(), Declined>>);

struct ManualProcessor(mpsc::UnboundedSender<Charge>);

#[async_trait]
impl Processor for ManualProcessor {
    async fn charge(&self, amount: Cents) -> Result<(), Declined> {
        let (answer, answered) = oneshot::channel();
        self.0.send((amount, answer)).unwrap();
        answered.await.unwrap()
    }
}

/// Opens a shop and sends it `count` orders at once, each for three of the ten saffron.
async fn rush(
    count: usize,
    url: &str,
) -> (
    Arc<Shop>,
    JoinSet<(u16, Value)>,
    mpsc::UnboundedReceiver<Charge>,
) {
    let (sender, charges) = mpsc::unbounded_channel();
    let shop = Arc::new(Shop::open_with(Arc::new(ManualProcessor(sender)), url).await);
    let mut requests = JoinSet::new();
    for _ in 0..count {
        let shop = Arc::clone(&shop);
        requests.spawn(async move {
            shop.order(json!({ "items": [{ "sku": "saffron", "quantity": 3 }] }))
                .await
        });
    }
    (shop, requests, charges)
}

#[tokio::test]
async fn a_failed_payment_releases_the_stock() {
    let (shop, mut requests, mut charges) = rush(1, IN_MEMORY).await;
    let (amount, answer) = charges.recv().await.unwrap();
    assert_eq!(
        (amount, shop.stock().await),
        (Cents(14_700), vec![10, 10, 7])
    );

    answer
        .send(Err(Declined("the card has expired".to_owned())))
        .unwrap();
    let (status, problem) = requests.join_next().await.unwrap().unwrap();
    assert_eq!(
        (status, &problem["detail"]),
        (
            402,
            &json!("the payment was declined: the card has expired")
        )
    );
    assert_eq!(shop.stock().await, [10, 10, 10]);
    assert_eq!(shop.get("/orders/1").await.0, 404);
}

#[tokio::test]
async fn a_dropped_request_releases_the_stock() {
    let (shop, mut requests, mut charges) = rush(1, IN_MEMORY).await;
    let _unanswered = charges.recv().await.unwrap();
    assert_eq!(shop.stock().await, [10, 10, 7]);

    requests.shutdown().await;
    let released = async {
        while shop.stock().await != [10, 10, 10] {
            sleep(Duration::from_millis(10)).await;
        }
    };
    timeout(Duration::from_secs(60), released).await.unwrap();
    assert_eq!(shop.get("/orders/1").await.0, 404);
}

#[tokio::test]
async fn a_paid_order_is_recorded_though_its_client_leaves_and_the_shop_stops() {
    let folder = tempfile::tempdir().unwrap();
    let url = format!("sqlite:{}", folder.path().join("shop.db").display());
    let (shop, mut requests, mut charges) = rush(1, &url).await;
    charges.recv().await.unwrap().1.send(Ok(())).unwrap();
    tokio::task::yield_now().await;
    requests.shutdown().await;
    shop.close().await;

    let (shop, ..) = rush(0, &url).await;
    assert_eq!(shop.get("/orders/1").await.0, 200);
}

#[tokio::test]
async fn a_payment_that_outlasts_its_reservation_is_counted_once() {
    let declined = Err(Declined("too late".to_owned()));
    for (outcome, status, saffron) in [(Ok(()), 201, 7), (declined, 402, 10)] {
        let (shop, mut requests, mut charges) = rush(1, IN_MEMORY).await;
        let (_, answer) = charges.recv().await.unwrap();
        shop.audit().await;
        assert_eq!(shop.stock().await, [10, 10, 10]);

        answer.send(outcome).unwrap();
        assert_eq!(requests.join_next().await.unwrap().unwrap().0, status);
        assert_eq!(shop.stock().await, [10, 10, saffron]);
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn concurrent_orders_never_oversell() {
    let (shop, requests, mut charges) = rush(50, IN_MEMORY).await;
    tokio::spawn(async move {
        while let Some((_, answer)) = charges.recv().await {
            answer.send(Ok(())).unwrap();
        }
    });

    let mut statuses: Vec<u16> = requests
        .join_all()
        .await
        .iter()
        .map(|(status, _)| *status)
        .collect();
    statuses.sort_unstable();
    assert_eq!(statuses, [[201; 3].as_slice(), &[409; 47]].concat());
    assert_eq!(shop.stock().await, [10, 10, 1]);
}
