//! A small shop. Start reading at [`orders::Checkout`], which uses everything else.
//!
//! The application lives in a library so that `tests/` can build it.

pub mod inventory;
pub mod money;
pub mod orders;
pub mod paging;
pub mod payments;
pub mod platform;
pub mod schema;
pub mod spicegen; // Written by `spice generate`, and committed.
