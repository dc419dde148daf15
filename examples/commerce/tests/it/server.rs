//! The built program as a test sees it: over real connections, with its log.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Child, Command, Stdio},
    sync::{Mutex, mpsc},
    thread,
    time::{Duration, Instant},
};

use serde_json::Value;

use crate::{database::Database, shop::stock_in};

/// Only a test that would otherwise hang waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// The program, in its package's folder and with a database of its own, and deaf to the developer's
/// variables.
pub(crate) fn commerce() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_commerce"));
    command.current_dir(env!("CARGO_MANIFEST_DIR"));
    for (name, _) in std::env::vars_os() {
        let is_read = |prefix| name.to_string_lossy().starts_with(prefix);
        if ["SPICE_", "OTEL_", "RUST_LOG"].into_iter().any(is_read) {
            command.env_remove(name);
        }
    }
    command.env("DATABASE_URL", "sqlite::memory:");
    command.env("SPICE_HTTP_ADDRESS", "127.0.0.1:0");
    command
}

pub(crate) struct Server {
    pub(crate) child: Child,
    pub(crate) shop: Site,
    pub(crate) management: Site,
    tokens: Site,
    log: String,
    lines: Mutex<mpsc::Receiver<String>>,
    own_database: Option<Database>,
}

impl Server {
    /// Starts the program with these variables, and waits until it is ready.
    pub(crate) fn start(variables: &[(&str, &str)]) -> Self {
        // A program that is killed cannot remove a temporary database itself.
        let database = Database::sqlite();
        let mut server = Self::start_on(&database, variables);
        server.own_database = Some(database);
        server
    }

    pub(crate) fn start_on(database: &Database, variables: &[(&str, &str)]) -> Self {
        let mut command = commerce();
        command.env("DATABASE_URL", &database.url);
        command.env("SPICE_MANAGEMENT_ADDRESS", "127.0.0.1:0");
        // A slow disk must not turn an answer into a timeout.
        command.env("SPICE_SQL_ACQUIRE_TIMEOUT", "50s");
        command.env("SPICE_HTTP_REQUEST_TIMEOUT", "2m");
        command.env("SPICE_MANAGEMENT_HEALTH_TIMEOUT", "30s");
        command.envs(variables.iter().copied());
        let (reader, writer) = io::pipe().unwrap();
        command
            .stdin(Stdio::null())
            .stdout(writer.try_clone().unwrap());
        let child = command.stderr(writer).spawn().unwrap();
        drop(command);
        // The pipe is always read, so that a full one never stalls the program.
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            let mut lines = BufReader::new(reader).split(b'\n');
            lines.try_for_each(|line| sender.send(String::from_utf8(line.unwrap()).unwrap()))
        });
        let mut server = Self {
            child,
            shop: Site(0),
            management: Site(0),
            tokens: Site(0),
            log: String::new(),
            lines: Mutex::new(lines),
            own_database: None,
        };
        server.shop = server.site_after("listening on");
        server.management = server.site_after("management is at");
        server.tokens = server.site_after("any rights from");
        wait_until("the shop has started", || {
            let health = server.management.get("/actuator/health", "").json();
            health.get("checks").is_some()
        });
        server
    }

    fn site_after(&mut self, words: &str) -> Site {
        let marker = format!("{words} http://127.0.0.1:");
        self.read_log_until(|log| log.contains(&marker));
        let (_, rest) = self.log.split_once(&marker).expect(&self.log);
        let port = rest.split(|letter: char| !letter.is_ascii_digit()).next();
        Site(port.unwrap().parse().unwrap())
    }

    /// Returns the log once it passes the test, or has ended.
    pub(crate) fn read_log_until(&mut self, is_enough: impl Fn(&str) -> bool) -> &str {
        let deadline = Instant::now() + PATIENCE;
        while !is_enough(&self.log) {
            let left = deadline.saturating_duration_since(Instant::now());
            match self.lines.get_mut().unwrap().recv_timeout(left) {
                Ok(line) => self.log.extend([&line, "\n"]),
                Err(mpsc::RecvTimeoutError::Disconnected) => break,
                Err(mpsc::RecvTimeoutError::Timeout) => panic!("the log stalled:\n{}", self.log),
            }
        }
        &self.log
    }

    /// Ends the program, and returns all that it wrote.
    pub(crate) fn kill(mut self) -> String {
        self.child.kill().unwrap();
        self.read_log_until(|_| false).to_owned()
    }

    pub(crate) fn stock(&self) -> Vec<u64> {
        stock_in(&self.shop.get("/catalog", "").json())
    }

    pub(crate) fn wait_for_stock(&self, expected: [u64; 3]) {
        wait_until(&format!("the stock is {expected:?}"), || {
            self.stock() == expected
        });
    }

    /// A development token of the customer `ada`.
    pub(crate) fn token(&self, scopes: &str) -> String {
        let response = self
            .tokens
            .get(&format!("/token?subject=ada&scopes={scopes}"), "");
        assert_eq!(response.status, 200, "{}", response.body);
        response.body.trim().to_owned()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // A failed test must not leave its server running.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// One of the program's ports. An empty token stands for none.
#[derive(Clone, Copy)]
pub(crate) struct Site(u16);

impl Site {
    pub(crate) fn get(self, path: &str, token: &str) -> Response {
        self.exchange(&request(&format!("GET {path}"), token, ""))
    }

    pub(crate) fn order(self, order: &str, token: &str) -> Response {
        self.exchange(&request("POST /orders", token, order))
    }

    pub(crate) fn exchange(self, request: &str) -> Response {
        receive(self.send(request).unwrap()).unwrap()
    }

    /// Sends a request, and leaves its response to be read.
    pub(crate) fn send(self, request: &str) -> io::Result<TcpStream> {
        let mut connection = TcpStream::connect(("127.0.0.1", self.0))?;
        connection.set_read_timeout(Some(PATIENCE))?;
        connection.write_all(request.as_bytes())?;
        Ok(connection)
    }
}

pub(crate) fn request(method_and_path: &str, token: &str, body: &str) -> String {
    let authorization = match token {
        "" => String::new(),
        _ => format!("Authorization: Bearer {token}\r\n"),
    };
    format!(
        "{method_and_path} HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n{authorization}\
         Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    )
}

pub(crate) struct Response {
    pub(crate) status: u16,
    pub(crate) head: String,
    pub(crate) body: String,
}

impl Response {
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.body).expect(&self.body)
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        let mut lines = self.head.lines();
        lines.find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }
}

pub(crate) fn receive(mut connection: TcpStream) -> io::Result<Response> {
    let mut response = String::new();
    connection.read_to_string(&mut response)?;
    let parts = response.split_once("\r\n\r\n");
    let (head, body) = parts.ok_or(io::ErrorKind::UnexpectedEof)?;
    Ok(Response {
        status: head.split(' ').nth(1).unwrap().parse().unwrap(),
        head: head.to_owned(),
        body: body.to_owned(),
    })
}

/// The events of a log, each of whose lines must be JSON.
pub(crate) fn events(log: &str) -> Vec<Value> {
    let parse = |line| serde_json::from_str(line).expect(line);
    log.lines().map(parse).collect()
}

pub(crate) fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let pause = Duration::from_millis(10);
    for _ in 0..PATIENCE.as_millis() / pause.as_millis() {
        if holds() {
            return;
        }
        thread::sleep(pause);
    }
    panic!("gave up waiting until {what}");
}
