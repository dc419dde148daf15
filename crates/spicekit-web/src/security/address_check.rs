//! Lets middleware refuse the address that it would be served on.

use std::{net::SocketAddr, sync::Arc};

use spicekit_core::Cause;

use crate::Middleware;

pub(crate) type AddressCheck = Box<dyn Fn(SocketAddr) -> Result<(), Cause> + Send + Sync>;

impl Middleware {
    /// Adds a check of `spice.http.address`, for middleware that is safe only on some addresses.
    ///
    /// It runs during construction, so its error stops the start and fails `--check`.
    #[must_use]
    pub fn with_address_check(
        mut self,
        check: impl Fn(SocketAddr) -> Result<(), Cause> + Send + Sync + 'static,
    ) -> Self {
        self.address_checks.push(Box::new(check));
        self
    }
}

pub(crate) fn check_address(
    middleware: &[Arc<Middleware>],
    address: SocketAddr,
) -> Result<(), Cause> {
    let mut checks = middleware.iter().flat_map(|each| &each.address_checks);
    checks.try_for_each(|check| check(address))
}
