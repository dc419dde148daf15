//! A value that cannot be printed by accident.

use std::{cell::Cell, fmt};

use serde::{Deserialize, Deserializer};

/// A password, key or token.
///
/// Its `Debug` output is redacted, and it has neither `Display` nor `Serialize`. A setting that
/// holds one at any depth is redacted in reports.
///
/// ```
/// use spicekit_core::Secret;
///
/// let key = Secret::new(String::from("hunter2"));
/// assert_eq!(format!("{key:?}"), "Secret(<redacted>)");
/// assert_eq!(key.expose(), "hunter2");
/// ```
#[derive(Clone, Default)]
pub struct Secret<T>(T);

impl<T> Secret<T> {
    /// Wraps a value.
    pub const fn new(value: T) -> Self {
        Self(value)
    }

    /// Borrows the value.
    pub const fn expose(&self) -> &T {
        &self.0
    }

    /// Gives up the protection.
    pub fn into_exposed(self) -> T {
        self.0
    }
}

impl<T> From<T> for Secret<T> {
    fn from(value: T) -> Self {
        Self(value)
    }
}

impl From<&str> for Secret<String> {
    fn from(value: &str) -> Self {
        Self(value.to_owned())
    }
}

impl<T> fmt::Debug for Secret<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Secret(<redacted>)")
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Secret<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        SECRETS_DECODED.set(secrets_decoded().wrapping_add(1));
        T::deserialize(deserializer).map(Self)
    }
}

thread_local! {
    static SECRETS_DECODED: Cell<u64> = const { Cell::new(0) };
}

/// Counts the secrets decoded on this thread, so that a caller can tell whether a value held one.
///
/// A marker passed to the deserializer would miss secrets under `flatten` and `untagged`, which
/// serde decodes from a buffer of its own.
pub(super) fn secrets_decoded() -> u64 {
    SECRETS_DECODED.get()
}
