//! Sampling, and further members of a request.

use expect_test::expect;
use serde_json::{Value, json};
use spicekit::{
    CancellationToken,
    agent::{Message, Model, ModelRequest, OutputSchema},
};
use spicekit_anthropic::{AnthropicModel, AnthropicSettings};
use spicekit_openai::{ExtraBody, ModelSettings, OpenAiModel, OpenAiSettings};

use crate::{
    api::{Api, ask},
    server::Server,
};

fn members(object: Value) -> ExtraBody {
    serde_json::from_value(object).unwrap()
}

#[tokio::test]
async fn a_model_has_the_packages_values_unless_it_has_its_own() {
    let server = Server::start(vec![Api::OpenAi.hello(); 2]).await;
    let mut exact = ModelSettings::new("large");
    exact.temperature = Some(0.0);
    exact.extra_body = members(json!({ "seed": 8 }));
    for name in ["small", "exact"] {
        let mut settings = OpenAiSettings::default();
        settings.base_url = Some(server.url.clone());
        settings.model = Some(name.into());
        settings.temperature = Some(0.7);
        settings.top_p = Some(0.9);
        settings.extra_body = members(json!({ "seed": 7, "stop": ["END"] }));
        settings.models = [("exact".into(), exact.clone())].into();
        ask(&OpenAiModel::new(&settings).unwrap()).await.0.unwrap();
    }
    let sent = server.requests().into_iter().map(|request| {
        json!(["model", "temperature", "top_p", "seed", "stop"].map(|name| &request.body[name]))
    });
    assert_eq!(
        Vec::from_iter(sent),
        [
            json!(["small", 0.7, 0.9, 7, ["END"]]),
            json!(["large", 0.0, 0.9, 8, ["END"]]),
        ]
    );
}

#[tokio::test]
async fn the_answers_schema_joins_the_users_output_config() {
    let server = Server::start([Api::Anthropic.hello()]).await;
    let mut settings = AnthropicSettings::default();
    settings.base_url = Some(server.url.clone());
    settings.model = Some("small".into());
    settings.temperature = Some(0.2);
    settings.extra_body = members(json!({ "output_config": { "effort": "low" } }));
    let model = AnthropicModel::new(&settings);
    let (history, cancellation) = ([Message::user("Hi")], CancellationToken::new());
    let schema = OutputSchema::of::<String>();
    let mut request = ModelRequest::new(&history, &cancellation);
    request.output = Some(&schema);
    model.unwrap().complete(request, &|_| ()).await.unwrap();
    let body = server.requests().remove(0).body;
    assert_eq!(body["temperature"], 0.2);
    assert_eq!(body.get("top_p"), None);
    assert_eq!(body["output_config"]["effort"], "low");
    assert_eq!(body["output_config"]["format"]["type"], "json_schema");
}

#[test]
fn a_value_out_of_range_or_a_member_of_the_packages_is_refused() {
    let changes: [fn(&mut OpenAiSettings); 7] = [
        |it| it.temperature = Some(-0.1),
        |it| it.temperature = Some(f64::NAN),
        |it| it.top_p = Some(1.5),
        |it| it.extra_body = members(json!({ "stream": false })),
        |it| it.extra_body = members(json!({ "output_config": "low" })),
        |it| it.extra_body = members(json!({ "output_config": { "format": {} } })),
        |it| it.models.entry("small".into()).or_default().top_p = Some(f64::NAN),
    ];
    let faults = changes.map(|change| {
        let mut settings = OpenAiSettings::default();
        settings.base_url = Some("http://localhost".into());
        settings.model = Some("small".into());
        change(&mut settings);
        format!("{}\n", OpenAiModel::new(&settings).unwrap_err())
    });
    expect![[r#"
        the setting `openai.temperature` must be a number from 0 up
        the setting `openai.temperature` must be a number from 0 up
        the setting `openai.top-p` must be a number from 0 to 1
        the setting `openai.extra-body` cannot hold `stream`, which is the package's to set
        the setting `openai.extra-body` can hold `output_config` only as a table without `format`
        the setting `openai.extra-body` can hold `output_config` only as a table without `format`
        the setting `openai.models` has a model whose `top-p` must be a number from 0 to 1
    "#]]
    .assert_eq(&faults.concat());
}
