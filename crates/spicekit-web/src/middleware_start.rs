//! Lets middleware do its own starting only when the application serves.

use std::sync::Arc;

use futures_util::{FutureExt, future::BoxFuture};
use spicekit_core::{
    CancellationToken,
    wiring::{Assembly, Cause, Service, ServiceContext},
};

use crate::Middleware;

pub(crate) type Start =
    Box<dyn Fn(CancellationToken) -> BoxFuture<'static, Result<(), Cause>> + Send + Sync>;

impl Middleware {
    /// Adds a step that runs just before the listener opens, and whose error keeps it closed.
    ///
    /// Unlike a start hook, it runs neither in a passive application nor for a runner that does not
    /// serve. Its token is cancelled when the shutdown begins.
    #[must_use]
    pub fn with_start<F>(
        mut self,
        start: impl Fn(CancellationToken) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<(), Cause>> + Send + 'static,
    {
        (self.starts).push(Box::new(move |stopping| start(stopping).boxed()));
        self
    }
}

/// Services start in order, so this has to come before the listener is registered.
pub(crate) fn register(assembly: &mut Assembly, middleware: &[Arc<Middleware>]) {
    if middleware.iter().any(|each| !each.starts.is_empty()) {
        assembly.service("middleware", Starts(middleware.to_vec()));
    }
}

struct Starts(Vec<Arc<Middleware>>);

impl Service for Starts {
    async fn start(&mut self, context: ServiceContext) -> Result<(), Cause> {
        for middleware in &self.0 {
            for start in &middleware.starts {
                start(context.cancellation()).await?;
            }
        }
        Ok(())
    }

    async fn stop(&mut self, _deadline: CancellationToken) -> Result<(), Cause> {
        Ok(())
    }
}
