use std::{sync::Arc, time::Duration};

use tokio::time::Instant;

use crate::{Outcome, Phase, synchronization::contain};

/// Watches events being delivered to listeners. It sees neither an event nor a listener's error,
/// which may quote one. Closures are observers.
///
/// It is called synchronously, so it should be quick. If it panics, the delivery carries on.
///
/// ```
/// use spicekit_core::{Delivery, EventObserver};
///
/// fn timings() -> impl EventObserver {
///     |delivery: &Delivery| {
///         if let Some(duration) = delivery.duration {
///             println!("{} took {duration:?}", delivery.listener);
///         }
///     }
/// }
/// ```
pub trait EventObserver: Send + Sync + 'static {
    /// Receives the beginning or end of one listener's call. Every beginning has one end.
    fn observe(&self, delivery: &Delivery);
}

impl<F: Fn(&Delivery) + Send + Sync + 'static> EventObserver for F {
    fn observe(&self, delivery: &Delivery) {
        self(delivery);
    }
}

/// The beginning or end of one listener's call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Delivery {
    /// The path of the event's type.
    pub topic: &'static str,
    /// The listener, as `bean.method`.
    pub listener: &'static str,
    /// Whether the call is beginning or has ended.
    pub phase: Phase,
    /// How it ended.
    pub outcome: Option<Outcome>,
    /// How long it took, once it has ended.
    pub duration: Option<Duration>,
}

/// A call whose beginning the observers have seen. They see its end when this is dropped.
pub(super) struct ObservedCall<'a> {
    observers: &'a [Arc<dyn EventObserver>],
    delivery: Delivery,
    began: Instant,
}

impl<'a> ObservedCall<'a> {
    pub(super) fn begin(
        observers: &'a [Arc<dyn EventObserver>],
        topic: &'static str,
        listener: &'static str,
    ) -> Self {
        let call = Self {
            observers,
            delivery: Delivery {
                topic,
                listener,
                phase: Phase::Begin,
                outcome: None,
                duration: None,
            },
            began: Instant::now(),
        };
        call.notify();
        call
    }

    pub(super) fn end(mut self, outcome: Outcome) {
        self.delivery.outcome = Some(outcome);
    }

    fn notify(&self) {
        for observer in self.observers {
            contain(|| observer.observe(&self.delivery));
        }
    }
}

impl Drop for ObservedCall<'_> {
    fn drop(&mut self) {
        self.delivery.phase = Phase::End;
        self.delivery.outcome.get_or_insert(Outcome::Cancelled);
        self.delivery.duration = Some(self.began.elapsed());
        self.notify();
    }
}
