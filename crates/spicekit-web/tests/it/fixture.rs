//! An application with one request bean, one session bean, and the routes that a test gives it.

use std::sync::{Arc, Mutex};

use spicekit_core::{
    Application, ApplicationBuilder, Cleanup, Provider, SessionKey, Slot,
    wiring::{self, Assembly, Binder, Cause, Lifetime, Setting},
};
use spicekit_web::{Http, Route, Server, SessionKeys, TestResponse, axum::http::request::Parts};
use tokio::sync::watch;

pub(crate) type Counter = Mutex<u32>;
type Routes = Box<dyn FnOnce(&Components) -> Vec<Route> + Send + Sync>;

#[derive(Default)]
pub(crate) struct Components {
    routes: Option<Routes>,
    pub(crate) per_request: Slot<Provider<Counter>>,
    pub(crate) per_session: Slot<Provider<Counter>>,
    /// How many request beans have been cleaned up.
    pub(crate) cleanups: watch::Sender<u32>,
}

struct KeyByHeader;

impl SessionKeys for KeyByHeader {
    fn key(&self, request: &Parts) -> Option<SessionKey> {
        request.headers.get("session").map(SessionKey::new)
    }
}

impl wiring::Wiring for Components {
    type Http = Http;
    const NAME: &'static str = "fixture";
    const VERSION: &'static str = "0.0.0";
    const SETTINGS: &'static [&'static [Setting]] = &[wiring::SETTINGS, spicekit_web::SETTINGS];

    fn demand(&self) {
        wiring::pin(&self.per_request);
        wiring::pin(&self.per_session);
    }

    fn bind(&mut self, _binder: &mut Binder<'_>) {}

    async fn construct(&mut self, assembly: &mut Assembly) -> Result<Http, Cause> {
        if assembly.begin(&self.per_request, "per_request", "", "fixture") {
            let cleanups = self.cleanups.clone();
            let provider =
                assembly.scoped(Lifetime::Request, cleanups, |cleanups, owner| async move {
                    owner.on_cleanup(Cleanup::new(async move {
                        cleanups.send_modify(|count| *count += 1);
                        Ok(())
                    }));
                    Ok(Arc::new(Counter::default()))
                });
            self.per_request.provide(provider);
        }
        if assembly.begin(&self.per_session, "per_session", "", "fixture") {
            let provider = assembly.scoped(Lifetime::Session, (), |(), _owner| async {
                Ok(Arc::new(Counter::default()))
            });
            self.per_session.provide(provider);
        }
        let mut server = Server::new();
        for route in self.routes.take().unwrap()(self) {
            server.route(route);
        }
        server.session_keys(Arc::new(KeyByHeader));
        server.install(assembly)
    }
}

pub(crate) fn builder(
    routes: impl FnOnce(&Components) -> Vec<Route> + Send + Sync + 'static,
) -> ApplicationBuilder<Components> {
    Application::<Components>::builder()
        .set("spice.http.address", "127.0.0.1:0")
        .overrides(|beans| beans.routes = Some(Box::new(routes)))
}

pub(crate) async fn serving(route: Route) -> Application<Components> {
    let application = builder(|_| vec![route]).build().await.unwrap();
    application.start().await.unwrap();
    application
}

/// The status, the content type and the body, a line for each response.
pub(crate) fn transcript(responses: &[TestResponse]) -> String {
    let lines = responses.iter().map(|response| {
        let content_type = response.headers()["content-type"].to_str().unwrap();
        format!(
            "{} {content_type} {}\n",
            response.status().as_u16(),
            response.text()
        )
    });
    lines.collect()
}
