//! Tests of the shop: through its router without a socket, and as a process.

mod access;
mod database;
mod log;
mod management;
mod orders;
#[cfg(unix)]
mod outage;
mod package_settings;
mod process;
mod replicas;
mod reservations;
mod secrets;
mod server;
mod shop;
#[cfg(unix)]
mod shutdown;
mod storage;
