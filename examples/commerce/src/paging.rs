//! Long lists, a part at a time.

use garde::Validate;
use serde::{Deserialize, Serialize};

spicekit::module! {}

/// Which part of a list to return.
#[derive(Debug, Clone, Copy, Hash, Deserialize, Validate)]
#[serde(default)]
pub struct Paging {
    /// How many entries to skip.
    #[garde(skip)]
    pub offset: u32,
    /// The most entries to return; 20 if it is left out.
    #[garde(range(min = 1, max = 100))]
    pub limit: u32,
}

impl Default for Paging {
    fn default() -> Self {
        Self {
            offset: 0,
            limit: 20,
        }
    }
}

/// A part of a list.
#[derive(Debug, Serialize)]
pub struct Page<T> {
    /// The entries of this part.
    pub items: Vec<T>,
    /// How many entries the whole list has.
    pub total: u64,
}

impl<T> Page<T> {
    /// Takes the total as a database counts it.
    pub fn new(items: Vec<T>, total: i64) -> Self {
        let total = total.cast_unsigned();
        Self { items, total }
    }
}
