//! Tests of the helpdesk: through its router with a scripted model, and as replicas that die.

#[cfg(unix)]
mod cluster;
mod desk;
#[cfg(unix)]
mod mock;
mod refunds;
#[cfg(unix)]
mod replica;
#[cfg(unix)]
mod replicas;
