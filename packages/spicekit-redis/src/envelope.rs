//! Puts a digest before a value, so that one which was damaged, moved or written by another
//! program is a miss. The digest covers the cache's generation, so a cleared entry is one too.

use std::sync::Arc;

use sha2::{Digest, Sha256};
use spicekit::CacheKey;

fn digest(key: CacheKey, generation: &[u8], value: &[u8]) -> [u8; 32] {
    let hasher = Sha256::new_with_prefix(key.as_bytes()).chain_update(generation);
    hasher.chain_update(value).finalize().into()
}

pub(crate) fn seal(key: CacheKey, generation: &[u8], value: &[u8]) -> Vec<u8> {
    [&digest(key, generation, value), value].concat()
}

pub(crate) fn open(key: CacheKey, generation: &[u8], sealed: &[u8]) -> Option<Arc<[u8]>> {
    let (found, value) = sealed.split_first_chunk()?;
    (*found == digest(key, generation, value)).then(|| value.into())
}
