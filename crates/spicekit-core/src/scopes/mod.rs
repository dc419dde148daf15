//! Beans that are built on use: lazy singletons, prototypes, and request and session beans.
//!
//! A [`Recipe`] says how to build such a bean, and a [`Store`] owns instances and their cleanups.
//! The four kinds differ only in which store an instance goes to: the lazy singleton's own, a
//! lease's, a request's or a session's. Every open store is listed in a [`Registry`], through
//! which a stopping application finds and closes it.

mod recipe;
mod registry;
mod scope;
mod sessions;
mod store;

pub(crate) use recipe::{Factory, Recipe};
pub use recipe::{Lifetime, Owner};
pub(crate) use registry::Registry;
pub use scope::{Scope, Scopes};
pub use sessions::SessionKey;
pub(crate) use sessions::SessionLimits;
pub(crate) use store::{Role, Store, Tenure};
