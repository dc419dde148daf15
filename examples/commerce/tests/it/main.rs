//! Tests of the shop: through its router without a socket, and as a process.

mod access;
mod log;
mod management;
mod orders;
mod process;
mod reservations;
mod secrets;
mod server;
mod shop;
#[cfg(unix)]
mod shutdown;
