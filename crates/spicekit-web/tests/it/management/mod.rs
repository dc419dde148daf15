//! The management endpoints, and a shutdown as an orchestrator sees it.

mod health;
mod metrics;
mod reports;
mod rollout;
#[cfg(unix)]
mod sigterm;

use std::{
    net::SocketAddr,
    sync::{Arc, Mutex},
};

use spicekit_core::{
    Application, ApplicationBuilder, Secret,
    log::{Log, Record},
    settings::check,
    wiring::{self, Assembly, Binder, Cause, Setting},
};
use spicekit_web::{Actuator, Http, Management, Server, TestRequest, axum::extract::ConnectInfo};

const PROBES: &[Actuator] = &[Actuator::Health, Actuator::Liveness, Actuator::Readiness];

const SHOP_SETTINGS: &[Setting] = &[
    Setting {
        key: "shop.database",
        variable: "SHOP_DATABASE",
        check: Some(check::<Option<String>>),
        ..Setting::DEFAULT
    },
    Setting {
        key: "shop.pin",
        variable: "SHOP_PIN",
        check: Some(check::<Option<Secret<String>>>),
        ..Setting::DEFAULT
    },
];

type Setup = Box<dyn FnOnce(&mut Server, &mut Assembly) + Send + Sync>;

#[derive(Default)]
struct Managed(Option<Setup>);

impl wiring::Wiring for Managed {
    type Http = Http;
    const NAME: &'static str = "shop";
    const VERSION: &'static str = "1.2.3";
    const SETTINGS: &'static [&'static [Setting]] = &[
        wiring::SETTINGS,
        spicekit_web::SETTINGS,
        spicekit_web::MANAGEMENT_SETTINGS,
        SHOP_SETTINGS,
    ];

    fn demand(&self) {}

    fn bind(&mut self, _binder: &mut Binder<'_>) {}

    async fn construct(&mut self, assembly: &mut Assembly) -> Result<Http, Cause> {
        let mut server = Server::new();
        self.0.take().unwrap()(&mut server, assembly);
        server.install(assembly)
    }
}

fn exposing(actuators: &[Actuator]) -> Management {
    Management::new("shop", "1.2.3", actuators)
}

fn builder(
    setup: impl FnOnce(&mut Server, &mut Assembly) + Send + Sync + 'static,
) -> ApplicationBuilder<Managed> {
    Application::<Managed>::builder()
        .set("spice.http.address", "127.0.0.1:0")
        .overrides(|beans| beans.0 = Some(Box::new(setup)))
}

fn passive(management: Management) -> ApplicationBuilder<Managed> {
    builder(|server, _| server.management(management)).passive()
}

async fn started(builder: ApplicationBuilder<Managed>) -> Application<Managed> {
    let application = builder.build().await.unwrap();
    application.start().await.unwrap();
    application
}

/// Only labels the request. Nothing is sent to the address.
fn from_peer(request: TestRequest, peer: &str) -> TestRequest {
    request.extension(ConnectInfo(SocketAddr::new(peer.parse().unwrap(), 4000)))
}

async fn answer(request: TestRequest) -> String {
    let response = request.await;
    format!("{} {}", response.status().as_u16(), response.text())
}

/// What the health checks have logged.
#[derive(Clone, Default)]
struct HealthLog(Arc<Mutex<String>>);

impl Log for HealthLog {
    fn write(&self, record: &Record<'_>) {
        if record.message.starts_with("the health check") {
            *self.0.lock().unwrap() += &format!("{record}\n");
        }
    }
}
