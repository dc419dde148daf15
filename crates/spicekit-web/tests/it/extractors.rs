use std::{collections::BTreeMap, num::NonZero};

use expect_test::expect;
use garde::Validate;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use spicekit_web::{
    Created, Form, Json, Method, NoContent, Path, Problem, Query, Route, Valid,
    axum::extract::State, validate,
};

use crate::configured::{client, server, summary};

#[derive(Deserialize, Serialize, Validate)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
struct Search {
    #[garde(range(min = 1))]
    page_size: u8,
    #[serde(default)]
    #[garde(inner(length(chars, max = 3)))]
    tag: Vec<String>,
    #[garde(skip)]
    order: Option<Direction>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Direction {
    Up,
    Down,
}

#[tokio::test]
async fn a_query_takes_repeated_keys_and_names_a_refused_one() {
    let echo = |Valid(Query(search)): Valid<Query<Search>>| async { Json(search) };
    let client = client(server([Route::new(Method::GET, "/", echo)])).await;
    let mut responses = Vec::new();
    for query in [
        "tag=a+b&page-size=2&tag=%C3%A9&order=up",
        "page-size=2&tag=one",
        "",
        "page-size=x",
        "page-size=300",
        "page-size=1&page-size=2",
        "page-size=1&order=left",
        "page-size=1&colour=red",
        "page-size=1&tag=%FF",
        "page-size=0&tag=a&tag=long",
    ] {
        responses.push(client.get(format!("/?{query}")).await);
    }
    expect![[r#"
        200 "{\"page-size\":2,\"tag\":[\"a b\",\"é\"],\"order\":\"up\"}"
        200 "{\"page-size\":2,\"tag\":[\"one\"],\"order\":null}"
        400 problem {"detail":"the query parameter `page-size` is not valid: a value is required","errors":[{"detail":"a value is required","parameter":"page-size"}]}
        400 problem {"detail":"the query parameter `page-size` is not valid: expected a whole number in the accepted range","errors":[{"detail":"expected a whole number in the accepted range","parameter":"page-size"}]}
        400 problem {"detail":"the query parameter `page-size` is not valid: the number is too large","errors":[{"detail":"the number is too large","parameter":"page-size"}]}
        400 problem {"detail":"the query parameter `page-size` is not valid: expected only one value","errors":[{"detail":"expected only one value","parameter":"page-size"}]}
        400 problem {"detail":"the query parameter `order` is not valid: expected `up` or `down`","errors":[{"detail":"expected `up` or `down`","parameter":"order"}]}
        400 problem {"detail":"the query parameter `colour` is not valid: there is no such field","errors":[{"detail":"there is no such field","parameter":"colour"}]}
        400 problem {"detail":"the query parameter `tag` is not valid: expected UTF-8 text","errors":[{"detail":"expected UTF-8 text","parameter":"tag"}]}
        422 problem {"detail":"the query parameter `page-size` is not valid: lower than 1","errors":[{"detail":"lower than 1","parameter":"page-size"},{"detail":"length is greater than 3","parameter":"tag"}]}
    "#]].assert_eq(&summary(&responses));
}

#[tokio::test]
async fn a_form_is_read_and_refused_as_a_body() {
    let echo = |form: Option<Form<Search>>| async move {
        validate(&form)?;
        Ok::<_, Problem>(Json(form.map(|form| form.0)))
    };
    let client = client(server([Route::new(Method::POST, "/", echo)])).await;
    let post = |body: &str| {
        let request = client.post("/").body(body.to_owned());
        request.header(
            "content-type",
            "application/x-www-form-urlencoded; charset=UTF-8",
        )
    };
    let responses = [
        post("page-size=2&tag=a&tag=b").await,
        client.post("/").await,
        post("page-size=x").await,
        post("page-size=0").await,
        post("page-size=%C3").await,
        post(&"a".repeat(3 << 20)).await,
        client.post("/").json(&7).await,
    ];
    expect![[r#"
        200 "{\"page-size\":2,\"tag\":[\"a\",\"b\"],\"order\":null}"
        200 "null"
        422 problem {"detail":"the form field `page-size` is not valid: expected a whole number in the accepted range","errors":[{"detail":"expected a whole number in the accepted range","parameter":"page-size"}]}
        422 problem {"detail":"the form field `page-size` is not valid: lower than 1","errors":[{"detail":"lower than 1","parameter":"page-size"}]}
        400 problem {"detail":"the form field `page-size` is not valid: expected UTF-8 text","errors":[{"detail":"expected UTF-8 text","parameter":"page-size"}]}
        413 problem {"detail":"the body is larger than the 2097152 bytes that this route accepts"}
        415 problem {"detail":"send the body with `Content-Type: application/x-www-form-urlencoded`"}
    "#]].assert_eq(&summary(&responses));
}

#[derive(Deserialize, Validate)]
#[serde(rename_all = "camelCase")]
struct Order {
    #[garde(dive)]
    order_lines: Vec<Line>,
    #[garde(dive)]
    gift_lines: Option<BTreeMap<String, Line>>,
    #[garde(dive)]
    coupon_code: Option<Code>,
    #[garde(length(min = 1))]
    r#type: Option<String>,
}

#[derive(Deserialize, Validate)]
#[serde(rename_all = "SCREAMING-KEBAB-CASE")]
struct Line {
    #[garde(range(min = 1))]
    unit_count: u8,
}

#[derive(Deserialize, Validate)]
struct Code(#[garde(ascii)] String);

#[tokio::test]
async fn broken_rules_are_named_as_the_client_wrote_them() {
    #[derive(Deserialize, Validate)]
    struct Shelf {
        #[garde(range(max = 9))]
        shelf: u8,
    }
    let place = |_: Valid<Path<Shelf>>, _: Valid<Json<Order>>| async { NoContent };
    let client = client(server([Route::new(Method::POST, "/{shelf}", place)])).await;
    let (good, bad) = (json!({ "UNIT-COUNT": 1 }), json!({ "UNIT-COUNT": 0 }));
    let order = json!({
        "orderLines": [good, bad], "giftLines": { "a.b/c": bad }, "couponCode": "é", "type": "",
    });
    let responses = [
        client
            .post("/1")
            .json(&json!({ "orderLines": [good] }))
            .await,
        client.post("/1").json(&order).await,
        client.post("/10").json(&order).await,
    ];
    expect![[r#"
        204 ""
        422 problem {"detail":"the body is not valid at `/couponCode`: not ascii","errors":[{"detail":"not ascii","pointer":"/couponCode"},{"detail":"lower than 1","pointer":"/giftLines/a.b~1c/UNIT-COUNT"},{"detail":"lower than 1","pointer":"/orderLines/1/UNIT-COUNT"},{"detail":"length is lower than 1","pointer":"/type"}]}
        422 problem {"detail":"the path parameter `shelf` is not valid: greater than 9","errors":[{"detail":"greater than 9","parameter":"shelf"}]}
    "#]].assert_eq(&summary(&responses));

    let flood = json!({ "orderLines": vec![bad; 500] });
    let refusal: Value = client.post("/1").json(&flood).await.json();
    assert_eq!(refusal["errors"].as_array().unwrap().len(), 100);
}

#[tokio::test]
async fn a_misfit_is_told_without_the_names_of_rust_types() {
    #[derive(Deserialize, Serialize)]
    #[serde(untagged)]
    enum Either {
        Number(u8),
        Flag(bool),
    }
    #[derive(Deserialize, Serialize)]
    #[serde(tag = "kind")]
    enum Tagged {
        Card,
    }
    #[derive(Deserialize, Serialize)]
    #[serde(rename_all = "lowercase")]
    enum Any {
        Count(NonZero<u16>),
        Direction(Direction),
        Either(Either),
        Flag(bool),
        List(Vec<f32>),
        Pair((u8, u8)),
        Search(Search),
        Tagged(Tagged),
    }
    let echo = |any: Json<Any>| async { any };
    let client = client(server([Route::new(Method::POST, "/", echo)])).await;
    let mut details = String::new();
    for body in [
        json!({ "count": 0 }),
        json!({ "direction": "left" }),
        json!({ "direction": 1 }),
        json!({ "either": "x" }),
        json!({ "flag": "secret, expected nothing" }),
        json!({ "list": {} }),
        json!({ "list": [null] }),
        json!({ "pair": [1] }),
        json!({ "search": [] }),
        json!({ "tagged": 1 }),
        json!({ "tagged": { "kind": 1 } }),
    ] {
        let problem: Value = client.post("/").json(&body).await.json();
        details += &format!("{}\n", problem["detail"].as_str().unwrap());
    }
    expect![[r#"
        the body is not valid at `/count`: expected a whole number from 0 to 65535, other than 0
        the body is not valid at `/direction`: expected `up` or `down`
        the body is not valid at `/direction`: expected one of the accepted forms
        the body is not valid at `/either`: expected one of the accepted forms
        the body is not valid at `/flag`: expected true or false
        the body is not valid at `/list`: expected an array
        the body is not valid at `/list/0`: expected a number
        the body is not valid at `/pair`: expected an array of length 2
        the body is not valid at `/search`: expected an object
        the body is not valid at `/tagged`: expected an object
        the body is not valid at `/tagged/kind`: expected a string
    "#]]
    .assert_eq(&details);
}

#[tokio::test]
async fn created_has_its_status_and_an_encoded_location() {
    let create = |State(base): State<&'static str>, Json(name): Json<String>| async move {
        Created::new(7).at(format!("{base}/{name}"))
    };
    let unwritable = || async { Created::new(BTreeMap::from([((1, 2), 3)])).at("/lost") };
    let client = client(server([
        Route::with_state(Method::POST, "/", create, "/products"),
        Route::new(Method::PUT, "/", || async { Created::new(8) }),
        Route::new(Method::PATCH, "/", unwritable),
    ]))
    .await;
    let responses = [
        client.post("/").json("é a\r\n%20").await,
        client.put("/").await,
        client.patch("/").await,
    ];
    let locations = responses.each_ref().map(|response| {
        let location = response.headers().get("location");
        location.map(|value| value.to_str().unwrap())
    });
    assert_eq!(
        locations,
        [Some("/products/%C3%A9%20a%0D%0A%20"), None, None]
    );
    expect![[r#"
        201 "7"
        201 "8"
        500 problem {}
    "#]]
    .assert_eq(&summary(&responses));
}

#[test]
fn generated_code_checks_a_value_only_if_it_has_rules() {
    let lines = Some(Json(vec![Line { unit_count: 0 }]));
    let status =
        |outcome: Result<(), Problem>| outcome.map_err(|problem| problem.status().as_u16());
    assert_eq!(status(validate!(lines)), Err(422));
    assert_eq!(status(validate!(Query(Line { unit_count: 1 }))), Ok(()));
    assert_eq!(status(validate!(Json(Direction::Up))), Ok(()));
}

#[tokio::test]
async fn a_number_is_finite_and_a_struct_is_an_object() {
    #[derive(Deserialize, Serialize)]
    struct Parcel {
        weight: Option<f64>,
    }
    let weigh = |_: Path<f32>, _: Query<Parcel>, parcels: Json<Vec<Parcel>>| async { parcels };
    let client = client(server([Route::new(Method::POST, "/{size}", weigh)])).await;
    let parcels = json!([{ "weight": 1.5 }]);
    let responses = [
        client.post("/1?weight=").json(&parcels).await,
        client.post("/inf").json(&parcels).await,
        client.post("/1?weight=NaN").json(&parcels).await,
        client.post("/1").json(&json!([[1.5]])).await,
    ];
    expect![[r#"
        200 "[{\"weight\":1.5}]"
        400 problem {"detail":"the path parameter `size` is not valid: expected a finite number","errors":[{"detail":"expected a finite number","parameter":"size"}]}
        400 problem {"detail":"the query parameter `weight` is not valid: expected a finite number","errors":[{"detail":"expected a finite number","parameter":"weight"}]}
        422 problem {"detail":"the body is not valid at `/0`: expected an object","errors":[{"detail":"expected an object","pointer":"/0"}]}
    "#]].assert_eq(&summary(&responses));
}
