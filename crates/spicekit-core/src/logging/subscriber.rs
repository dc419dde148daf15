//! The subscriber's only layer, which filters, writes the log, and feeds the layers of beans.
//!
//! The log and those layers want different things: `RUST_LOG=warn` must neither stop the export of
//! traces nor take the request id out of a warning. So a call site is enabled if either side wants
//! it, and the filter is asked again before a line is written. The per-layer filters of
//! `tracing_subscriber` cannot do this, as they must all be known before the first bean is built.

use std::{
    any::TypeId,
    io::{self, Write},
    time::SystemTime,
};

use tracing::{
    Event, Level, Metadata,
    level_filters::LevelFilter,
    span::{Attributes, Id, Record},
    subscriber::Interest,
};
use tracing_log::NormalizeEvent;
use tracing_subscriber::{EnvFilter, Layer, Registry, layer};

use super::{
    JoinedLayers,
    fields::Fields,
    format::{Format, Line},
};

type Context<'a> = layer::Context<'a, Registry>;

pub(super) struct RootLayer {
    pub(super) filter: EnvFilter,
    pub(super) format: Format,
    pub(super) joined: JoinedLayers,
}

/// Marks a span whose beginning the joined layers saw. They hear nothing of older ones.
struct Announced;

/// The span that holds a request's id.
fn is_request_span(metadata: &Metadata<'_>) -> bool {
    metadata.is_span() && metadata.target() == "spicekit::http"
}

impl RootLayer {
    fn is_always_enabled(&self, metadata: &Metadata<'_>) -> bool {
        is_request_span(metadata)
            || (*metadata.level() <= Level::INFO && !self.joined.get().is_empty())
    }

    fn tell_joined(&self, id: &Id, context: &Context<'_>, tell: impl Fn(&dyn Layer<Registry>)) {
        let layers = self.joined.get();
        if !layers.is_empty()
            && (context.span(id)).is_some_and(|span| span.extensions().get::<Announced>().is_some())
        {
            layers.iter().for_each(|layer| tell(&**layer));
        }
    }

    fn write(&self, event: &Event<'_>, metadata: &Metadata<'_>, context: &Context<'_>) {
        let mut fields = Fields::default();
        event.record(&mut fields);
        for span in context.event_scope(event).into_iter().flatten() {
            if let Some(outer) = span.extensions().get() {
                fields.inherit(outer);
            }
        }
        let line = Line {
            time: SystemTime::now(),
            level: *metadata.level(),
            target: metadata.target(),
            fields: &fields,
        };
        // There is nowhere left to report that the log cannot be written.
        let _ = io::stderr().write_all(line.render(self.format).as_bytes());
    }
}

impl Layer<Registry> for RootLayer {
    fn register_callsite(&self, metadata: &'static Metadata<'static>) -> Interest {
        let interest = Layer::<Registry>::register_callsite(&self.filter, metadata);
        match self.is_always_enabled(metadata) {
            true => Interest::always(),
            false => interest,
        }
    }

    fn enabled(&self, metadata: &Metadata<'_>, context: Context<'_>) -> bool {
        self.is_always_enabled(metadata) || self.filter.enabled(metadata, context)
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        let hint = self.filter.max_level_hint()?;
        Some(hint.max(LevelFilter::INFO))
    }

    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_>) {
        self.filter.on_new_span(attributes, id, context.clone());
        let Some(span) = context.span(id) else {
            return;
        };
        let metadata = attributes.metadata();
        if is_request_span(metadata) || self.filter.enabled(metadata, context.clone()) {
            // A value's `Debug` may log or panic, so no lock is held while it runs.
            let mut fields = Fields::default();
            attributes.record(&mut fields);
            span.extensions_mut().insert(fields);
        }
        let layers = self.joined.get();
        if !layers.is_empty() {
            span.extensions_mut().insert(Announced);
        }
        for layer in layers {
            layer.on_new_span(attributes, id, context.clone());
        }
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, context: Context<'_>) {
        self.filter.on_record(id, values, context.clone());
        let mut recorded = Fields::default();
        values.record(&mut recorded);
        if let Some(span) = context.span(id)
            && let Some(fields) = span.extensions_mut().get_mut::<Fields>()
        {
            for (name, value) in recorded.0 {
                fields.set(name, value);
            }
        }
        self.tell_joined(id, &context, |layer| {
            layer.on_record(id, values, context.clone());
        });
    }

    fn on_follows_from(&self, id: &Id, follows: &Id, context: Context<'_>) {
        self.tell_joined(id, &context, |layer| {
            layer.on_follows_from(id, follows, context.clone());
        });
    }

    fn on_event(&self, event: &Event<'_>, context: Context<'_>) {
        let normalized = event.normalized_metadata();
        let metadata = normalized.as_ref().unwrap_or(event.metadata());
        if self.filter.enabled(metadata, context.clone()) {
            self.write(event, metadata, &context);
        }
        for layer in self.joined.get() {
            if layer.enabled(metadata, context.clone())
                && layer.event_enabled(event, context.clone())
            {
                layer.on_event(event, context.clone());
            }
        }
    }

    fn on_enter(&self, id: &Id, context: Context<'_>) {
        self.filter.on_enter(id, context.clone());
        self.tell_joined(id, &context, |layer| layer.on_enter(id, context.clone()));
    }

    fn on_exit(&self, id: &Id, context: Context<'_>) {
        self.filter.on_exit(id, context.clone());
        self.tell_joined(id, &context, |layer| layer.on_exit(id, context.clone()));
    }

    fn on_close(&self, id: Id, context: Context<'_>) {
        self.filter.on_close(id.clone(), context.clone());
        self.tell_joined(&id, &context, |layer| {
            layer.on_close(id.clone(), context.clone());
        });
    }

    /// Extensions of `Span`, such as OpenTelemetry's, find their layer through this.
    #[expect(
        unsafe_code,
        reason = "the trait has no safe way to pass a downcast on"
    )]
    unsafe fn downcast_raw(&self, id: TypeId) -> Option<*const ()> {
        // SAFETY: each layer vouches for its own pointer, and is never moved or dropped before
        // `self` is, because the list is set once.
        (self.joined.get().iter()).find_map(|layer| unsafe { layer.downcast_raw(id) })
    }
}
