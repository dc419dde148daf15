//! A real signal under load. The test runs its own binary again, as the server.

use std::{
    env,
    io::{self, BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{self, Child, ExitCode, Stdio},
    sync::{
        atomic::{AtomicU32, Ordering},
        mpsc,
    },
    thread,
    time::Duration,
};

use spicekit_core::{Command, wiring::Assembly};
use spicekit_web::{Method, Route, Server};
use tokio::signal::unix::{SignalKind, signal};

use super::{Managed, PROBES, exposing};

const DELAY: &str = "SPICE_MANAGEMENT_SHUTDOWN_DELAY";
const IS_SERVER: &str = "SIGTERM_TEST_SERVER";
const CLIENTS: usize = 8;
const MOST_REQUESTS_OF_A_CLIENT: u32 = 10_000;

#[tokio::main(worker_threads = 2)]
async fn serve() {
    static BEGUN: AtomicU32 = AtomicU32::new(0);
    let setup = |server: &mut Server, _: &mut Assembly| {
        server.route(Route::new(Method::GET, "/work", || async {
            BEGUN.fetch_add(1, Ordering::Relaxed);
            tokio::time::sleep(Duration::from_millis(2)).await;
        }));
        server.route(Route::new(Method::GET, "/until-input-ends", || async {
            let reading = tokio::task::spawn_blocking(|| io::stdin().lines().count());
            reading.await.unwrap();
        }));
        server.management(exposing(PROBES));
    };
    let mut terminate = signal(SignalKind::terminate()).unwrap();
    let code = Command::<Managed>::new()
        .configure(|builder| builder.overrides(|beans| beans.0 = Some(Box::new(setup))))
        .environment(env::vars_os())
        .output(io::stderr())
        .shutdown(async move { terminate.recv().await.unwrap() })
        .run()
        .await;
    assert_eq!(code, ExitCode::SUCCESS);
    eprintln!("began {}", BEGUN.load(Ordering::Relaxed));
}

/// A failed test must not leave its server running.
struct KillOnDrop(Child);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn send(mut stream: &TcpStream, path: &str) -> io::Result<()> {
    stream.write_all(format!("GET {path} HTTP/1.1\r\nhost: test\r\n\r\n").as_bytes())
}

/// The status, and whether the connection may be used again.
fn receive(stream: &TcpStream) -> io::Result<(u16, bool)> {
    let lines = BufReader::new(stream).lines();
    let lines = lines.take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
    let head = lines.collect::<io::Result<Vec<_>>>()?;
    let status = head.first().ok_or(io::ErrorKind::UnexpectedEof)?;
    let is_kept = !head.iter().any(|line| line == "connection: close");
    Ok((status.split(' ').nth(1).unwrap().parse().unwrap(), is_kept))
}

fn get(address: &str, path: &str) -> io::Result<u16> {
    let stream = TcpStream::connect(address)?;
    send(&stream, path)?;
    Ok(receive(&stream)?.0)
}

/// Uses one connection until the server says not to, and counts its answers. Any error is a loss.
fn keep_alive(address: &str, answered: &mpsc::Sender<()>) -> u32 {
    let stream = TcpStream::connect(address).unwrap();
    let last = (1..MOST_REQUESTS_OF_A_CLIENT).find(|count| {
        send(&stream, "/work").unwrap();
        let (status, is_kept) = receive(&stream).unwrap();
        assert_eq!(status, 200);
        if *count == 10 {
            answered.send(()).unwrap();
        }
        !is_kept
    });
    last.expect("the server never asked the client to leave")
}

/// Opens a connection for each request until the port is closed, and counts its answers.
fn reconnect(address: &str, answered: &mpsc::Sender<()>) -> u32 {
    let refused = (0..MOST_REQUESTS_OF_A_CLIENT).find(|count| {
        if *count == 10 {
            answered.send(()).unwrap();
        }
        let status = get(address, "/work");
        status.map(|status| assert_eq!(status, 200)).is_err()
    });
    refused.expect("the server never closed its port")
}

#[test]
fn under_load_it_turns_readiness_off_and_loses_no_request() {
    if env::var_os(IS_SERVER).is_some() {
        return serve();
    }
    for delay in ["0s", "100ms"] {
        let child = process::Command::new(env::current_exe().unwrap())
            .args(["management::sigterm::", "--nocapture"])
            .env_clear()
            .envs([
                (IS_SERVER, "1"),
                (DELAY, delay),
                ("SPICE_HTTP_ADDRESS", "127.0.0.1:0"),
                ("SPICE_MANAGEMENT_ADDRESS", "127.0.0.1:0"),
            ])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn();
        let mut server = KillOnDrop(child.unwrap());
        let mut log = BufReader::new(server.0.stderr.take().unwrap());
        let mut addresses = (&mut log).lines().filter_map(|line| {
            let line = line.unwrap();
            let (_, address) = line.split_once("http://")?;
            Some(address.trim_end_matches("/actuator").to_owned())
        });
        let (management, main) = (addresses.next().unwrap(), addresses.next().unwrap());

        let slow = TcpStream::connect(&main).unwrap();
        send(&slow, "/until-input-ends").unwrap();
        let (answered, warmed_up) = mpsc::channel();
        let clients: [_; CLIENTS] = std::array::from_fn(|index| {
            let (main, answered) = (main.clone(), answered.clone());
            let client = [keep_alive, reconnect][index % 2];
            thread::spawn(move || client(&main, &answered))
        });
        drop(answered);
        assert_eq!(warmed_up.iter().take(CLIENTS).count(), CLIENTS);
        let probes = || {
            ["/actuator/liveness", "/actuator/readiness"]
                .map(|path| get(&management, path).unwrap())
        };
        assert_eq!(probes(), [200, 200]);

        let kill = format!("kill -TERM {}", server.0.id());
        let killed = process::Command::new("sh").args(["-c", &kill]).status();
        assert!(killed.unwrap().success());
        let answers: u32 = clients.map(|client| client.join().unwrap()).iter().sum();
        assert_eq!(probes(), [200, 503]);
        drop(server.0.stdin.take());
        assert_eq!(receive(&slow).unwrap(), (200, false));

        let mut rest = String::new();
        log.read_to_string(&mut rest).unwrap();
        assert_eq!(rest.lines().last(), Some(&*format!("began {answers}")));
        assert_eq!(server.0.wait().unwrap().code(), Some(0));
    }
}
