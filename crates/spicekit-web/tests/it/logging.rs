//! The log of an application with `#[logging]`. A subscriber is its process's own, so the
//! application runs in a copy of this test binary, whose runner takes the test's arguments.

use std::{
    collections::BTreeMap,
    convert::Infallible,
    env,
    process::{self, ExitCode},
    sync::Arc,
};

use expect_test::expect;
use serde_json::Value;
use spicekit_core::{
    Application, Command, Slot,
    wiring::{self, Assembly, Binder, Cause, Logging, Setting},
};
use spicekit_web::{Http, Method, Path, Problem, Route, Server, TestClient, axum::body::Body};
use tracing::{Instrument, subscriber::NoSubscriber};

#[derive(Default)]
struct Shop {
    stock: Slot<Arc<()>>,
}

async fn greet(Path(name): Path<String>) -> Problem {
    let greeting = async { tracing::warn!(name, "greeting {name}") };
    greeting
        .instrument(tracing::info_span!("greet", step = 1))
        .await;
    Problem::internal(format!("nobody is called {name}"))
}

async fn explode() {
    panic!("first\nsecond");
}

async fn stream() -> Body {
    Body::from_stream(futures_util::stream::once(async {
        tracing::info!("streaming");
        Ok::<_, Infallible>("chunk")
    }))
}

async fn make_requests(client: &TestClient) {
    for (id, path) in [
        ("r1", "/greet/a%0AERROR%20b%1B%5B2J?token=planted"),
        ("r2", "/panic"),
        ("r3", "/stream"),
        ("r4", "/reset/planted"),
    ] {
        let request = client.get(path).header("x-request-id", id);
        let request = request.header("authorization", "Bearer planted");
        request.header("cookie", "session=planted").await;
    }
}

impl wiring::Wiring for Shop {
    type Http = Http;
    const NAME: &'static str = "shop";
    const VERSION: &'static str = "1.0.0";
    const RUNNER: bool = true;
    const LOGGING: Option<Logging> = Some(Logging::TRACING);
    const SETTINGS: &'static [&'static [Setting]] = &[
        wiring::SETTINGS,
        wiring::LOGGING_SETTINGS,
        spicekit_web::SETTINGS,
    ];

    fn demand(&self) {
        wiring::pin(&self.stock);
    }

    fn bind(&mut self, _: &mut Binder<'_>) {}

    async fn construct(&mut self, assembly: &mut Assembly) -> Result<Http, Cause> {
        assert!(assembly.begin(&self.stock, "stock", "", "inventory"));
        tracing::info!("counting");
        assembly.on_start(Arc::new(()), |_, _| async { Ok(()) });
        let mut server = Server::new();
        server.log_requests();
        for route in [
            Route::new(Method::GET, "/greet/{name}", greet),
            Route::new(Method::GET, "/panic", explode),
            Route::new(Method::GET, "/stream", stream),
        ] {
            server.route(route.owned_by("handler", "front"));
        }
        let http = server.install(assembly)?;
        assembly.runner(Arc::new(http.client()), |client, _| async move {
            make_requests(&client).await;
            Ok(ExitCode::SUCCESS)
        });
        Ok(http)
    }
}

/// Returns what the application wrote to standard error. In the copy, it is the application.
fn log_with(variables: &[(&str, &str)]) -> String {
    if env::var_os("IS_SUBJECT").is_some() {
        if env::var_os("HAS_SUBSCRIBER").is_some() {
            tracing::subscriber::set_global_default(NoSubscriber::new()).unwrap();
            std::panic::set_hook(Box::new(|_| eprintln!("the program's own hook")));
        }
        process::exit(i32::from(Command::<Shop>::main() != ExitCode::SUCCESS));
    }
    let output = process::Command::new(env::current_exe().unwrap())
        .args([
            std::thread::current().name().unwrap(),
            "--exact",
            "--nocapture",
        ])
        .env_clear()
        .env("IS_SUBJECT", "1")
        .envs(variables.iter().copied())
        .output();
    String::from_utf8(output.unwrap().stderr).unwrap()
}

const VARYING: [&str; 4] = ["time", "duration_ms", "location", "thread"];

fn steady_json(log: &str) -> String {
    let lines = log.lines().map(|line| {
        let mut line: BTreeMap<String, Value> = serde_json::from_str(line).unwrap();
        for name in VARYING {
            line.entry(name.into()).and_modify(|it| *it = "_".into());
        }
        serde_json::to_string(&line).unwrap() + "\n"
    });
    lines.collect()
}

fn steady_text(log: &str) -> String {
    let lines = log.lines().map(|line| {
        let words = line.split_whitespace().skip(1);
        let words = words.map(|word| match word.split_once('=') {
            Some((name, _)) if VARYING.contains(&name) => format!("{name}=_"),
            _ => word.to_owned(),
        });
        words.collect::<Vec<_>>().join(" ") + "\n"
    });
    lines.collect()
}

const TEXT: (&str, &str) = ("SPICE_LOGGING_FORMAT", "text");

#[test]
fn a_pipe_gets_json_lines() {
    expect![[r#"
        {"level":"INFO","message":"counting","target":"it::logging","time":"_"}
        {"application":"shop","level":"INFO","message":"constructed","target":"spicekit","time":"_","version":"1.0.0"}
        {"bean":"stock","duration_ms":"_","level":"INFO","message":"a step ended","module":"inventory","operation":"start","outcome":"succeeded","target":"spicekit::lifecycle","time":"_"}
        {"application":"shop","level":"INFO","message":"started","target":"spicekit","time":"_"}
        {"level":"WARN","message":"greeting a\nERROR b\u001b[2J","name":"a\nERROR b\u001b[2J","request_id":"r1","step":1,"target":"it::logging","time":"_"}
        {"cause":"nobody is called a\nERROR b\u001b[2J","level":"ERROR","message":"a request failed","request_id":"r1","target":"spicekit_web::problem","time":"_"}
        {"duration_ms":"_","level":"WARN","message":"request answered","method":"GET","module":"front","request_id":"r1","route":"/greet/{name}","status":500,"target":"spicekit::http","time":"_"}
        {"cause":"first\nsecond","level":"ERROR","location":"_","message":"a thread panicked","request_id":"r2","target":"spicekit::panic","thread":"_","time":"_"}
        {"cause":"GET /panic in `front` panicked: first\nsecond","level":"ERROR","message":"a request failed","request_id":"r2","target":"spicekit_web::problem","time":"_"}
        {"duration_ms":"_","level":"WARN","message":"request answered","method":"GET","module":"front","request_id":"r2","route":"/panic","status":500,"target":"spicekit::http","time":"_"}
        {"duration_ms":"_","level":"INFO","message":"request answered","method":"GET","module":"front","request_id":"r3","route":"/stream","status":200,"target":"spicekit::http","time":"_"}
        {"level":"INFO","message":"streaming","request_id":"r3","target":"it::logging","time":"_"}
        {"duration_ms":"_","level":"INFO","message":"request answered","method":"GET","request_id":"r4","status":404,"target":"spicekit::http","time":"_"}
        {"bean":"http","duration_ms":"_","level":"INFO","message":"a step ended","operation":"run","outcome":"succeeded","target":"spicekit::lifecycle","time":"_"}
        {"application":"shop","level":"INFO","message":"stopping","target":"spicekit","time":"_"}
        {"application":"shop","level":"INFO","message":"stopped","target":"spicekit","time":"_"}
    "#]].assert_eq(&steady_json(&log_with(&[])));
}

#[test]
fn the_setting_forces_text_and_rust_log_adds_to_info() {
    let log = log_with(&[TEXT, ("RUST_LOG", "spicekit::lifecycle=debug, it=loud")]);
    expect![[r#"
        WARN spicekit: ignoring a part of RUST_LOG; write `level` or `target=level` directive="it=loud"
        INFO it::logging: counting
        DEBUG spicekit::lifecycle: a step ended bean=stock module=inventory operation=construction outcome=succeeded duration_ms=_
        INFO spicekit: constructed application=shop version=1.0.0
        INFO spicekit::lifecycle: a step ended bean=stock module=inventory operation=start outcome=succeeded duration_ms=_
        INFO spicekit: started application=shop
        WARN it::logging: greeting a\nERROR b\u{1b}[2J name="a\nERROR b\u{1b}[2J" step=1 request_id=r1
        ERROR spicekit_web::problem: a request failed cause="nobody is called a\nERROR b\u{1b}[2J" request_id=r1
        WARN spicekit::http: request answered method=GET route=/greet/{name} status=500 duration_ms=_ module=front request_id=r1
        ERROR spicekit::panic: a thread panicked cause="first\nsecond" location=_ thread=_ request_id=r2
        ERROR spicekit_web::problem: a request failed cause="GET /panic in `front` panicked: first\nsecond" request_id=r2
        WARN spicekit::http: request answered method=GET route=/panic status=500 duration_ms=_ module=front request_id=r2
        INFO spicekit::http: request answered method=GET route=/stream status=200 duration_ms=_ module=front request_id=r3
        INFO it::logging: streaming request_id=r3
        INFO spicekit::http: request answered method=GET status=404 duration_ms=_ request_id=r4
        INFO spicekit::lifecycle: a step ended bean=http operation=run outcome=succeeded duration_ms=_
        INFO spicekit: stopping application=shop
        INFO spicekit: stopped application=shop
    "#]].assert_eq(&steady_text(&log));
}

#[test]
fn a_quiet_log_keeps_request_ids() {
    let log = log_with(&[TEXT, ("RUST_LOG", "off,it=warn")]);
    expect![[r#"
        WARN it::logging: greeting a\nERROR b\u{1b}[2J name="a\nERROR b\u{1b}[2J" request_id=r1
    "#]]
    .assert_eq(&steady_text(&log));
}

#[test]
fn bad_settings_are_logged_in_the_chosen_format() {
    let log = log_with(&[TEXT, ("SPICE_SHUTDOWN_TIMEOUT", "planted")]);
    expect![[r#"
        ERROR spicekit: invalid setting `spice.shutdown-timeout` (SPICE_SHUTDOWN_TIMEOUT): expected a duration with a unit, such as "5s" or "1h 30m" application=shop
    "#]].assert_eq(&steady_text(&log));
}

#[test]
fn a_missing_profile_is_logged_in_the_chosen_format() {
    let log = log_with(&[TEXT, ("SPICE_PROFILE", "absent")]);
    let starts: Vec<_> = log.lines().map(|line| &line[24..41]).collect();
    assert_eq!(starts, [" ERROR spicekit: "]);
}

#[test]
fn a_bad_format_is_reported_in_the_default_one() {
    let log = log_with(&[("SPICE_LOGGING_FORMAT", "yaml")]);
    expect![[r#"
        {"application":"shop","level":"ERROR","message":"invalid setting `spice.logging.format` (SPICE_LOGGING_FORMAT): expected one of `auto`, `text`, `json`","target":"spicekit","time":"_"}
    "#]].assert_eq(&steady_json(&log));
}

#[test]
fn a_process_with_a_subscriber_is_left_alone() {
    let log = log_with(&[("HAS_SUBSCRIBER", "1")]);
    assert_eq!(log, "the program's own hook\n");
}

#[tokio::test]
async fn an_embedded_application_installs_nothing() {
    let application = Application::<Shop>::builder().build().await.unwrap();
    assert!(tracing::dispatcher::get_default(
        |it| it.is::<NoSubscriber>()
    ));
    application.stop().await.unwrap();
}
