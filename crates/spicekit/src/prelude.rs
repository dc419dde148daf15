//! The annotations, and the types that their signatures use most.

#[cfg(feature = "web")]
pub use crate::Cache;
#[cfg(feature = "agent")]
pub use crate::agent::{ExecutionError, Tool, ToolContext, ToolResult, TypedTool};
#[cfg(feature = "web")]
pub use crate::web::{Created, Form, Json, NoContent, Path, Principal, Problem, Query, StatusCode};
pub use crate::{
    Background, CancellationToken, Cleanup, Lazy, Provider, Publisher, Secret, Transactions,
    application, authorize, background, bean, cacheable, component, config, configuration,
    controller, delete, get, listener, logging, management, on_start, on_stop, patch, post, put,
    repository, runner, scheduled, service, topic, transactional, worker,
};
#[cfg(feature = "agent")]
pub use crate::{model_provider, stage, tool};
