//! A server's tools, as definitions.

use rmcp::RoleClient;
use rmcp::model::{ClientRequest, ListToolsRequest, PaginatedRequestParams, ServerResult, Tool};
use rmcp::service::Peer;
use serde_json::json;
use sha2::{Digest, Sha256};
use spicekit::Cause;
use spicekit::agent::{Capability, Effect, ReplaySafety, ToolDefinition};

use super::fault;
use crate::config::{Endpoint, ServerEntry};

const MOST_TOOLS: usize = 256;
const MOST_PAGES: usize = 256;
const MOST_DEFINITION_BYTES: usize = 64 * 1024;
const MOST_NAME_BYTES: usize = 64;

#[derive(PartialEq)]
pub(super) struct Listing {
    /// The entry's identity, and the name and version that the server gives.
    pub(super) identity: String,
    /// Sorted, since the order in which a server lists them means nothing.
    pub(super) tools: Vec<ListedTool>,
}

#[derive(Clone, PartialEq)]
pub(super) struct ListedTool {
    /// What the server calls it.
    pub(super) name: String,
    pub(super) definition: ToolDefinition,
}

impl Listing {
    /// Some servers add tools just after the handshake. Listing until two answers agree gives each
    /// start the same plan.
    pub(super) async fn settled(
        peer: &Peer<RoleClient>,
        entry: &ServerEntry,
    ) -> Result<Self, Cause> {
        let mut listing = Self::fetch(peer, entry).await?;
        for _ in 0..3 {
            let earlier = std::mem::replace(&mut listing, Self::fetch(peer, entry).await?);
            if earlier == listing {
                break;
            }
        }
        Ok(listing)
    }

    pub(super) async fn fetch(peer: &Peer<RoleClient>, entry: &ServerEntry) -> Result<Self, Cause> {
        let info = peer.peer_info().ok_or("did not introduce itself")?;
        let product = info.server_info.as_ref().map(|it| [&it.name, &it.version]);
        let identity = json!([entry.identity, product]).to_string();
        let mut tools = match info.capabilities.tools {
            Some(_) => pages(peer, entry).await?,
            None => Vec::new(),
        };
        tools.sort_by(|left, right| left.name.cmp(&right.name));
        Ok(Self { identity, tools })
    }

    pub(super) fn warn_of_unknown_classes(&self, entry: &ServerEntry) {
        for tool in entry.classes.keys() {
            if self.tools.iter().all(|listed| listed.name != *tool) {
                tracing::warn!(server = ?entry.name, ?tool, "`classify` names a tool that the MCP server does not offer");
            }
        }
    }
}

async fn pages(peer: &Peer<RoleClient>, entry: &ServerEntry) -> Result<Vec<ListedTool>, Cause> {
    let (mut tools, mut cursor) = (Vec::new(), None);
    for _ in 0..MOST_PAGES {
        // `Peer::list_tools` may answer from a cache.
        let request =
            ListToolsRequest::with_param(PaginatedRequestParams::default().with_cursor(cursor));
        let answer = peer
            .send_request(ClientRequest::ListToolsRequest(request))
            .await;
        let answer = answer.map_err(|error| fault::of_request(&error).to_string())?;
        let ServerResult::ListToolsResult(page) = answer else {
            return Err("sent a list of tools that cannot be read".into());
        };
        for tool in page.tools.iter().filter(|tool| entry.offers(&tool.name)) {
            if tools.len() == MOST_TOOLS {
                return Err(format!(
                    "has more than {MOST_TOOLS} tools; choose some with `includeTools`"
                )
                .into());
            }
            let name = tool.name.to_string();
            let definition = define(tool, entry).map_err(|fault| {
                let name = &name[..name.floor_char_boundary(2 * MOST_NAME_BYTES)];
                format!(
                    "has a tool that cannot be used, so list {name:?} in `disabledTools`: {fault}"
                )
            })?;
            tools.push(ListedTool { name, definition });
        }
        cursor = page.next_cursor.filter(|cursor| !cursor.is_empty());
        if cursor.is_none() {
            return Ok(tools);
        }
    }
    Err(format!("has more than {MOST_PAGES} pages of tools").into())
}

fn define(tool: &Tool, entry: &ServerEntry) -> Result<ToolDefinition, Cause> {
    let texts = [tool.description.as_deref(), tool.title.as_deref()];
    let description = texts.into_iter().flatten().find(|it| !it.trim().is_empty());
    let (description, schema) = (
        description.unwrap_or(&tool.name),
        tool.schema_as_json_value(),
    );
    if tool.name.len() + description.len() + schema.to_string().len() > MOST_DEFINITION_BYTES {
        return Err(format!("its definition has more than {MOST_DEFINITION_BYTES} bytes").into());
    }
    let replay = replay_safety(tool, entry);
    let (effect, capability) = match (replay, &entry.endpoint) {
        (ReplaySafety::Safe, Endpoint::Program(_)) => (Effect::ReadOnly, None),
        (ReplaySafety::Safe, Endpoint::Remote(_)) => {
            (Effect::ReadOnly, Some(Capability::NetworkRead))
        }
        (_, Endpoint::Program(_)) => (Effect::Mutating, Some(Capability::ProcessExecute)),
        (_, Endpoint::Remote(_)) => (Effect::Mutating, Some(Capability::NetworkAccess)),
    };
    let name = prefixed(&entry.name, &tool.name);
    Ok(ToolDefinition::new(
        name,
        description,
        schema,
        effect,
        replay,
        capability,
    )?)
}

/// The user's word comes first. The server's hints count only if the user trusts it.
fn replay_safety(tool: &Tool, entry: &ServerEntry) -> ReplaySafety {
    let hints = tool.annotations.as_ref().filter(|_| entry.is_trusted);
    match (entry.classes.get(&*tool.name), hints) {
        (Some(class), _) => *class,
        (None, Some(hints)) if hints.read_only_hint == Some(true) => ReplaySafety::Safe,
        (None, Some(hints)) if hints.is_idempotent() => ReplaySafety::Idempotent,
        (None, _) => ReplaySafety::Unsafe,
    }
}

fn prefixed(server: &str, tool: &str) -> String {
    let name = portable(&format!("{server}__{tool}"));
    if name.len() <= MOST_NAME_BYTES {
        return name;
    }
    let digest = hex::encode(&Sha256::digest(&name)[..4]);
    format!("{}_{digest}", &name[..MOST_NAME_BYTES - digest.len() - 1])
}

/// Replaces what the model APIs refuse in a name.
pub(super) fn portable(name: &str) -> String {
    name.replace(|it: char| !it.is_ascii_alphanumeric() && it != '-', "_")
}
