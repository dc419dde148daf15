//! A support agent for several shops. Start reading at [`support`].
//!
//! The application lives in a library so that `tests/` can build it.

pub mod customer;
pub mod http;
pub mod orders;
pub mod refunds;
pub mod spicegen; // Written by `spice generate`, and committed.
pub mod support;
pub mod tools;
