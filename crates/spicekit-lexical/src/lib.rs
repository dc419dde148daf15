//! A fast lexical view of Rust source, shared by Spicekit's macros and compiler.

mod tokenizer;

pub use tokenizer::{Delimiter, Token, TokenKind, Tokens, tokens};
