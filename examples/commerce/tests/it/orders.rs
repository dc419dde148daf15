//! The routes and the rules behind them.

use expect_test::expect;
use serde_json::{Value, json};

use crate::shop::Shop;

/// The status of a response and the explanation in its problem document.
fn refusal((status, problem): (u16, Value)) -> (u16, String) {
    (status, problem["detail"].as_str().unwrap().to_owned())
}

#[tokio::test]
async fn the_start_hook_fills_the_catalog() {
    let products = json!([
        { "sku": "cardamom", "name": "Green cardamom, 50 g", "price": 650, "available": 10 },
        { "sku": "pepper", "name": "Black pepper, 100 g", "price": 425, "available": 10 },
        { "sku": "saffron", "name": "Saffron threads, 5 g", "price": 4900, "available": 10 },
    ]);
    let catalog = json!({ "items": products, "total": 3 });
    assert_eq!(Shop::open().await.get("/catalog").await, (200, catalog));
}

#[tokio::test]
async fn the_catalog_is_filtered_and_paged() {
    let shop = Shop::open().await;
    for (query, skus, total) in [
        ("limit=2", vec!["cardamom", "pepper"], 3),
        ("limit=2&offset=2", vec!["saffron"], 3),
        ("offset=4294967295", vec![], 3),
        ("name=BLACK", vec!["pepper"], 1),
        ("name=0+g&offset=1", vec!["pepper"], 2),
    ] {
        let (status, page) = shop.get(&format!("/catalog?{query}")).await;
        let items = page["items"].as_array().unwrap().iter();
        let found: Vec<_> = items.map(|item| item["sku"].as_str().unwrap()).collect();
        assert_eq!(
            (status, found, &page["total"]),
            (200, skus, &json!(total)),
            "{query}"
        );
    }
}

#[tokio::test]
async fn a_value_that_breaks_a_rule_is_named() {
    let shop = Shop::open().await;
    let responses = [
        shop.get("/catalog?limit=many").await,
        shop.get("/catalog?limit=101").await,
        shop.order(json!({ "items": [] })).await,
        shop.order(json!({ "items": [{ "sku": "", "quantity": 0 }] }))
            .await,
        shop.order(json!({ "items": [{ "sku": "pepper" }] })).await,
    ];
    let faults = responses.map(|(status, problem)| format!("{status} {}\n", problem["errors"]));
    expect![[r#"
        400 [{"detail":"expected a whole number in the accepted range","parameter":"limit"}]
        422 [{"detail":"greater than 100","parameter":"limit"}]
        422 [{"detail":"length is lower than 1","pointer":"/items"}]
        422 [{"detail":"lower than 1","pointer":"/items/0/quantity"},{"detail":"length is lower than 1","pointer":"/items/0/sku"}]
        422 [{"detail":"a value is required","pointer":"/items/0/quantity"}]
    "#]].assert_eq(&faults.concat());
}

#[tokio::test]
async fn an_order_takes_stock_and_can_be_looked_up() {
    let shop = Shop::open().await;
    let items = json!([{ "sku": "pepper", "quantity": 2 }, { "sku": "saffron", "quantity": 1 }]);
    let order =
        json!({ "id": 1, "customer": "ada", "items": items, "payment": "card", "total": 5750 });

    assert_eq!(
        shop.order(json!({ "items": items })).await,
        (201, order.clone())
    );
    assert_eq!(shop.get("/orders/1").await, (200, order));
    assert_eq!(shop.stock().await, [10, 8, 9]);
    for id in [0, 2] {
        let response = shop.get(&format!("/orders/{id}")).await;
        assert_eq!(refusal(response), (404, format!("you have no order {id}")));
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
            json!({ "id": 1, "customer": "ada", "items": large, "payment": "invoice", "total": 50332 })
        )
    );
}

#[tokio::test]
async fn a_refused_order_says_why_and_takes_nothing() {
    let shop = Shop::open().await;
    let pepper = json!({ "sku": "pepper", "quantity": 1 });
    for (items, status, detail) in [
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
