//! How a bean says whether something that the application needs is working.

use std::pin::Pin;

use crate::Cause;

/// What [`HealthCheck::check`] returns: `Box::pin(async move { .. })`.
pub type HealthFuture<'a> = Pin<Box<dyn Future<Output = Result<(), Cause>> + Send + 'a>>;

/// Tests something that the application cannot serve without, such as its database.
///
/// The application is not ready while any bean that implements this trait fails its check.
///
/// ```
/// use spicekit_core::{HealthCheck, HealthFuture};
///
/// struct Uploads {
///     folder: std::path::PathBuf,
/// }
///
/// impl HealthCheck for Uploads {
///     fn check(&self) -> HealthFuture<'_> {
///         Box::pin(async move {
///             if !self.folder.try_exists()? {
///                 return Err("the upload folder is not mounted".into());
///             }
///             Ok(())
///         })
///     }
/// }
/// ```
pub trait HealthCheck: Send + Sync + 'static {
    /// Succeeds if the thing works now. The future is dropped if it takes too long, and a check is
    /// never called again while its last call is running.
    fn check(&self) -> HealthFuture<'_>;
}
