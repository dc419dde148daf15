//! Lines that an operator must see, also in an application without `#[logging]`.

use std::io::{self, Write};

use tracing::{Dispatch, dispatcher, subscriber::NoSubscriber};

pub(crate) fn warn(message: &str) {
    tracing::warn!("{message}");
    print_without_subscriber("WARN", message);
}

pub(crate) fn info(message: &str) {
    tracing::info!("{message}");
    print_without_subscriber("INFO", message);
}

fn print_without_subscriber(level: &str, message: &str) {
    if dispatcher::get_default(Dispatch::is::<NoSubscriber>) {
        // A closed standard error is no reason to stop caching.
        let _ = writeln!(io::stderr(), "{level} spicekit_redis: {message}");
    }
}
