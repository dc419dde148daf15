//! Sales that are paid for, and not yet recorded.

use std::panic::resume_unwind;

use spicekit::prelude::*;
use tokio_util::task::TaskTracker;
use tracing::Instrument;

/// Sees each sale through, though its client leaves or the shop shuts down.
#[derive(Default)]
pub struct PaidSales(TaskTracker);

#[component]
impl PaidSales {
    /// There is none at first.
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs `sale` in a task of its own, which goes on if this future is dropped.
    pub async fn see_through<T: Send + 'static>(
        &self,
        sale: impl Future<Output = T> + Send + 'static,
    ) -> T {
        let ended = self.0.spawn(sale.in_current_span()).await;
        ended.unwrap_or_else(|error| resume_unwind(error.into_panic()))
    }

    /// A stop hook runs only after its start hook.
    #[on_start]
    pub fn open(&self) {
        self.0.reopen();
    }

    /// Stop hooks run before the pool closes.
    #[on_stop]
    pub async fn finish(&self) {
        self.0.close();
        self.0.wait().await;
    }
}
