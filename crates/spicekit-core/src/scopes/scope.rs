use std::{fmt, sync::Arc};

use super::{
    Registry, Role, SessionKey, SessionLimits, Store, Tenure,
    sessions::{SessionLink, Sessions},
};
use crate::{BeanError, Error, Failure, Provider, lifecycle::Supervisor};

/// Opens an application's request scopes, and ends its sessions.
#[derive(Clone)]
pub struct Scopes {
    requests: Arc<Registry>,
    sessions: Arc<Sessions>,
}

impl Scopes {
    pub(crate) fn new(supervisor: &Arc<Supervisor>, limits: SessionLimits) -> Self {
        Self {
            requests: Registry::new(supervisor),
            sessions: Sessions::new(supervisor, limits),
        }
    }

    /// Opens the scope of one request, or of any other unit of work. Scopes with equal keys share
    /// their session beans.
    pub fn open(&self, session: Option<SessionKey>) -> Scope {
        let link = session.map(|key| SessionLink::new(Arc::clone(&self.sessions), key));
        Scope(Arc::new(Tenure(self.requests.open(Role::Request(link)))))
    }

    /// Ends a session, so that its key starts a new one. Its beans are cleaned up now or, if
    /// requests are using them, when the last of those closes.
    pub async fn end_session(&self, key: &SessionKey) -> Result<(), Error> {
        self.sessions.end(key).await
    }

    /// How many sessions there are.
    pub fn session_count(&self) -> usize {
        self.sessions.count()
    }

    pub(crate) async fn close(&self) -> Vec<Failure> {
        let mut failures = self.requests.close().await;
        failures.extend(self.sessions.close().await);
        failures
    }
}

impl fmt::Debug for Scopes {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Scopes").finish_non_exhaustive()
    }
}

/// One request: it holds one instance of each request bean, and leads to the session's beans.
///
/// Clones are the same scope. Dropping the last one closes it in the background.
#[derive(Clone)]
pub struct Scope(Arc<Tenure>);

impl Scope {
    /// Gives this scope's instance of a bean. A prototype is built anew, and cleaned up with the
    /// scope.
    pub async fn resolve<T: ?Sized + Send + Sync + 'static>(
        &self,
        provider: &Provider<T>,
    ) -> Result<Arc<T>, BeanError> {
        provider.resolve(self.store(), Some(self.store())).await
    }

    /// Ends this scope's session, if it has one, as [`Scopes::end_session`] does.
    pub async fn end_session(&self) -> Result<(), Error> {
        match &self.store().role {
            Role::Request(Some(link)) => link.end().await,
            _ => Ok(()),
        }
    }

    /// Runs the cleanups of the request beans in reverse order, and lets go of the session.
    /// Failures are also logged, and every call returns the same ones.
    pub async fn close(&self) -> Result<(), Error> {
        self.0.end().await
    }

    pub(super) fn store(&self) -> &Arc<Store> {
        &self.0.0
    }
}

impl fmt::Debug for Scope {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Scope").finish_non_exhaustive()
    }
}
