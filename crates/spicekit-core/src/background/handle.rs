use std::{fmt, sync::Arc};

use futures_util::future::BoxFuture;
use tokio_util::sync::CancellationToken;

use super::{Executor, executor::Place};
use crate::{Cause, lifecycle::Bean, wiring::Assembly};

/// Submits a `#[background]` method. `A` is its arguments: `()`, the one type, or a tuple.
///
/// ```
/// use spicekit_core::{Background, SubmitError};
///
/// struct Orders {
///     receipts: Background<(u64, String)>,
/// }
///
/// impl Orders {
///     async fn confirm(&self, order: u64, to: &str) -> Result<(), SubmitError> {
///         self.receipts.submit((order, to.to_owned())).await
///     }
/// }
///
/// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), SubmitError> {
/// let (sender, submitted) = std::sync::mpsc::channel();
/// let receipts = Background::from_fn(move |arguments| {
///     sender.send(arguments).unwrap();
///     Ok(())
/// });
/// Orders { receipts }.confirm(7, "buyer@example.com").await?;
/// assert_eq!(submitted.try_recv(), Ok((7, "buyer@example.com".to_owned())));
/// # Ok(()) }
/// ```
pub struct Background<A>(Target<A>);

enum Target<A> {
    Method(Arc<Method<A>>),
    Function(Arc<dyn Fn(A) -> Result<(), SubmitError> + Send + Sync>),
}

type Call<A> = dyn Fn(A, CancellationToken) -> BoxFuture<'static, Result<(), Cause>> + Send + Sync;

struct Method<A> {
    bean: Bean,
    executor: Arc<Executor>,
    call: Box<Call<A>>,
}

/// Why a background task was not accepted. It will not run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SubmitError {
    /// [`Background::try_submit`] found no free place.
    #[error("cannot submit `{task}`: every place for background tasks is taken")]
    #[non_exhaustive]
    Full {
        /// The name of the task.
        task: &'static str,
    },
    /// A background task asked to wait for a place while all the others were doing the same.
    #[error(
        "cannot submit `{task}`: every background task is waiting to submit another; \
         call the method directly, or raise `spice.async.max-concurrency`"
    )]
    #[non_exhaustive]
    WouldDeadlock {
        /// The name of the task.
        task: &'static str,
    },
    /// The application is stopping, or has stopped.
    #[error("cannot submit `{task}`: the application is stopping")]
    #[non_exhaustive]
    Stopped {
        /// The name of the task.
        task: &'static str,
    },
}

impl SubmitError {
    /// [`SubmitError::Full`], for a stand-in made with [`Background::from_fn`].
    pub fn full(task: &'static str) -> Self {
        Self::Full { task }
    }

    /// [`SubmitError::Stopped`], for a stand-in made with [`Background::from_fn`].
    pub fn stopped(task: &'static str) -> Self {
        Self::Stopped { task }
    }
}

impl Assembly {
    /// Makes the handle of a background method. All handles share one executor, which takes tasks
    /// from now on, also in a passive application.
    pub fn background<T, A, F>(
        &mut self,
        name: &'static str,
        bean: Arc<T>,
        method: impl Fn(Arc<T>, A, CancellationToken) -> F + Send + Sync + 'static,
    ) -> Background<A>
    where
        T: ?Sized + Send + Sync + 'static,
        A: Send + 'static,
        F: Future<Output = Result<(), Cause>> + Send + 'static,
    {
        Background(Target::Method(Arc::new(Method {
            bean: self.part(name),
            executor: self.executor(),
            call: Box::new(move |arguments, token| {
                Box::pin(method(Arc::clone(&bean), arguments, token))
            }),
        })))
    }
}

impl<A: Send + 'static> Background<A> {
    /// A handle for tests, which passes what is submitted to `accept` and gives its answer.
    pub fn from_fn(accept: impl Fn(A) -> Result<(), SubmitError> + Send + Sync + 'static) -> Self {
        Self(Target::Function(Arc::new(accept)))
    }

    /// Waits for a free place, and starts the task there. It does not wait for the task, whose
    /// failure is logged. If this future is dropped while it waits, the task does not run.
    pub async fn submit(&self, arguments: A) -> Result<(), SubmitError> {
        match &self.0 {
            Target::Method(method) => {
                let place = method.executor.next_place(method.bean.name).await?;
                method.start(place, arguments);
                Ok(())
            }
            Target::Function(accept) => accept(arguments),
        }
    }

    /// Starts the task if a place is free now. It can be called from any thread.
    pub fn try_submit(&self, arguments: A) -> Result<(), SubmitError> {
        match &self.0 {
            Target::Method(method) => {
                method.start(method.executor.free_place(method.bean.name)?, arguments);
                Ok(())
            }
            Target::Function(accept) => accept(arguments),
        }
    }
}

impl<A: Send + 'static> Method<A> {
    fn start(self: &Arc<Self>, place: Place, arguments: A) {
        let this = Arc::clone(self);
        let work = move |token| (this.call)(arguments, token);
        self.executor.spawn(place, self.bean, work);
    }
}

impl<A> Clone for Background<A> {
    fn clone(&self) -> Self {
        Self(match &self.0 {
            Target::Method(method) => Target::Method(Arc::clone(method)),
            Target::Function(accept) => Target::Function(Arc::clone(accept)),
        })
    }
}

impl<A> fmt::Debug for Background<A> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Background");
        if let Target::Method(method) = &self.0 {
            fields.field("task", &method.bean.name);
        }
        fields.finish_non_exhaustive()
    }
}
