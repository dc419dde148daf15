//! Long lists, a part at a time.

use garde::Validate;
use serde::{Deserialize, Serialize};

/// Which part of a list to return.
#[derive(Debug, Clone, Copy, Deserialize, Validate)]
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

impl Paging {
    /// Takes this part of a list that is in memory.
    pub fn cut<'a, T: Clone + 'a>(self, list: impl Iterator<Item = &'a T> + Clone) -> Page<T> {
        let part = list
            .clone()
            .skip(self.offset as usize)
            .take(self.limit as usize);
        Page {
            items: part.cloned().collect(),
            total: list.count() as u64,
        }
    }
}
