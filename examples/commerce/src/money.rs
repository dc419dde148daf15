//! Amounts of money. Arithmetic is exact, and fails rather than wraps.

use serde::{Deserialize, Serialize};

spicekit::module! {}

/// An amount in cents.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Cents(pub u64);

/// An amount does not fit in [`Cents`].
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the total is too large")]
pub struct Overflow;

impl Cents {
    /// Adds two amounts.
    pub fn plus(self, other: Self) -> Result<Self, Overflow> {
        self.0.checked_add(other.0).map(Self).ok_or(Overflow)
    }

    /// Multiplies a price by a quantity.
    pub fn times(self, quantity: u64) -> Result<Self, Overflow> {
        self.0.checked_mul(quantity).map(Self).ok_or(Overflow)
    }

    /// Takes a percentage, rounded down to a whole cent.
    pub fn percent(self, percent: u64) -> Result<Self, Overflow> {
        Ok(Self(self.times(percent)?.0 / 100))
    }
}
