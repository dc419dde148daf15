//! The endpoints under `/actuator`, for operators and orchestrators.

mod access;
mod endpoints;
mod health;
mod metrics;
mod modules;
mod redaction;
mod settings;

use std::{collections::BTreeMap, fmt, net::SocketAddr, sync::Arc, time::Duration};

use serde::Deserialize;
use spicekit_core::{
    HealthCheck,
    wiring::{Assembly, Cause},
};

pub(crate) use self::settings::ADDRESS;
use self::{health::Health, settings::ManagementSettings};
pub use self::{metrics::MetricSource, modules::DeclaredModule, settings::MANAGEMENT_SETTINGS};
use crate::{Route, Server};

/// One of the management endpoints.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Actuator {
    /// Readiness, with the result of each health check.
    Health,
    /// Whether the process answers at all.
    Liveness,
    /// Whether the application should be sent traffic.
    Readiness,
    /// The application's name and version.
    Info,
    /// Metrics, in Prometheus' text format.
    Metrics,
    /// Every setting, with its source and its redacted value.
    Configprops,
    /// The OpenAPI document.
    Openapi,
    /// The modules that the application declares.
    Modules,
}

impl Actuator {
    fn paths(self) -> &'static [&'static str] {
        match self {
            Self::Health => &["/actuator/health"],
            Self::Liveness => &["/actuator/health/liveness", "/actuator/liveness"],
            Self::Readiness => &["/actuator/health/readiness", "/actuator/readiness"],
            Self::Info => &["/actuator/info"],
            Self::Metrics => &["/actuator/metrics"],
            Self::Configprops => &["/actuator/configprops"],
            Self::Openapi => &["/actuator/openapi"],
            Self::Modules => &["/actuator/modules"],
        }
    }

    fn is_probe(self) -> bool {
        matches!(self, Self::Health | Self::Liveness | Self::Readiness)
    }
}

/// The management endpoints of an application. Generated code makes it from `#[management]`.
///
/// ```
/// use spicekit_web::{Actuator, Management, Server};
///
/// let mut server = Server::new();
/// server.management(Management::new("shop", "1.2.3", &[Actuator::Readiness, Actuator::Metrics]));
/// ```
#[must_use]
pub struct Management {
    name: &'static str,
    version: &'static str,
    exposed: Vec<Actuator>,
    health_checks: BTreeMap<String, Arc<dyn HealthCheck>>,
    metric_sources: Vec<Arc<dyn MetricSource>>,
    openapi: Option<&'static str>,
    modules: &'static [DeclaredModule],
}

impl Management {
    /// Serves the `exposed` endpoints and no others.
    pub fn new(name: &'static str, version: &'static str, exposed: &[Actuator]) -> Self {
        let mut exposed = exposed.to_vec();
        exposed.sort_unstable();
        exposed.dedup();
        Self {
            name,
            version,
            exposed,
            health_checks: BTreeMap::new(),
            metric_sources: Vec::new(),
            openapi: None,
            modules: &[],
        }
    }

    /// Adds the checks that readiness depends on, by name.
    pub fn health_checks(mut self, checks: BTreeMap<String, Arc<dyn HealthCheck>>) -> Self {
        self.health_checks.extend(checks);
        self
    }

    /// Adds the application's own metrics.
    pub fn metric_sources(mut self, sources: Vec<Arc<dyn MetricSource>>) -> Self {
        self.metric_sources.extend(sources);
        self
    }

    /// Sets the JSON document that [`Actuator::Openapi`] serves.
    pub fn openapi(mut self, document: &'static str) -> Self {
        self.openapi = Some(document);
        self
    }

    /// Sets the modules that [`Actuator::Modules`] lists.
    pub fn modules(mut self, modules: &'static [DeclaredModule]) -> Self {
        self.modules = modules;
        self
    }
}

impl fmt::Debug for Management {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Management")
            .field("exposed", &self.exposed)
            .field("health_checks", &self.health_checks.keys())
            .finish_non_exhaustive()
    }
}

/// What management asks of the listeners.
#[derive(Default)]
pub(crate) struct ListenerPlan {
    /// The endpoints, if they have an address of their own.
    pub(crate) separate: Option<(SocketAddr, Vec<Route>)>,
    pub(crate) shutdown_delay: Duration,
}

impl Server {
    /// Adds the management endpoints. The application must have [`MANAGEMENT_SETTINGS`].
    pub fn management(&mut self, management: Management) {
        self.management = Some(management);
    }

    /// Makes the endpoints, and adds them to the server's routes unless they have their own address.
    pub(crate) fn install_management(
        &mut self,
        assembly: &Assembly,
    ) -> Result<ListenerPlan, Cause> {
        let Some(management) = self.management.take() else {
            return Ok(ListenerPlan::default());
        };
        let settings = ManagementSettings::read(assembly.settings())?;
        let health = Health::new(
            &management.health_checks,
            settings.health_timeout,
            assembly.service_context("health"),
        );
        let mut routes = Vec::new();
        for &actuator in &management.exposed {
            let is_open = actuator.is_probe() || settings.remote_endpoints.contains(&actuator);
            let endpoint = match actuator {
                Actuator::Health => endpoints::health(&health),
                Actuator::Liveness => endpoints::liveness(),
                Actuator::Readiness => endpoints::readiness(&health),
                Actuator::Info => endpoints::info(&management),
                Actuator::Metrics => endpoints::metrics(metrics::registry(&management, self, assembly)),
                Actuator::Configprops => endpoints::configprops(assembly.settings()),
                Actuator::Openapi => endpoints::openapi(management.openapi.ok_or(
                    "`openapi` is exposed, but there is no document: pass it to `Management::openapi`",
                )?),
                Actuator::Modules => endpoints::modules(management.modules),
            };
            routes.extend(actuator.paths().iter().map(|path| match is_open {
                true => endpoint.at(path),
                false => endpoint.at(path).guard(access::require_local_peer),
            }));
        }
        let separate = match settings.address {
            Some(address) => Some((address, routes)),
            None => {
                routes.into_iter().for_each(|route| self.route(route));
                None
            }
        };
        Ok(ListenerPlan {
            separate,
            shutdown_delay: settings.shutdown_delay,
        })
    }
}
