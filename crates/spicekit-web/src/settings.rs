//! The settings of the HTTP server.

use std::{net::SocketAddr, time::Duration};

use bytesize::ByteSize;
use spicekit_core::{
    settings::{Setting, check},
    wiring::{Assembly, Cause},
};

use crate::DefaultMiddleware;

/// The settings of every application that has routes.
pub const SETTINGS: &[Setting] = &[
    Setting {
        key: "spice.http.address",
        variable: "SPICE_HTTP_ADDRESS",
        type_name: "SocketAddr",
        default: Some("127.0.0.1:8080"),
        about: "The IP address and port to listen on. Port 0 takes any free port.",
        check: Some(check::<SocketAddr>),
        ..Setting::DEFAULT
    },
    Setting {
        key: "spice.http.body-limit",
        variable: "SPICE_HTTP_BODY_LIMIT",
        type_name: "ByteSize",
        default: Some("2MiB"),
        about: "The largest request body, unless a route sets its own limit.",
        check: Some(check::<ByteSize>),
        ..Setting::DEFAULT
    },
    Setting {
        key: "spice.http.request-timeout",
        variable: "SPICE_HTTP_REQUEST_TIMEOUT",
        type_name: "Duration",
        default: Some("30s"),
        about: "How long a request may take until its response begins. 0s is no limit.",
        check: Some(check::<Duration>),
        ..Setting::DEFAULT
    },
    Setting {
        key: "spice.http.header-timeout",
        variable: "SPICE_HTTP_HEADER_TIMEOUT",
        type_name: "Duration",
        default: Some("30s"),
        about: "How long a connection may idle or take to send a request's headers. 0s is no limit.",
        check: Some(check::<Duration>),
        ..Setting::DEFAULT
    },
    Setting {
        key: "spice.http.event-stream-grace",
        variable: "SPICE_HTTP_EVENT_STREAM_GRACE",
        type_name: "Duration",
        default: Some("3s"),
        about: "How long server-sent events go on after the listener has closed.",
        check: Some(check::<Duration>),
        ..Setting::DEFAULT
    },
];

pub(crate) const ADDRESS: &Setting = &SETTINGS[0];
const BODY_LIMIT: &Setting = &SETTINGS[1];
const REQUEST_TIMEOUT: &Setting = &SETTINGS[2];
const HEADER_TIMEOUT: &Setting = &SETTINGS[3];
const EVENT_STREAM_GRACE: &Setting = &SETTINGS[4];

pub(crate) fn default_middleware(assembly: &Assembly) -> Result<DefaultMiddleware, Cause> {
    let ByteSize(bytes) = assembly.settings().get(BODY_LIMIT)?;
    Ok(DefaultMiddleware::new()
        .body_limit(usize::try_from(bytes).unwrap_or(usize::MAX))
        .request_timeout(timeout(assembly, REQUEST_TIMEOUT)?))
}

/// The times that hold for a whole connection.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ConnectionLimits {
    pub(crate) header_timeout: Option<Duration>,
    pub(crate) event_stream_grace: Duration,
}

impl ConnectionLimits {
    pub(crate) fn read(assembly: &Assembly) -> Result<Self, Cause> {
        Ok(Self {
            header_timeout: timeout(assembly, HEADER_TIMEOUT)?,
            event_stream_grace: assembly.settings().get(EVENT_STREAM_GRACE)?,
        })
    }
}

fn timeout(assembly: &Assembly, setting: &Setting) -> Result<Option<Duration>, Cause> {
    // Hyper adds the time to an `Instant`, which would overflow for an absurd one.
    const LONGEST: Duration = Duration::from_secs(u32::MAX as u64);
    let time: Duration = assembly.settings().get(setting)?;
    Ok((!time.is_zero()).then_some(time.min(LONGEST)))
}
