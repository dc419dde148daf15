//! The scope of request and session beans, from the request's start to its response's end.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use axum::{
    body::{Body, Bytes},
    extract::FromRequestParts,
    http::request::Parts,
};
use futures_util::{FutureExt, future::BoxFuture};
use http_body::{Frame, SizeHint};
use spicekit_core::{BeanError, Provider, Scope, Scopes, SessionKey};

use crate::Problem;

/// Tells which session a request belongs to. An application with session beans provides one.
///
/// Whoever can present a key gets that session's beans, so take it from something verified.
///
/// ```
/// use spicekit_core::SessionKey;
/// use spicekit_web::{SessionKeys, axum::http::request::Parts};
///
/// /// Left in the request by an authentication layer.
/// #[derive(Clone)]
/// struct SignedIn(String);
///
/// struct KeyByUser;
///
/// impl SessionKeys for KeyByUser {
///     fn key(&self, request: &Parts) -> Option<SessionKey> {
///         let SignedIn(user) = request.extensions.get()?;
///         Some(SessionKey::new(user.as_str()))
///     }
/// }
/// ```
pub trait SessionKeys: Send + Sync + 'static {
    /// The request's session, or `None` if it has none.
    fn key(&self, request: &Parts) -> Option<SessionKey>;
}

/// An extractor for the [`Scope`] of this request.
#[derive(Clone, Debug)]
pub struct RequestScope {
    scope: Scope,
    has_session_keys: bool,
}

impl RequestScope {
    /// Gives this request's, or its session's, instance of a bean.
    ///
    /// # Errors
    ///
    /// 400 if the bean needs a session and the request has none, 503 if there is no room for a new
    /// session, and 500 if the bean cannot be built.
    pub async fn resolve<T: ?Sized + Send + Sync + 'static>(
        &self,
        provider: &Provider<T>,
    ) -> Result<Arc<T>, Problem> {
        let bean = self.scope.resolve(provider).await;
        bean.map_err(|error| self.problem(error))
    }

    /// The scope itself, for `Provider::acquire_in` or to end the session.
    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    fn problem(&self, error: BeanError) -> Problem {
        // A request bean that holds a session bean fails for the reason that the session did.
        let mut innermost = &error;
        while let BeanError::Construction(failure) = innermost
            && let Some(inner) = failure.cause().and_then(|cause| cause.downcast_ref())
        {
            innermost = inner;
        }
        match innermost {
            // With no `SessionKeys` at all, the fault is the application's.
            BeanError::NoSessionKey { .. } if self.has_session_keys => {
                Problem::bad_request("this route needs a session, and the request has none")
            }
            BeanError::SessionsFull { .. } | BeanError::Stopped { .. } => innermost.clone().into(),
            _ => error.into(),
        }
    }
}

impl<S: Send + Sync> FromRequestParts<S> for RequestScope {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _state: &S) -> Result<Self, Problem> {
        let scope = parts.extensions.get().cloned();
        scope.ok_or_else(|| {
            Problem::internal("the handler takes a `RequestScope`, but its route is not scoped")
        })
    }
}

#[derive(Clone)]
pub(crate) struct ScopeOpener {
    pub(crate) scopes: Scopes,
    pub(crate) session_keys: Option<Arc<dyn SessionKeys>>,
}

impl ScopeOpener {
    pub(crate) fn open(&self, request: &mut Parts) -> ScopeGuard {
        let key = self
            .session_keys
            .as_ref()
            .and_then(|keys| keys.key(request));
        let scope = self.scopes.open(key);
        request.extensions.insert(RequestScope {
            scope: scope.clone(),
            has_session_keys: self.session_keys.is_some(),
        });
        ScopeGuard(Some(Box::pin(async move {
            // The scope logs its own failures, and the response is past changing.
            let _ = scope.close().await;
        })))
    }
}

/// Closes a scope, even if the handler has kept a clone of it.
pub(crate) struct ScopeGuard(Option<BoxFuture<'static, ()>>);

impl ScopeGuard {
    pub(crate) fn close_after(self, body: Body) -> Body {
        Body::new(ScopedBody {
            body: Some(body),
            scope: self,
        })
    }

    fn poll_close(&mut self, context: &mut Context<'_>) -> Poll<()> {
        if let Some(closing) = &mut self.0 {
            ready!(closing.poll_unpin(context));
            self.0 = None;
        }
        Poll::Ready(())
    }
}

impl Drop for ScopeGuard {
    fn drop(&mut self) {
        // The first poll hands the cleanups to a task that the application waits for on stop.
        self.0.take().map(FutureExt::now_or_never);
    }
}

/// A response body that keeps its scope open, since a stream may still be using the beans.
///
/// Whoever reads it to the end also waits for the cleanups. Hyper drops a body of known length
/// after its last byte, so there they run after the response.
struct ScopedBody {
    body: Option<Body>,
    scope: ScopeGuard,
}

impl http_body::Body for ScopedBody {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        if let Some(body) = &mut self.body {
            match ready!(Pin::new(body).poll_frame(context)) {
                Some(frame) => return Poll::Ready(Some(frame)),
                None => self.body = None,
            }
        }
        self.scope.poll_close(context).map(|()| None)
    }

    fn is_end_stream(&self) -> bool {
        self.body.as_ref().is_none_or(Body::is_end_stream)
    }

    fn size_hint(&self) -> SizeHint {
        let body = self.body.as_ref();
        body.map_or(SizeHint::with_exact(0), Body::size_hint)
    }
}
