use std::{net::SocketAddr, sync::Arc, time::Duration};

use expect_test::expect;
use spicekit_core::{
    ApplicationBuilder, CancellationToken, Cleanup, Command,
    wiring::{Assembly, Setting, check},
};
use spicekit_web::{Method, Route, Server};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    sync::Barrier,
    time::{Instant, sleep},
};

use super::{Managed, PROBES, answer, builder, exposing, started};

async fn status_of(address: SocketAddr, path: &str) -> u16 {
    let mut stream = TcpStream::connect(address).await.unwrap();
    let request = format!("GET {path} HTTP/1.1\r\nhost: test\r\nconnection: close\r\n\r\n");
    stream.write_all(request.as_bytes()).await.unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).await.unwrap();
    response.split(' ').nth(1).unwrap().parse().unwrap()
}

fn with_a_route(server: &mut Server, _: &mut Assembly) {
    server.route(Route::new(Method::GET, "/", || async {}));
    server.management(exposing(PROBES));
}

fn separate(builder: ApplicationBuilder<Managed>) -> ApplicationBuilder<Managed> {
    builder.set("spice.management.address", "127.0.0.1:0")
}

#[tokio::test]
async fn a_separate_address_has_the_endpoints_and_nothing_else() {
    let application = started(separate(builder(with_a_route))).await;
    let http = application.http();
    let mut statuses = Vec::new();
    for address in [http.local_address(), http.management_address()] {
        for path in ["/", "/actuator/readiness"] {
            statuses.push(status_of(address.unwrap(), path).await);
        }
    }
    assert_eq!(statuses, [200, 404, 404, 200]);
    expect![[r#"200 {"status":"UP"}"#]]
        .assert_eq(&answer(http.management_client().get("/actuator/health")).await);
    application.stop().await.unwrap();
}

#[tokio::test]
async fn an_application_without_routes_opens_only_the_management_address() {
    let only_probes = || separate(builder(|server, _| server.management(exposing(PROBES))));
    let application = started(only_probes()).await;
    let address = application.http().management_address().unwrap();
    assert_eq!(status_of(address, "/actuator/readiness").await, 200);
    assert_eq!(application.http().local_address(), None);
    let passive = started(only_probes().passive()).await;
    assert_eq!(passive.http().management_address(), None);
}

#[tokio::test]
async fn the_management_address_answers_from_the_first_hook_to_the_last_cleanup() {
    // The application and the test meet twice: before the probes, and after them.
    let meeting = Arc::new(Barrier::new(2));
    let pause = |meeting: Arc<Barrier>| async move {
        meeting.wait().await;
        meeting.wait().await;
        Ok(())
    };
    let theirs = Arc::clone(&meeting);
    let builder = separate(builder(move |server, assembly| {
        assembly.on_cleanup(Cleanup::new(pause(Arc::clone(&theirs))));
        assembly.on_start(theirs, move |meeting, _| pause(meeting));
        with_a_route(server, assembly);
    }));
    let application = builder.build().await.unwrap();
    let probes = async || {
        meeting.wait().await;
        let address = application.http().management_address().unwrap();
        let liveness = status_of(address, "/actuator/liveness").await;
        let readiness = status_of(address, "/actuator/readiness").await;
        meeting.wait().await;
        (liveness, readiness)
    };
    let (start, during_start) = tokio::join!(application.start(), probes());
    let (stop, during_stop) = tokio::join!(application.stop(), probes());
    start.and(stop).unwrap();
    assert_eq!([during_start, during_stop], [(200, 503); 2]);
}

#[tokio::test]
async fn a_busy_management_port_names_its_own_setting() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let reason = std::net::TcpListener::bind(&address).unwrap_err();
    let builder = builder(with_a_route).set("spice.management.address", &address);
    let error = builder.build().await.unwrap().start().await.unwrap_err();
    let message = error.to_string().replace(&address, "ADDRESS");
    expect!["start of `management` failed: cannot listen on ADDRESS: REASON; choose another address with `spice.management.address` (SPICE_MANAGEMENT_ADDRESS)"].assert_eq(&message.replace(&reason.to_string(), "REASON"));
}

#[tokio::test]
async fn during_the_delay_it_is_unready_and_serves_with_nothing_cancelled() {
    let (sender, token) = tokio::sync::oneshot::channel();
    let builder = builder(|server, assembly| {
        let keep_token = |_, token: CancellationToken| async {
            sender.send(token).unwrap();
            Ok(())
        };
        assembly.on_start(Arc::new(()), keep_token);
        with_a_route(server, assembly);
    });
    let application = started(builder.set("spice.management.shutdown-delay", "1h")).await;
    let (address, token) = (application.http().local_address().unwrap(), token.await);
    let clients = async {
        application.readiness().stopping().await;
        assert_eq!(status_of(address, "/actuator/readiness").await, 503);
        assert_eq!(status_of(address, "/").await, 200);
        assert!(!token.unwrap().is_cancelled());
        tokio::time::pause();
    };
    tokio::join!(application.stop(), clients).0.unwrap();
}

#[tokio::test]
async fn the_port_closes_while_a_slow_worker_is_still_waited_for() {
    const ENABLED: Setting = Setting {
        key: "spice.workers.slow.enabled",
        variable: "SPICE_WORKERS_SLOW_ENABLED",
        type_name: "bool",
        default: Some("true"),
        check: Some(check::<bool>),
        ..Setting::DEFAULT
    };
    let meeting = Arc::new(Barrier::new(2));
    let theirs = Arc::clone(&meeting);
    let builder = builder(move |server, assembly| {
        assembly.worker("slow", &ENABLED, theirs, |meeting, _| async move {
            meeting.wait().await;
            meeting.wait().await;
            Ok(())
        });
        with_a_route(server, assembly);
    });
    let application = started(builder).await;
    let address = application.http().local_address().unwrap();
    meeting.wait().await;
    let client = async {
        while TcpStream::connect(address).await.is_ok() {
            sleep(Duration::from_millis(5)).await;
        }
        meeting.wait().await;
    };
    tokio::select! {
        biased;
        stopped = application.stop() => panic!("the port was open until {stopped:?}"),
        () = client => application.stop().await.unwrap(),
    }
}

#[tokio::test(start_paused = true)]
async fn the_shutdown_timeout_begins_after_the_delay() {
    let builder = builder(|server, assembly| {
        assembly.on_cleanup(Cleanup::new(async {
            sleep(Duration::from_secs(9)).await;
            Ok(())
        }));
        with_a_route(server, assembly);
    });
    let application = started(builder.set("spice.management.shutdown-delay", "30s")).await;
    let began = Instant::now();
    application.stop().await.unwrap();
    assert_eq!(began.elapsed().as_secs(), 39);
}

#[tokio::test(start_paused = true)]
async fn there_is_no_delay_unless_traffic_may_be_coming() {
    let delayed = || builder(with_a_route).set("spice.management.shutdown-delay", "30s");
    let began = Instant::now();
    started(delayed().passive()).await.stop().await.unwrap();
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let failing = separate(delayed()).set("spice.http.address", address);
    failing.build().await.unwrap().start().await.unwrap_err();
    assert_eq!(began.elapsed().as_secs(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_second_signal_ends_the_delay() {
    let began = Instant::now();
    let code = Command::<Managed>::new()
        .configure(|builder| builder.overrides(|beans| beans.0 = Some(Box::new(with_a_route))))
        .environment([
            ("SPICE_HTTP_ADDRESS", "127.0.0.1:0"),
            ("SPICE_MANAGEMENT_SHUTDOWN_DELAY", "1h"),
        ])
        .shutdown(sleep(Duration::from_secs(1)))
        .force(sleep(Duration::from_secs(5)))
        .run()
        .await;
    assert_eq!(
        (code, began.elapsed().as_secs()),
        (std::process::ExitCode::SUCCESS, 5)
    );
}
