//! The Stack: packages that are installed by name, checked as a set, and named by [`Ref`]s.
//!
//! A package declares a [`Package`]. [`compile`] applies the rules to a [`Declaration`] and gives
//! a [`Definition`]; the compiler and [`conformance`] both call it. The feature `runtime` adds
//! what runs: supervised resources, and the handles that beans inject.
//!
//! ```
//! use spicekit_stack::{Dependency, Package, Provides, conformance};
//!
//! const STORE: Package = Package {
//!     id: "store",
//!     version: "1.2.0",
//!     provides: &[Provides::Service("storage")],
//!     ..Package::DEFAULT
//! };
//! const MEMORY: Package = Package {
//!     id: "memory",
//!     version: "0.1.0",
//!     requires: &[Dependency::Service("storage")],
//!     ..Package::DEFAULT
//! };
//!
//! let stack = conformance([MEMORY, STORE])?;
//! assert_eq!(stack.installations[0].id, "store");
//! assert!(conformance([MEMORY]).is_err());
//! # Ok::<(), spicekit_stack::Report>(())
//! ```

#![warn(missing_debug_implementations)]

mod conformance;
mod declaration;
mod definition;
mod digest;
mod fault;
mod manifest;
mod package;
mod reference;
mod rules;
#[cfg(feature = "runtime")]
mod runtime;
mod value;
#[doc(hidden)]
pub mod wiring;
mod wording;

pub use conformance::{Report, conformance, verify_installable};
pub use declaration::{Declaration, Install, Written, WrittenArgument, WrittenForm};
pub use definition::{Definition, FormValues, Identity, Installation, InstallationIdentity};
pub use digest::{Digest, InvalidDigest};
pub use fault::{Fault, FaultKind, Part, Place};
pub use manifest::{Manifest, ManifestArgument, ManifestForm};
pub use package::{
    CONTRACT, Dependency, Form, FormSettings, Package, Provides, Reference, SPICEKIT_VERSION,
};
pub use reference::{Change, Ref, RefError, RefKind};
pub use rules::{SettingDefault, compile, compile_with};
#[cfg(feature = "runtime")]
pub use runtime::{
    Address, Event, Exit, Extension, Installed, NoSuchBean, Resource, ResourceContext,
    ResourceError, ResourceHandle, ResourceStatus, Running, Runtime, RuntimeBuilder, RuntimeError,
    Stack, Status, Supervision,
};
pub use spicekit_sdk::{Argument, Handler, ValueKind};
pub use value::{Literal, Value};
