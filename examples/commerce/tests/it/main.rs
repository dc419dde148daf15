//! Tests of the shop: through its router without a socket, and as a process.

mod orders;
mod process;
mod reservations;
mod shop;
#[cfg(unix)]
mod shutdown;
