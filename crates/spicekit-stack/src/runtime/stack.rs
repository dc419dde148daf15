//! An application's view of one Stack.

use std::{any::Any, fmt, marker::PhantomData, sync::Arc};

use super::{Address, ResourceHandle};
use crate::{Definition, Ref, RefError, RefKind};

/// What an application's beans inject to use the Stack that `stack!` declared as `S`.
pub struct Stack<S> {
    shared: Arc<StackBuilder>,
    marker: PhantomData<fn() -> S>,
}

/// Collects what a [`Stack`] offers.
#[must_use]
pub struct StackBuilder {
    definition: Arc<Definition>,
    address: Address,
    extensions: Vec<(&'static str, Offered)>,
    beans: Vec<Offered>,
}

/// A bean under one of its types.
struct Offered {
    name: &'static str,
    /// An `Arc<T>`, boxed once more because `T` may be a trait object.
    bean: Box<dyn Any + Send + Sync>,
}

/// A bean that a package gives to every agent on its Stack.
#[non_exhaustive]
pub struct Extension<T: ?Sized> {
    /// The package's id.
    pub package: &'static str,
    /// The bean's name.
    pub name: &'static str,
    /// The bean.
    pub bean: Arc<T>,
}

/// Begins a Stack's handle.
pub fn stack(definition: &Arc<Definition>, address: &Address) -> StackBuilder {
    StackBuilder {
        definition: Arc::clone(definition),
        address: address.clone(),
        extensions: Vec::new(),
        beans: Vec::new(),
    }
}

impl StackBuilder {
    /// Offers an agent extension as a `T`.
    pub fn extension<T: ?Sized + Send + Sync + 'static>(
        mut self,
        package: &'static str,
        name: &'static str,
        bean: Arc<T>,
    ) -> Self {
        self.extensions.push((
            package,
            Offered {
                name,
                bean: Box::new(bean),
            },
        ));
        self
    }

    /// Offers a bean as a `T`.
    pub fn bean<T: ?Sized + Send + Sync + 'static>(
        mut self,
        name: &'static str,
        bean: Arc<T>,
    ) -> Self {
        self.beans.push(Offered {
            name,
            bean: Box::new(bean),
        });
        self
    }

    /// Makes the handle.
    pub fn finish<S>(mut self) -> Stack<S> {
        let installations = &self.definition.installations;
        self.extensions.sort_by_key(|(package, offered)| {
            let index = installations
                .iter()
                .position(|installation| installation.id == *package)?;
            let names = &installations[index].agent_extensions;
            Some((index, names.iter().position(|name| name == offered.name)))
        });
        Stack {
            shared: Arc::new(self),
            marker: PhantomData,
        }
    }
}

impl Offered {
    fn get<T: ?Sized + 'static>(&self) -> Option<Arc<T>> {
        self.bean.downcast_ref().cloned()
    }
}

impl<S> Stack<S> {
    /// The compiled Stack.
    pub fn definition(&self) -> &Arc<Definition> {
        &self.shared.definition
    }

    /// Where its runtime runs.
    pub fn address(&self) -> &Address {
        &self.shared.address
    }

    /// The Ref to the one thing of this kind and id.
    pub fn resolve(&self, kind: RefKind, id: &str) -> Result<Ref, RefError> {
        self.shared.definition.resolve(kind, id)
    }

    /// The handle to a resource. Call it in a constructor, so that a wrong id stops start-up.
    pub fn resource<T: Send + Sync + 'static>(
        &self,
        id: &str,
    ) -> Result<ResourceHandle<T>, RefError> {
        Ok(self
            .shared
            .address
            .handle(self.resolve(RefKind::Resource, id)?))
    }

    /// This Stack's agent extensions that are a `T`, by dependency order and then manifest order.
    pub fn extensions<T: ?Sized + 'static>(&self) -> Vec<Extension<T>> {
        let extensions = self
            .shared
            .extensions
            .iter()
            .filter_map(|(package, offered)| {
                Some(Extension {
                    package,
                    name: offered.name,
                    bean: offered.get()?,
                })
            });
        extensions.collect()
    }

    /// The beans of a further Stack that are a `T`. Those of the application's main Stack are
    /// injected like any other.
    pub fn beans<T: ?Sized + 'static>(&self) -> Vec<Arc<T>> {
        self.shared.beans.iter().filter_map(Offered::get).collect()
    }

    /// The one bean of a further Stack that is a `T`.
    pub fn bean<T: ?Sized + 'static>(&self) -> Result<Arc<T>, NoSuchBean> {
        self.select(None)
    }

    /// The bean of a further Stack that is a `T` and has this name.
    pub fn bean_named<T: ?Sized + 'static>(&self, name: &str) -> Result<Arc<T>, NoSuchBean> {
        self.select(Some(name))
    }

    /// The same Stack without its marker, for code that works with any.
    pub fn erase(&self) -> Stack<()> {
        Stack {
            shared: Arc::clone(&self.shared),
            marker: PhantomData,
        }
    }

    fn select<T: ?Sized + 'static>(&self, name: Option<&str>) -> Result<Arc<T>, NoSuchBean> {
        let of_type = self
            .shared
            .beans
            .iter()
            .filter(|offered| offered.bean.is::<Arc<T>>());
        let named = of_type
            .clone()
            .filter(|offered| name.is_none_or(|name| name == offered.name));
        let mut found = named.filter_map(Offered::get);
        match (found.next(), found.next()) {
            (Some(bean), None) => Ok(bean),
            _ => Err(NoSuchBean {
                stack: self.shared.definition.id.clone(),
                type_name: std::any::type_name::<T>(),
                name: name.map(String::from),
                candidates: of_type.map(|offered| offered.name).collect(),
            }),
        }
    }
}

/// A Stack's handle has no bean that fits, or several.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NoSuchBean {
    stack: String,
    type_name: &'static str,
    name: Option<String>,
    candidates: Vec<&'static str>,
}

impl fmt::Display for NoSuchBean {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            stack,
            type_name,
            name,
            candidates,
        } = self;
        let names = crate::wording::list(candidates, "and");
        write!(formatter, "the Stack `{stack}` offers ")?;
        match name {
            _ if candidates.is_empty() => {
                write!(
                    formatter,
                    "no `{type_name}`; `spice stack` shows what it has"
                )
            }
            Some(name) => write!(formatter, "no `{type_name}` named `{name}`; it has {names}"),
            None => write!(
                formatter,
                "{names} as `{type_name}`; choose one with `bean_named`"
            ),
        }
    }
}

impl std::error::Error for NoSuchBean {}

impl<S> Clone for Stack<S> {
    fn clone(&self) -> Self {
        Self {
            shared: Arc::clone(&self.shared),
            marker: PhantomData,
        }
    }
}

impl<S> fmt::Debug for Stack<S> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.shared.fmt(formatter)
    }
}

impl fmt::Debug for StackBuilder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Stack")
            .field("id", &self.definition.id)
            .field("address", &self.address)
            .finish_non_exhaustive()
    }
}

impl<T: ?Sized> fmt::Debug for Extension<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Extension")
            .field("package", &self.package)
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}
