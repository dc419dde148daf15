//! Supervises the servers.
//!
//! A manifest names its resources at compile time, and the servers are known only at run time. So
//! the package has one resource, which runs a runtime of its own with one resource for each server.

use std::{sync::Arc, time::Duration};

use spicekit::Cause;
use spicekit::stack::{
    Address, Declaration, Definition, Event, Install, Package, RefKind, Resource, ResourceContext,
    ResourceStatus, Running, Runtime, Supervision, compile,
};

use super::listing::portable;
use super::plans::{McpTools, Member};
use super::session::Connection;
use crate::McpServers;

/// Keeps each server running, and restarts one without disturbing the others.
#[derive(Debug)]
pub struct McpConnections {
    definition: Arc<Definition>,
    address: Address,
    tools: McpTools,
}

impl McpConnections {
    /// Starts nothing yet.
    pub fn new(servers: &McpServers) -> Result<Self, Cause> {
        let mut install = Install::new(&Package {
            id: "mcp",
            version: env!("CARGO_PKG_VERSION"),
            ..Package::DEFAULT
        });
        // The number keeps apart names that differ only in what an id cannot hold.
        let id =
            |(index, name)| format!("mcp{}-{}", index + 1, portable(name).to_ascii_lowercase());
        let ids: Vec<String> = servers.names().enumerate().map(id).collect();
        install.manifest.resources.clone_from(&ids);
        let declaration = Declaration::new("Servers", module_path!(), [install]);
        let definition = compile(&declaration).map_err(spicekit::stack::Report::from)?;
        let address = Address::new();
        let mut members = Vec::new();
        for (entry, id) in servers.0.iter().zip(&ids) {
            members.push(Member {
                entry: entry.clone(),
                session: address.handle(definition.resolve(RefKind::Resource, id)?),
            });
        }
        Ok(Self {
            definition: Arc::new(definition),
            address,
            tools: McpTools::new(members),
        })
    }

    /// The source of the servers' tools, which has a plan once they have started.
    pub fn tools(&self) -> McpTools {
        self.tools.clone()
    }

    /// The state of each server, in the order of [`McpServers::names`], while they run.
    pub fn statuses(&self) -> Vec<ResourceStatus> {
        self.address.statuses()
    }

    /// Starts the servers, for a program without a Stack. Stopping the runtime lets them exit, and
    /// dropping it kills them.
    pub async fn start(&self) -> Result<Runtime, Cause> {
        let mut builder = Runtime::builder(self.definition.clone()).address(&self.address);
        for (index, member) in self.tools.members().iter().enumerate() {
            let connection = Connection {
                entry: member.entry.clone(),
                index,
                tools: self.tools(),
            };
            builder = builder.resource(&member.session.reference().id, Arc::new(connection));
        }
        let runtime = builder.observer(log).build()?;
        runtime.start().await?;
        if let Err(refusal) = self.tools.current() {
            runtime.stop().await?;
            return Err(refusal);
        }
        Ok(runtime)
    }
}

fn log(event: &Event) {
    match event {
        Event::Restarting {
            resource,
            exit,
            delay,
            ..
        } => {
            tracing::warn!(resource, %exit, ?delay, "an MCP server will be restarted");
        }
        Event::Recovered { resource, .. } => tracing::info!(resource, "an MCP server is back"),
        _ => {}
    }
}

impl Resource for McpConnections {
    fn run(&self, context: ResourceContext) -> Running<'_> {
        Box::pin(async move {
            let runtime = self.start().await?;
            context.publish(self.tools());
            context.cancelled().await;
            Ok(runtime.stop().await?)
        })
    }

    /// The servers start and stop one at a time, each within its own limit.
    fn supervision(&self) -> Supervision {
        let mut limits = Supervision::DEFAULT;
        let members = self.tools.members().iter();
        limits.start_timeout += members
            .clone()
            .map(|it| it.entry.start_timeout)
            .sum::<Duration>();
        limits.stop_timeout += members
            .map(|_| Supervision::DEFAULT.stop_timeout)
            .sum::<Duration>();
        limits
    }
}
