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
    Management, Middleware, Route, SessionKeys, TestClient,
    listener::Listener,
    management,
    observation::Audience,
    pipeline::Layers,
    request_scope::ScopeOpener,
    routing,
    settings::{self, ADDRESS, ConnectionLimits},
};

/// The routes of an application under construction. Generated code fills and installs it.
#[derive(Default)]
pub struct Server {
    routes: Vec<Route>,
    routers: BTreeMap<String, Arc<Router>>,
    middleware: Vec<Arc<Middleware>>,
    pub(crate) audience: Audience,
    pub(crate) management: Option<Management>,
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
    pub fn install(mut self, assembly: &mut Assembly) -> Result<Http, Cause> {
        assembly.enter("http");
        let address = assembly.settings().get(ADDRESS)?;
        let plan = self.install_management(assembly)?;
        crate::security::check_address(&self.middleware, address)?;
        let opener = ScopeOpener {
            scopes: assembly.scopes(),
            session_keys: self.session_keys,
        };
        let defaults = settings::default_middleware(assembly)?;
        let layers = Layers::new(self.audience.into_observation(), defaults, &self.middleware);
        let limits = ConnectionLimits::read(assembly)?;
        let listen = |address, router| Listener::new(address, router, limits, plan.shutdown_delay);
        let is_unused =
            plan.separate.is_some() && self.routes.is_empty() && self.routers.is_empty();
        let router = routing::router(self.routes, &self.routers, &layers, &opener)?;
        let listener = listen((ADDRESS, address), router.clone());
        let mut http = Http {
            management_router: router.clone(),
            management_bound: listener.bound(),
            router,
            bound: listener.bound(),
        };
        if !is_unused {
            crate::middleware_start::register(assembly, &self.middleware);
            assembly.service("http", listener);
        }
        if let Some((address, routes)) = plan.separate {
            let layers = layers.without_middleware();
            http.management_router = routing::router(routes, &BTreeMap::new(), &layers, &opener)?;
            let listener = listen(
                (management::ADDRESS, address),
                http.management_router.clone(),
            );
            http.management_bound = listener.bound();
            assembly.monitor("management", listener);
        }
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
    management_router: Router,
    management_bound: Arc<OnceLock<SocketAddr>>,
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

    /// Like [`local_address`](Self::local_address), for wherever the management endpoints are.
    pub fn management_address(&self) -> Option<SocketAddr> {
        self.management_bound.get().copied()
    }

    /// Like [`client`](Self::client), for wherever the management endpoints are.
    pub fn management_client(&self) -> TestClient {
        TestClient::new(self.management_router.clone())
    }
}
