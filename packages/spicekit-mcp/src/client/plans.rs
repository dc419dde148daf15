//! Generations of tools.
//!
//! The current generation is made from the latest listings, when it is first asked for. A lease is
//! a count on its generation, so an old one can be found by id until its last lease ends, and is
//! then freed. The id is a digest, so any process with the same servers and tools has the same one.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use futures_util::future::BoxFuture;
use serde_json::json;
use sha2::{Digest, Sha256};
use spicekit::Cause;
use spicekit::agent::{Dispatcher, PlanError, PlanId, Tool, ToolPlanLease, ToolPlanSource};
use spicekit::stack::ResourceHandle;

use super::call::RemoteTool;
use super::listing::Listing;
use super::session::Session;
use crate::config::ServerEntry;

/// The tools of all the servers, each named `server__tool`. An agent sees those that it binds.
#[derive(Clone)]
pub struct McpTools {
    members: Arc<[Member]>,
    state: Arc<Mutex<State>>,
}

#[derive(Clone)]
pub(super) struct Member {
    pub(super) entry: Arc<ServerEntry>,
    pub(super) session: ResourceHandle<Session>,
}

struct State {
    /// A server that is restarting keeps its last listing, and so the plan its id.
    listings: Vec<Option<Arc<Listing>>>,
    current: Option<Arc<Generation>>,
    alive: Vec<Weak<Generation>>,
}

pub(super) struct Generation {
    id: PlanId,
    dispatcher: Dispatcher,
}

impl McpTools {
    pub(super) fn new(members: Vec<Member>) -> Self {
        let state = State {
            listings: vec![None; members.len()],
            current: None,
            alive: Vec::new(),
        };
        Self {
            members: members.into(),
            state: Arc::new(Mutex::new(state)),
        }
    }

    pub(super) fn members(&self) -> &[Member] {
        &self.members
    }

    pub(super) fn update(&self, index: usize, listing: &Arc<Listing>) {
        let mut state = self.state();
        if state.listings[index].as_ref() != Some(listing) {
            state.listings[index] = Some(listing.clone());
            state.current = None;
        }
    }

    pub(super) fn current(&self) -> Result<Arc<Generation>, Cause> {
        let mut state = self.state();
        if let Some(current) = &state.current {
            return Ok(current.clone());
        }
        let generation = Arc::new(self.generation(&state.listings)?);
        state.alive.retain(|it| it.strong_count() > 0);
        state.alive.push(Arc::downgrade(&generation));
        Ok(state.current.insert(generation).clone())
    }

    fn generation(&self, listings: &[Option<Arc<Listing>>]) -> Result<Generation, Cause> {
        let mut digest = Sha256::new_with_prefix("spicekit-mcp/1\n");
        let mut origins = BTreeMap::new();
        let mut tools = BTreeMap::<String, Arc<dyn Tool>>::new();
        for (member, listing) in self.members.iter().zip(listings) {
            let server = &member.entry.name;
            let listing = listing
                .as_ref()
                .ok_or_else(|| format!("the MCP server {server:?} has not started"))?;
            let prints = listing
                .tools
                .iter()
                .map(|it| (&it.name, it.definition.fingerprint()));
            digest.update(json!([listing.identity, Vec::from_iter(prints)]).to_string());
            for listed in &listing.tools {
                let name = listed.definition.name();
                let origin = format!("{:?} of the server {server:?}", listed.name);
                if let Some(first) = origins.insert(name, origin.clone()) {
                    return Err(format!(
                        "two MCP tools would be named {name:?}: {first} and {origin}; rename a \
                         server, or list one in `disabledTools`"
                    )
                    .into());
                }
                let tool = RemoteTool {
                    member: member.clone(),
                    identity: listing.identity.clone(),
                    listed: listed.clone(),
                };
                tools.insert(name.to_owned(), Arc::new(tool));
            }
        }
        Ok(Generation {
            id: format!("mcp-{}", hex::encode(digest.finalize())).into(),
            dispatcher: Dispatcher::new(tools)?,
        })
    }

    fn find(&self, exact: Option<&PlanId>) -> Result<Arc<Generation>, PlanError> {
        let current = self.current().map_err(PlanError::Source);
        let Some(wanted) = exact else {
            return current;
        };
        let state = self.state();
        let mut alive = state.alive.iter().filter_map(Weak::upgrade);
        match alive.find(|it| it.id == *wanted) {
            Some(generation) => Ok(generation),
            None => current.and_then(|_| Err(PlanError::Unavailable(wanted.clone()))),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ToolPlanSource for McpTools {
    fn lease<'a>(
        &'a self,
        exact: Option<&'a PlanId>,
    ) -> BoxFuture<'a, Result<ToolPlanLease, PlanError>> {
        Box::pin(async move {
            let generation = self.find(exact)?;
            let (id, dispatcher) = (generation.id.clone(), generation.dispatcher.clone());
            Ok(ToolPlanLease::new(id, dispatcher, move || drop(generation)))
        })
    }
}

impl fmt::Debug for McpTools {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let servers: Vec<_> = self.members.iter().map(|it| &it.entry.name).collect();
        formatter.debug_tuple("McpTools").field(&servers).finish()
    }
}
