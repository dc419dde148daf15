//! The outermost layer: a request's id, its span, its line in the log, and its observers.
//!
//! A server with neither `#[logging]` nor an observer has no such layer.

mod exchange;
mod observer;
mod request_id;
mod spanned_body;

use std::sync::Arc;

pub use observer::{HttpEvent, HttpObserver, ObservedRequest};
pub use request_id::RequestId;

use crate::{Server, pipeline::Observation};

/// Who wants to hear of requests.
#[derive(Default)]
pub(crate) struct Audience {
    observers: Vec<Arc<dyn HttpObserver>>,
    logs_requests: bool,
}

impl Audience {
    pub(crate) fn into_observation(self) -> Option<Observation> {
        if self.observers.is_empty() && !self.logs_requests {
            return None;
        }
        let audience = Arc::new(self);
        Some(Arc::new(move |request, pipeline| {
            exchange::observe(Arc::clone(&audience), request, pipeline)
        }))
    }
}

impl Server {
    /// Adds observers, which are called in this order.
    pub fn observers(&mut self, observers: Vec<Arc<dyn HttpObserver>>) {
        self.audience.observers.extend(observers);
    }

    /// Logs a line for each request, through `tracing`.
    pub fn log_requests(&mut self) {
        self.audience.logs_requests = true;
    }
}
