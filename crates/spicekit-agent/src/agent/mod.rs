//! An agent: a model, the tools that it binds, and who may do what with its runs.

mod access;
mod binding;
mod builder;
mod error;
mod extension;
mod recovery;
mod redeploy;
mod remote;
mod toolbox;

use std::{
    fmt,
    marker::PhantomData,
    sync::{Arc, Mutex, atomic::AtomicBool},
};

pub(crate) use binding::matches_pattern;
pub use builder::AgentBuilder;
pub use error::AgentError;
pub use extension::AgentExtension;
pub use redeploy::{Change, Redeploy};
pub use remote::AgentSteps;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use spicekit_stack::Identity;
pub use toolbox::BoundTools;
use toolbox::Toolbox;

use crate::{
    Answer, Approvers, Caller, Driver, Expected, Failure, Journal, Limits, LiveRun, Model,
    OutputSchema, Pipeline, RunError, RunHandle, RunId, RunRequest, Trim, finish_even_if_dropped,
};

/// An agent whose runs have a context of type `C`. Clones share everything.
pub struct Agent<C = ()> {
    parts: Arc<AgentParts>,
    context: PhantomData<fn(C)>,
}

type Resolvers = Box<dyn Fn(&Caller) -> Approvers + Send + Sync>;

pub(crate) struct AgentParts {
    pub(crate) name: Arc<str>,
    pub(crate) model: Arc<dyn Model>,
    pub(crate) instructions: Option<String>,
    pub(crate) toolbox: Toolbox,
    pub(crate) input: Option<Pipeline<String>>,
    pub(crate) output: Option<Pipeline<String>>,
    pub(crate) limits: Limits,
    pub(crate) trim: Option<Box<dyn Trim>>,
    pub(crate) journal: Arc<dyn Journal>,
    pub(crate) stack: Option<Arc<Identity>>,
    pub(crate) redeploy: Redeploy,
    pub(crate) resolvers: Resolvers,
    /// The runs that this process drives.
    pub(crate) live: Mutex<FxHashMap<RunId, Arc<LiveRun>>>,
    /// [`Agent::serve`] has been told to shut down. The lock of `live` orders this with new runs.
    pub(crate) is_closing: AtomicBool,
}

impl<C: Serialize + DeserializeOwned + Send + Sync + 'static> Agent<C> {
    /// Begins an agent. Its name tells its runs from those of others in one journal.
    pub fn builder(name: impl Into<Arc<str>>) -> AgentBuilder<C> {
        AgentBuilder::new(name.into())
    }

    /// Runs to the end, in the caller's task. If this future is dropped, the run goes on in a
    /// task of its own.
    pub async fn run(&self, request: RunRequest<C>) -> Result<Answer, RunError> {
        self.run_expecting(request, None).await
    }

    /// Runs to an answer of type `T`, whose schema the model is given.
    pub async fn run_typed<T: DeserializeOwned + JsonSchema>(
        &self,
        request: RunRequest<C>,
    ) -> Result<Answer<T>, RunError> {
        let expected = Expected {
            schema: Arc::new(OutputSchema::of::<T>()),
            check: |text| match serde_json::from_str::<T>(text) {
                Ok(_) => Ok(()),
                Err(error) => Err(error.to_string()),
            },
        };
        let answer = self.run_expecting(request, Some(expected)).await?;
        let value = serde_json::from_str(answer.text()).map_err(|_| Failure::InvalidAnswer)?;
        Ok(answer.with_value(value))
    }

    /// Starts a run in a task of its own, and returns once the journal has it.
    pub async fn start(&self, request: RunRequest<C>) -> Result<RunHandle, RunError> {
        let parts = Arc::clone(&self.parts);
        finish_even_if_dropped(async move {
            Driver::open(parts, request, None)
                .await
                .map(RunHandle::spawn)
        })
        .await
    }

    fn run_expecting(
        &self,
        request: RunRequest<C>,
        expected: Option<Expected>,
    ) -> impl Future<Output = Result<Answer, RunError>> {
        let parts = Arc::clone(&self.parts);
        finish_even_if_dropped(async move {
            let driver = Driver::open(parts, request, expected).await?;
            driver.drive().await
        })
    }
}

impl<C> Agent<C> {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.parts.name
    }

    /// The tools that a run would get now, behind the agent's decorators and guards.
    pub async fn tools(&self) -> Result<BoundTools, AgentError> {
        self.parts.toolbox.lease(None).await
    }
}

impl<C> Clone for Agent<C> {
    fn clone(&self) -> Self {
        Self {
            parts: Arc::clone(&self.parts),
            context: PhantomData,
        }
    }
}

impl<C> fmt::Debug for Agent<C> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Agent").field(&self.name()).finish()
    }
}
