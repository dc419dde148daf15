use std::{
    fmt,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
    },
};

use futures_util::future::BoxFuture;

use super::{Registry, Role, Scope, Store, Tenure};
use crate::{
    BeanError, Cause, Cleanup, Provider, handles::Instance, lifecycle::Bean, synchronization::lock,
};

/// How long an instance of a bean that is not a singleton lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lifetime {
    /// A new instance for each acquisition, until its lease ends.
    Prototype,
    /// One instance for each [`Scope`].
    Request,
    /// One instance for each session key.
    Session,
}

pub(crate) type Factory =
    Box<dyn Fn(Owner) -> BoxFuture<'static, Result<Instance, Cause>> + Send + Sync>;

/// How to build one bean on use.
pub(crate) struct Recipe {
    pub(super) bean: Bean,
    pub(super) factory: Factory,
    /// `None` for a lazy singleton.
    lifetime: Option<Lifetime>,
    key: u64,
    /// The stores that hold this bean alone: its leases, or the lazy singleton's one.
    stores: Arc<Registry>,
}

/// Keys are unique across applications, so a scope cannot mistake another's bean for its own.
fn unique_key() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Recipe {
    pub(crate) fn new(
        bean: Bean,
        lifetime: Option<Lifetime>,
        factory: Factory,
        stores: Arc<Registry>,
    ) -> Arc<Self> {
        Arc::new(Self {
            bean,
            factory,
            lifetime,
            key: unique_key(),
            stores,
        })
    }

    /// Where a store keeps the instance. A prototype never finds an earlier one.
    pub(super) fn key(&self) -> u64 {
        match self.lifetime {
            Some(Lifetime::Prototype) => unique_key(),
            _ => self.key,
        }
    }

    /// Gives an instance and, if it is a prototype, the ownership of it.
    pub(crate) async fn lease(
        self: &Arc<Self>,
        scope: Option<&Scope>,
    ) -> Result<(Instance, Option<Tenure>), BeanError> {
        let request = scope.map(Scope::store);
        if self.lifetime == Some(Lifetime::Prototype) {
            let tenure = Tenure(self.stores.open(Role::Single));
            return Ok((tenure.0.instance(self, request).await?, Some(tenure)));
        }
        let home = request.ok_or(BeanError::NoScope {
            bean: self.bean.name,
        })?;
        Ok((self.resolve(home, request).await?, None))
    }

    /// Gives an instance to something that lives in `home`, on behalf of `request`.
    pub(crate) async fn resolve(
        self: &Arc<Self>,
        home: &Arc<Store>,
        request: Option<&Arc<Store>>,
    ) -> Result<Instance, BeanError> {
        let bean = self.bean.name;
        match (self.lifetime, &home.role, request) {
            (None | Some(Lifetime::Prototype), _, _) => home.instance(self, request).await,
            (Some(Lifetime::Session), Role::Session, _) => home.instance(self, None).await,
            (_, _, None) => Err(BeanError::NoScope { bean }),
            (Some(Lifetime::Request), _, Some(store)) => store.instance(self, request).await,
            // A session outlives the request, so its beans get no way back to it.
            (Some(Lifetime::Session), _, Some(store)) => {
                store.session(bean)?.instance(self, None).await
            }
        }
    }
}

/// What the constructor of a lazy or scoped bean builds for.
pub struct Owner {
    pub(super) home: Arc<Store>,
    pub(super) request: Option<Arc<Store>>,
    pub(super) cleanups: Arc<Mutex<Vec<Cleanup>>>,
}

impl Owner {
    /// Registers a cleanup for the instance. It runs at once if the constructor goes on to fail.
    pub fn on_cleanup(&self, cleanup: Cleanup) {
        lock(&self.cleanups).push(cleanup);
    }

    /// Gives a bean of the same request or session, or a prototype that lives as long as the
    /// instance being built.
    pub async fn resolve<T: ?Sized + Send + Sync + 'static>(
        &self,
        provider: &Provider<T>,
    ) -> Result<Arc<T>, BeanError> {
        provider.resolve(&self.home, self.request.as_ref()).await
    }
}

impl fmt::Debug for Owner {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Owner").finish_non_exhaustive()
    }
}
