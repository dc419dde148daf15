use std::{any::Any, sync::Arc};

/// A bean with its type erased, so that the code that builds and stores beans is compiled once.
/// It holds an `Arc<T>`, since `T` itself may be unsized.
pub(crate) type Instance = Arc<dyn Any + Send + Sync>;

/// Recovers a bean from its [`Instance`], as its own type or as a trait that it implements.
pub(crate) struct View<T: ?Sized>(Arc<Recover<T>>);

type Recover<T> = dyn Fn(&Instance) -> Arc<T> + Send + Sync;

impl<T: ?Sized + Send + Sync + 'static> View<T> {
    pub(crate) fn new() -> Self {
        Self(Arc::new(|instance| {
            let bean = instance.downcast_ref::<Arc<T>>();
            Arc::clone(bean.expect("a handle is made together with the factory of its type"))
        }))
    }

    pub(crate) fn map<U: ?Sized + 'static>(self, convert: fn(Arc<T>) -> Arc<U>) -> View<U> {
        View(Arc::new(move |instance| convert(self.of(instance))))
    }

    pub(crate) fn of(&self, instance: &Instance) -> Arc<T> {
        (self.0)(instance)
    }
}

impl<T: ?Sized> Clone for View<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}
