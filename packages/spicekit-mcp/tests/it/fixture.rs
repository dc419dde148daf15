//! A scripted stdio server. It is this test binary again, which one test turns into the server.

use std::fs::{self, OpenOptions};
use std::io::{Write, stdin};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio, exit};

use serde_json::{Value, json};
use spicekit::CancellationToken;
use spicekit::stack::verify_installable;

/// The entry of a server that keeps its log in `folder`.
pub(crate) fn entry(folder: &Path, role: &str) -> Value {
    json!({
        "command": std::env::current_exe().unwrap(),
        "args": ["--exact", "fixture::the_package_can_be_installed", "--quiet", "--nocapture"],
        "env": {"FIXTURE_ROLE": role, "FIXTURE_FOLDER": folder},
    })
}

#[test]
fn the_package_can_be_installed() {
    match std::env::var("FIXTURE_ROLE").as_deref() {
        Ok("shop") => {
            let serving = crate::serving::shop().serve_stdio("ada", 7, CancellationToken::new());
            tokio::runtime::Runtime::new()
                .unwrap()
                .block_on(serving)
                .unwrap();
            exit(0);
        }
        Ok("broken") => exit(3),
        Ok(role) => serve(
            role,
            &PathBuf::from(std::env::var("FIXTURE_FOLDER").unwrap()),
        ),
        Err(_) => drop(verify_installable(&spicekit_mcp::PACKAGE).unwrap()),
    }
}

fn tool(name: &str, hints: Value) -> Value {
    json!({"name": name, "inputSchema": {"type": "object"}, "annotations": hints})
}

fn tools(role: &str, is_changed: bool) -> Vec<Value> {
    let plain = |name: &str| tool(name, json!({}));
    match role {
        "twins" => vec![plain("read.file"), plain("read_file")],
        "crowd" => (0..257)
            .map(|number| plain(&format!("tool{number}")))
            .collect(),
        _ => vec![
            tool("look", json!({"readOnlyHint": true})),
            tool("set", json!({"idempotentHint": true})),
            plain("answer"),
            plain("change"),
            plain("crash"),
            plain("hang"),
            plain(if is_changed { "new" } else { "old" }),
        ],
    }
}

fn send(mut message: Value) {
    message["jsonrpc"] = "2.0".into();
    println!("{message}");
}

fn serve(role: &str, folder: &Path) -> ! {
    let mut log = OpenOptions::new()
        .create(true)
        .append(true)
        .open(folder.join("log"))
        .unwrap();
    let mut note = |line: String| log.write_all((line + "\n").as_bytes()).unwrap();
    let grandchild = (role == "stubborn").then(|| {
        let mut sleep = Command::new("sleep");
        sleep.arg("120").stdin(Stdio::null()).spawn().unwrap()
    });
    if let Some(grandchild) = &grandchild {
        fs::write(
            folder.join("pids"),
            format!("{},{}", std::process::id(), grandchild.id()),
        )
        .unwrap();
    }
    let mut is_changed = false;
    for line in stdin().lines().map_while(Result::ok) {
        let request: Value = serde_json::from_str(&line).unwrap();
        let (id, parameters) = (&request["id"], &request["params"]);
        let result = match request["method"].as_str().unwrap_or_default() {
            "initialize" => json!({
                "protocolVersion": "2025-11-25",
                "capabilities": {"tools": {"listChanged": true}},
                "serverInfo": {"name": "fixture", "version": std::env::var("VERSION").unwrap_or_default()},
            }),
            "tools/list" => {
                let (tools, start) = (tools(role, is_changed), parameters["cursor"].as_str());
                let start: usize = start.map_or(0, |cursor| cursor.parse().unwrap());
                let end = tools.len().min(start + 4);
                json!({"tools": tools[start..end], "nextCursor": (end < tools.len()).then(|| end.to_string())})
            }
            "notifications/cancelled" => {
                note(format!("cancelled {}", parameters["requestId"]));
                continue;
            }
            "tools/call" => {
                let name = parameters["name"].as_str().unwrap();
                note(format!("{name} {id}"));
                match name {
                    "crash" => exit(1),
                    "hang" => continue,
                    "answer" => {
                        let mut answer = parameters["arguments"].clone();
                        answer["id"] = id.clone();
                        send(answer);
                        continue;
                    }
                    "change" => {
                        is_changed = true;
                        send(json!({"method": "notifications/tools/list_changed"}));
                    }
                    _ => {}
                }
                let mut names: Vec<_> = std::env::vars().map(|(name, _)| name).collect();
                names.sort();
                json!({"content": [{"type": "text", "text": names.join(" ")}]})
            }
            _ => continue,
        };
        send(json!({"id": id, "result": result}));
    }
    if let Some(mut grandchild) = grandchild {
        grandchild.wait().unwrap();
    }
    exit(0)
}
