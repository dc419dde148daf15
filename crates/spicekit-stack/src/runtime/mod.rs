//! What runs: supervised resources, and the handles that beans inject.
//!
//! Each start of a [`Runtime`] makes a slot for every resource and attaches the slots to an
//! [`Address`]. A supervisor task runs the resource and keeps its slot up to date. Readers only
//! ever hold the address, so they see whichever runtime is behind it, and a resource's bean can
//! depend on the address although the runtime depends on that bean.

mod address;
mod application;
mod handle;
mod installed;
mod owner;
mod resource;
mod slot;
mod stack;
mod status;
mod supervisor;

pub use address::Address;
pub use application::{address, runtime};
pub use handle::ResourceHandle;
pub use installed::{Installed, installed};
pub use owner::{Runtime, RuntimeBuilder};
pub use resource::{Resource, ResourceContext, Running, Supervision};
pub use stack::{Extension, NoSuchBean, Stack, StackBuilder, stack};
pub use status::{Event, Exit, ResourceError, ResourceStatus, RuntimeError, Status};

/// Locks a mutex whose value is whole between any two statements, so that poison means nothing.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}
