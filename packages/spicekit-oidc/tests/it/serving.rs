//! `oidc.only-when-serving`, for programs that serve only sometimes.

use spicekit::{
    Application,
    stack::{Install, WrittenForm, conformance},
};
use spicekit_oidc::{OidcSettings, PACKAGE, TokenError};

use crate::fixture::{Components, built, chain, serving, settings};

fn waiting() -> OidcSettings {
    let mut settings = settings();
    settings.only_when_serving = true;
    settings
}

fn development_url(shop: &Application<Components>) -> Option<String> {
    let authenticator = shop.components().authenticator.get();
    authenticator.development_url().map(str::to_owned)
}

#[test]
fn the_form_is_the_default_of_the_setting() {
    let form = WrittenForm::new("defaults").with("only_when_serving", true);
    let install = Install::new(&PACKAGE).form(form);
    assert_eq!(install.setting_defaults()[0].key, "oidc.only-when-serving");
    conformance([install]).unwrap();
}

#[tokio::test]
async fn a_missing_issuer_admits_nobody_and_keeps_only_the_listener_closed() {
    let passive = built(waiting()).await;
    passive.start().await.unwrap();
    let authenticator = passive.components().authenticator.get();
    let refusal = authenticator.authenticate("token").await.unwrap_err();
    assert_eq!(refusal, TokenError::NoKeys);
    assert_eq!(passive.http().client().get("/orders").await.status(), 401);
    passive.stop().await.unwrap();

    let shop = serving(waiting()).build().await.unwrap();
    let failure = chain(&shop.start().await.unwrap_err());
    assert!(failure.contains("`oidc.issuer` is required"), "{failure}");
    assert_eq!(shop.http().local_address(), None);
}

#[tokio::test]
async fn development_tokens_are_given_only_beside_the_listener() {
    let mut development = waiting();
    development.development = true;
    development.development_port = Some(0);
    let passive = built(development.clone()).await;
    passive.start().await.unwrap();
    assert_eq!(development_url(&passive), None);
    passive.stop().await.unwrap();

    let shop = serving(development).build().await.unwrap();
    shop.start().await.unwrap();
    assert!(development_url(&shop).is_some());
    assert!(shop.http().local_address().is_some());
    shop.stop().await.unwrap();
}
