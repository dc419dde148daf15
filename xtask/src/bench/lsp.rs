//! `spice lsp` from an edit to its diagnostics, and its memory over many edits.

use std::fs;
use std::io::BufReader;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use super::harness::Harness;
use super::report::{Comparison, Quantity, Target};
use super::sampling::median;

/// After the first 100 edits, the default of 15 runs makes 2,000 in all.
const WARM_EDITS: usize = 100;
const EDITS_IN_15_RUNS: usize = 1_900;
const ADDITIONS_IN_A_RUN: usize = 30;

pub(super) fn run(harness: &mut Harness) -> Result<Vec<Comparison>> {
    let application = harness.application(1_000)?;
    let check = harness.no_op_check(&application)?;
    let mut server = Server::start(harness.spice(&application)?.arg("lsp"))?;
    let (path, text) = application.signature_edit(None);
    let uri = file_uri(&path.to_string_lossy());
    let folder = file_uri(&application.directory.to_string_lossy());
    let parameters = json!({ "rootUri": folder, "capabilities": {} });
    server.send(Request::new(1.into(), "initialize".to_owned(), parameters))?;
    server.notify("initialized", json!({}))?;
    let document = json!({ "uri": uri, "languageId": "rust", "version": 0, "text": text });
    server.notify("textDocument/didOpen", json!({ "textDocument": document }))?;
    server.wait_for_version(0)?;

    let change = |server: &mut Server, version: usize, text: String| -> Result<Duration> {
        let document = json!({ "uri": uri, "version": version });
        let change = json!({ "textDocument": document, "contentChanges": [{ "text": text }] });
        let start = Instant::now();
        server.notify("textDocument/didChange", change)?;
        server.wait_for_version(version)?;
        Ok(start.elapsed())
    };
    let edit = |server: &mut Server, version: usize| {
        let (_, text) = application.signature_edit(Some(&format!("_added_{version}")));
        change(server, version, text)
    };
    let mut edits = Vec::new();
    while edits.len() < WARM_EDITS {
        edits.push(edit(&mut server, edits.len() + 1)?);
    }
    let early_memory = server.memory()?;
    let mut checks = Vec::new();
    for run in 1..=harness.runs.get() {
        checks.push(check()?.time);
        while edits.len() < WARM_EDITS + EDITS_IN_15_RUNS * run / 15 {
            edits.push(edit(&mut server, edits.len() + 1)?);
        }
    }
    let late_memory = server.memory()?;

    let mut version = edits.len();
    let mut additions = |work, addition: fn(usize) -> String| {
        let (mut edits, mut checks) = (Vec::new(), Vec::new());
        for _ in 0..harness.runs.get() {
            checks.push(check()?.time);
            for _ in 0..ADDITIONS_IN_A_RUN {
                version += 1;
                edits.push(change(
                    &mut server,
                    version,
                    text.clone() + &addition(version),
                )?);
            }
        }
        anyhow::Ok(latency(work, edits, checks))
    };
    let bean = additions("lsp, new bean and import, 95th percentile", |number| {
        format!(
            "use crate::area_000::Catalog0 as Imported{number};\n\
             #[component]\npub struct Added{number} {{ catalog: Arc<Imported{number}> }}\n"
        )
    })?;
    // This is the slowest kind of edit, since the server loads the program again.
    let module = additions("lsp, new module, 95th percentile", |number| {
        format!("mod added_{number} {{}}\n")
    })?;
    Ok(vec![
        latency(
            "lsp, 1,000 beans, signature edit, 95th percentile",
            edits,
            checks,
        ),
        bean,
        module,
        Comparison {
            work: (
                "lsp, memory after the last edit",
                Quantity::memory(late_memory),
            ),
            beside: ("after edit 100", Quantity::memory(early_memory)),
            target: Target::AtMost(1.1),
        },
    ])
}

fn latency(work: &'static str, mut edits: Vec<Duration>, checks: Vec<Duration>) -> Comparison {
    edits.sort();
    Comparison {
        work: (work, Quantity::time(edits[edits.len() * 95 / 100])),
        beside: (
            "no-op cargo check",
            Quantity::time(median(checks.into_iter())),
        ),
        target: Target::AtMost(0.25),
    }
}

fn file_uri(path: &str) -> String {
    format!("file://{}", path.replace('%', "%25"))
}

struct Server {
    process: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Server {
    fn start(command: &mut Command) -> Result<Self> {
        let mut process = (command.stdin(Stdio::piped()).stdout(Stdio::piped())).spawn()?;
        Ok(Self {
            input: process.stdin.take().context("no input")?,
            output: BufReader::new(process.stdout.take().context("no output")?),
            process,
        })
    }

    fn send(&mut self, message: impl Into<Message>) -> Result<()> {
        Ok(message.into().write(&mut self.input)?)
    }

    fn notify(&mut self, method: &str, parameters: Value) -> Result<()> {
        self.send(Notification::new(method.to_owned(), parameters))
    }

    /// An error would end the analysis early, and flatter it.
    fn wait_for_version(&mut self, version: usize) -> Result<()> {
        loop {
            let message = Message::read(&mut self.output)?.context("the server ended")?;
            if let Message::Notification(Notification { params, .. }) = message {
                ensure!(
                    params["diagnostics"] == json!([]),
                    "the server said {params}"
                );
                if params["version"] == version {
                    return Ok(());
                }
            }
        }
    }

    /// The resident set, in bytes.
    fn memory(&self) -> Result<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id()))
            .context("this row needs Linux")?;
        let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
        let kibibytes = line.and_then(|line| line.split_whitespace().next());
        Ok(kibibytes.context("no resident set")?.parse::<u64>()? * 1024)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
