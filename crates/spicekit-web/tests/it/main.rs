//! Tests of the HTTP run time, through applications wired as generated code wires them.

mod caching;
mod configured;
mod extractors;
mod fixture;
mod limits;
mod listener;
mod logging;
mod management;
mod middleware;
mod mounting;
mod observation;
mod problems;
mod scopes;
mod security;
mod transactions;
