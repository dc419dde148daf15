//! What each management endpoint answers.

use std::{collections::BTreeMap, sync::Arc};

use axum::http::{
    HeaderValue,
    header::{CACHE_CONTROL, CONTENT_TYPE},
    request::Parts,
};
use futures_util::future::BoxFuture;
use prometheus_client::{encoding::prometheus_text, registry::Registry};
use serde::Serialize;
use spicekit_core::settings::{ReportedValue, Settings};

use super::{DeclaredModule, Management, access, health::Health, redaction};
use crate::{IntoResponse, Json, Method, Problem, Response, Route, StatusCode};

/// A handler that may be served at several paths.
pub(super) struct Endpoint(Arc<dyn Fn(Parts) -> BoxFuture<'static, Response> + Send + Sync>);

impl Endpoint {
    fn new<S, F>(state: S, respond: fn(S, Parts) -> F) -> Self
    where
        S: Clone + Send + Sync + 'static,
        F: Future<Output: IntoResponse> + Send + 'static,
    {
        Self(Arc::new(move |request| {
            let responding = respond(state.clone(), request);
            Box::pin(async { responding.await.into_response() })
        }))
    }

    pub(super) fn at(&self, path: &'static str) -> Route {
        let respond = Arc::clone(&self.0);
        let mut route = Route::new(Method::GET, path, move |request: Parts| async move {
            let mut response = respond(request).await;
            let no_store = HeaderValue::from_static("no-store");
            response.headers_mut().insert(CACHE_CONTROL, no_store);
            response
        });
        route.skips_middleware = true;
        route
    }
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "UPPERCASE")]
enum Status {
    Up,
    Down,
}

#[derive(Serialize)]
struct Condition {
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    checks: BTreeMap<String, Condition>,
}

impl Condition {
    fn new(is_up: bool) -> Self {
        Self {
            status: if is_up { Status::Up } else { Status::Down },
            reason: None,
            checks: BTreeMap::new(),
        }
    }
}

impl IntoResponse for Condition {
    fn into_response(self) -> Response {
        let status = match self.status {
            Status::Up => StatusCode::OK,
            Status::Down => StatusCode::SERVICE_UNAVAILABLE,
        };
        (status, Json(self)).into_response()
    }
}

pub(super) fn liveness() -> Endpoint {
    Endpoint::new((), |(), _| async { Condition::new(true) })
}

pub(super) fn readiness(health: &Arc<Health>) -> Endpoint {
    Endpoint::new(Arc::clone(health), |health, _| async move {
        let results = health.results().await;
        Condition::new(results.is_ok_and(|results| results.values().all(Result::is_ok)))
    })
}

pub(super) fn health(health: &Arc<Health>) -> Endpoint {
    Endpoint::new(Arc::clone(health), |health, request| async move {
        let is_local = access::is_local(&request);
        let condition = |failure: Option<String>| Condition {
            reason: failure.clone().filter(|_| is_local),
            ..Condition::new(failure.is_none())
        };
        match health.results().await {
            Err(state) => condition(Some(format!("the application is {state}"))),
            Ok(results) => Condition {
                checks: (results.iter())
                    .map(|(name, result)| (name.clone(), condition(result.clone().err())))
                    .collect(),
                ..Condition::new(results.values().all(Result::is_ok))
            },
        }
    })
}

pub(super) fn info(management: &Management) -> Endpoint {
    #[derive(Clone, Serialize)]
    struct Info {
        name: &'static str,
        version: &'static str,
    }
    let info = Info {
        name: management.name,
        version: management.version,
    };
    Endpoint::new(info, |info, _| async { Json(info) })
}

pub(super) fn metrics(registry: Registry) -> Endpoint {
    Endpoint::new(Arc::new(registry), |registry, _| async move {
        let mut text = String::new();
        prometheus_text::encode(&mut text, &registry).map_err(Problem::internal)?;
        Ok::<_, Problem>(([(CONTENT_TYPE, prometheus_text::CONTENT_TYPE)], text))
    })
}

pub(super) fn configprops(settings: &Settings) -> Endpoint {
    #[derive(Serialize)]
    struct Property {
        value: Option<String>,
        source: String,
    }
    // The report is made for each request, since a lazy bean may have read its settings by then.
    Endpoint::new(settings.clone(), |settings, _| async move {
        let properties = settings.report().into_iter().map(|entry| {
            let value = match &entry.value {
                ReportedValue::Unset => None,
                ReportedValue::Visible(text) => Some(redaction::setting(entry.key, text)),
                _ => Some(redaction::REDACTED.to_owned()),
            };
            let source = entry.source.to_string();
            (entry.key, Property { value, source })
        });
        Json(properties.collect::<BTreeMap<_, _>>())
    })
}

pub(super) fn openapi(document: &'static str) -> Endpoint {
    Endpoint::new(document, |document, _| async move {
        ([(CONTENT_TYPE, "application/json")], document)
    })
}

pub(super) fn modules(modules: &'static [DeclaredModule]) -> Endpoint {
    #[derive(Clone, Serialize)]
    struct Report {
        modules: &'static [DeclaredModule],
    }
    Endpoint::new(Report { modules }, |report, _| async { Json(report) })
}
