//! `--mcp`, with a server on loopback.

use serde_json::{Value, json};
use spicekit::web::axum::{self, Json, Router, http::StatusCode, routing::post};
use tokio::{net::TcpListener, sync::mpsc, time::timeout};

use crate::{
    folder::{Folder, PATIENCE},
    mock::{Mock, call, text},
    program::{assistant, run},
};

/// A workspace whose `servers.json` has the tool `desk__ring`, and the calls that reach it. A call
/// with `{"hang": true}` never returns.
async fn serve() -> (Folder, mpsc::UnboundedReceiver<()>) {
    let (called, calls) = mpsc::unbounded_channel();
    let answer = move |Json(request): Json<Value>| async move {
        let (id, parameters) = (&request["id"], &request["params"]);
        let result = match request["method"].as_str().unwrap() {
            _ if id.is_null() => return Err(StatusCode::ACCEPTED),
            "initialize" => json!({
                "protocolVersion": parameters["protocolVersion"],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "desk", "version": "1"},
            }),
            "tools/list" => json!({"tools": [
                {"name": "ring", "description": "Rings.", "inputSchema": {"type": "object"}},
            ]}),
            "tools/call" => {
                called.send(()).unwrap();
                if parameters["arguments"]["hang"] == true {
                    std::future::pending::<()>().await;
                }
                json!({"content": [{"type": "text", "text": "rung"}]})
            }
            _ => {
                let error = json!({"code": -32601, "message": "unknown method"});
                return Ok(Json(json!({"jsonrpc": "2.0", "id": id, "error": error})));
            }
        };
        Ok(Json(json!({"jsonrpc": "2.0", "id": id, "result": result})))
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().route("/mcp", post(answer))).into_future());
    let servers = json!({"mcpServers": {"desk": {"url": url}}});
    (
        Folder::new().with("servers.json", servers.to_string()),
        calls,
    )
}

#[tokio::test]
async fn a_tool_of_a_server_asks_first() {
    let (folder, calls) = serve().await;
    let mock = Mock::start([call("desk__ring", json!({})), text("Done.")]).await;
    let ask = [
        "--set",
        "openai.retries=0",
        "ask",
        "Ring",
        "--mcp",
        "servers.json",
    ];
    let denied = run(assistant(&folder, &mock.url).args(ask)).await;
    assert!(
        denied.stderr.ends_with("desk__ring was denied\n"),
        "{denied:?}"
    );
    let allowed = run(assistant(&folder, &mock.url).args(ask).arg("--yes")).await;
    assert_eq!(
        (&*allowed.stderr, &*allowed.stdout),
        ("* desk__ring\n", "Done.\n")
    );
    assert_eq!((mock.heard("tool"), calls.len()), (vec!["rung".into()], 1));
}

#[tokio::test]
async fn a_killed_call_is_uncertain_and_its_run_needs_the_same_servers() {
    let (folder, mut calls) = serve().await;
    let mock = Mock::start([call("desk__ring", json!({"hang": true})), text("Done.")]).await;
    let command = |line: &str| {
        let mut command = assistant(&folder, &mock.url);
        command.args(line.split(' '));
        command
    };
    let mut child = command("ask --mcp=servers.json --yes Ring")
        .spawn()
        .unwrap();
    timeout(PATIENCE, calls.recv()).await.unwrap();
    child.kill().await.unwrap();

    let refused = run(&mut command("resume")).await;
    assert_eq!(refused.code, Some(1));
    assert!(
        refused.stderr.ends_with("give the same --mcp.\n"),
        "{refused:?}"
    );
    let waiting = run(&mut command("resume --yes --mcp servers.json")).await;
    assert_eq!(waiting.code, Some(3), "{waiting:?}");
    let advice = waiting.stderr.lines().last().unwrap();
    let resolved =
        run(command(advice.strip_prefix("assistant ").unwrap()).arg("--mcp=servers.json")).await;
    assert_eq!(
        (&*resolved.stdout, calls.len()),
        ("Done.\n", 0),
        "{resolved:?}"
    );
}

#[tokio::test]
async fn a_missing_file_is_named() {
    let (folder, mock) = (Folder::new(), Mock::start([]).await);
    let finished =
        run(assistant(&folder, &mock.url).args(["ask", "--mcp", "gone.json", "Go"])).await;
    assert_eq!(finished.code, Some(1));
    assert!(finished.stderr.contains("gone.json"), "{finished:?}");
}
