use std::{any::type_name, fmt, future::ready, sync::Arc};

use super::Topic;
use crate::{Cause, Outcome, Transaction};

/// Publishes events of a `#[topic]` type to its `#[listener]` methods.
///
/// ```
/// use spicekit_core::{PublishError, Publisher};
///
/// struct OrderPlaced {
///     order: u64,
/// }
///
/// struct Orders {
///     placed: Publisher<OrderPlaced>,
/// }
///
/// impl Orders {
///     async fn place(&self, order: u64) -> Result<(), PublishError> {
///         self.placed.publish(OrderPlaced { order }).await
///     }
/// }
///
/// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), PublishError> {
/// let (sender, published) = std::sync::mpsc::channel();
/// let placed = Publisher::from_fn(move |event: &OrderPlaced| Ok(sender.send(event.order)?));
/// Orders { placed }.place(7).await?;
/// assert_eq!(published.try_recv(), Ok(7));
/// # Ok(()) }
/// ```
pub struct Publisher<T>(pub(super) Arc<Topic<T>>);

/// A listener failed or panicked, and those after it were not called. The source is its error or
/// its panic message.
#[derive(Debug, thiserror::Error)]
#[error("the listener `{listener}` of `{topic}` {outcome}")]
#[non_exhaustive]
pub struct PublishError {
    /// The path of the event's type.
    pub topic: &'static str,
    /// The listener, as `bean.method`.
    pub listener: &'static str,
    /// Whether it failed or panicked.
    pub outcome: Outcome,
    /// Its error, which can be downcast, or its panic message.
    #[source]
    pub cause: Cause,
}

impl<T: Send + Sync + 'static> Publisher<T> {
    /// A publisher for tests, whose one listener is this function.
    pub fn from_fn(listener: impl Fn(&T) -> Result<(), Cause> + Send + Sync + 'static) -> Self {
        let mut topic = Topic::detached(type_name::<T>());
        topic.listen("from_fn", Arc::new(listener), |listener, event| {
            ready(listener(&event))
        });
        topic.publisher()
    }

    /// Calls the listeners one after another, in this task, and stops at the first that fails.
    pub async fn publish(&self, event: T) -> Result<(), PublishError> {
        self.0.deliver(event).await
    }

    /// Holds the event until the transaction commits, and drops it if that never happens.
    ///
    /// A listener's failure is then logged, and does not make the commit an error.
    pub fn publish_after_commit(&self, transaction: &mut impl Transaction, event: T) {
        let held = transaction.after_commit();
        held.count_in(&self.0.drain.tracker);
        held.push(Arc::clone(&self.0).deliver_held(event));
    }
}

impl<T> Clone for Publisher<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> fmt::Debug for Publisher<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Publisher").field(&self.0).finish()
    }
}
