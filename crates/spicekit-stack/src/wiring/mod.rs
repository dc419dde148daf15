//! What generated code calls. Applications and packages do not need it.

mod literal;
mod source;

pub use literal::{FormLiteral, InstallationLiteral, OutOfDate, StackLiteral};
pub use source::source;

pub use crate::{Digest, Literal};
