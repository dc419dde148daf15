//! The Spicekit compiler: annotations in, a checked model and a generation plan out.

pub mod diagnostic;
pub mod manifest;
pub mod plan;
