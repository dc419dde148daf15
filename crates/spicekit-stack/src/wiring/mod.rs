//! What generated code calls. Applications and packages do not need it.

mod literal;
mod source;

pub use literal::{FormLiteral, InstallationLiteral, OutOfDate, StackLiteral};
pub use source::source;

#[cfg(feature = "runtime")]
pub use crate::runtime::{StackBuilder, address, installed, runtime, stack};
pub use crate::{Digest, Literal};
