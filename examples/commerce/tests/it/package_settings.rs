//! The `Default` of each installed package's settings is what an application gets unasked.

use commerce::spicegen::Application;
use spicekit_oidc::OidcSettings;
use spicekit_otel::OtelSettings;
use spicekit_redis::RedisSettings;

#[tokio::test]
async fn default_values_match_the_defaults_of_the_settings() {
    let builder = Application::builder()
        .set("oidc.development", "true")
        .set("sql.url", "sqlite::memory:");
    let application = builder.passive().build().await.unwrap();
    let beans = application.components();
    let bound = (
        beans.oidc_settings.get(),
        beans.otel_settings.get(),
        beans.redis_settings.get(),
    );

    let mut oidc = OidcSettings::default();
    oidc.development = true;
    let defaults = (oidc, OtelSettings::default(), RedisSettings::default());
    assert_eq!(format!("{bound:#?}"), format!("{defaults:#?}"));
    application.stop().await.unwrap();
}
