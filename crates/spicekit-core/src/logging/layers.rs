//! Layers that beans add to a subscriber which is older than they are.

use std::{
    fmt,
    sync::{Arc, OnceLock},
};

use tracing_subscriber::{Layer, Registry};

use crate::log::{Level, Logger};

type SharedLayer = Arc<dyn Layer<Registry> + Send + Sync>;

/// A `tracing_subscriber` layer as a bean. It joins the subscriber of `#[logging]` once the last
/// bean is built.
///
/// It gets the spans and events at `INFO` and above, and any others that `RUST_LOG` enables. To
/// get fewer events, implement `Layer::enabled`: `Layer::with_filter` does not work here.
///
/// ```
/// use spicekit_core::TracingLayer;
/// use tracing_subscriber::{Layer, Registry, layer::Context};
///
/// struct Pager;
///
/// impl Layer<Registry> for Pager {
///     fn on_event(&self, event: &tracing::Event<'_>, _: Context<'_, Registry>) {
///         if *event.metadata().level() == tracing::Level::ERROR {
///             println!("wake somebody up");
///         }
///     }
/// }
///
/// fn pager() -> TracingLayer {
///     TracingLayer::new(Pager)
/// }
/// ```
#[derive(Clone)]
pub struct TracingLayer(Option<SharedLayer>);

impl TracingLayer {
    /// Wraps a layer.
    pub fn new(layer: impl Layer<Registry> + Send + Sync) -> Self {
        Self(Some(Arc::new(layer)))
    }

    /// A layer that costs nothing, for a bean that its settings have turned off.
    pub fn none() -> Self {
        Self(None)
    }
}

impl fmt::Debug for TracingLayer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("TracingLayer")
            .finish_non_exhaustive()
    }
}

/// Set once, so that reading takes no lock and a layer lives as long as the subscriber.
#[derive(Clone, Default)]
pub(crate) struct JoinedLayers(Arc<OnceLock<Vec<SharedLayer>>>);

impl JoinedLayers {
    pub(super) fn get(&self) -> &[SharedLayer] {
        self.0.get().map_or(&[], Vec::as_slice)
    }

    pub(crate) fn join(logger: &Logger, layers: &[Arc<TracingLayer>]) {
        let layers: Vec<_> = layers.iter().filter_map(|bean| bean.0.clone()).collect();
        if layers.is_empty() {
            return;
        }
        let Some(joined) = &logger.joined_layers else {
            let message = "the TracingLayer beans are not used: they need `#[logging]`, and a \
                           process that has no subscriber of its own";
            return logger.write(Level::Error, message, &[]);
        };
        tracing::dispatcher::get_default(|dispatch| {
            for layer in &layers {
                layer.on_register_dispatch(dispatch);
            }
        });
        if joined.0.set(layers).is_ok() {
            tracing::callsite::rebuild_interest_cache();
        }
    }
}
