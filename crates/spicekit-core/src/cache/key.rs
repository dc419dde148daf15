//! Turns any hashable value into a key of fixed size.

use std::{
    fmt,
    hash::{Hash, Hasher},
};

use sha2::{Digest, Sha256};

/// The SHA-256 of what a key feeds to [`Hash`]. It displays in hexadecimal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CacheKey([u8; 32]);

impl CacheKey {
    /// The digest of this key.
    pub fn of(key: &(impl Hash + ?Sized)) -> Self {
        let mut hasher = DigestHasher(Sha256::new());
        key.hash(&mut hasher);
        Self(hasher.digest())
    }

    /// The digest's bytes.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }

    /// One of 4,096 groups of keys. A store that keeps a version for each group, rather than for
    /// each key, never has to forget one.
    pub fn group(&self) -> u16 {
        u16::from_be_bytes([self.0[0], self.0[1]]) >> 4
    }
}

impl fmt::Display for CacheKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.0.iter()).try_for_each(|byte| write!(formatter, "{byte:02x}"))
    }
}

struct DigestHasher(Sha256);

impl DigestHasher {
    fn digest(&self) -> [u8; 32] {
        self.0.clone().finalize().into()
    }
}

impl Hasher for DigestHasher {
    fn write(&mut self, bytes: &[u8]) {
        // The length keeps two writes apart even if a `Hash` puts nothing between them.
        self.0.update((bytes.len() as u64).to_le_bytes());
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        let [a, b, c, d, e, f, g, h, ..] = self.digest();
        u64::from_le_bytes([a, b, c, d, e, f, g, h])
    }
}
