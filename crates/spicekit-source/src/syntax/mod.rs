//! What Spicekit keeps of a Rust file: declarations, without function bodies.
//!
//! Offsets count the bytes of the file as it is on disk, with its byte-order
//! mark and carriage returns. Names have no `r#`. In everything that a
//! `Program` hands out, `cfg` is applied and `cfg_attr` is expanded.

mod attributes;
mod items;
mod stack;
mod types;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

pub use attributes::*;
pub use items::*;
pub use stack::*;
pub use types::*;

/// A half-open range of bytes in a file.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub struct Span {
    /// The offset of the first byte.
    pub start: u32,
    /// The offset after the last byte.
    pub end: u32,
}

impl Span {
    /// The span from the start of this one to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span {
            start: self.start,
            end: last.end,
        }
    }

    /// The span as a range that indexes the file's text.
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// An identifier and where it is written.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Name {
    /// The identifier, without `r#`. A lifetime keeps its apostrophe.
    pub text: SmolStr,
    /// Where it is written.
    pub span: Span,
}

impl std::fmt::Display for Name {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.text)
    }
}
