//! Tests of the HTTP run time, through applications wired as generated code wires them.

mod fixture;
mod listener;
mod problems;
mod scopes;
