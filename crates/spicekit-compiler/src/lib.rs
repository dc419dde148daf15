//! The Spicekit compiler: annotations in, a checked model and a generation plan out.
//!
//! This crate is a part of the `spice` command. Its Rust API is internal, and any release may
//! change it.
//!
//! Data flows one way: program → annotations → catalog → graph → [`model`] → [`plan`]. Start at
//! [`Service`]. The compiler never prints, exits, changes the source tree or runs application code.

mod annotations;
mod catalog;
pub mod codes;
mod context;
mod defaults;
pub mod diagnostic;
pub mod editor;
mod graph;
mod identifiers;
mod kept_programs;
mod known;
mod literal;
pub mod manifest;
mod membership;
pub mod model;
pub mod modules;
mod openapi;
mod phrases;
pub mod plan;
mod service;
pub mod site;
mod stacks;
mod target;
mod tools;

pub use annotations::descriptor::{Descriptor, Parameter, Template};
pub use annotations::listing::{AnnotationListing, AnnotationUse, ListedAnnotation};
pub use graph::selection;
pub use phrases::nearest;
pub use service::{Analysis, Application, Request, Service};
pub use spicekit_source::{
    Cancellation, Cancelled, CargoError, Origin, Overlays, Package, Selection,
};
pub use spicekit_stack as stack;
pub use tools::{ToolFailure, ToolFailureKind, ToolHost, ToolRequest};
