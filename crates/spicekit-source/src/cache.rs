//! A small disk cache.
//!
//! An entry is an eight-byte seal, then the value. The seal hashes the value's bytes and
//! the build of Spicekit that wrote it, so one comparison rejects a torn file, a damaged one and
//! one from another build. That is also why a write needs no `fsync`.

use std::hash::{BuildHasher, Hash};
use std::io::Write;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs};

use rustc_hash::FxBuildHasher;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Builds from two commits can share a version number, so the executable is part of the identity.
static BUILD: LazyLock<u64> = LazyLock::new(|| {
    let executable = env::current_exe().and_then(fs::metadata).ok();
    let stamp = executable.map(|file| (file.len(), file.modified().ok()));
    hash((env!("CARGO_PKG_VERSION"), stamp))
});

/// Named values in a folder. Whatever goes wrong with an entry, reading it is just a miss.
///
/// The encoding does not describe itself, so values cannot use serde's `flatten`, `untagged` or
/// `skip_serializing_if`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DiskCache {
    directory: PathBuf,
}

impl DiskCache {
    /// A cache in `directory`, which the first write creates.
    pub fn new(directory: PathBuf) -> Self {
        Self { directory }
    }

    /// The value that this build of Spicekit last wrote under `name`, a plain file name.
    pub fn read<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let bytes = fs::read(self.directory.join(name)).ok()?;
        let (stored, payload) = bytes.split_first_chunk()?;
        if *stored != seal(payload) {
            return None;
        }
        match postcard::take_from_bytes(payload) {
            Ok((value, [])) => Some(value),
            _ => None,
        }
    }

    /// Replaces the entry in one step, so that a concurrent reader gets the old value or the new.
    pub fn write<T: Serialize>(&self, name: &str, value: &T) {
        // A cache that cannot be written costs time and nothing else.
        let _ = self.try_write(name, value);
    }

    fn try_write<T: Serialize>(&self, name: &str, value: &T) -> std::io::Result<()> {
        let payload = postcard::to_stdvec(value).map_err(std::io::Error::other)?;
        fs::create_dir_all(&self.directory)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.directory)?;
        file.write_all(&seal(&payload))?;
        file.write_all(&payload)?;
        file.persist(self.directory.join(name))?;
        Ok(())
    }
}

fn seal(payload: &[u8]) -> [u8; 8] {
    hash((*BUILD, payload)).to_le_bytes()
}

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_value_written_is_read() {
        let folder = tempfile::tempdir().unwrap();
        let cache = DiskCache::new(folder.path().join("not yet/made"));
        assert_eq!(cache.read::<String>("entry"), None);
        cache.write("entry", &"first");
        cache.write("entry", &"second");
        assert_eq!(cache.read::<String>("entry").as_deref(), Some("second"));
    }

    #[test]
    fn any_damage_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let cache = DiskCache::new(folder.path().to_owned());
        cache.write("entry", &vec![7_u8; 40]);
        let path = folder.path().join("entry");
        let intact = fs::read(&path).unwrap();
        for index in 0..intact.len() {
            let mut flipped = intact.clone();
            flipped[index] ^= 1;
            for damaged in [&flipped[..], &intact[..index]] {
                fs::write(&path, damaged).unwrap();
                assert_eq!(cache.read::<Vec<u8>>("entry"), None, "byte {index}");
            }
        }
    }

    #[test]
    fn a_folder_that_cannot_be_made_is_a_miss() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let cache = DiskCache::new(file.path().join("below a file"));
        cache.write("entry", &1_u8);
        assert_eq!(cache.read::<u8>("entry"), None);
    }
}
