//! Authorization: who is calling, and what a route requires of them.
//!
//! Authentication is middleware, which puts a [`Principal`] into the request's extensions.

mod policy;
mod principal;

pub use policy::Policy;
pub use principal::Principal;
