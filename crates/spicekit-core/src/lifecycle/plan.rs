use std::{collections::VecDeque, process::ExitCode, sync::Arc};

use futures_util::future::BoxFuture;
use tokio_util::sync::CancellationToken;

use crate::{Cause, Cleanup, Host, scopes::Registry};

/// Whom a step belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Bean {
    pub(crate) name: &'static str,
    pub(crate) symbol: &'static str,
    pub(crate) module: &'static str,
}

impl Bean {
    /// A part of the application that has no declaration in its source.
    pub(crate) const fn named(name: &'static str) -> Self {
        Self {
            name,
            symbol: "",
            module: "",
        }
    }
}

pub(crate) type Action =
    Box<dyn FnOnce(CancellationToken) -> BoxFuture<'static, Result<(), Cause>> + Send>;

pub(crate) type Runner =
    Box<dyn FnOnce(Host) -> BoxFuture<'static, Result<ExitCode, Cause>> + Send>;

/// How to start and stop one bean or service.
pub(crate) struct Hooks {
    pub(crate) bean: Bean,
    pub(crate) start: Option<Action>,
    pub(crate) stop: Option<Action>,
}

/// Things that start in order and stop in reverse.
#[derive(Default)]
pub(crate) struct Sequence {
    pub(crate) waiting: VecDeque<Hooks>,
    pub(super) started: Vec<(Bean, Action)>,
}

/// One place in the order of cleanups.
pub(crate) enum Teardown {
    Cleanup(Bean, Cleanup),
    /// Whatever instances of a lazy singleton or a prototype exist by then.
    Instances(Arc<Registry>),
}

/// What construction leaves to be done, in dependency order.
#[derive(Default)]
pub(crate) struct Plan {
    /// Services that start before the hooks and stop after the cleanups.
    pub(crate) monitors: Sequence,
    pub(crate) hooks: Sequence,
    pub(crate) services: Sequence,
    pub(crate) workers: Sequence,
    pub(crate) jobs: Sequence,
    /// Waits for background tasks and held events, which need no start.
    pub(crate) drain: Option<(Bean, Action)>,
    pub(crate) teardowns: Vec<Teardown>,
    pub(crate) runner: Option<(Bean, Runner)>,
}
