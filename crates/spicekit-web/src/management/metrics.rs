//! Counts and times requests, and reports the lookups of caches.
//!
//! No label holds anything that a client wrote, so the number of series is bounded by the routes.
//! Recording takes one lookup under a read lock, and allocates only for the first of a series.

use std::{
    collections::BTreeMap,
    fmt,
    sync::{Arc, PoisonError, RwLock},
};

use axum::http::{HeaderMap, StatusCode};
use prometheus_client::{
    collector::Collector,
    encoding::{DescriptorEncoder, EncodeMetric},
    metrics::{
        MetricType,
        counter::{ConstCounter, Counter},
        gauge::Gauge,
        histogram::Histogram,
        info::Info,
    },
    registry::Registry,
};
use spicekit_core::wiring::{Assembly, CacheCounts};

use super::Management;
use crate::{HttpEvent, HttpObserver, ObservedRequest, Server};

const BUCKET_SECONDS: [f64; 13] = [
    0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0,
];

/// Adds an application's own metrics to `/actuator/metrics`.
///
/// ```
/// use spicekit_web::{
///     MetricSource,
///     prometheus_client::{metrics::counter::Counter, registry::Registry},
/// };
///
/// struct Orders {
///     placed: Counter,
/// }
///
/// impl MetricSource for Orders {
///     fn register(&self, registry: &mut Registry) {
///         registry.register("orders_placed", "Orders that were placed", self.placed.clone());
///     }
/// }
/// ```
pub trait MetricSource: Send + Sync + 'static {
    /// Called once, before the application starts. The clones of a metric share its value.
    fn register(&self, registry: &mut Registry);
}

/// Gathers every metric, and has `server` record its requests.
pub(super) fn registry(
    management: &Management,
    server: &mut Server,
    assembly: &Assembly,
) -> Registry {
    let mut registry = Registry::default();
    let identity = Info::new([("name", management.name), ("version", management.version)]);
    registry.register(
        "application",
        "The application's name and version",
        identity,
    );
    let requests = Arc::new(Requests::default());
    registry.register(
        "http_server_requests_in_flight",
        "Requests whose response has not begun",
        requests.in_flight.clone(),
    );
    registry.register_collector(Box::new(Arc::clone(&requests)));
    server.observers(vec![requests]);
    let caches = assembly.cache_counts();
    if !caches.is_empty() {
        registry.register_collector(Box::new(Caches(caches)));
    }
    for source in &management.metric_sources {
        source.register(&mut registry);
    }
    registry
}

#[derive(Debug, Default)]
struct Requests {
    in_flight: Gauge,
    by_route: RwLock<BTreeMap<String, BTreeMap<Outcome, Series>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Outcome {
    status: Option<StatusCode>,
    method: &'static str,
    module: &'static str,
}

#[derive(Clone, Debug)]
struct Series {
    count: Counter,
    seconds: Histogram,
}

impl Series {
    fn new() -> Self {
        Self {
            count: Counter::default(),
            seconds: Histogram::new(BUCKET_SECONDS),
        }
    }

    fn record(&self, event: &HttpEvent<'_>) {
        self.count.inc();
        self.seconds.observe(event.duration.as_secs_f64());
    }
}

impl HttpObserver for Requests {
    fn begin(&self, _request: &ObservedRequest, _headers: &HeaderMap) {
        self.in_flight.inc();
    }

    fn observe(&self, event: &HttpEvent<'_>) {
        self.in_flight.dec();
        let route = event.request.route().unwrap_or("unmatched");
        let outcome = Outcome {
            status: event.status,
            method: event.request.method(),
            module: event.request.module().unwrap_or_default(),
        };
        let known = self.by_route.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(series) = known.get(route).and_then(|series| series.get(&outcome)) {
            return series.record(event);
        }
        drop(known);
        let mut known = self
            .by_route
            .write()
            .unwrap_or_else(PoisonError::into_inner);
        let series = known.entry(route.to_owned()).or_default().entry(outcome);
        series.or_insert_with(Series::new).record(event);
    }
}

impl Collector for Requests {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        // The handles are copied, so that no request waits while the text is written.
        let by_route = (self.by_route.read().unwrap_or_else(PoisonError::into_inner)).clone();
        let mut family = |name, help, kind, pick: fn(&Series) -> &dyn EncodeMetric| {
            let mut encoder = encoder.encode_descriptor(name, help, None, kind)?;
            for (route, outcomes) in &by_route {
                for (outcome, series) in outcomes {
                    let status = outcome.status.as_ref();
                    let labels = [
                        ("method", outcome.method),
                        ("route", route.as_str()),
                        ("status", status.map_or("abandoned", StatusCode::as_str)),
                        ("module", outcome.module),
                    ];
                    pick(series).encode(encoder.encode_family(&labels)?)?;
                }
            }
            Ok(())
        };
        family(
            "http_server_requests",
            "Requests that were answered or abandoned.",
            MetricType::Counter,
            |series| &series.count,
        )?;
        family(
            "http_server_request_duration_seconds",
            "The time until a response began.",
            MetricType::Histogram,
            |series| &series.seconds,
        )
    }
}

#[derive(Debug)]
struct Caches(Vec<Arc<CacheCounts>>);

impl Collector for Caches {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        let help = "Requests to cached routes, by whether the handler was spared.";
        let mut encoder =
            encoder.encode_descriptor("cache_lookups", help, None, MetricType::Counter)?;
        for cache in &self.0 {
            for (outcome, count) in [("hit", cache.hits()), ("miss", cache.misses())] {
                let labels = [("cache", cache.name()), ("outcome", outcome)];
                ConstCounter::new(count).encode(encoder.encode_family(&labels)?)?;
            }
        }
        Ok(())
    }
}
