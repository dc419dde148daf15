use std::fmt;

use futures_util::future::BoxFuture;

use crate::Cause;

/// Releases what a provider acquired. Return it beside the bean, as `(T, Cleanup)`.
///
/// It runs once, after the cleanups of every bean that depends on this one, whether or not the
/// application ever started.
///
/// ```
/// use spicekit_core::Cleanup;
///
/// struct Spool;
///
/// fn spool(path: std::path::PathBuf) -> (Spool, Cleanup) {
///     (Spool, Cleanup::from_fn(move || Ok(std::fs::remove_file(path)?)))
/// }
/// ```
#[must_use = "a cleanup runs only if the provider returns it"]
pub struct Cleanup(pub(crate) BoxFuture<'static, Result<(), Cause>>);

impl Cleanup {
    /// A cleanup that awaits `work`.
    pub fn new(work: impl Future<Output = Result<(), Cause>> + Send + 'static) -> Self {
        Self(Box::pin(work))
    }

    /// A cleanup that calls `work`.
    pub fn from_fn(work: impl FnOnce() -> Result<(), Cause> + Send + 'static) -> Self {
        Self::new(async move { work() })
    }

    /// A cleanup that does nothing, for a provider that acquires something only some of the time.
    pub fn none() -> Self {
        Self::new(async { Ok(()) })
    }
}

impl fmt::Debug for Cleanup {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Cleanup").finish_non_exhaustive()
    }
}
