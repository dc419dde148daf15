//! What a child gets, and that none is left.

use expect_test::expect;
use serde_json::json;

use crate::harness::{call, eventually, start, start_fixture};

#[tokio::test]
async fn a_child_gets_a_cleared_environment() {
    assert!(std::env::var_os("CARGO_MANIFEST_DIR").is_some());
    let (_folder, started) = start_fixture("plain", json!({})).await;
    let started = started.unwrap();
    let names = call(&started.lease().await, "test__look", json!({}))
        .await
        .unwrap();
    let is_ours = |name: &&str| !["HOME", "__CF_USER_TEXT_ENCODING"].contains(name);
    assert_eq!(
        Vec::from_iter(names.content().split(' ').filter(is_ours)),
        ["FIXTURE_FOLDER", "FIXTURE_ROLE", "PATH"]
    );
}

/// How many of the processes run. One that only awaits reaping does not.
#[cfg(target_os = "linux")]
fn running(pids: &str) -> usize {
    let states = pids
        .split(',')
        .flat_map(|pid| std::fs::read_to_string(format!("/proc/{pid}/stat")));
    states.filter(|state| !state.contains(") Z ")).count()
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn no_child_or_grandchild_outlives_a_stop_or_a_drop() {
    for is_orderly in [true, false] {
        let (folder, started) = start_fixture("stubborn", json!({})).await;
        let started = started.unwrap();
        let pids = std::fs::read_to_string(folder.path().join("pids")).unwrap();
        assert_eq!(running(&pids), 2);
        // A lease that is still held keeps no process alive.
        let _lease = started.lease().await;
        match is_orderly {
            true => started.runtime.stop().await.unwrap(),
            false => drop(started.runtime),
        }
        eventually(async || running(&pids) == 0).await;
    }
}

#[tokio::test]
async fn a_server_that_cannot_start_is_named_with_the_cause() {
    let missing = start(json!({"files": {"command": "/no/such/server --token swordfish"}})).await;
    expect![[r#"the resource `mcp1-files` could not start: it failed: the MCP server "files" cannot run "/no/such/server".. (arguments belong in `args`): No such file or directory (os error 2)"#]].assert_eq(&missing.err().unwrap());
    let broken = start_fixture("broken", json!({})).await.1;
    expect![[r#"the resource `mcp1-test` could not start: it failed: the MCP server "test" closed the connection (exit status: 3); set `showStderr` to see what it printed"#]].assert_eq(&broken.err().unwrap());
}
