use std::{any::type_name, fmt, sync::Arc};

use super::{BeanError, View};
use crate::{
    Cause, Failure, Operation, Outcome,
    lifecycle::Bean,
    scopes::{Recipe, Store},
};

/// A singleton that is built on first use. Clones share the one instance.
///
/// ```
/// use std::sync::Arc;
/// use spicekit_core::{BeanError, Lazy};
///
/// struct Index(Vec<String>);
///
/// async fn size(index: &Lazy<Index>) -> Result<usize, BeanError> {
///     Ok(index.get().await?.0.len())
/// }
///
/// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), BeanError> {
/// let index = Lazy::ready(Arc::new(Index(vec!["pepper".into()])));
/// assert_eq!(size(&index).await?, 1);
/// # Ok(()) }
/// ```
pub struct Lazy<T: ?Sized>(Source<T>);

enum Source<T: ?Sized> {
    Ready(Arc<T>),
    Failed(BeanError),
    Deferred(Arc<Store>, Arc<Recipe>, View<T>),
}

impl<T: ?Sized> Lazy<T> {
    /// A handle to a bean that already exists.
    pub fn ready(bean: Arc<T>) -> Self {
        Self(Source::Ready(bean))
    }

    /// A handle whose every use fails with `cause`.
    #[doc(hidden)]
    pub fn failed(name: &'static str, cause: impl Into<Cause>) -> Self {
        let failure = Failure::new(
            Bean::named(name),
            Operation::Construct,
            Outcome::Failed,
            Some(cause.into()),
        );
        Self(Source::Failed(BeanError::Construction(Box::new(failure))))
    }
}

impl<T: ?Sized + Send + Sync + 'static> Lazy<T> {
    pub(crate) fn deferred(store: Arc<Store>, recipe: Arc<Recipe>) -> Self {
        Self(Source::Deferred(store, recipe, View::new()))
    }

    /// The bean, built now if this is its first use.
    ///
    /// Concurrent callers share one attempt, which goes on even if they are all dropped. After a
    /// failure, the next caller tries again.
    pub async fn get(&self) -> Result<Arc<T>, BeanError> {
        match &self.0 {
            Source::Ready(bean) => Ok(Arc::clone(bean)),
            Source::Failed(error) => Err(error.clone()),
            Source::Deferred(store, recipe, view) => {
                Ok(view.of(&store.instance(recipe, None).await?))
            }
        }
    }

    /// The same instance as another type, usually a trait that it implements.
    pub fn map<U: ?Sized + 'static>(self, convert: fn(Arc<T>) -> Arc<U>) -> Lazy<U> {
        Lazy(match self.0 {
            Source::Ready(bean) => Source::Ready(convert(bean)),
            Source::Failed(error) => Source::Failed(error),
            Source::Deferred(store, recipe, view) => {
                Source::Deferred(store, recipe, view.map(convert))
            }
        })
    }
}

impl<T: ?Sized> Clone for Lazy<T> {
    fn clone(&self) -> Self {
        Self(match &self.0 {
            Source::Ready(bean) => Source::Ready(Arc::clone(bean)),
            Source::Failed(error) => Source::Failed(error.clone()),
            Source::Deferred(store, recipe, view) => {
                Source::Deferred(Arc::clone(store), Arc::clone(recipe), view.clone())
            }
        })
    }
}

impl<T: ?Sized> fmt::Debug for Lazy<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Lazy<{}>", type_name::<T>())
    }
}
