//! Warnings that an operator must see, also in an application without `#[logging]`.

use std::io::{self, Write};

use tracing::{Dispatch, dispatcher, subscriber::NoSubscriber};

pub(crate) fn warn(message: &str) {
    if dispatcher::get_default(Dispatch::is::<NoSubscriber>) {
        // A closed standard error is no reason to stop authenticating.
        let _ = writeln!(io::stderr(), "WARN spicekit_oidc: {message}");
    } else {
        tracing::warn!("{message}");
    }
}
