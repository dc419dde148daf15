//! Reads source files, and does not read again one that is unchanged.
//!
//! A file's size and times tell whether it changed, except that a second write within one tick of
//! the file system's clock leaves them as they were. So a file that was written lately is not kept.

use std::fs::{self, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashMap;

use crate::summary::FILE_SIZE_LIMIT;

/// The longest tick of any file system's clock, which is FAT's.
const LONGEST_TICK: Duration = Duration::from_secs(2);

/// The latest text of each file. Clones share them.
#[derive(Debug, Clone, Default)]
pub(crate) struct Texts(Arc<Mutex<FxHashMap<PathBuf, StampedText>>>);

type StampedText = (Stamp, Arc<str>);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Stamp {
    size: u64,
    modified: Option<SystemTime>,
    /// The inode and the time of its last change, which no program can set back.
    #[cfg(unix)]
    inode: (u64, i64, i64),
}

impl Stamp {
    fn of(file: &Metadata) -> Self {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        Self {
            size: file.len(),
            modified: file.modified().ok(),
            #[cfg(unix)]
            inode: (file.ino(), file.ctime(), file.ctime_nsec()),
        }
    }
}

impl Texts {
    pub(crate) fn read(&self, path: &Path) -> io::Result<Arc<str>> {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = known().get(path).cloned();
        if let Some((stamp, text)) = kept {
            if fs::metadata(path).is_ok_and(|file| Stamp::of(&file) == stamp) {
                return Ok(text);
            }
            known().remove(path);
        }
        let file = fs::File::open(path)?;
        let stamp = Stamp::of(&file.metadata()?);
        if stamp.size > FILE_SIZE_LIMIT as u64 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let age = stamp.modified.and_then(|time| time.elapsed().ok());
        let mut text = String::with_capacity(stamp.size as usize + 1);
        file.take(FILE_SIZE_LIMIT as u64)
            .read_to_string(&mut text)?;
        let text: Arc<str> = text.into();
        if age.is_some_and(|age| age > LONGEST_TICK) {
            known().insert(path.to_owned(), (stamp, text.clone()));
        }
        Ok(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_read_again_only_once_it_has_changed() {
        let (file, texts) = (tempfile::NamedTempFile::new().unwrap(), Texts::default());
        let read = || texts.read(file.path()).unwrap();
        fs::write(file.path(), "old").unwrap();
        file.as_file().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        assert!(Arc::ptr_eq(&read(), &read()));
        for text in ["new", "now"] {
            fs::write(file.path(), text).unwrap();
            assert_eq!(&*read(), text);
        }
    }
}
