//! The Stack through its public interface.

mod application;
mod digests;
mod forms;
mod packages;
mod refs;
mod rules;
mod runtime;
