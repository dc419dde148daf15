//! Digests of what in a crate can change its wiring, for the staleness guard.
//!
//! `spice generate` writes these digests into the generated module, and the `guard!` macro
//! computes them again on every build. Both sides run this code, so they cannot disagree.
//!
//! No name is resolved. An item counts as annotated unless each of its attributes is well known
//! or recorded as foreign. The walk follows `mod` declarations whatever their `cfg`, and writes a
//! canonical text for each annotated item: its module, attributes and signature, without layout,
//! comments or bodies. A file's digest is the hash of those texts in source order.

mod call;
mod canonical;
mod imports;
mod manifest;
mod paths;
mod records;
mod walk;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

pub use call::{GuardError, check};
pub use manifest::digest_manifest;

/// The version of the digests. Any change to what they cover needs a new one.
pub const VERSION: u32 = 1;

/// What [`digest_crate`] found.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CrateDigest {
    /// The digest of each file that bears on the wiring, by its path from the folder of the
    /// crate's root file, with `/`.
    pub files: BTreeMap<String, String>,
    /// The `cfg` predicates that gate an annotated item, its members or its module. A predicate
    /// that holds only in tests is never among them, but one like `not(test)` can be.
    pub conditions: BTreeSet<String>,
    /// Each attribute path that was taken for an annotation, with the paths that it could stand for
    /// under any `cfg`. Those within the crate start with `self`. A derive's helper that nothing
    /// could have imported has none.
    pub origins: BTreeMap<String, BTreeSet<String>>,
}

/// Digests the crate whose root is `root_file`. A file that `read` does not give is empty.
///
/// `foreign` holds attribute paths, as written but without a leading `::` or an `r#`, that are
/// not annotations anywhere in the crate.
///
/// ```
/// use spicekit_lexical::guard::digest_crate;
///
/// let digest = |text: &str| {
///     digest_crate("src/main.rs".as_ref(), &Default::default(), &|_| Some(text.to_owned()))
/// };
/// let before = digest("#[bean] fn port() -> u16 { 80 }");
/// assert_eq!(before, digest("#[bean] fn port() -> u16 { 443 }"));
/// assert_ne!(before, digest("#[bean] fn port() -> u32 { 80 }"));
/// ```
pub fn digest_crate(
    root_file: &Path,
    foreign: &BTreeSet<String>,
    read: &dyn Fn(&Path) -> Option<String>,
) -> CrateDigest {
    walk::walk(root_file, foreign, read).digest
}

/// Whether an attribute is built in, or is a popular attribute macro or derive helper. Such a
/// path never needs recording as foreign.
pub fn is_well_known(attribute_path: &str) -> bool {
    crate::attributes::known(attribute_path.trim_start_matches("::")).is_some()
}

/// 64-bit FNV-1a in hexadecimal. The guard catches accidents, not attackers, and a cryptographic
/// hash is slow without optimisation.
fn short_hash(text: &str) -> String {
    let mut hash: u64 = 0xcbf2_9ce4_8422_2325;
    let mut bytes = text.as_bytes();
    while let [byte, rest @ ..] = bytes {
        hash = (hash ^ *byte as u64).wrapping_mul(0x0100_0000_01b3);
        bytes = rest;
    }
    format!("{hash:016x}")
}
