//! Manifests, and how settings choose a server, a key and a model.

use std::time::Duration;

use spicekit::stack::{Install, Written, WrittenForm, conformance, verify_installable};
use spicekit_anthropic::{AnthropicModel, AnthropicSettings};
use spicekit_openai::{
    ModelSettings, OpenAiModel, OpenAiSettings, ProviderSettings, openai_models,
};

use crate::{
    api::{Api, KEY, ONCE, ask},
    server::Server,
};

#[test]
fn the_packages_can_be_installed_alone_and_together() {
    let packages = [spicekit_openai::PACKAGE, spicekit_anthropic::PACKAGE];
    for package in &packages {
        verify_installable(package).unwrap();
        conformance([Install::new(package)]).unwrap();
    }
    conformance(packages).unwrap();
}

#[test]
fn forms_become_the_defaults_of_settings() {
    let named = |form: &str, name: &str| WrittenForm::new(form).positional(Written::word(name));
    for package in [spicekit_openai::PACKAGE, spicekit_anthropic::PACKAGE] {
        let install = Install::new(&package)
            .form(WrittenForm::new("defaults").with("model", "fast"))
            .form(named("provider", "local").with("base_url", "http://localhost/v1"))
            .form(
                named("model", "fast")
                    .with("id", "small")
                    .with("provider", Written::word("local")),
            );
        let keys = install
            .setting_defaults()
            .into_iter()
            .map(|value| value.key);
        let expected = [
            "model",
            "providers.local.base-url",
            "models.fast.id",
            "models.fast.provider",
        ];
        assert_eq!(
            Vec::from_iter(keys),
            expected.map(|key| format!("{}.{key}", package.id))
        );
        conformance([install]).unwrap();
    }
}

#[tokio::test]
async fn a_base_url_is_taken_in_its_usual_spellings() {
    let cases = [
        (Api::OpenAi, "/v1", "/v1/chat/completions"),
        (Api::OpenAi, "/v1/", "/v1/chat/completions"),
        (Api::OpenAi, "", "/v1/chat/completions"),
        (
            Api::OpenAi,
            "/ai/v2/?version=1",
            "/ai/v2/chat/completions?version=1",
        ),
        (Api::Anthropic, "", "/v1/messages"),
        (Api::Anthropic, "/v1/", "/v1/messages"),
        (Api::Anthropic, "/ai/", "/ai/v1/messages"),
    ];
    for (api, path, target) in cases {
        let server = Server::start([api.hello()]).await;
        let model = api.model(&format!("{}{path}", server.url), ONCE);
        assert_eq!(ask(&*model).await.1, "Hello");
        let request = server.requests().remove(0);
        assert_eq!(request.target, target);
        match api {
            Api::OpenAi => assert_eq!(request.headers["authorization"], format!("Bearer {KEY}")),
            Api::Anthropic => {
                assert_eq!(request.headers["x-api-key"], KEY);
                assert_eq!(request.headers["anthropic-version"], "2023-06-01");
                assert_eq!(request.body["max_tokens"], 8192);
            }
        }
    }
}

fn declare(settings: &mut OpenAiSettings, name: &str, server: &Server) {
    let base_url = server.url.clone();
    let mut model = ModelSettings::new(format!("{name}-model"));
    model.provider = Some(name.into());
    settings
        .providers
        .insert(name.into(), ProviderSettings::new(base_url));
    settings.models.insert(name.into(), model);
}

/// The model and the key of each request.
fn seen(server: &Server) -> Vec<String> {
    let requests = server.requests().into_iter();
    let seen = requests.map(|request| {
        let key = request.headers.get("authorization");
        format!(
            "{} {}",
            request.body["model"],
            key.map_or("no key", String::as_str)
        )
    });
    seen.collect()
}

#[tokio::test]
async fn the_only_provider_and_the_only_model_are_the_defaults() {
    let server = Server::start(vec![Api::OpenAi.hello(); 2]).await;
    let mut settings = OpenAiSettings::default();
    declare(&mut settings, "fast", &server);
    ask(&OpenAiModel::new(&settings).unwrap()).await.0.unwrap();
    settings.model = Some("other".into());
    settings.api_key = Some("main\r\n".into());
    ask(&OpenAiModel::new(&settings).unwrap()).await.0.unwrap();
    assert_eq!(
        seen(&server),
        [r#""fast-model" no key"#, r#""other" Bearer main"#]
    );
}

#[tokio::test]
async fn named_models_reach_their_providers_with_only_their_own_keys() {
    let server = Server::start(vec![Api::OpenAi.hello(); 2]).await;
    let mut settings = OpenAiSettings::default();
    settings.api_key = Some("main".into());
    settings.api_keys = [("smart".into(), "own".into())].into();
    declare(&mut settings, "fast", &server);
    declare(&mut settings, "smart", &server);
    let models = openai_models(&settings).unwrap();
    for name in models.names() {
        ask(&*models.get(name).unwrap()).await.0.unwrap();
    }
    assert_eq!(
        seen(&server),
        [r#""fast-model" no key"#, r#""smart-model" Bearer own"#]
    );
    assert_eq!(
        models.get("quick").unwrap_err().to_string(),
        "no model is named `quick`; the declared ones are [fast, smart]"
    );
    assert!(!format!("{models:?} {settings:?}").contains("own"));

    assert!(OpenAiModel::new(&settings).is_err());
    settings.model = Some("smart".into());
    assert_eq!(OpenAiModel::new(&settings).unwrap().id(), "smart-model");
}

#[test]
fn a_fault_names_its_setting_and_quotes_no_value() {
    type Change = fn(&mut AnthropicSettings);
    let cases: [(&str, Change); 7] = [
        ("model", |settings| settings.model = None),
        ("api-key", |settings| settings.base_url = None),
        ("api-key", |settings| {
            settings.api_key = Some("private\nkey".into())
        }),
        ("api-keys", |settings| {
            settings.api_keys = [("private".into(), "key".into())].into()
        }),
        ("base-url", |settings| {
            settings.base_url = Some("private:8081".into())
        }),
        ("base-url", |settings| {
            settings.base_url = Some("http://me:private@localhost".into())
        }),
        ("timeout", |settings| settings.timeout = Duration::ZERO),
    ];
    for (key, change) in cases {
        let mut settings = AnthropicSettings::default();
        settings.base_url = Some("http://localhost".into());
        settings.model = Some("small-model".into());
        change(&mut settings);
        let error = AnthropicModel::new(&settings).unwrap_err().to_string();
        assert!(
            error.starts_with(&format!("the setting `anthropic.{key}` ")),
            "{error}"
        );
        assert!(!error.contains("private"), "{error}");
    }
}
