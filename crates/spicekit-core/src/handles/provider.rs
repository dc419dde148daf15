use std::{any::type_name, fmt, ops::Deref, sync::Arc};

use super::{BeanError, Lazy, View};
use crate::{
    Error, Scope,
    scopes::{Recipe, Store, Tenure},
};

/// Acquires a prototype, request or session bean. It is how a singleton reaches a bean with a
/// shorter life than its own.
///
/// ```
/// use std::sync::Arc;
/// use spicekit_core::{Cause, Provider};
///
/// struct Workspace(String);
///
/// async fn render(workspaces: &Provider<Workspace>) -> Result<String, Cause> {
///     let workspace = workspaces.acquire().await?;
///     let page = format!("rendered in {}", workspace.0);
///     workspace.release().await?;
///     Ok(page)
/// }
///
/// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), Cause> {
/// let workspaces = Provider::shared(Arc::new(Workspace("memory".into())));
/// assert_eq!(render(&workspaces).await?, "rendered in memory");
/// # Ok(()) }
/// ```
pub struct Provider<T: ?Sized>(Source<T>);

enum Source<T: ?Sized> {
    Singleton(Lazy<T>),
    Scoped(Arc<Recipe>, View<T>),
}

impl<T: ?Sized> Provider<T> {
    /// A provider that always gives this instance, and never cleans it up.
    pub fn shared(bean: Arc<T>) -> Self {
        Self::from_lazy(Lazy::ready(bean))
    }

    /// A provider that always gives the lazy singleton.
    pub fn from_lazy(bean: Lazy<T>) -> Self {
        Self(Source::Singleton(bean))
    }
}

impl<T: ?Sized + Send + Sync + 'static> Provider<T> {
    pub(crate) fn scoped(recipe: Arc<Recipe>) -> Self {
        Self(Source::Scoped(recipe, View::new()))
    }

    /// Builds a prototype. A request or session bean needs [`acquire_in`](Self::acquire_in).
    pub async fn acquire(&self) -> Result<Lease<T>, BeanError> {
        self.lease(None).await
    }

    /// Gives the scope's instance of a request or session bean, or builds a prototype.
    pub async fn acquire_in(&self, scope: &Scope) -> Result<Lease<T>, BeanError> {
        self.lease(Some(scope)).await
    }

    /// The same instances as another type, usually a trait that they implement.
    pub fn map<U: ?Sized + 'static>(self, convert: fn(Arc<T>) -> Arc<U>) -> Provider<U> {
        Provider(match self.0 {
            Source::Singleton(bean) => Source::Singleton(bean.map(convert)),
            Source::Scoped(recipe, view) => Source::Scoped(recipe, view.map(convert)),
        })
    }

    async fn lease(&self, scope: Option<&Scope>) -> Result<Lease<T>, BeanError> {
        let (bean, tenure) = match &self.0 {
            Source::Singleton(bean) => (bean.get().await?, None),
            Source::Scoped(recipe, view) => {
                let (instance, tenure) = recipe.lease(scope).await?;
                (view.of(&instance), tenure)
            }
        };
        Ok(Lease {
            bean,
            tenure,
            _scope: scope.cloned(),
        })
    }

    /// Gives the bean to something that lives in `home`.
    pub(crate) async fn resolve(
        &self,
        home: &Arc<Store>,
        request: Option<&Arc<Store>>,
    ) -> Result<Arc<T>, BeanError> {
        match &self.0 {
            Source::Singleton(bean) => bean.get().await,
            Source::Scoped(recipe, view) => Ok(view.of(&recipe.resolve(home, request).await?)),
        }
    }
}

impl<T: ?Sized> Clone for Provider<T> {
    fn clone(&self) -> Self {
        Self(match &self.0 {
            Source::Singleton(bean) => Source::Singleton(bean.clone()),
            Source::Scoped(recipe, view) => Source::Scoped(Arc::clone(recipe), view.clone()),
        })
    }
}

impl<T: ?Sized> fmt::Debug for Provider<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Provider<{}>", type_name::<T>())
    }
}

/// A bean acquired from a [`Provider`].
///
/// The lease of a prototype owns it: [`release`](Self::release) cleans it up, and dropping the
/// lease does so in the background. Other beans belong to their scope or to the application.
pub struct Lease<T: ?Sized> {
    bean: Arc<T>,
    tenure: Option<Tenure>,
    /// Keeps the scope from closing by being dropped while its bean is in use.
    _scope: Option<Scope>,
}

impl<T: ?Sized> Lease<T> {
    /// Runs a prototype's cleanups in reverse order, and reports those that fail.
    pub async fn release(self) -> Result<(), Error> {
        drop(self.bean);
        match self.tenure {
            Some(tenure) => tenure.end().await,
            None => Ok(()),
        }
    }

    /// The bean as an `Arc`. Holding it does not put off the cleanup.
    pub fn to_arc(lease: &Self) -> Arc<T> {
        Arc::clone(&lease.bean)
    }
}

impl<T: ?Sized> Deref for Lease<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.bean
    }
}

impl<T: ?Sized> fmt::Debug for Lease<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Lease<{}>", type_name::<T>())
    }
}
