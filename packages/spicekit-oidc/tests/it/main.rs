//! Tests of the package, in an application wired as generated code wires it.

mod algorithms;
mod development;
mod fixture;
mod log;
mod provider;
mod rotation;
mod serving;
mod setup;
mod tokens;
