//! Tests of the tokenizer, the digests and the guard's check.

mod call;
mod digest;
mod manifest;
mod modules;
mod placement;
mod tokenizer;
mod totality;
