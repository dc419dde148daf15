//! Who may do what.

use serde_json::{Value, json};
use spicekit::web::Principal;

use crate::{
    server::Server,
    shop::{Shop, customer},
};

#[tokio::test]
async fn the_catalog_is_public_and_orders_need_their_scopes() {
    let shop = Shop::open().await;
    let client = shop.client();
    let with_scope = |scope| Some(Principal::new("ada").with_scopes([scope]));
    for (caller, expected) in [
        (None, [200, 401, 401, 401]),
        (Some(Principal::new("ada")), [200, 403, 403, 403]),
        (with_scope("orders:read"), [200, 200, 404, 403]),
        // Only a caller who may order learns that the body is wrong.
        (with_scope("orders:write"), [200, 403, 403, 422]),
    ] {
        let mut statuses = Vec::new();
        for mut request in [
            client.get("/catalog"),
            client.get("/orders"),
            client.get("/orders/1"),
            client.post("/orders").json(&json!({})),
        ] {
            if let Some(caller) = &caller {
                request = request.principal(caller.clone());
            }
            statuses.push(request.await.status().as_u16());
        }
        assert_eq!(statuses, expected, "{caller:?}");
    }
}

#[tokio::test]
async fn a_customer_sees_only_their_own_orders() {
    let shop = Shop::open().await;
    let order = json!({ "items": [{ "sku": "pepper", "quantity": 1 }] });
    let (_, own) = shop.order(order.clone()).await;
    let request = shop.client().post("/orders").json(&order);
    let other: Value = request.principal(customer("grace")).await.json();
    assert_eq!(
        (&other["id"], &other["customer"]),
        (&json!(2), &json!("grace"))
    );

    assert_eq!(
        shop.get("/orders").await,
        (200, json!({ "items": [own], "total": 1 }))
    );
    let (status, problem) = shop.get("/orders/2").await;
    assert_eq!(
        (status, &problem["detail"]),
        (404, &json!("you have no order 2"))
    );
}

#[test]
fn a_development_token_works_only_in_the_process_that_gave_it() {
    let (server, other) = (Server::start(&[]), Server::start(&[]));
    let (writer, reader) = (server.token("orders:write"), server.token("orders:read"));
    let order = r#"{"items": [{"sku": "pepper", "quantity": 1}]}"#;

    let placed = server.shop.order(order, &writer);
    assert_eq!(
        (
            placed.status,
            placed.header("location"),
            placed.header("cache-control")
        ),
        (201, Some("/orders/1"), Some("no-store"))
    );
    assert_eq!(server.shop.get("/orders/1", &reader).json(), placed.json());

    let [header, claims, _] = writer.split('.').collect::<Vec<_>>()[..] else {
        panic!("a token has three parts");
    };
    let (_, other_signature) = reader.rsplit_once('.').unwrap();
    // This is `{"alg":"none"}` in base64.
    let unsigned = "eyJhbGciOiJub25lIn0";
    for (token, status) in [
        (String::new(), 401),
        (other.token("orders:write"), 401),
        (format!("{header}.{claims}.{other_signature}"), 401),
        (format!("{unsigned}.{claims}."), 401),
        (reader.clone(), 403),
    ] {
        let refused = server.shop.order(order, &token);
        assert_eq!(
            (refused.status, refused.header("content-type")),
            (status, Some("application/problem+json")),
            "{token}"
        );
    }
}
