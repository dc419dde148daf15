//! What a package writes to own something that runs.

use std::{fmt, pin::Pin, sync::Arc, time::Duration};

use spicekit_core::{CancellationToken, Cause, wiring::Backoff};

use super::slot::Slot;

/// One run of a [`Resource`]: `Box::pin(async move { .. })`.
pub type Running<'a> = Pin<Box<dyn Future<Output = Result<(), Cause>> + Send + 'a>>;

/// Something that a [`Runtime`](crate::Runtime) keeps running, such as a connection or a child
/// process.
///
/// ```
/// use spicekit_stack::{Resource, ResourceContext, Running};
/// use tokio::net::TcpListener;
///
/// struct Inbox {
///     address: String,
/// }
///
/// impl Resource for Inbox {
///     fn run(&self, context: ResourceContext) -> Running<'_> {
///         Box::pin(async move {
///             context.publish(TcpListener::bind(&self.address).await?);
///             context.cancelled().await;
///             Ok(())
///         })
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    note = "a bean that a manifest lists under `resources` has to implement `Resource`"
)]
pub trait Resource: Send + Sync + 'static {
    /// Sets the resource up, publishes its handle, and runs until it is cancelled. Ending sooner,
    /// in any way, is a failure, and this is then called again.
    ///
    /// The message of an error is logged, so it must not quote a secret.
    fn run(&self, context: ResourceContext) -> Running<'_>;

    /// How it is restarted, and how long it may take.
    fn supervision(&self) -> Supervision {
        Supervision::DEFAULT
    }
}

/// The limits of one resource. End the literal with `..Supervision::DEFAULT`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Supervision {
    /// How many restarts in a row it gets. The failure after the last of them is final.
    pub max_restarts: u32,
    /// The pause before the first restart. It doubles with each further one.
    pub first_delay: Duration,
    /// The longest pause.
    pub max_delay: Duration,
    /// How long it has to stay ready for its earlier failures to be forgotten.
    pub stable_after: Duration,
    /// How long each run may take to publish its handle.
    pub start_timeout: Duration,
    /// How long it may take to end once it is cancelled. Its future is then dropped.
    pub stop_timeout: Duration,
    /// How long a caller waits for it while it starts or restarts.
    pub resolve_timeout: Duration,
    /// Makes every literal end in `..Supervision::DEFAULT`, so that fields can be added.
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

impl Supervision {
    /// Ten restarts, which span about 80 seconds.
    pub const DEFAULT: Self = Self {
        max_restarts: Backoff::DEFAULT.max_restarts,
        first_delay: Backoff::DEFAULT.first_delay,
        max_delay: Backoff::DEFAULT.max_delay,
        stable_after: Backoff::DEFAULT.stable_after,
        start_timeout: Duration::from_secs(30),
        stop_timeout: Duration::from_secs(5),
        resolve_timeout: Duration::from_secs(10),
        __non_exhaustive: (),
    };
}

impl Default for Supervision {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// What one run of a [`Resource`] can ask of its runtime.
#[derive(Clone)]
pub struct ResourceContext {
    pub(super) slot: Arc<Slot>,
    pub(super) cancellation: CancellationToken,
}

impl ResourceContext {
    /// Makes the resource ready, with the value that its Ref resolves to. A second call replaces
    /// the first value. Once the run is cancelled or over, this does nothing.
    pub fn publish<T: Send + Sync + 'static>(&self, handle: T) {
        self.publish_shared(Arc::new(handle));
    }

    /// Like [`publish`](Self::publish), for a value that the run goes on using.
    pub fn publish_shared<T: Send + Sync + 'static>(&self, handle: Arc<T>) {
        self.slot.publish(handle, &self.cancellation);
    }

    /// Waits until the resource should stop.
    pub async fn cancelled(&self) {
        self.cancellation.cancelled().await;
    }

    /// A token for the tasks that this run spawns. It is cancelled however the run ends.
    pub fn cancellation(&self) -> CancellationToken {
        self.cancellation.child_token()
    }
}

impl fmt::Debug for ResourceContext {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("ResourceContext")
            .field("resource", &self.slot.id)
            .finish_non_exhaustive()
    }
}
