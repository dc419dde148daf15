use std::{num::NonZeroUsize, time::Duration};

use crate::{
    lifecycle::Timeouts,
    scopes::SessionLimits,
    settings::{Setting, Settings, SettingsError, check},
};

/// The settings that every application has.
pub const SETTINGS: &[Setting] = &[
    Setting {
        key: "spice.startup-timeout",
        variable: "SPICE_STARTUP_TIMEOUT",
        type_name: "Duration",
        default: Some("5m"),
        about: "How long construction may take, and then how long starting may.",
        check: Some(check::<Duration>),
        ..Setting::DEFAULT
    },
    Setting {
        key: "spice.shutdown-timeout",
        variable: "SPICE_SHUTDOWN_TIMEOUT",
        type_name: "Duration",
        default: Some("10s"),
        about: "How long draining, stopping and cleaning up may take.",
        check: Some(check::<Duration>),
        ..Setting::DEFAULT
    },
    Setting {
        key: "spice.session.capacity",
        variable: "SPICE_SESSION_CAPACITY",
        type_name: "NonZeroUsize",
        default: Some("10000"),
        about: "How many sessions can hold beans at once.",
        check: Some(check::<NonZeroUsize>),
        ..Setting::DEFAULT
    },
    Setting {
        key: "spice.session.idle-timeout",
        variable: "SPICE_SESSION_IDLE_TIMEOUT",
        type_name: "Duration",
        default: Some("30m"),
        about: "How long a session's beans outlive the last request that used them.",
        check: Some(check::<Duration>),
        ..Setting::DEFAULT
    },
];

pub(crate) fn read(settings: &Settings) -> Result<(Timeouts, SessionLimits), SettingsError> {
    const NAMED: &[Setting; 4] = SETTINGS.first_chunk().unwrap();
    let [startup, shutdown, capacity, idle_timeout] = NAMED;
    let timeouts = Timeouts {
        startup: settings.get(startup)?,
        shutdown: settings.get(shutdown)?,
    };
    let limits = SessionLimits {
        capacity: settings.get::<NonZeroUsize>(capacity)?.get(),
        idle_timeout: settings.get(idle_timeout)?,
    };
    Ok((timeouts, limits))
}
