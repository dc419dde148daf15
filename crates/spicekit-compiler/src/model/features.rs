//! The features of Spicekit that an application turns on, and the beans that they take.

use serde::Serialize;

use super::{Dependency, Facility, Model};

/// What the annotations beside the entry point ask for.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Features {
    /// The management endpoints to serve, sorted.
    pub management: Vec<String>,
    /// Whether the command logs through `tracing`.
    pub logging: bool,
}

/// A dependency of one of Spicekit's features on the application's beans.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Requirement {
    /// What it is for.
    pub purpose: Purpose,
    /// The dependency.
    pub dependency: Dependency,
}

/// What a [`Requirement`] is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub enum Purpose {
    /// Finding a request's session key.
    SessionKeys,
    /// Wrapping the router.
    Middleware,
    /// Serving an existing axum router.
    Routers,
    /// Watching requests.
    HttpObservers,
    /// Answering the health endpoints.
    HealthChecks,
    /// Adding to the metrics endpoint.
    MetricSources,
    /// Joining the `tracing` subscriber.
    TracingLayers,
    /// Keeping exclusive jobs to one replica.
    JobLock,
    /// Running the resources of a Stack.
    StackRuntime,
}

impl Purpose {
    /// Whether the feature is there only while the application serves HTTP.
    pub fn is_for_routes(self) -> bool {
        matches!(
            self,
            Self::SessionKeys | Self::Middleware | Self::HttpObservers
        )
    }

    /// How messages name the feature.
    pub fn description(self) -> &'static str {
        match self {
            Self::SessionKeys | Self::Middleware | Self::Routers | Self::HttpObservers => {
                "the HTTP server"
            }
            Self::HealthChecks => "the health endpoints",
            Self::MetricSources => "the metrics endpoint",
            Self::TracingLayers => "logging",
            Self::JobLock => "the exclusive jobs",
            Self::StackRuntime => "the lifecycle",
        }
    }
}

impl Model {
    /// What a feature takes, if any bean is there for it.
    pub fn requirement(&self, purpose: Purpose) -> Option<&Dependency> {
        let mut requirements = self.requirements.iter();
        requirements
            .find(|need| need.purpose == purpose)
            .map(|need| &need.dependency)
    }

    /// Whether the application has an HTTP server.
    pub fn serves_http(&self) -> bool {
        !self.routes.is_empty() || self.serves_more_than_routes()
    }

    pub(crate) fn serves_more_than_routes(&self) -> bool {
        !self.features.management.is_empty() || self.requirement(Purpose::Routers).is_some()
    }

    /// The run time's lists of settings that apply, by their paths in the facade.
    pub(crate) fn built_in_settings(&self) -> Vec<&'static str> {
        let lists = [
            ("wiring::SETTINGS", true),
            ("wiring::LOGGING_SETTINGS", self.features.logging),
            (
                "wiring::BACKGROUND_SETTINGS",
                self.beans
                    .iter()
                    .any(|bean| matches!(bean.facility, Some(Facility::Background { .. }))),
            ),
            ("web::SETTINGS", self.serves_http()),
            (
                "web::MANAGEMENT_SETTINGS",
                !self.features.management.is_empty(),
            ),
        ];
        lists
            .into_iter()
            .filter_map(|(list, applies)| applies.then_some(list))
            .collect()
    }
}
