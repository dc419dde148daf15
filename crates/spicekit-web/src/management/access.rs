//! Tells a peer on this machine from any other.

use std::net::SocketAddr;

use axum::{extract::ConnectInfo, http::request::Parts};

use crate::Problem;

/// Only their presence counts. What they say is up to the client, so it can never grant access.
const PROXY_HEADERS: [&str; 6] = [
    "forwarded",
    "via",
    "x-forwarded-for",
    "x-forwarded-host",
    "x-forwarded-proto",
    "x-real-ip",
];

/// Whether the request came from loopback, and not through a proxy that listens there.
pub(super) fn is_local(request: &Parts) -> bool {
    let peer = request.extensions.get::<ConnectInfo<SocketAddr>>();
    // A socket that takes both families reports 127.0.0.1 as ::ffff:127.0.0.1.
    peer.is_some_and(|ConnectInfo(peer)| peer.ip().to_canonical().is_loopback())
        && !(PROXY_HEADERS.iter()).any(|name| request.headers.contains_key(*name))
}

pub(super) fn require_local_peer(request: &mut Parts) -> Result<(), Problem> {
    match is_local(request) {
        true => Ok(()),
        false => Err(Problem::forbidden(
            "this endpoint answers only direct requests from loopback, \
             unless `spice.management.remote-endpoints` lists it",
        )),
    }
}
