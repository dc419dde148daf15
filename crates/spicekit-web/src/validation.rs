//! Holds extracted values to their garde rules.

use std::ops::{Deref, DerefMut};

use axum::{
    extract::{FromRequest, FromRequestParts, Request},
    http::{StatusCode, request::Parts},
};
use garde::Validate;
use serde::de::DeserializeOwned;

use crate::{
    Form, Json, Path, Problem, Query,
    fault::{Fault, Source},
    wire_names,
};

/// Keeps a refusal from being many times the size of its request.
const MOST_FAULTS: usize = 100;

mod sealed {
    pub trait Sealed {}
}

/// An extractor whose value has garde rules. Only Spicekit implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be validated",
    note = "use Spicekit's `Path`, `Query`, `Json` or `Form` of a type that derives `Deserialize` \
            and `garde::Validate`, with a context that implements `Default`"
)]
pub trait Validatable: sealed::Sealed {
    /// Checks the rules.
    ///
    /// # Errors
    ///
    /// A 422 that names each field at fault.
    fn check_rules(&self) -> Result<(), Problem>;
}

/// Checks an extracted value. A generated route does this before it calls its handler.
///
/// # Errors
///
/// A 422 that names each field at fault.
pub fn validate(extracted: &impl Validatable) -> Result<(), Problem> {
    extracted.check_rules()
}

macro_rules! validatable {
    ($($extractor:ident)*) => {$(
        impl<T> sealed::Sealed for $extractor<T> {}

        impl<T: Validate<Context: Default> + DeserializeOwned> Validatable for $extractor<T> {
            fn check_rules(&self) -> Result<(), Problem> {
                let refuse = |report| refusal(Source::$extractor, &report, wire_names::of::<T>);
                self.0.validate().map_err(refuse)
            }
        }
    )*};
}

validatable!(Path Query Json Form);

impl<T> sealed::Sealed for Option<T> {}

impl<T: Validatable> Validatable for Option<T> {
    fn check_rules(&self) -> Result<(), Problem> {
        self.as_ref().map_or(Ok(()), T::check_rules)
    }
}

fn refusal(
    source: Source,
    report: &garde::Report,
    names: fn(&garde::Path) -> Vec<String>,
) -> Problem {
    let faults = report.iter().take(MOST_FAULTS).map(|(path, error)| Fault {
        steps: names(path),
        detail: error.message().to_owned(),
    });
    source.problem(
        StatusCode::UNPROCESSABLE_ENTITY,
        &faults.collect::<Vec<_>>(),
    )
}

/// An extractor that also checks its value's rules, for the handlers of a plain axum router.
///
/// ```
/// use spicekit_web::{Json, Valid};
///
/// #[derive(serde::Deserialize, garde::Validate)]
/// struct Line {
///     #[garde(range(min = 1))]
///     quantity: u32,
/// }
///
/// async fn add(Valid(Json(line)): Valid<Json<Line>>) -> String {
///     format!("added {}", line.quantity)
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Valid<T>(pub T);

impl<T: FromRequestParts<S, Rejection = Problem> + Validatable, S: Send + Sync> FromRequestParts<S>
    for Valid<T>
{
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let extracted = T::from_request_parts(parts, state).await?;
        validate(&extracted).map(|()| Self(extracted))
    }
}

impl<T: FromRequest<S, Rejection = Problem> + Validatable, S: Send + Sync> FromRequest<S>
    for Valid<T>
{
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        let extracted = T::from_request(request, state).await?;
        validate(&extracted).map(|()| Self(extracted))
    }
}

impl<T> Deref for Valid<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Valid<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}
