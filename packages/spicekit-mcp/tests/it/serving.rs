//! An agent's tools, served to our own client.

use std::sync::Arc;

use axum::Router;
use axum::http::request::Parts;
use expect_test::expect;
use serde_json::{Value, json};
use spicekit::agent::{
    Agent, Calls, Effect, Owner, Permissions, ReplaySafety, ScriptedModel, ToolContext,
    ToolDefinition, ToolResult, tool_fn,
};
use spicekit_mcp::McpServer;

use crate::fixture;
use crate::harness::{call, start};
use crate::over_http::listen;

/// Each tool says that it ran, and for whom. The context is a tenant's number.
pub(crate) fn shop() -> McpServer<u32> {
    let tool = |name: &'static str, effect, replay| {
        let definition = ToolDefinition::new(name, "Acts.", json!({}), effect, replay, []);
        let tool = tool_fn(
            definition.unwrap(),
            move |arguments: Value, context: ToolContext| async move {
                if name == "fail" {
                    return Err(context.failure("swordfish").uncertain());
                }
                context.progress("halfway").await;
                let (owner, tenant) = (context.owner(), context.caller::<u32>()?);
                Ok(ToolResult::text(format!(
                    "{name} ran for {owner} of {tenant} with {arguments}"
                )))
            },
        );
        (name.to_owned(), tool)
    };
    let mutating = ["erase", "fail", "note", "refund", "unbound"]
        .map(|name| tool(name, Effect::Mutating, ReplaySafety::Unsafe));
    let tools = mutating
        .into_iter()
        .chain([tool("find", Effect::ReadOnly, ReplaySafety::Safe)]);
    let permissions = Permissions::new()
        .allow(Calls::to("note"))
        .allow(Calls::to("fail"))
        .deny(Calls::to("erase"), "never");
    let agent = Agent::builder("shop")
        .model(Arc::new(ScriptedModel::new([])))
        .tools(tools.collect())
        .bind(["erase", "fail", "find", "note", "refund"])
        .permissions(permissions);
    McpServer::new(agent.build().unwrap(), "shop", "1.0.0")
}

pub(crate) fn shop_router() -> Router {
    shop().router(
        |request: &Parts| match request.headers.get("authorization")?.as_bytes() {
            b"Bearer ada" => Some((Owner::from("ada"), 7)),
            b"Bearer bob" => Some((Owner::from("bob"), 8)),
            _ => None,
        },
    )
}

#[tokio::test]
async fn bindings_and_guards_hold_over_both_transports() {
    let folder = tempfile::tempdir().unwrap();
    let remote =
        json!({"url": listen(shop_router()).await, "headers": {"Authorization": "Bearer ada"}});
    for mut entry in [remote, fixture::entry(folder.path(), "shop")] {
        entry["trusted"] = true.into();
        let started = start(json!({"shop": entry})).await.unwrap();
        let (lease, mut lines) = (started.lease().await, String::new());
        for tool in lease.definitions().iter() {
            let outcome = call(&lease, tool.name(), json!({"n": 1})).await;
            let outcome = outcome
                .map(|it| (it.is_problem(), it.content().to_owned()))
                .map_err(|it| it.to_string());
            lines += &format!("{} {:?}: {outcome:?}\n", tool.name(), tool.replay_safety());
        }
        expect![[r#"
            shop__erase Unsafe: Ok((true, "the call was denied: never"))
            shop__fail Unsafe: Err("the MCP server \"shop\" failed with the code -32603; its outcome is uncertain")
            shop__find Safe: Ok((false, "find ran for ada of 7 with {\"n\":1}"))
            shop__note Unsafe: Ok((false, "note ran for ada of 7 with {\"n\":1}"))
            shop__refund Unsafe: Ok((true, "the call was not run: it needs a person's approval, which cannot be given here"))
        "#]].assert_eq(&lines);
        started.runtime.stop().await.unwrap();
    }
}

#[tokio::test]
async fn each_request_has_its_own_caller_and_a_stranger_has_none() {
    let url = listen(shop_router()).await;
    let entry =
        |token: &str| json!({"url": url, "headers": {"Authorization": format!("Bearer {token}")}});
    let started = start(json!({"a": entry("ada"), "b": entry("bob")}))
        .await
        .unwrap();
    let lease = started.lease().await;
    for (name, expected) in [
        ("b__find", "find ran for bob of 8 with {}"),
        ("a__find", "find ran for ada of 7 with {}"),
    ] {
        assert_eq!(
            call(&lease, name, json!({})).await.unwrap().content(),
            expected
        );
    }
    expect![[r#"the resource `mcp1-c` could not start: it failed: the MCP server "c" refused our credentials; check its `headers`"#]].assert_eq(&start(json!({"c": entry("swordfish")})).await.err().unwrap());
}

#[tokio::test]
async fn a_web_page_and_an_unlisted_host_are_refused() {
    let url = listen(shop_router()).await;
    for (name, value) in [("Origin", "http://localhost:1"), ("Host", "shop.example")] {
        let entry = json!({"url": url, "headers": {"Authorization": "Bearer ada", name: value}});
        expect![[r#"the resource `mcp1-shop` could not start: it failed: the MCP server "shop" answered with the HTTP status 403"#]].assert_eq(&start(json!({"shop": entry})).await.err().unwrap());
    }
}
