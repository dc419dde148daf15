//! The application's modules: what each owns, what it may use, and what it does use.

mod graph;

pub use graph::{Api, Edge, Interface, Module, ModuleGraph, Observed};
