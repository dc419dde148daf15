//! Putting an agent together.

use std::{
    collections::BTreeMap,
    fmt,
    marker::PhantomData,
    sync::{Arc, Mutex},
};

use spicekit_stack::{Ref, Stack};

use super::{
    AgentParts, Resolvers,
    binding::Bindings,
    extension::Extensions,
    toolbox::{Protection, Toolbox},
};
use crate::{
    Agent, AgentError, Approvers, Caller, Decorator, Guard, Journal, Limits, MemoryJournal, Model,
    Permissions, Pipeline, Redeploy, Stage, Tool, ToolDispatcher, ToolPlanSource, Trim,
};

type Stages = Vec<Arc<dyn Stage<String, String>>>;

/// Collects what an [`Agent`] is made of. Only a model is required.
#[must_use]
pub struct AgentBuilder<C = ()> {
    name: Arc<str>,
    stack: Option<Stack<()>>,
    model: Option<Arc<dyn Model>>,
    instructions: Option<String>,
    bindings: Bindings,
    source: Option<Arc<dyn ToolPlanSource>>,
    permissions: Permissions,
    guards: Vec<Arc<dyn Guard>>,
    decorators: Vec<Arc<dyn Decorator>>,
    input: Stages,
    output: Stages,
    limits: Limits,
    trim: Option<Box<dyn Trim>>,
    journal: Option<Arc<dyn Journal>>,
    redeploy: Redeploy,
    resolvers: Resolvers,
    context: PhantomData<fn(C)>,
}

impl<C> AgentBuilder<C> {
    pub(super) fn new(name: Arc<str>) -> Self {
        Self {
            name,
            stack: None,
            model: None,
            instructions: None,
            bindings: Bindings::default(),
            source: None,
            permissions: Permissions::new(),
            guards: Vec::new(),
            decorators: Vec::new(),
            input: Vec::new(),
            output: Vec::new(),
            limits: Limits::default(),
            trim: None,
            journal: None,
            redeploy: Redeploy::Refuse,
            resolvers: Box::new(|_| Approvers::Owner),
            context: PhantomData,
        }
    }

    /// Puts the agent on a Stack, whose extensions it gets and whose actions it may bind.
    pub fn stack<S>(mut self, stack: &Stack<S>) -> Self {
        self.stack = Some(stack.erase());
        self
    }

    /// Sets the model.
    pub fn model(mut self, model: Arc<dyn Model>) -> Self {
        self.model = Some(model);
        self
    }

    /// Sets what the model is told before every conversation.
    pub fn instructions(mut self, instructions: impl Into<String>) -> Self {
        self.instructions = Some(instructions.into());
        self
    }

    /// Offers tools, of which the agent gets those that it binds.
    pub fn tools(mut self, tools: BTreeMap<String, Arc<dyn Tool>>) -> Self {
        self.bindings.offered.push(tools);
        self
    }

    /// Offers and binds one tool.
    pub fn tool(mut self, tool: Arc<dyn Tool>) -> Self {
        self.bindings.bound.push(tool);
        self
    }

    /// Offers the tools of a plan that each run leases.
    pub fn tool_source(mut self, source: Arc<dyn ToolPlanSource>) -> Self {
        self.source = Some(source);
        self
    }

    /// Binds tools by name. A name that ends in `*` is a prefix.
    pub fn bind(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        (self.bindings.patterns).extend(names.into_iter().map(Into::into));
        self
    }

    /// Binds all that [`tools`](Self::tools) and [`tool_source`](Self::tool_source) offer, and
    /// nothing that an extension does.
    pub fn bind_all(mut self) -> Self {
        self.bindings.binds_all = true;
        self
    }

    /// Binds the Stack's action `provider.action` as a tool.
    pub fn bind_action(mut self, id: impl Into<String>) -> Self {
        self.bindings.actions.push(id.into());
        self
    }

    /// Binds an action by a Ref, which this very Stack must have made.
    pub fn bind_ref(mut self, action: Ref) -> Self {
        self.bindings.references.push(action);
        self
    }

    /// Replaces the default permissions.
    pub fn permissions(mut self, permissions: Permissions) -> Self {
        self.permissions = permissions;
        self
    }

    /// Adds a guard beside the permissions. A call needs the consent of all.
    pub fn guard(mut self, guard: Arc<dyn Guard>) -> Self {
        self.guards.push(guard);
        self
    }

    /// Adds several guards.
    pub fn guards(mut self, guards: impl IntoIterator<Item = Arc<dyn Guard>>) -> Self {
        self.guards.extend(guards);
        self
    }

    /// Adds a decorator, inside those added before.
    pub fn decorator(mut self, decorator: Arc<dyn Decorator>) -> Self {
        self.decorators.push(decorator);
        self
    }

    /// Adds several decorators, the first outermost.
    pub fn decorators(mut self, decorators: impl IntoIterator<Item = Arc<dyn Decorator>>) -> Self {
        self.decorators.extend(decorators);
        self
    }

    /// Adds a pipeline, or a `Vec` of stages, for the prompt.
    pub fn input(mut self, stages: impl Into<Pipeline<String>>) -> Self {
        self.input.extend(as_stage(stages.into()));
        self
    }

    /// Adds a pipeline, or a `Vec` of stages, for the answer. The model's text is then not streamed; subscribers
    /// get the answer in one piece, as the stages leave it.
    pub fn output(mut self, stages: impl Into<Pipeline<String>>) -> Self {
        self.output.extend(as_stage(stages.into()));
        self
    }

    /// Sets what one run may spend.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// Sets how much of a long history the model is sent.
    pub fn trim(mut self, trim: impl Trim) -> Self {
        self.trim = Some(Box::new(trim));
        self
    }

    /// Sets where runs are kept. The default is an extension's journal, or a [`MemoryJournal`].
    pub fn journal(mut self, journal: Arc<dyn Journal>) -> Self {
        self.journal = Some(journal);
        self
    }

    /// Sets what becomes of a run whose Stack or tools changed before it resumed.
    pub fn on_redeploy(mut self, policy: Redeploy) -> Self {
        self.redeploy = policy;
        self
    }

    /// Sets who may say what became of an interrupted call. The default is the run's owner.
    pub fn resolvers(self, resolvers: Approvers) -> Self {
        self.resolvers_for(move |_| resolvers.clone())
    }

    /// Chooses the [`resolvers`](Self::resolvers) by the run's caller, such as its tenant's staff.
    pub fn resolvers_for(
        mut self,
        choose: impl Fn(&Caller) -> Approvers + Send + Sync + 'static,
    ) -> Self {
        self.resolvers = Box::new(choose);
        self
    }

    /// Checks the whole, and makes the agent.
    pub fn build(self) -> Result<Agent<C>, AgentError> {
        let stack = self.stack.as_ref();
        let extensions = stack.map(Extensions::of).transpose()?.unwrap_or_default();
        let model = extensions.default_for(self.model, "model", |it| it.model())?;
        let journal = extensions.default_for(self.journal, "journal", |it| it.journal())?;

        let patterns = match self.bindings.binds_all && self.source.is_some() {
            true => vec!["*".to_owned()],
            false => self.bindings.patterns.clone(),
        };
        // An agent that can bind nothing of a source has no reason to depend on it.
        let source = match patterns.is_empty() {
            true => None,
            false => extensions.default_for(self.source, "tool source", |it| it.tool_source())?,
        };
        let fixed = (self.bindings).resolve(stack, &extensions, source.is_some())?;
        if source.is_none()
            && let Some(name) = self.permissions.unknown_tool(&fixed.definitions())
        {
            return Err(AgentError::UnknownToolInRule(name.to_owned()));
        }
        let permissions: Arc<dyn Guard> = Arc::new(self.permissions);
        let protection = Protection {
            guards: [
                vec![permissions],
                extensions.all(|it| it.guards()),
                self.guards,
            ]
            .concat(),
            decorators: [extensions.all(|it| it.decorators()), self.decorators].concat(),
        };

        let pipeline = |stages: Stages| (!stages.is_empty()).then(|| Pipeline::new(stages));
        let parts = AgentParts {
            name: self.name,
            model: model.ok_or(AgentError::NoModel)?,
            instructions: self.instructions,
            toolbox: Toolbox::new(fixed, source, patterns, protection)?,
            input: pipeline([extensions.all(|it| it.input()), self.input].concat()),
            output: pipeline([self.output, extensions.all(|it| it.output())].concat()),
            limits: self.limits,
            trim: self.trim,
            journal: journal.unwrap_or_else(|| Arc::new(MemoryJournal::default())),
            stack: stack.map(|stack| Arc::new(stack.definition().identity())),
            redeploy: self.redeploy,
            resolvers: self.resolvers,
            live: Mutex::default(),
            is_closing: false.into(),
        };
        Ok(Agent {
            parts: Arc::new(parts),
            context: PhantomData,
        })
    }
}

fn as_stage(pipeline: Pipeline<String>) -> Option<Arc<dyn Stage<String, String>>> {
    (!pipeline.is_empty()).then(|| Arc::new(pipeline) as _)
}

impl<C> fmt::Debug for AgentBuilder<C> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("AgentBuilder")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}
