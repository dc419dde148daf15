//! The official servers and the official TypeScript client.

use std::path::PathBuf;

use expect_test::expect;
use serde_json::{Value, json};
use spicekit::agent::{Effect, lease_plan};
use tokio::process::Command;

use crate::harness::{call, start};
use crate::{fixture, over_http, serving};

fn installation() -> PathBuf {
    std::env::var_os("SPICEKIT_TEST_MCP_FOLDER")
        .expect("run `cargo xtask services mcp`")
        .into()
}

fn official(name: &str, argument: &str) -> Value {
    let script = format!("node_modules/@modelcontextprotocol/server-{name}/dist/index.js");
    json!({"command": "node", "args": [script, argument], "cwd": installation()})
}

#[tokio::test]
#[ignore = "needs the official MCP servers: cargo xtask services mcp"]
async fn the_everything_server_sees_only_its_own_variables_and_keeps_its_plan_id() {
    let mut entry = official("everything", "stdio");
    entry["env"] = json!({"GREETING": "hello"});
    let started = start(json!({"all": entry})).await.unwrap();
    let lease = started.lease().await;
    let sum = call(&lease, "all__get-sum", json!({"a": 2, "b": 3}))
        .await
        .unwrap();
    assert_eq!(sum.content(), "The sum of 2 and 3 is 5.");
    assert!(
        call(&lease, "all__get-sum", json!({"a": "two"}))
            .await
            .unwrap()
            .is_problem()
    );

    // It is marked read-only, by a server that nobody said to trust.
    assert_eq!(
        lease.definitions().get("all__get-env").unwrap().effect(),
        Effect::Mutating
    );
    let environment = call(&lease, "all__get-env", json!({})).await.unwrap();
    let environment: Value = serde_json::from_str(environment.content()).unwrap();
    let mut names = Vec::from_iter(environment.as_object().unwrap().keys());
    names.sort();
    assert_eq!(names, ["GREETING", "HOME", "PATH"]);

    started.runtime.stop().await.unwrap();
    let again = start(json!({"all": entry})).await.unwrap();
    let resumed = lease_plan(&again.connections.tools(), Some(lease.id()))
        .await
        .unwrap();
    assert_eq!(resumed.definitions(), lease.definitions());
}

#[tokio::test]
#[ignore = "needs the official MCP servers: cargo xtask services mcp"]
async fn the_filesystem_server_writes_and_reads() {
    let folder = tempfile::tempdir().unwrap();
    let mut entry = official("filesystem", folder.path().to_str().unwrap());
    entry["trusted"] = true.into();
    let started = start(json!({"files": entry})).await.unwrap();
    let (lease, path) = (started.lease().await, folder.path().join("note.txt"));
    let effect = |name| lease.definitions().get(name).unwrap().effect();
    assert_eq!(
        ["files__read_text_file", "files__write_file"].map(effect),
        [Effect::ReadOnly, Effect::Mutating]
    );
    let read = async || {
        call(&lease, "files__read_text_file", json!({"path": path}))
            .await
            .unwrap()
    };
    assert!(read().await.is_problem());
    call(
        &lease,
        "files__write_file",
        json!({"path": path, "content": "grüß"}),
    )
    .await
    .unwrap();
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "grüß");
    assert_eq!(read().await.content(), "grüß");
}

#[tokio::test]
#[ignore = "needs the official MCP client: cargo xtask services mcp"]
async fn the_typescript_client_uses_our_server_over_both_transports() {
    let folder = tempfile::tempdir().unwrap();
    let url = over_http::listen(serving::shop_router()).await;
    let remote = json!({"url": url, "headers": {"Authorization": "Bearer ada"}});
    for entry in [remote, fixture::entry(folder.path(), "shop")] {
        let mut node = Command::new("node");
        node.arg(installation().join("client.js"))
            .arg(entry.to_string());
        let output = node.output().await.unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        expect![[r#"
            server: shop
            erase (read-only: false) problem: the call was denied: never
            fail (read-only: false) MCP error -32603: the call failed, and may have taken effect; do not repeat it
            find (read-only: true) result: find ran for ada of 7 with {"n":1}
            note (read-only: false) result: note ran for ada of 7 with {"n":1}
            refund (read-only: false) problem: the call was not run: it needs a person's approval, which cannot be given here
            unbound MCP error -32602: there is no tool of that name
        "#]].assert_eq(&String::from_utf8(output.stdout).unwrap());
    }
}
