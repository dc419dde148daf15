//! What a plan holds, and what its id covers.

use std::sync::Arc;

use expect_test::expect;
use serde_json::{Value, json};
use spicekit::agent::{Agent, AgentExtension, PlanError, ReplaySafety, ScriptedModel, lease_plan};
use spicekit::stack::{Address, Installed, Runtime, conformance, wiring::stack};
use spicekit_mcp::{PACKAGE, mcp_connections, mcp_extension, mcp_tools};
use tempfile::TempDir;

use crate::fixture;
use crate::harness::{call, eventually, log, servers, start, start_fixture};

#[tokio::test]
async fn a_changed_list_is_a_new_plan_and_the_old_one_lasts_while_leased() {
    let (folder, started) = start_fixture("plain", json!({})).await;
    let started = started.unwrap();
    let (old, tools) = (started.lease().await, started.connections.tools());
    let id = old.id().clone();
    call(&old, "test__change", json!({})).await.unwrap();
    eventually(async || *started.lease().await.id() != id).await;

    assert!(
        started
            .lease()
            .await
            .definitions()
            .get("test__new")
            .is_some()
    );
    assert!(old.definitions().get("test__new").is_none());
    assert!(
        !call(&old, "test__look", json!({}))
            .await
            .unwrap()
            .is_problem()
    );
    assert!(
        call(&old, "test__old", json!({}))
            .await
            .unwrap()
            .is_problem()
    );
    assert!(log(&folder).iter().all(|line| !line.starts_with("old")));

    assert_eq!(
        lease_plan(&tools, Some(&id)).await.unwrap().definitions(),
        old.definitions()
    );
    old.release();
    assert!(matches!(
        lease_plan(&tools, Some(&id)).await,
        Err(PlanError::Unavailable(_))
    ));
}

#[tokio::test]
async fn the_id_covers_identity_and_classes_but_no_secret() {
    let folder = TempDir::new().unwrap();
    let id = async |change: fn(&mut Value)| {
        let mut entry = fixture::entry(folder.path(), "plain");
        change(&mut entry);
        start(json!({"test": entry}))
            .await
            .unwrap()
            .lease()
            .await
            .id()
            .clone()
    };
    let first = id(|_| {}).await;
    assert_eq!(
        id(|entry| entry["env"]["TOKEN"] = "rotated".into()).await,
        first
    );
    assert_ne!(
        id(|entry| entry["env"]["VERSION"] = "2".into()).await,
        first
    );
    assert_ne!(id(|entry| entry["args"][2] = "-q".into()).await, first);
    assert_ne!(
        id(|entry| entry["classify"] = json!({"look": "read_only"})).await,
        first
    );
}

#[tokio::test]
async fn hints_count_only_from_a_trusted_server_and_the_user_has_the_last_word() {
    use ReplaySafety::{Idempotent, Safe, Unsafe};
    for (keys, expected) in [
        (
            json!({"trust": true, "autoApprove": ["look"]}),
            [Unsafe, Unsafe, Unsafe],
        ),
        (json!({"trusted": true}), [Safe, Idempotent, Unsafe]),
        (
            json!({"trusted": true, "classify": {"look": "unsafe", "old": "read_only"}}),
            [Unsafe, Idempotent, Safe],
        ),
    ] {
        let (_folder, started) = start_fixture("plain", keys).await;
        let definitions = started.unwrap().lease().await.definitions();
        let class = |name| definitions.get(name).unwrap().replay_safety();
        assert_eq!(
            ["test__look", "test__set", "test__old"].map(class),
            expected
        );
    }
}

#[tokio::test]
async fn a_collision_is_refused_naming_both_tools() {
    let refusal = start_fixture("twins", json!({})).await.1.err().unwrap();
    expect![[r#"two MCP tools would be named "test__read_file": "read.file" of the server "test" and "read_file" of the server "test"; rename a server, or list one in `disabledTools`"#]].assert_eq(&refusal);
    let (_folder, started) = start_fixture("twins", json!({"disabledTools": ["read.file"]})).await;
    assert_eq!(started.unwrap().lease().await.definitions().len(), 1);

    let folder = TempDir::new().unwrap();
    let entry = fixture::entry(folder.path(), "plain");
    let refusal = start(json!({"a b": entry, "a.b": entry}))
        .await
        .err()
        .unwrap();
    expect![[r#"two MCP tools would be named "a_b__answer": "answer" of the server "a b" and "answer" of the server "a.b"; rename a server, or list one in `disabledTools`"#]].assert_eq(&refusal);
}

#[tokio::test]
async fn long_names_stay_apart_and_too_many_tools_are_refused() {
    let folder = TempDir::new().unwrap();
    let started = start(json!({"s".repeat(70): fixture::entry(folder.path(), "plain")})).await;
    assert_eq!(started.unwrap().lease().await.definitions().len(), 7);
    let refusal = start_fixture("crowd", json!({})).await.1.err().unwrap();
    expect![[r#"the resource `mcp1-test` could not start: it failed: the MCP server "test" has more than 256 tools; choose some with `includeTools`"#]].assert_eq(&refusal);
    let (_folder, started) = start_fixture("crowd", json!({"includeTools": ["tool256"]})).await;
    assert_eq!(
        started.unwrap().lease().await.definitions()[0].name(),
        "test__tool256"
    );
}

#[tokio::test]
async fn on_a_stack_an_agent_gets_only_the_tools_that_it_binds() {
    let folder = TempDir::new().unwrap();
    let entries = json!({"test": fixture::entry(folder.path(), "plain")});
    let (definition, address) = (Arc::new(conformance([PACKAGE]).unwrap()), Address::new());
    let connections = Arc::new(mcp_connections(&servers(&entries)).unwrap());
    let tools = mcp_tools(
        &connections,
        Installed::new(definition.clone(), "mcp", &address).unwrap(),
    );
    let extension: Arc<dyn AgentExtension> = Arc::new(mcp_extension(Arc::new(tools)));
    let stack = stack(&definition, &address)
        .extension("mcp", "mcp_extension", extension)
        .finish::<()>();
    let agent = Agent::<()>::builder("test")
        .stack(&stack)
        .model(Arc::new(ScriptedModel::new([])));
    let agent = agent.bind(["test__look"]).build().unwrap();
    let runtime = Runtime::builder(definition)
        .address(&address)
        .resource("mcp_connections", connections);
    let runtime = runtime.build().unwrap();
    runtime.start().await.unwrap();
    let tools = agent.tools().await.unwrap();
    assert_eq!(
        Vec::from_iter(tools.definitions().iter().map(|it| it.name())),
        ["test__look"]
    );
    runtime.stop().await.unwrap();
}

#[tokio::test]
async fn without_servers_the_plan_is_empty_and_has_the_same_id_in_every_process() {
    let lease = start(json!({})).await.unwrap().lease().await;
    assert!(lease.definitions().is_empty());
    expect!["mcp-34cf4b3f5be5e4d2ae160150c65f12c311ad508269f0b78179e94443fb422aa7"]
        .assert_eq(lease.id().as_str());
}
