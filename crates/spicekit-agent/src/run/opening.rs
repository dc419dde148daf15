//! What a run needs before it is stored, and its requests to the model. None of it touches a
//! journal, so any driver can use it.

use std::{borrow::Cow, sync::Arc, time::SystemTime};

use serde::Serialize;
use tokio_util::sync::CancellationToken;

use crate::{
    AgentParts, BoundTools, Caller, ConversationId, Failure, ModelError, ModelRequest,
    ModelResponse, OutputSchema, Pipeline, RunContext, RunError, RunHeader, RunId, RunRequest,
    RunState, Stage, StageContext, StageError, trim_history,
};

impl AgentParts {
    /// The first record of a new run, its tools and its caller.
    pub(crate) async fn prepare<C: Serialize + Send + Sync + 'static>(
        &self,
        request: RunRequest<C>,
        output: Option<Arc<OutputSchema>>,
        cancellation: &CancellationToken,
    ) -> Result<(Arc<RunHeader>, BoundTools, Caller), RunError> {
        let caller = Caller::from_arc(request.owner.clone(), request.context.clone());
        let fits = |prompt: String| match prompt.len() <= self.limits.payload_bytes {
            true => Ok(prompt),
            false => Err(Failure::PayloadLimit),
        };
        let mut prompt = fits(request.prompt)?;
        if let Some(stages) = &self.input {
            let staged = Box::pin(pass(stages, prompt, &caller, cancellation)).await;
            prompt =
                fits(staged.map_err(|error| RunError::caused_by(Failure::InputStage, error))?)?;
        }
        let tools = self.toolbox.lease(None).await;
        let tools = tools.map_err(|error| RunError::caused_by(Failure::Plan, error))?;
        let id = RunId::random();
        let header = Arc::new(RunHeader {
            id,
            agent: Arc::clone(&self.name),
            owner: request.owner,
            conversation: (request.conversation).unwrap_or(ConversationId::begun_by(id)),
            context: RunContext::new(request.context),
            stack: self.stack.clone(),
            plan: Arc::clone(tools.record()),
            limits: self.limits,
            prompt: prompt.into(),
            output,
            started_at: SystemTime::now(),
        });
        Ok((header, tools, caller))
    }

    /// Sends the history to the model.
    pub(crate) async fn ask_model(
        &self,
        state: &RunState,
        tools: &BoundTools,
        cancellation: &CancellationToken,
        deltas: &(dyn Fn(&str) + Send + Sync),
    ) -> Result<ModelResponse, ModelError> {
        let (header, history) = (state.header(), state.messages());
        let messages = match &self.trim {
            Some(trim) => {
                let latest = state
                    .first_correction()
                    .map_or(usize::MAX, |it| it.saturating_sub(1));
                trim_history(history, trim.keep_from(history).min(latest))
            }
            None => Cow::Borrowed(history),
        };
        let mut request = ModelRequest::new(&messages, cancellation);
        request.instructions = self.instructions.as_deref();
        request.tools = tools.definitions();
        request.output = header.output.as_deref();
        request.max_output_tokens = header.limits.output_tokens;
        self.model.complete(request, deltas).await
    }
}

pub(super) async fn pass(
    stages: &Pipeline<String>,
    text: String,
    caller: &Caller,
    cancellation: &CancellationToken,
) -> Result<String, StageError> {
    let context = StageContext::new(caller.clone(), cancellation.clone());
    stages.process(text, &context).await
}
