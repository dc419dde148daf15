//! The settings of the HTTP server.

use std::net::SocketAddr;

use spicekit_core::settings::{Setting, check};

/// The settings of every application that has routes.
pub const SETTINGS: &[Setting] = &[Setting {
    key: "spice.http.address",
    variable: "SPICE_HTTP_ADDRESS",
    type_name: "SocketAddr",
    default: Some("127.0.0.1:8080"),
    about: "The IP address and port to listen on. Port 0 takes any free port.",
    check: Some(check::<SocketAddr>),
    ..Setting::DEFAULT
}];

pub(crate) const ADDRESS: &Setting = &SETTINGS[0];
