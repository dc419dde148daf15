use crate::Failure;

/// Why a [`Lazy`](crate::Lazy) or a [`Provider`](crate::Provider) could not give its bean.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BeanError {
    /// The constructor failed or panicked. The next caller tries it again.
    #[error(transparent)]
    Construction(Box<Failure>),
    /// The application has stopped.
    #[error("`{bean}` is not available, because the application has stopped")]
    #[non_exhaustive]
    Stopped {
        /// The bean that was asked for.
        bean: &'static str,
    },
    /// A request or session bean was asked for outside any scope.
    #[error(
        "`{bean}` lives in a request or a session; take it as a route parameter, or use `acquire_in` with a scope"
    )]
    #[non_exhaustive]
    NoScope {
        /// The bean that was asked for.
        bean: &'static str,
    },
    /// The scope has been closed.
    #[error("`{bean}` is not available, because its scope has been closed")]
    #[non_exhaustive]
    ScopeClosed {
        /// The bean that was asked for.
        bean: &'static str,
    },
    /// A session bean was asked for in a scope that has no session key.
    #[error(
        "`{bean}` lives in a session, but this request has no session key; supply one from a `SessionKeys` bean, or open the scope with one"
    )]
    #[non_exhaustive]
    NoSessionKey {
        /// The bean that was asked for.
        bean: &'static str,
    },
    /// A new session is needed, and requests are using all those there is room for.
    #[error(
        "`{bean}` needs a new session, but all {capacity} are in use; try again, or raise `spice.session.capacity`"
    )]
    #[non_exhaustive]
    SessionsFull {
        /// The bean that was asked for.
        bean: &'static str,
        /// The value of `spice.session.capacity`.
        capacity: usize,
    },
}
