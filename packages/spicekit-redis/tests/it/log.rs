//! Records what is logged on a test's thread, which is also its runtime's.

use std::{
    cell::RefCell,
    fmt::{Debug, Write},
};

use tracing::{Event, Metadata, Subscriber, field::Field, span};

thread_local! {
    static LINES: RefCell<String> = RefCell::default();
}

struct Recorder;

impl Subscriber for Recorder {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("spicekit_redis")
    }

    fn event(&self, event: &Event<'_>) {
        LINES.with_borrow_mut(|lines| {
            lines.push_str(event.metadata().level().as_str());
            event.record(&mut |_: &Field, value: &dyn Debug| write!(lines, " {value:?}").unwrap());
            lines.push('\n');
        });
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

pub(crate) fn record() {
    static INSTALLED: std::sync::Once = std::sync::Once::new();
    INSTALLED.call_once(|| tracing::subscriber::set_global_default(Recorder).unwrap());
}

pub(crate) fn take() -> String {
    LINES.take()
}
