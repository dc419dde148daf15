//! The built program, over real connections. HTTP/1.0 keeps responses free of chunks.

use std::{fs, process::ExitStatus, time::Duration};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
    process::{Child, Command},
    time::timeout,
};

use crate::desk::eventually;

const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) struct Replica {
    child: Child,
    log: NamedTempFile,
}

impl Replica {
    pub(crate) async fn start(mut command: Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        let output = log.reopen().unwrap();
        command.stdout(output.try_clone().unwrap()).stderr(output);
        let child = command.kill_on_drop(true).spawn().unwrap();
        let replica = Self { child, log };
        replica.port_after("listening on").await;
        replica
    }

    async fn port_after(&self, words: &str) -> u16 {
        eventually(&format!("the log says `{words}`"), async || {
            let log = fs::read_to_string(&self.log).unwrap();
            let (_, rest) = log.split_once(&format!("{words} http://127.0.0.1:"))?;
            let (port, _) = rest.split_once(|letter: char| !letter.is_ascii_digit())?;
            port.parse().ok()
        })
        .await
    }

    /// Signs in with a development token. The subject `clerk` is staff.
    pub(crate) async fn client(&self, tenant: &str, subject: &str) -> Client {
        let role = if subject == "clerk" {
            "staff"
        } else {
            "customer"
        };
        let path = format!("/token?subject={subject}&claim.tenant={tenant}&roles={role}");
        let issuer = Client {
            port: self.port_after("any rights from").await,
            token: String::new(),
        };
        let (_, token) = issuer.exchange(&format!("GET {path}"), "").await;
        Client {
            port: self.port_after("listening on").await,
            token: token.trim().to_owned(),
        }
    }

    pub(crate) async fn end(&mut self, signal: Signal) -> ExitStatus {
        let id = Pid::from_raw(self.child.id().unwrap().cast_signed()).unwrap();
        kill_process(id, signal).unwrap();
        timeout(PATIENCE, self.child.wait()).await.unwrap().unwrap()
    }
}

impl Drop for Replica {
    /// Shown only if the test fails.
    fn drop(&mut self) {
        eprintln!("{}", fs::read_to_string(&self.log).unwrap_or_default());
    }
}

pub(crate) struct Client {
    port: u16,
    token: String,
}

impl Client {
    async fn send(&self, line: &str, headers: &str, body: &str) -> TcpStream {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port)).await.unwrap();
        let request = format!(
            "{line} HTTP/1.0\r\nhost: 127.0.0.1\r\nauthorization: Bearer {}\r\n{headers}\
             content-type: application/json\r\ncontent-length: {}\r\n\r\n{body}",
            self.token,
            body.len()
        );
        stream.write_all(request.as_bytes()).await.unwrap();
        stream
    }

    async fn exchange(&self, line: &str, body: &str) -> (u16, String) {
        let (mut stream, mut response) = (self.send(line, "", body).await, String::new());
        timeout(PATIENCE, stream.read_to_string(&mut response))
            .await
            .unwrap()
            .unwrap();
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        (
            head.split(' ').nth(1).unwrap().parse().unwrap(),
            body.to_owned(),
        )
    }

    pub(crate) async fn get(&self, path: &str) -> (u16, Value) {
        let (status, body) = self.exchange(&format!("GET {path}"), "").await;
        (status, serde_json::from_str(&body).unwrap())
    }

    pub(crate) async fn post(&self, path: &str, body: Value) -> u16 {
        self.exchange(&format!("POST {path}"), &body.to_string())
            .await
            .0
    }

    /// Gives the run's path.
    pub(crate) async fn ask_for_refund(&self, cents: u32) -> String {
        let question = json!({ "prompt": cents.to_string() }).to_string();
        let (status, run) = self.exchange("POST /runs", &question).await;
        assert_eq!(status, 201, "{run}");
        let run: Value = serde_json::from_str(&run).unwrap();
        format!("/runs/{}", run["id"].as_str().unwrap())
    }

    /// The path of the first call in a list, once there is one.
    pub(crate) async fn first_of(&self, list: &str) -> String {
        eventually(&format!("{list} has a call"), async || {
            Some(format!(
                "{list}/{}",
                self.get(list).await.1[0]["id"].as_str()?
            ))
        })
        .await
    }

    /// The ids and names of a run's events after `seen`, up to one named `last` or to the end.
    pub(crate) async fn events(&self, run: &str, seen: u64, last: &str) -> Vec<(u64, String)> {
        let header = format!("last-event-id: {seen}\r\n");
        let stream = self.send(&format!("GET {run}/events"), &header, "").await;
        let (mut lines, mut id, mut events) = (BufReader::new(stream).lines(), 0, Vec::new());
        let read = async {
            while let Some(line) = lines.next_line().await.unwrap() {
                match line.split_once(": ") {
                    Some(("id", number)) => id = number.parse().unwrap(),
                    Some(("event", name)) => {
                        events.push((id, name.to_owned()));
                        if name == last {
                            break;
                        }
                    }
                    _ => {}
                }
            }
        };
        timeout(PATIENCE, read).await.unwrap();
        events
    }
}
