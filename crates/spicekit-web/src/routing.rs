//! Puts routes into an axum router, with errors where axum would panic.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    sync::Arc,
};

use axum::{
    Router,
    http::Method,
    routing::{MethodFilter, MethodRouter},
};

use crate::{
    Route,
    endpoint::Endpoint,
    mounting::{self, MountError},
    pipeline::Layers,
    request_scope::ScopeOpener,
};

#[derive(Debug, thiserror::Error)]
pub(crate) enum RouteError {
    #[error("cannot add the route {method} {path}: {reason}")]
    Route {
        method: Method,
        path: &'static str,
        reason: String,
    },
    #[error(transparent)]
    Mount(#[from] MountError),
}

pub(crate) fn router(
    routes: Vec<Route>,
    routers: &BTreeMap<String, Arc<Router>>,
    layers: &Layers,
    opener: &ScopeOpener,
) -> Result<Router, RouteError> {
    let claims = mounting::claims(&routes);
    let mut matcher = matchit::Router::new();
    let mut paths: BTreeMap<&str, (Vec<Method>, MethodRouter)> = BTreeMap::new();
    for route in routes {
        let layers = layers.for_route(&route);
        let refuse = |reason: String| RouteError::Route {
            method: route.method.clone(),
            path: route.path,
            reason,
        };
        let filter = MethodFilter::try_from(route.method.clone())
            .map_err(|_| refuse("the method is not a standard one".to_owned()))?;
        let (methods, handlers) = match paths.entry(route.path) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                reserve(&mut matcher, route.path).map_err(refuse)?;
                entry.insert((Vec::new(), MethodRouter::new().layer(layers.clone())))
            }
        };
        if methods.contains(&route.method) {
            return Err(refuse(
                "another route has the same method and path".to_owned(),
            ));
        }
        methods.push(route.method.clone());
        let endpoint = Endpoint::new(route, opener.clone());
        *handlers = std::mem::take(handlers).on_service(filter, layers.around(endpoint));
    }
    let router = paths
        .into_iter()
        .fold(Router::new(), |router, (path, (_, handlers))| {
            router.route(path, handlers)
        });
    Ok(mounting::mount(router, claims, routers, layers)?.with_state(()))
}

fn reserve(matcher: &mut matchit::Router<()>, path: &str) -> Result<(), String> {
    if !path.starts_with('/') {
        return Err("a path starts with `/`".to_owned());
    }
    if path
        .split('/')
        .any(|segment| segment.starts_with([':', '*']))
    {
        return Err("write a parameter as `{name}` or `{*rest}`".to_owned());
    }
    matcher.insert(path, ()).map_err(|error| match error {
        matchit::InsertError::Conflict { with } => format!("its path conflicts with {with}"),
        other => other.to_string(),
    })
}
