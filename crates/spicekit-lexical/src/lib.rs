//! A fast lexical view of Rust source, shared by Spicekit's macros and compiler.
//!
//! Its Rust API is internal, and any release may change it.
//!
//! This crate runs inside rustc, without optimisation, on every build of an application. It
//! therefore parses nothing but the outline of a file, and skips function bodies byte by byte.

mod attributes;
pub mod guard;
mod outline;
mod placement;
mod tokenizer;
mod trees;

pub use placement::Placements;
pub use tokenizer::{Delimiter, Token, TokenKind, Tokens, tokens};
