//! The way of a request from axum's router to its handler.
//!
//! Axum matches the path first, so that every layer can see the matched route. Each thing that it
//! can match (a route, a mounted router's handler, a 404 or a 405) is a [`Pipeline`], which runs
//! observation, the default middleware, the application's middleware, and then its target.
//!
//! The application's middleware is one chain for all pipelines. A pipeline puts itself into the
//! request's extensions, and the end of the chain takes it out to find the target.

use std::{
    convert::Infallible,
    future::ready,
    sync::Arc,
    task::{Context, Poll},
};

use axum::{
    extract::Request,
    response::{IntoResponse, Response},
};
use futures_util::{
    FutureExt,
    future::{BoxFuture, Either, NeverError},
};
use tower::{Layer, Service};

use crate::{
    DefaultMiddleware, Inner, Middleware, Problem, ProtectedFuture, Route,
    endpoint::{Endpoint, Responding},
    middleware::BoxedResponding,
};

/// The outermost layer. It calls [`Pipeline::run`] for the response.
pub(crate) type Observation =
    Arc<dyn Fn(Request, &Pipeline) -> BoxFuture<'static, Response> + Send + Sync>;

/// What stands between the router and every handler.
#[derive(Clone)]
pub(crate) struct Layers {
    observation: Option<Observation>,
    defaults: DefaultMiddleware,
    middleware: Option<Inner>,
}

impl Layers {
    pub(crate) fn new(
        observation: Option<Observation>,
        defaults: DefaultMiddleware,
        middleware: &[Arc<Middleware>],
    ) -> Self {
        let innermost_first = middleware.iter().rev();
        let chain = innermost_first.fold(Inner::new(end_of_chain), |inner, next| next.wrap(inner));
        Self {
            observation,
            defaults,
            middleware: (!middleware.is_empty()).then_some(chain),
        }
    }

    pub(crate) fn without_middleware(&self) -> Self {
        Self {
            middleware: None,
            ..self.clone()
        }
    }

    pub(crate) fn for_route(&self, route: &Route) -> Self {
        match route.skips_middleware {
            true => self.without_middleware(),
            false => self.clone(),
        }
    }

    pub(crate) fn around(&self, endpoint: Endpoint) -> Pipeline {
        Pipeline(Arc::new((self.clone(), Target::Route(endpoint))))
    }
}

impl Layer<axum::routing::Route> for Layers {
    type Service = Pipeline;

    fn layer(&self, service: axum::routing::Route) -> Pipeline {
        Pipeline(Arc::new((self.clone(), Target::Axum(service))))
    }
}

enum Target {
    Route(Endpoint),
    Axum(axum::routing::Route),
}

type Reaching = Either<Responding, BoxedResponding>;

#[derive(Clone)]
pub(crate) struct Pipeline(Arc<(Layers, Target)>);

impl Pipeline {
    /// The generated route that was matched. A mounted router, a 404 and a 405 have none.
    pub(crate) fn route(&self) -> Option<&Route> {
        match &self.0.1 {
            Target::Route(endpoint) => Some(&endpoint.route),
            Target::Axum(_) => None,
        }
    }

    /// Runs everything inside observation. It does not panic, and the future borrows nothing.
    pub(crate) fn run(&self, request: Request) -> ProtectedFuture<Reaching> {
        let (layers, _) = &*self.0;
        let start = |mut request: Request| match &layers.middleware {
            None => self.reach_target(request),
            Some(chain) => {
                request.extensions_mut().insert(self.clone());
                Either::Right(chain.respond(request))
            }
        };
        layers.defaults.protect(request, start)
    }

    fn reach_target(&self, request: Request) -> Reaching {
        match &self.0.1 {
            Target::Route(endpoint) => Either::Left(endpoint.respond(request)),
            Target::Axum(service) => Either::Right(Box::pin(service.clone().call(request))),
        }
    }
}

/// Makes the target's failures problems here too, so that middleware sees what the client will.
fn end_of_chain(mut request: Request) -> BoxedResponding {
    let Some(pipeline) = request.extensions_mut().remove::<Pipeline>() else {
        let problem = Problem::internal("a middleware dropped the request's extensions");
        return Box::pin(ready(Ok(problem.into_response())));
    };
    let meter = request.extensions().get().cloned();
    let start = || pipeline.reach_target(request);
    Box::pin(ProtectedFuture::start(meter, None, start))
}

impl Service<Request> for Pipeline {
    type Response = Response;
    type Error = Infallible;
    type Future = Either<ProtectedFuture<Reaching>, NeverError<BoxFuture<'static, Response>>>;

    fn poll_ready(&mut self, _context: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request) -> Self::Future {
        match &self.0.0.observation {
            None => Either::Left(self.run(request)),
            Some(observe) => Either::Right(observe(request, self).never_error()),
        }
    }
}
