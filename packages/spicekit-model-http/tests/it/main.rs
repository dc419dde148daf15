//! Both model packages, against a server on loopback.

mod api;
mod cuts;
mod requests;
mod server;
mod setup;
mod streams;
mod transport;
mod tuning;
