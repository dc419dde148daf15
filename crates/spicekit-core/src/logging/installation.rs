//! Chooses the format and the filter, and makes the subscriber the process's own.

use std::{
    io::{self, IsTerminal},
    panic,
    sync::Arc,
};

use tracing::{dispatcher, level_filters::LevelFilter, subscriber::NoSubscriber};
use tracing_log::{AsLog, LogTracer};
use tracing_subscriber::{EnvFilter, Layer, Registry};

use super::{
    Environment, JoinedLayers, LOGGING_SETTINGS, LogFormat,
    format::Format,
    run_time_events::{self, TracingLog},
    subscriber::RootLayer,
};
use crate::{
    Observer,
    log::Logger,
    settings::{Settings, Sources},
};

pub(super) fn install(
    logger: &mut Logger,
    sources: &Sources,
    environment: &Environment,
) -> Arc<dyn Observer> {
    logger.log.get_or_insert(Arc::new(TracingLog));
    if dispatcher::get_default(|current| current.is::<NoSubscriber>()) {
        let (filter, ignored) = filter(&variable(environment, "RUST_LOG"));
        let joined = JoinedLayers::default();
        let root = RootLayer {
            filter,
            format: format(sources, environment),
            joined: joined.clone(),
        };
        let subscriber = root.with_subscriber(Registry::default());
        if tracing::subscriber::set_global_default(subscriber).is_ok() {
            logger.joined_layers = Some(joined);
            // It fails if the program has a logger for the `log` crate, which then stays.
            let _ = LogTracer::init_with_filter(LevelFilter::current().as_log());
            panic::set_hook(Box::new(run_time_events::log_panic));
            for directive in ignored {
                tracing::warn!(
                    target: "spicekit",
                    directive,
                    "ignoring a part of RUST_LOG; write `level` or `target=level`",
                );
            }
        }
    }
    Arc::new(run_time_events::log_lifecycle)
}

fn variable(environment: &Environment, name: &str) -> String {
    let found = environment.iter().rfind(|(candidate, _)| candidate == name);
    found.map_or_else(String::new, |(_, value)| value.to_string_lossy().into())
}

/// Directives go on top of `info`, so that `shop=debug` does not silence a failed start-up.
fn filter(directives: &str) -> (EnvFilter, Vec<String>) {
    let mut filter = EnvFilter::default().add_directive(LevelFilter::INFO.into());
    let mut ignored = Vec::new();
    let directives = directives.split(',').map(str::trim);
    for text in directives.filter(|text| !text.is_empty()) {
        match text.parse() {
            Ok(directive) => filter = filter.add_directive(directive),
            Err(_) => ignored.push(text.to_owned()),
        }
    }
    (filter, ignored)
}

fn format(sources: &Sources, environment: &Environment) -> Format {
    let is_terminal = io::stderr().is_terminal();
    let text = Format::Text {
        has_colour: is_terminal
            && variable(environment, "NO_COLOR").is_empty()
            && variable(environment, "TERM") != "dumb",
    };
    // A bad value is reported with the other settings' problems, once there is a log to take it.
    match Settings::resolve(&[LOGGING_SETTINGS], sources).get(&LOGGING_SETTINGS[0]) {
        Ok(LogFormat::Text) => text,
        Ok(LogFormat::Auto) | Err(_) if is_terminal => text,
        _ => Format::Json,
    }
}
