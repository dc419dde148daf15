//! An application with the package's beans, a public route and two restricted ones.

use std::{error::Error, iter, sync::Arc, time::Duration};

use spicekit::{
    Application, ApplicationBuilder, Slot,
    web::{
        self, Http, Method, Policy, Principal, Route, Server, TestResponse, axum::http::HeaderMap,
    },
    wiring::{self, Assembly, Binder, Cause, Setting},
};
use spicekit_oidc::{Authenticator, OidcSettings, oidc_authentication};

pub(crate) const HOUR: Duration = Duration::from_secs(3600);
pub(crate) type Shop = Application<Components>;

#[derive(Default)]
pub(crate) struct Components {
    settings: Option<OidcSettings>,
    pub(crate) authenticator: Slot<Arc<Authenticator>>,
}

impl wiring::Wiring for Components {
    type Http = Http;
    const NAME: &'static str = "fixture";
    const VERSION: &'static str = "0.0.0";
    const SETTINGS: &'static [&'static [Setting]] = &[wiring::SETTINGS, web::SETTINGS];

    fn demand(&self) {
        wiring::pin(&self.authenticator);
    }

    fn bind(&mut self, _binder: &mut Binder<'_>) {}

    async fn construct(&mut self, assembly: &mut Assembly) -> Result<Http, Cause> {
        assembly.begin(&self.authenticator, "oidc_authenticator", "", "fixture");
        let authenticator = Arc::new(Authenticator::new(&self.settings.take().unwrap())?);
        self.authenticator.provide(Arc::clone(&authenticator));
        assembly.on_start(Arc::clone(&authenticator), |bean, stopping| async move {
            Ok(bean.start(stopping).await?)
        });
        let mut server = Server::new();
        server.middleware(vec![Arc::new(oidc_authentication(authenticator))]);
        server.route(Route::new(Method::GET, "/me", describe));
        server.route(Route::new(
            Method::GET,
            "/log",
            async |headers: HeaderMap| format!("{:?}", headers["authorization"]),
        ));
        server.route(
            Route::new(Method::GET, "/orders", describe).authorize(Policy {
                all_scopes: &["orders:read"],
                ..Policy::AUTHENTICATED
            }),
        );
        server.route(
            Route::new(Method::GET, "/admin", describe).authorize(Policy {
                any_roles: &["admin"],
                ..Policy::AUTHENTICATED
            }),
        );
        server.install(assembly)
    }
}

async fn describe(caller: Option<Principal>) -> String {
    caller.map_or("anonymous".to_owned(), |caller| {
        let roles: Vec<_> = caller.roles().collect();
        let scopes: Vec<_> = caller.scopes().collect();
        format!("{} {roles:?} {scopes:?}", caller.subject())
    })
}

/// No issuer, and times so long that nothing happens unless a test makes it.
pub(crate) fn settings() -> OidcSettings {
    let mut settings = OidcSettings::default();
    settings.audience = vec!["shop".to_owned()];
    settings.leeway = Duration::from_secs(300);
    settings.refresh_interval = HOUR;
    settings.refetch_cooldown = HOUR;
    settings.fetch_timeout = HOUR;
    settings
}

/// It is passive, so that the HTTP address is never bound.
pub(crate) fn builder(settings: OidcSettings) -> ApplicationBuilder<Components> {
    serving(settings).passive()
}

pub(crate) fn serving(settings: OidcSettings) -> ApplicationBuilder<Components> {
    crate::log::record();
    Shop::builder()
        .set("spice.http.address", "127.0.0.1:0")
        .overrides(|beans| beans.settings = Some(settings))
}

/// Until it is started, only requests cause fetches.
pub(crate) async fn built(settings: OidcSettings) -> Shop {
    builder(settings).build().await.unwrap()
}

pub(crate) async fn call(shop: &Shop, path: &str, token: &str) -> String {
    let request = shop.http().client().get(path);
    summary(
        &request
            .header("authorization", format!("Bearer {token}"))
            .await,
    )
}

/// The status, the body or the problem's detail, and any challenge.
pub(crate) fn summary(response: &TestResponse) -> String {
    let status = response.status().as_u16();
    if response.status().is_success() {
        return format!("{status} {}", response.text());
    }
    assert_eq!(
        response.headers()["content-type"],
        "application/problem+json"
    );
    let problem: serde_json::Value = response.json();
    let detail = problem["detail"].as_str().unwrap();
    match response.headers().get("www-authenticate") {
        Some(challenge) => format!("{status} {detail} [{}]", challenge.to_str().unwrap()),
        None => format!("{status} {detail}"),
    }
}

pub(crate) fn chain(error: &(dyn Error + 'static)) -> String {
    let chain = iter::successors(Some(error), |&error| error.source());
    chain
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(": ")
}
