//! Tests of the package, in an application that exports to a receiver on loopback.

mod export;
mod receiver;
mod settings;
mod subject;
