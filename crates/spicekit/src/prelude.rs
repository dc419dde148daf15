//! The annotations, and the types that their signatures use most.

#[cfg(feature = "web")]
pub use crate::web::{Created, Form, Json, NoContent, Path, Principal, Problem, Query, StatusCode};
pub use crate::{
    Cleanup, Lazy, Provider, Secret, application, authorize, bean, component, config,
    configuration, controller, delete, get, logging, management, on_start, on_stop, patch, post,
    put, repository, runner, service,
};
