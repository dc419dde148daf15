//! An application with the package's beans, wired as generated code wires them. A subscriber is
//! its process's own, so it runs in a copy of this test binary.

use std::{
    collections::BTreeMap,
    env,
    process::{self, ExitCode},
    sync::Arc,
    time::Duration,
};

use serde_json::Value;
use spicekit::{
    Command,
    web::{self, Actuator, Http, Management, Method, Problem, Route, Server, TestClient},
    wiring::{self, Assembly, Binder, Cause, Logging, Setting},
};
use spicekit_otel::{OtelSettings, otel_layer, otel_request_spans, otel_traces, trace_headers};
use tracing::Instrument;

pub(crate) const CALLER: &str = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
const UNSAMPLED_CALLER: &str = "00-1af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-00";

pub(crate) fn settings() -> OtelSettings {
    let mut settings = OtelSettings::default();
    settings.headers = Some("x-api-key=planted%20secret, x-team = a=b".into());
    settings.service_name = Some("shop".to_owned());
    settings.flush_timeout = Duration::from_secs(60);
    settings
}

#[derive(Default)]
struct Shop;

impl wiring::Wiring for Shop {
    type Http = Http;
    const NAME: &'static str = "shop";
    const VERSION: &'static str = "1";
    const RUNNER: bool = true;
    const LOGGING: Option<Logging> = Some(Logging::TRACING);
    const SETTINGS: &'static [&'static [Setting]] = &[
        wiring::SETTINGS,
        wiring::LOGGING_SETTINGS,
        web::SETTINGS,
        web::MANAGEMENT_SETTINGS,
    ];

    fn demand(&self) {}

    fn bind(&mut self, _: &mut Binder<'_>) {}

    async fn construct(&mut self, assembly: &mut Assembly) -> Result<Http, Cause> {
        let mut settings = settings();
        settings.endpoint = env::var("ENDPOINT").ok();
        settings
            .service_name
            .take_if(|_| env::var("IS_UNNAMED").is_ok());
        if let Ok(ratio) = env::var("RATIO") {
            settings.sampling_ratio = ratio.parse()?;
        }
        if let Ok(milliseconds) = env::var("FLUSH_MS") {
            settings.flush_timeout = Duration::from_millis(milliseconds.parse()?);
        }
        let (traces, cleanup) = otel_traces(&settings).await?;
        assembly.on_cleanup(cleanup);
        assembly.tracing_layers(vec![Arc::new(otel_layer(&traces))]);

        let mut server = Server::new();
        server.log_requests();
        server.observers(vec![otel_request_spans(&traces)]);
        let order = Route::new(Method::GET, "/orders/{id}", order);
        server.route(order.owned_by("order", "orders"));
        let broken = || async { Problem::internal("the disk is full") };
        server.route(Route::new(Method::POST, "/broken", broken));
        server.management(Management::new("shop", "1", &[Actuator::Liveness]));
        let http = server.install(assembly)?;
        assembly.runner(Arc::new(http.client()), |client, _| async move {
            make_requests(&client).await;
            Ok(ExitCode::SUCCESS)
        });
        Ok(http)
    }
}

async fn order() {
    let look_up = async {
        let outgoing = trace_headers();
        let header = |name| outgoing.get(name).map(|value| value.to_str().unwrap());
        tracing::warn!(
            traceparent = header("traceparent"),
            tracestate = header("tracestate"),
            "calling"
        );
    };
    let span = tracing::info_span!("look up", table = "orders");
    look_up.instrument(span).await;
}

async fn make_requests(client: &TestClient) {
    let get = |path: &str, id: &str| client.get(path).header("x-request-id", id);
    get("/orders/7?token=planted", "continued")
        .header("traceparent", CALLER)
        .header("tracestate", "vendor=1")
        .header("authorization", "Bearer planted")
        .await;
    let unsampled = get("/orders/8", "unsampled").header("traceparent", UNSAMPLED_CALLER);
    unsampled.await;
    let malformed = get("/planted", "malformed").header("traceparent", "00-zz-1");
    malformed.await;
    let broken = client.post("/broken").header("x-request-id", "broken");
    broken.await;
    let probe = get("/actuator/health/liveness", "probe").header("traceparent", CALLER);
    assert_eq!(probe.await.status(), 200);
    for _ in 0..env::var("FLOOD").map_or(0, |count| count.parse().unwrap()) {
        assert_eq!(get("/missing", "flood").await.status(), 404);
    }
}

pub(crate) type Line = BTreeMap<String, Value>;

/// Runs the application to its end, and returns its log. In the copy, it is the application.
pub(crate) fn run(variables: &[(&str, &str)]) -> Vec<Line> {
    if env::var_os("IS_SUBJECT").is_some() {
        process::exit(i32::from(Command::<Shop>::main() != ExitCode::SUCCESS));
    }
    let output = process::Command::new(env::current_exe().unwrap())
        .args([std::thread::current().name().unwrap(), "--exact"])
        .env_clear()
        .envs(env::var_os("SYSTEMROOT").map(|root| ("SYSTEMROOT", root)))
        .envs([("IS_SUBJECT", "1"), ("RUST_LOG", "warn")])
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{log}");
    let lines = log.lines().map(|line| serde_json::from_str(line).unwrap());
    lines.collect()
}
