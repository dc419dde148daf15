//! The `mcpServers` file.

use expect_test::expect;
use serde_json::json;
use spicekit_mcp::McpServers;

use crate::fixture;
use crate::harness::call;

#[test]
fn a_file_works_as_other_clients_and_editors_save_it() {
    let clean = r#"{
      "globalShortcut": "",
      "mcpServers": {
        "files": {"command": "npx", "args": ["-y", 8080], "env": {"A": true, "B": null}, "timeout": 60, "url": ""},
        "My Docs": {"type": "streamable-http", "url": "http://localhost/mcp", "headers": {"X-Key": "${UNSET_IN_TESTS:-a}"}},
        "wiki": {"serverUrl": "http://localhost/mcp", "alwaysAllow": [], "disabled": false},
        "off": {"type": "sse", "url": "${UNSET_IN_TESTS}", "disabled": true}
      }
    }"#;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mcp.json");
    let windows = format!("\u{feff}{}\r\n", clean.replace('\n', "\r\n"));
    let commented = windows
        .replace("8080]", "8080, /* Zoë's \"port\" */ ]")
        .replace("true}\r\n", "true}, // \"old\": {},\r\n")
        + "// The end.";
    let renamed = clean.replace("mcpServers", "servers");
    for text in [clean, &windows, &commented, &renamed] {
        std::fs::write(&path, text).unwrap();
        assert_eq!(
            format!("{:?}", McpServers::from_file(&path).unwrap()),
            r#"["My Docs", "files", "wiki"]"#
        );
    }
}

#[tokio::test]
async fn variables_are_filled_once_and_their_values_are_no_part_of_the_id() {
    let folder = tempfile::tempdir().unwrap();
    let mut entry = fixture::entry(folder.path(), "${env:FIRST}${EMPTY:-a}${UNSET:-in}");
    entry["env"]["TOKEN"] = "$${UNSET} ${NESTED}".into();
    entry["args"][2] = "${QUIET}".into();
    let mut ids = Vec::new();
    for quiet in ["-q", "--quiet"] {
        let variables = [
            ("FIRST", "pl"),
            ("EMPTY", ""),
            ("NESTED", "${UNSET}"),
            ("QUIET", quiet),
        ];
        let lookup = |name: &str| {
            variables
                .iter()
                .find(|it| it.0 == name)
                .map(|it| it.1.to_owned())
        };
        let servers =
            McpServers::from_json(&json!({"mcpServers": {"test": entry}}).to_string(), lookup);
        let connections = spicekit_mcp::McpConnections::new(&servers.unwrap()).unwrap();
        let _runtime = connections.start().await.unwrap();
        let lease = spicekit::agent::lease_plan(&connections.tools(), None)
            .await
            .unwrap();
        assert!(
            !call(&lease, "test__look", json!({}))
                .await
                .unwrap()
                .is_problem()
        );
        ids.push(lease.id().clone());
    }
    assert_eq!(ids[0], ids[1]);
}

#[test]
fn a_fault_is_placed_and_no_value_is_quoted() {
    let entries = [
        r#""swordfish""#,
        r#"{}"#,
        r#"{"command": "a", "url": "http://localhost"}"#,
        r#"{"command": "a", "args": "swordfish"}"#,
        r#"{"command": "a", "env": {"KEY": "${TOKEN}"}}"#,
        r#"{"command": "a", "args": ["${swordfish"]}"#,
        r#"{"command": "a", "args": ["${input:swordfish}"]}"#,
        r#"{"command": "a", "trusted": "yes"}"#,
        r#"{"command": "a", "classify": {"look": "safe"}}"#,
        r#"{"command": "a", "callTimeout": 5}"#,
        r#"{"type": "sse", "url": "http://localhost"}"#,
        r#"{"url": "swordfish"}"#,
        r#"{"url": "http://ada:swordfish@localhost"}"#,
        r#"{"url": "http://localhost", "headers": {"X-Key": "sword\nfish"}}"#,
        r#"{"command": "a"}, "s": {"command": "b"}"#,
        r#"{"command": /* a */ swordfish}"#,
        r#"{"command": /swordfish}"#,
    ];
    let files = entries.map(|entry| format!(r#"{{"mcpServers": {{"s": {entry}}}}}"#));
    let files = files
        .iter()
        .map(String::as_str)
        .chain([r#"{"mcpServers": "swordfish"}"#]);
    let fault = |text| {
        McpServers::from_json(text, |_| None)
            .unwrap_err()
            .to_string()
            + "\n"
    };
    expect![[r#"
        cannot use the MCP servers: in the server "s", the value must be an object
        cannot use the MCP servers: in the server "s", there must be either a `command` or a `url`
        cannot use the MCP servers: in the server "s", there must be either a `command` or a `url`
        cannot use the MCP servers: in the server "s", `args` must be a list of strings
        cannot use the MCP servers: in the server "s", `env.KEY` needs the variable TOKEN, which is not set
        cannot use the MCP servers: in the server "s", `args` has a `${` without its `}`
        cannot use the MCP servers: in the server "s", `args` has a `${..}` that does not name an environment variable
        cannot use the MCP servers: in the server "s", `trusted` must be true or false
        cannot use the MCP servers: in the server "s", `classify` must give "look" as read_only, idempotent or unsafe
        cannot use the MCP servers: in the server "s", `callTimeout` must be a duration of up to a day, such as "90s"
        cannot use the MCP servers: in the server "s", the `type` sse is not supported; use the server's streamable HTTP address
        cannot use the MCP servers: in the server "s", `url` must be an http or https address
        cannot use the MCP servers: in the server "s", `url` has a user or a password; send an Authorization header instead
        cannot use the MCP servers: in the server "s", `headers.x-key` has a character that a header cannot hold
        cannot use the MCP servers: a second server is named "s" at line 1 column 42
        cannot use the MCP servers: it is not JSON: expected value at line 1 column 42
        cannot use the MCP servers: it is not JSON: a `/` outside a string begins no comment
        cannot use the MCP servers: it needs one object named `mcpServers`, with a member for each server
    "#]].assert_eq(&files.map(fault).collect::<String>());
}
