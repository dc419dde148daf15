//! A fast lexical view of Rust source, shared by Spicekit's macros and compiler.
