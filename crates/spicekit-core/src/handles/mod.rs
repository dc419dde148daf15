//! The ways to hold a bean.

mod error;
mod lazy;
mod provider;
mod slot;
mod view;

pub use error::BeanError;
pub use lazy::Lazy;
pub use provider::{Lease, Provider};
pub use slot::{Demand, Handle, Slot, follow, needs, pin, root};
pub(crate) use view::{Instance, View};
