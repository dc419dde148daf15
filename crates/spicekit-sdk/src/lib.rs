//! Descriptors that declare Spicekit annotations.
//!
//! An annotation is a re-export of one of Spicekit's macros with a [`Definition`] beside it, named
//! like the re-export in upper case. The compiler reads that constant without running anything, so
//! it must be a plain literal.
//!
//! ```
//! use spicekit_sdk::{Definition, Field, Kind, Source, Target, Template};
//!
//! // Beside `pub use spicekit::inert as audited;`:
//! /// Gives a bean the qualifier `audited`.
//! pub const AUDITED: Definition = Definition {
//!     targets: &[Target::Struct, Target::Impl, Target::Function],
//!     contributes: &[Template {
//!         kind: Kind::BeanMetadata,
//!         fields: &[Field { name: "qualifier", value: Source::Text("audited") }],
//!     }],
//!     ..Definition::DEFAULT
//! };
//! ```

#![warn(missing_debug_implementations)]

mod definition;
pub mod fields;
mod handler;
mod kind;
#[cfg(feature = "tool")]
pub mod tool;

pub use definition::{Argument, Definition, Field, Source, Target, Template, ValueKind};
pub use handler::{Handler, HandlerId};
pub use kind::Kind;
