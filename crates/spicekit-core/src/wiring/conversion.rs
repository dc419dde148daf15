//! Turns whatever a constructor or hook fails with into a [`Cause`].
//!
//! Stable Rust has no specialization, so the macro lets method lookup choose. Each conversion is
//! implemented for a [`Probe`] behind one reference fewer than the last, and lookup takes the
//! first whose bounds hold.

use std::{error::Error, fmt, marker::PhantomData};

/// Any error. `?` converts into it from the standard errors, `anyhow::Error` and strings.
pub type Cause = Box<dyn Error + Send + Sync>;

/// Converts any error value into a [`Cause`], keeping as much of it as its type allows.
///
/// ```
/// use spicekit_core::wiring::cause;
///
/// #[derive(Debug)]
/// struct Refused;
///
/// assert_eq!(cause!("no route").to_string(), "no route");
/// assert_eq!(cause!(Refused).to_string(), "Refused");
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __spice_cause {
    ($error:expr) => {
        match $error {
            error => {
                #[allow(unused_imports)]
                use $crate::wiring::conversion::{ByChain, ByDebug, ByDisplay, ByInto};
                (&&&&$crate::wiring::conversion::Probe::of(&error)).convert(error)
            }
        }
    };
}

/// Stands for an error's type in method lookup.
#[derive(Debug)]
pub struct Probe<E>(PhantomData<fn(E)>);

impl<E> Probe<E> {
    /// The probe for this error's type.
    pub fn of(_: &E) -> Self {
        Self(PhantomData)
    }
}

/// Keeps the error itself.
pub trait ByInto<E> {
    /// Converts the error.
    fn convert(&self, error: E) -> Cause;
}

impl<E: Into<Cause>> ByInto<E> for &&&Probe<E> {
    fn convert(&self, error: E) -> Cause {
        error.into()
    }
}

/// Keeps the messages of a `Box<dyn Error>`, which cannot cross threads itself.
pub trait ByChain<E> {
    /// Converts the error.
    fn convert(&self, error: E) -> Cause;
}

impl<E: AsRef<dyn Error>> ByChain<E> for &&Probe<E> {
    fn convert(&self, error: E) -> Cause {
        crate::error::chain(error.as_ref()).into()
    }
}

/// Keeps the message.
pub trait ByDisplay<E> {
    /// Converts the error.
    fn convert(&self, error: E) -> Cause;
}

impl<E: fmt::Display> ByDisplay<E> for &Probe<E> {
    fn convert(&self, error: E) -> Cause {
        error.to_string().into()
    }
}

/// Keeps the debug form.
pub trait ByDebug<E> {
    /// Converts the error.
    fn convert(&self, error: E) -> Cause;
}

impl<E: fmt::Debug> ByDebug<E> for Probe<E> {
    fn convert(&self, error: E) -> Cause {
        format!("{error:?}").into()
    }
}
