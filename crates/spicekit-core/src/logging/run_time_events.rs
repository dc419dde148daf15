//! The run time's own `tracing` events: its log records, the lifecycle and panics.

use std::{
    backtrace::{Backtrace, BacktraceStatus},
    panic::PanicHookInfo,
};

use crate::{
    LifecycleEvent, Operation,
    log::{FieldValue, Level, Log, Record},
};

pub(super) struct TracingLog;

impl Log for TracingLog {
    fn write(&self, record: &Record<'_>) {
        let field = |wanted| {
            let found = record.fields.iter().find(|(name, _)| *name == wanted);
            found.map(|(_, value)| *value)
        };
        // An event's level and the names of its fields are constants, so other names share one.
        let named = ["version", "service", "bean", "module", "cause"];
        let others = (record.fields.iter()).filter(|(name, _)| !named.contains(name));
        let others = others.map(|(name, value)| format!("{name}={}", FieldValue(value)));
        let details = others.reduce(|all, next| format!("{all} {next}"));
        macro_rules! emit {
            ($level:ident) => {
                tracing::$level!(
                    target: "spicekit",
                    application = record.application,
                    version = field("version"),
                    service = field("service"),
                    bean = field("bean"),
                    module = field("module"),
                    cause = field("cause"),
                    details,
                    "{}",
                    record.message,
                )
            };
        }
        match record.level {
            Level::Info => emit!(info),
            Level::Error => emit!(error),
        }
    }
}

/// A failure's cause is left to the error line that the run time writes for it.
pub(super) fn log_lifecycle(event: &LifecycleEvent<'_>) {
    let (Some(outcome), Some(duration)) = (event.outcome, event.duration) else {
        return;
    };
    macro_rules! emit {
        ($level:ident) => {
            tracing::$level!(
                target: "spicekit::lifecycle",
                bean = event.bean,
                module = Some(event.module).filter(|module| !module.is_empty()),
                operation = %event.operation,
                outcome = %outcome,
                duration_ms = duration.as_micros() as f64 / 1000.0,
                "a step ended",
            )
        };
    }
    match event.operation {
        // Scoped beans have these two for every request.
        Operation::Construct | Operation::Cleanup => emit!(debug),
        Operation::Scheduled | Operation::Background => emit!(debug),
        Operation::Start | Operation::Run | Operation::Stop => emit!(info),
    }
}

pub(super) fn log_panic(panic: &PanicHookInfo<'_>) {
    let backtrace = Backtrace::capture();
    let is_captured = backtrace.status() == BacktraceStatus::Captured;
    tracing::error!(
        target: "spicekit::panic",
        cause = panic.payload_as_str(),
        location = panic.location().map(display),
        thread = std::thread::current().name(),
        backtrace = is_captured.then(|| display(&backtrace)),
        "a thread panicked",
    );
}
