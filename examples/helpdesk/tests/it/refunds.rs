//! Who can have, see and approve a refund.

use futures_util::future::join_all;
use helpdesk::{customer::Customer, refunds::NewRefund};
use serde_json::{Value, json};
use spicekit::web::Principal;

use crate::desk::{Desk, eventually, person, staff};

#[tokio::test]
async fn tools_act_as_the_calling_customer() {
    let (desk, ada) = (Desk::open().await, person("south", "ada"));
    let run = desk.ask(&ada, "list_orders", json!({})).await;
    let orders: Value = serde_json::from_str(&desk.answer(&ada, &run).await).unwrap();
    let mortar =
        json!({"number": 1, "item": "stone mortar", "paid_cents": 18000, "refunded_cents": 0});
    assert_eq!(orders, json!([mortar]));

    let run = desk.refund(&ada, 1, 5000).await;
    assert_eq!(desk.answer(&ada, &run).await, "refunded 5000 cents");
    assert_eq!(desk.refunded(&ada).await, 5000);
    assert_eq!(desk.refunded(&person("north", "ada")).await, 0);
}

#[tokio::test]
async fn a_wrong_refund_is_explained_to_the_model() {
    let (desk, ada) = (Desk::open().await, person("north", "ada"));
    for (arguments, explanation) in [
        (json!({"order": 3, "cents": 100}), "no such order"),
        (json!({"order": 2, "cents": 901}), "more than is left"),
        (json!({"order": 1, "cents": 0}), "above zero"),
        (json!({"order": 1, "cents": -100}), "above zero"),
        (
            json!({"order": 3, "cents": 100, "customer": "bob"}),
            "give `order` and `cents`",
        ),
    ] {
        let run = desk.ask(&ada, "refund", arguments).await;
        let answer = desk.answer(&ada, &run).await;
        assert!(answer.contains(explanation), "{answer}");
    }
    assert_eq!(desk.refunded(&ada).await, 0);
    assert_eq!(desk.refunded(&person("north", "bob")).await, 0);
}

#[tokio::test]
async fn only_other_staff_of_the_shop_approve_and_only_once() {
    let (desk, ada) = (Desk::open().await, person("north", "ada"));
    let run = desk.refund(&ada, 1, 5001).await;
    let approval = desk.approval().await;
    assert_eq!(desk.refunded(&ada).await, 0);
    for (caller, status) in [
        (ada.clone(), 403),
        (staff("north", "ada"), 403),
        (staff("south", "clerk"), 404),
        (
            person("south", "clerk").with_roles(["staff", "staff:north"]),
            404,
        ),
        (staff("north", "clerk"), 204),
        (staff("north", "clerk"), 409),
    ] {
        assert_eq!(
            desk.post(&caller, &approval, json!({"approve": true}))
                .await,
            status
        );
    }
    assert_eq!(desk.answer(&ada, &run).await, "refunded 5001 cents");
    assert_eq!(desk.refunded(&ada).await, 5001);
}

#[tokio::test]
async fn a_split_refund_asks_too_and_a_denial_reaches_the_model() {
    let (desk, ada) = (Desk::open().await, person("north", "ada"));
    desk.answer(&ada, &desk.refund(&ada, 1, 3000).await).await;
    let run = desk.refund(&ada, 1, 3000).await;
    let denial = json!({"approve": false, "reason": "send it back first"});
    let approval = desk.approval().await;
    assert_eq!(
        desk.post(&staff("north", "clerk"), &approval, denial).await,
        204
    );
    assert!(desk.answer(&ada, &run).await.contains("send it back first"));
    assert_eq!(desk.refunded(&ada).await, 3000);
}

#[tokio::test]
async fn refunds_that_race_past_the_guard_stay_within_the_limit() {
    let (desk, ada) = (Desk::open().await, person("north", "ada"));
    let refunds = desk.application.components().refunds.get();
    let customer = Customer::of(&ada).unwrap();
    let refund = NewRefund {
        order: 1,
        cents: 2000.try_into().unwrap(),
    };
    let paid = join_all([(); 5].map(|()| refunds.pay(&customer, &refund, None))).await;
    assert_eq!(
        paid.into_iter()
            .map(Result::unwrap)
            .filter(|paid| *paid)
            .count(),
        2
    );
    assert_eq!(desk.refunded(&ada).await, 4000);
}

#[tokio::test]
async fn only_its_customer_sees_and_cancels_a_run() {
    let (desk, ada) = (Desk::open().await, person("north", "ada"));
    let run = desk.refund(&ada, 1, 9000).await;
    let (approval, cancel) = (desk.approval().await, format!("{run}/cancel"));
    for other in [person("north", "bob"), person("south", "ada")] {
        assert_eq!(desk.get(&other, &run).await.0, 404);
        assert_eq!(desk.get(&other, &format!("{run}/events")).await.0, 404);
        assert_eq!(desk.post(&other, &cancel, json!({})).await, 404);
    }
    assert_eq!(desk.post(&ada, &cancel, json!({})).await, 204);
    eventually("the run is cancelled", async || {
        (desk.get(&ada, &run).await.1["phase"] == json!({"failed": "cancelled"})).then_some(())
    })
    .await;
    let clerk = staff("north", "clerk");
    assert_eq!(
        desk.post(&clerk, &approval, json!({"approve": true})).await,
        409
    );
    assert_eq!(desk.refunded(&ada).await, 0);
}

#[tokio::test]
async fn a_token_needs_a_tenant() {
    let desk = Desk::open().await;
    let numbered = Principal::new("ada").with_claim("tenant", 7);
    for caller in [
        Principal::new("ada"),
        person("", "ada"),
        person("north/a", "da"),
        numbered,
    ] {
        assert_eq!(
            desk.post(&caller, "/runs", json!({"prompt": "Hello"}))
                .await,
            403
        );
    }
}
