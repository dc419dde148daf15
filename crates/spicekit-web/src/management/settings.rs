//! The settings of the management endpoints.

use std::{net::SocketAddr, time::Duration};

use spicekit_core::settings::{Setting, Settings, SettingsError, check};

use super::Actuator;

/// The settings of every application that has `#[management]`.
pub const MANAGEMENT_SETTINGS: &[Setting] = &[
    Setting {
        key: "spice.management.address",
        variable: "SPICE_MANAGEMENT_ADDRESS",
        type_name: "Option<SocketAddr>",
        about: "An IP address and port for the management endpoints, in place of the main one.",
        check: Some(check::<Option<SocketAddr>>),
        ..Setting::DEFAULT
    },
    Setting {
        key: "spice.management.remote-endpoints",
        variable: "SPICE_MANAGEMENT_REMOTE_ENDPOINTS",
        type_name: "Vec<Actuator>",
        default: Some("[]"),
        about: "Which endpoints, besides the probes, answer peers beyond loopback.",
        check: Some(check::<Vec<Actuator>>),
        ..Setting::DEFAULT
    },
    Setting {
        key: "spice.management.health-timeout",
        variable: "SPICE_MANAGEMENT_HEALTH_TIMEOUT",
        type_name: "Duration",
        default: Some("2s"),
        about: "How long a health check may take before it counts as failed. 0s is no limit.",
        check: Some(check::<Duration>),
        ..Setting::DEFAULT
    },
    Setting {
        key: "spice.management.shutdown-delay",
        variable: "SPICE_MANAGEMENT_SHUTDOWN_DELAY",
        type_name: "Duration",
        default: Some("0s"),
        about: "How long to go on serving after readiness turns off, before the drain begins.",
        check: Some(check::<Duration>),
        ..Setting::DEFAULT
    },
];

pub(crate) const ADDRESS: &Setting = &MANAGEMENT_SETTINGS[0];
const REMOTE_ENDPOINTS: &Setting = &MANAGEMENT_SETTINGS[1];
const HEALTH_TIMEOUT: &Setting = &MANAGEMENT_SETTINGS[2];
const SHUTDOWN_DELAY: &Setting = &MANAGEMENT_SETTINGS[3];

pub(super) struct ManagementSettings {
    pub(super) address: Option<SocketAddr>,
    pub(super) remote_endpoints: Vec<Actuator>,
    pub(super) health_timeout: Duration,
    pub(super) shutdown_delay: Duration,
}

impl ManagementSettings {
    pub(super) fn read(settings: &Settings) -> Result<Self, SettingsError> {
        Ok(Self {
            address: settings.get(ADDRESS)?,
            remote_endpoints: settings.get(REMOTE_ENDPOINTS)?,
            health_timeout: match settings.get(HEALTH_TIMEOUT)? {
                Duration::ZERO => Duration::MAX,
                timeout => timeout,
            },
            shutdown_delay: settings.get(SHUTDOWN_DELAY)?,
        })
    }
}
