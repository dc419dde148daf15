//! The routes and the rules behind them.

use serde_json::{Value, json};

use crate::shop::Shop;

/// The status of a response and the explanation in its problem document.
fn refusal((status, problem): (u16, Value)) -> (u16, String) {
    (status, problem["detail"].as_str().unwrap().to_owned())
}

#[tokio::test]
async fn the_start_hook_fills_the_catalog() {
    let catalog = json!([
        { "sku": "cardamom", "name": "Green cardamom, 50 g", "price": 650, "available": 10 },
        { "sku": "pepper", "name": "Black pepper, 100 g", "price": 425, "available": 10 },
        { "sku": "saffron", "name": "Saffron threads, 5 g", "price": 4900, "available": 10 },
    ]);
    assert_eq!(Shop::open().await.get("/catalog").await, (200, catalog));
}

#[tokio::test]
async fn an_order_takes_stock_and_can_be_looked_up() {
    let shop = Shop::open().await;
    let items = json!([{ "sku": "pepper", "quantity": 2 }, { "sku": "saffron", "quantity": 1 }]);
    let order = json!({ "id": 1, "items": items, "payment": "card", "total": 5750 });

    assert_eq!(
        shop.order(json!({ "items": items })).await,
        (201, order.clone())
    );
    assert_eq!(shop.get("/orders/1").await, (200, order));
    assert_eq!(shop.stock().await, [10, 8, 9]);
    for id in [0, 2] {
        let response = shop.get(&format!("/orders/{id}")).await;
        assert_eq!(refusal(response), (404, format!("there is no order {id}")));
    }
}

#[tokio::test]
async fn the_discount_comes_before_shipping() {
    for (items, total) in [
        (json!([{ "sku": "pepper", "quantity": 1 }]), 425 + 495),
        (json!([{ "sku": "cardamom", "quantity": 9 }]), 5850),
        (json!([{ "sku": "cardamom", "quantity": 10 }]), 5850),
        // 5,550 would ship for free, but the discount takes it to 4,995.
        (
            json!([{ "sku": "pepper", "quantity": 10 }, { "sku": "cardamom", "quantity": 2 }]),
            4995 + 495,
        ),
    ] {
        let (status, order) = Shop::open().await.order(json!({ "items": items })).await;
        assert_eq!((status, &order["total"]), (201, &json!(total)), "{items}");
    }
}

#[tokio::test]
async fn the_payment_method_picks_the_processor() {
    let shop = Shop::open().await;
    let small = json!([{ "sku": "pepper", "quantity": 1 }]);
    let large = json!([{ "sku": "saffron", "quantity": 10 }, { "sku": "cardamom", "quantity": 10 }, { "sku": "pepper", "quantity": 1 }]);

    assert_eq!(
        refusal(
            shop.order(json!({ "items": small, "payment": "invoice" }))
                .await
        ),
        (
            402,
            "the payment was declined: invoices start at 10000 cents".to_owned()
        )
    );
    assert_eq!(
        refusal(
            shop.order(json!({ "items": large, "payment": "card" }))
                .await
        ),
        (
            402,
            "the payment was declined: a card pays at most 50000 cents".to_owned()
        )
    );
    assert_eq!(shop.stock().await, [10, 10, 10]);
    assert_eq!(
        shop.order(json!({ "items": large, "payment": "invoice" }))
            .await,
        (
            201,
            json!({ "id": 1, "items": large, "payment": "invoice", "total": 50332 })
        )
    );
}

#[tokio::test]
async fn a_refused_order_says_why_and_takes_nothing() {
    let shop = Shop::open().await;
    let pepper = json!({ "sku": "pepper", "quantity": 1 });
    for (items, status, detail) in [
        (json!([]), 422, "an order needs at least one item"),
        (
            json!([{ "sku": "pepper", "quantity": 0 }]),
            422,
            "the quantity of `pepper` must be at least 1",
        ),
        (
            json!([pepper, pepper]),
            422,
            "`pepper` is listed twice; list it once, with the whole quantity",
        ),
        (
            json!([pepper, { "sku": "salt", "quantity": 1 }]),
            422,
            "`salt` is not in the catalog",
        ),
        (
            json!([{ "sku": "pepper", "quantity": u64::MAX }]),
            422,
            "the total is too large",
        ),
        (
            json!([pepper, { "sku": "saffron", "quantity": 11 }]),
            409,
            "not enough `saffron` in stock: 10 left",
        ),
    ] {
        let response = shop.order(json!({ "items": items })).await;
        assert_eq!(refusal(response), (status, detail.to_owned()));
        assert_eq!(shop.stock().await, [10, 10, 10]);
    }
}
