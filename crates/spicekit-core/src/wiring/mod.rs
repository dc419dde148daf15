//! What generated code, and Spicekit's other run-time crates, are written against.
//!
//! It is hidden from the documentation, yet whatever a released `spice` has written against it
//! must keep compiling. So a new item of [`Wiring`] needs a default.

mod assembly;
pub(crate) mod built_in;
#[doc(hidden)]
pub mod conversion;
pub(crate) mod erasure;

pub use assembly::Assembly;
pub use built_in::SETTINGS;
pub use conversion::Cause;

#[cfg(feature = "cache")]
pub use crate::cache::{CacheCounts, Computation, Consulted, Waiters};
#[doc(inline)]
pub use crate::{__spice_cause as cause, __spice_needs as needs};
pub use crate::{
    background::BACKGROUND_SETTINGS,
    events::Topic,
    handles::{Demand, Handle, follow, needs, pin, root},
    jobs::Job,
    lifecycle::{Backoff, Service, ServiceContext},
    logging::{LOGGING_SETTINGS, Logging},
    scopes::{Lifetime, Owner},
    settings::{Binder, Setting, check},
};

/// An application's beans and how to build them. The generated `Components` implements it.
///
/// The methods are called once each, in this order, after the overrides have been set.
pub trait Wiring: Default + Send + Sync + 'static {
    /// What serves the routes, or `()` if there are none.
    type Http;

    /// The application's name, for its log and its help.
    const NAME: &'static str;
    /// The application's version.
    const VERSION: &'static str;
    /// Whether the application runs to completion in a runner, rather than until it is stopped.
    const RUNNER: bool = false;
    /// How the command sets up the log of its process. With `None` it writes plain lines.
    const LOGGING: Option<Logging> = None;
    /// Every setting that the application reads, [`SETTINGS`] included.
    const SETTINGS: &'static [&'static [Setting]];

    /// Marks the beans that have to be built, consumers first.
    fn demand(&self);

    /// Binds the settings beans.
    fn bind(&mut self, binder: &mut Binder<'_>);

    /// Builds the other beans, dependencies first.
    ///
    /// The future has no `Send` bound, so a constructor need not be `Send`. If they all are, so is
    /// [`ApplicationBuilder::build`](crate::ApplicationBuilder::build).
    fn construct(
        &mut self,
        assembly: &mut Assembly,
    ) -> impl Future<Output = Result<Self::Http, Cause>>;
}
