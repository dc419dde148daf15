//! Collects an application's routes, and the handle that the application keeps.

use std::{
    collections::BTreeMap,
    fmt,
    net::SocketAddr,
    sync::{Arc, OnceLock},
};

use axum::Router;
use spicekit_core::wiring::{Assembly, Cause};

use crate::{
    Middleware, Route, SessionKeys, TestClient,
    listener::Listener,
    observation::Audience,
    pipeline::Layers,
    request_scope::ScopeOpener,
    routing,
    settings::{self, ADDRESS},
};

/// The routes of an application under construction. Generated code fills and installs it.
#[derive(Default)]
pub struct Server {
    routes: Vec<Route>,
    routers: BTreeMap<String, Arc<Router>>,
    middleware: Vec<Arc<Middleware>>,
    pub(crate) audience: Audience,
    session_keys: Option<Arc<dyn SessionKeys>>,
}

impl Server {
    /// A server with no routes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a route.
    pub fn route(&mut self, route: Route) {
        self.routes.push(route);
    }

    /// Adds the application's middleware, outermost first.
    pub fn middleware(&mut self, middleware: Vec<Arc<Middleware>>) {
        self.middleware.extend(middleware);
    }

    /// Mounts axum routers beside the routes. Their names are for errors.
    pub fn routers(&mut self, routers: BTreeMap<String, Arc<Router>>) {
        self.routers.extend(routers);
    }

    /// Sets how scoped routes find a request's session.
    pub fn session_keys(&mut self, keys: Arc<dyn SessionKeys>) {
        self.session_keys = Some(keys);
    }

    /// Builds the router, and registers the listener as a service. Nothing is bound until start.
    ///
    /// # Errors
    ///
    /// A path is malformed, two routes or routers conflict, or a setting is not valid.
    pub fn install(self, assembly: &mut Assembly) -> Result<Http, Cause> {
        assembly.enter("http");
        let address = assembly.settings().get(ADDRESS)?;
        let opener = ScopeOpener {
            scopes: assembly.scopes(),
            session_keys: self.session_keys,
        };
        let defaults = settings::default_middleware(assembly)?;
        let layers = Layers::new(self.audience.into_observation(), defaults, &self.middleware);
        let http = Http {
            router: routing::router(self.routes, &self.routers, &layers, &opener)?,
            bound: Arc::default(),
        };
        let listener = Listener::new(address, http.router(), Arc::clone(&http.bound));
        assembly.service("http", listener);
        Ok(http)
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Server")
            .field("routes", &self.routes)
            .finish_non_exhaustive()
    }
}

/// An application's HTTP side, from `app.http()`.
#[derive(Clone, Debug)]
pub struct Http {
    router: Router,
    bound: Arc<OnceLock<SocketAddr>>,
}

impl Http {
    /// The router that the listener serves, to call or to mount elsewhere.
    pub fn router(&self) -> Router {
        self.router.clone()
    }

    /// The address that the listener was bound to, with the real port. `None` until it has started.
    pub fn local_address(&self) -> Option<SocketAddr> {
        self.bound.get().copied()
    }

    /// A client that calls the router without a socket, whether or not the listener has started.
    pub fn client(&self) -> TestClient {
        TestClient::new(self.router())
    }
}
