//! The `mcpServers` JSON that MCP clients share.
//!
//! Any value may be a credential, so an error names a place in the file and never quotes it.

mod entry;
mod fields;
mod variables;

use std::collections::{BTreeMap, btree_map};
use std::path::Path;
use std::{fmt, fs, sync::Arc};

pub(crate) use entry::{Endpoint, Program, Remote, ServerEntry};
use serde::de::{Deserialize, Deserializer, Error as _, MapAccess, Visitor};
use serde_json::Value;

const MOST_SERVERS: usize = 64;

/// The servers that an application uses. The default has none.
#[derive(Clone, Default)]
pub struct McpServers(pub(crate) Vec<Arc<ServerEntry>>);

/// The list of servers cannot be used. It quotes no value.
#[derive(Debug, thiserror::Error)]
#[error("cannot use {origin}: {fault}")]
pub struct ConfigError {
    origin: String,
    fault: String,
}

impl McpServers {
    /// Reads a file, and fills each `${NAME}` from the environment.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, ConfigError> {
        let path = path.as_ref();
        let text = fs::read_to_string(path).map_err(|error| error.to_string());
        let servers = text.and_then(|text| read(&text, &|name| std::env::var(name).ok()));
        servers.map_err(|fault| ConfigError {
            origin: format!("the MCP servers in {}", path.display()),
            fault,
        })
    }

    /// Reads JSON text, and fills each `${NAME}` from `variables`.
    pub fn from_json(
        text: &str,
        variables: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, ConfigError> {
        read(text, &variables).map_err(|fault| ConfigError {
            origin: "the MCP servers".to_owned(),
            fault,
        })
    }

    /// The names of the servers that are not disabled, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|server| server.name.as_str())
    }
}

impl fmt::Debug for McpServers {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.names()).finish()
    }
}

#[derive(serde::Deserialize)]
struct Document {
    #[serde(rename = "mcpServers", alias = "servers")]
    servers: Entries,
}

fn read(text: &str, variables: variables::Lookup<'_>) -> Result<McpServers, String> {
    let mut text = text.trim_start_matches('\u{feff}').to_owned();
    json_strip_comments::strip(&mut text)
        .map_err(|_| "it is not JSON: a `/` outside a string begins no comment")?;
    // Serde's message for a wrong type quotes the value, so the outline is checked first.
    let outline: Value =
        serde_json::from_str(&text).map_err(|error| format!("it is not JSON: {error}"))?;
    let mut lists = ["mcpServers", "servers"]
        .into_iter()
        .filter_map(|key| outline.get(key));
    if !matches!((lists.next(), lists.next()), (Some(Value::Object(_)), None)) {
        return Err("it needs one object named `mcpServers`, with a member for each server".into());
    }
    let document: Document = serde_json::from_str(&text).map_err(|error| error.to_string())?;
    let mut servers = Vec::new();
    for (name, value) in &document.servers.0 {
        let entry = ServerEntry::read(name, value, variables);
        let entry = entry.map_err(|fault| format!("in the server {name:?}, {fault}"))?;
        servers.extend(entry.map(Arc::new));
    }
    if servers.len() > MOST_SERVERS {
        return Err(format!("it has more than {MOST_SERVERS} servers"));
    }
    Ok(McpServers(servers))
}

/// A map that refuses a repeated name, where serde would keep only the last.
struct Entries(BTreeMap<String, Value>);

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(BTreeMap::new()))
    }
}

impl<'de> Visitor<'de> for Entries {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("servers by name")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(name) = map.next_key()? {
            match self.0.entry(name) {
                btree_map::Entry::Vacant(place) => place.insert(map.next_value()?),
                btree_map::Entry::Occupied(taken) => {
                    let name = taken.key();
                    return Err(A::Error::custom(format!(
                        "a second server is named {name:?}"
                    )));
                }
            };
        }
        Ok(self)
    }
}
