//! What starts a run, and what it gives.

use std::{fmt, sync::Arc};

use serde::Serialize;
use spicekit_core::Cause;

use crate::{
    ConversationId, Ending, Owner, PendingApproval, Phase, RunError, RunErrorKind, RunId, RunState,
    UncertainCall, Usage,
};

/// A prompt, and who asks it.
#[must_use]
pub struct RunRequest<C = ()> {
    pub(crate) owner: Owner,
    pub(crate) context: Arc<C>,
    pub(crate) prompt: String,
    pub(crate) conversation: Option<ConversationId>,
}

impl<C> RunRequest<C> {
    /// A request that begins a conversation. Tools, guards and stages get the context; the model
    /// does not. A journal may store it, so it must hold no credential.
    pub fn new(owner: impl Into<Owner>, context: C, prompt: impl Into<String>) -> Self {
        Self {
            owner: owner.into(),
            context: Arc::new(context),
            prompt: prompt.into(),
            conversation: None,
        }
    }

    /// Continues one of the owner's conversations instead, if one is given.
    pub fn in_conversation(mut self, conversation: impl Into<Option<ConversationId>>) -> Self {
        self.conversation = conversation.into();
        self
    }
}

impl<C> fmt::Debug for RunRequest<C> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("RunRequest")
            .field("conversation", &self.conversation)
            .finish_non_exhaustive()
    }
}

/// What a run that completed gives. That of a typed run holds a `T` too.
#[derive(Clone)]
pub struct Answer<T = ()> {
    run: RunId,
    conversation: ConversationId,
    text: Arc<str>,
    usage: Usage,
    value: T,
}

impl Answer {
    /// What the caller gets of a run that ended so.
    pub(crate) fn of(
        state: &RunState,
        ending: &Ending,
        cause: Option<Cause>,
    ) -> Result<Self, RunError> {
        match ending {
            Ending::Answer(text) => Ok(Self::new(state, Arc::clone(text))),
            Ending::Failure(failure) => Err(RunError::of_run(
                state.header(),
                RunErrorKind::Failed(*failure),
                cause,
            )),
        }
    }

    pub(crate) fn new(state: &RunState, text: Arc<str>) -> Self {
        Self {
            run: state.header().id,
            conversation: state.header().conversation,
            text,
            usage: state.usage(),
            value: (),
        }
    }

    pub(crate) fn with_value<T>(self, value: T) -> Answer<T> {
        Answer {
            run: self.run,
            conversation: self.conversation,
            text: self.text,
            usage: self.usage,
            value,
        }
    }
}

impl<T> Answer<T> {
    /// The run.
    pub fn run(&self) -> RunId {
        self.run
    }

    /// Its conversation.
    pub fn conversation(&self) -> ConversationId {
        self.conversation
    }

    /// The text, as the output stages left it.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The tokens of all its turns.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// The typed answer.
    pub fn value(&self) -> &T {
        &self.value
    }

    /// Takes the typed answer.
    pub fn into_value(self) -> T {
        self.value
    }
}

impl<T> fmt::Debug for Answer<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Answer")
            .field("run", &self.run)
            .field("usage", &self.usage)
            .finish_non_exhaustive()
    }
}

/// A run, as its owner sees it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RunStatus {
    /// The run.
    pub id: RunId,
    /// Its conversation.
    pub conversation: ConversationId,
    /// Where it stands.
    pub phase: Phase,
    /// How often the model has been asked.
    pub turns: usize,
    /// The tokens so far.
    pub usage: Usage,
    /// The number of its latest event.
    pub last_event: u64,
    /// What it waits for, whoever may decide.
    pub approvals: Vec<PendingApproval>,
    /// Its interrupted calls, whoever may resolve them.
    pub uncertain: Vec<UncertainCall>,
    /// Its answer, once it has completed.
    pub answer: Option<Arc<str>>,
}

impl RunStatus {
    pub(crate) fn of(state: &RunState) -> Self {
        let approvals = state.pending_approvals();
        Self {
            id: state.header().id,
            conversation: state.header().conversation,
            phase: state.phase(),
            turns: state.turns(),
            usage: state.usage(),
            last_event: state.events(),
            approvals: approvals.map(|pending| (**pending).clone()).collect(),
            uncertain: (state.uncertain_calls().map(|call| (**call).clone())).collect(),
            answer: match state.ending() {
                Some(Ending::Answer(text)) => Some(Arc::clone(text)),
                _ => None,
            },
        }
    }
}
