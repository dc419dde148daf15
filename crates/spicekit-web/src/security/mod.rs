//! Authorization: who is calling, and what a route requires of them.
//!
//! Authentication is middleware, which puts a [`Principal`] into the request's extensions.

mod address_check;
mod policy;
mod principal;

pub(crate) use address_check::{AddressCheck, check_address};
pub use policy::Policy;
pub use principal::Principal;
