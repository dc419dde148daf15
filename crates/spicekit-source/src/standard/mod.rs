//! The stable modules, types, traits and aliases of the standard library.
//!
//! Users need not have `rust-src`, so names in `std`, `core` and `alloc` are resolved from
//! `table.tsv`, which `cargo xtask standard-library` writes. Its rows are sorted by path and
//! searched in place, so nothing is parsed at start-up. A row is one of:
//!
//! ```text
//! path  module
//! path  type    spelling  [generics]
//! path  trait   spelling  [generics]
//! path  alias   target    [generics]
//! path  use     the path of the row that it re-exports
//! ```
//!
//! One table serves every target. So it lists the modules of all platforms, and an alias whose
//! target depends on the platform (`c_char`, `c_long`, `c_ulong`, and the integers of
//! `std::os::{linux, unix, windows}::raw`) is a type of its own. If an application relies on
//! `c_long` being `i64`, the generated proof of distinct types makes rustc say so.

use std::cmp::Ordering;

#[cfg(test)]
mod tests;

const TABLE: &str = include_str!("table.tsv");

/// What a name in the standard library's type namespace stands for.
///
/// `generics` is Rust source such as `K, V, S = std::hash::RandomState` or `'a, const N: usize`,
/// without bounds or allocator parameters. In it and in an alias's `target`, every
/// name is a parameter, `Self`, a primitive type, or an absolute path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Entry {
    /// A module, with the path to give to [`lookup`].
    Module { path: &'static str },
    /// A struct, an enum or a union.
    Type {
        /// The shortest public path in the crate that defines it; the same for every re-export.
        path: &'static str,
        /// The shortest public path under `std`, or under `core` for the few that have none.
        spelling: &'static str,
        generics: &'static str,
    },
    /// A trait, described as a type is.
    Trait {
        path: &'static str,
        spelling: &'static str,
        generics: &'static str,
    },
    /// A type alias, or a primitive type under `std::primitive`. The target may be an alias too.
    Alias {
        generics: &'static str,
        target: &'static str,
    },
}

/// Looks `name` up in `module`, which is `std`, `core`, `alloc` or an [`Entry::Module`]'s path.
pub(crate) fn lookup(module: &str, name: &str) -> Option<Entry> {
    decode(find_row(&[module, "::", name])?)
}

/// The prelude of an edition, for [`lookup`]. Primitive types are not in it.
pub(crate) fn prelude_module(edition: u16) -> &'static str {
    match edition {
        ..2018 => "std::prelude::rust_2015",
        2018..2021 => "std::prelude::rust_2018",
        2021..2024 => "std::prelude::rust_2021",
        2024.. => "std::prelude::rust_2024",
    }
}

/// Bisects the table's bytes for the row whose path is the concatenation of `parts`. The
/// heading's lines start with `#`, which sorts before every path.
fn find_row(parts: &[&str]) -> Option<&'static str> {
    let mut rows = TABLE;
    while !rows.is_empty() {
        let (before, _) = rows.split_at_checked(rows.len() / 2)?;
        let start = before.rfind('\n').map_or(0, |newline| newline + 1);
        let (row, after) = rows[start..].split_once('\n')?;
        let path = row.bytes().take_while(|&byte| byte != b'\t');
        match path.cmp(parts.iter().flat_map(|part| part.bytes())) {
            Ordering::Less => rows = after,
            Ordering::Greater => rows = &rows[..start],
            // Git may have checked the table out with CRLF.
            Ordering::Equal => return Some(row.trim_end()),
        }
    }
    None
}

fn decode(row: &'static str) -> Option<Entry> {
    let mut columns = row.split('\t');
    let [path, kind, detail, generics] = std::array::from_fn(|_| columns.next().unwrap_or(""));
    match kind {
        "module" => Some(Entry::Module { path }),
        "type" => Some(Entry::Type {
            path,
            spelling: detail,
            generics,
        }),
        "trait" => Some(Entry::Trait {
            path,
            spelling: detail,
            generics,
        }),
        "alias" => Some(Entry::Alias {
            generics,
            target: detail,
        }),
        "use" => decode(find_row(&[detail])?),
        _ => None,
    }
}
