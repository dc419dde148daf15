//! Keeps summaries by the hash of their text, in memory and on disk.
//!
//! The disk holds one file for each dependency, so a warm run opens few. A local package is spread
//! over several, so that an edit rewrites a small part of it. In a file each summary is still
//! encoded, and only those that are asked for are decoded.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::stored::Encoded;
use super::{Summary, WrittenPaths, summarize, written_paths};
use crate::texts::Texts;
use crate::{DiskCache, Origin, Package};

/// How many cache files share the summaries of a package that is being edited.
const SHARDS: u64 = 32;

/// Summaries of files that the programs of a long-lived service share. Clones share one store,
/// which keeps the latest version of each path.
#[derive(Debug, Clone, Default)]
pub struct Summaries {
    items: Memory<Summary>,
    paths: Memory<WrittenPaths>,
    pub(crate) texts: Texts,
}

impl Summaries {
    /// Whether some version of the file has been summarized.
    pub(crate) fn has(&self, path: &Path) -> bool {
        lock(&self.items).contains_key(path)
    }
}

type Memory<T> = Arc<Mutex<FxHashMap<PathBuf, Version<T>>>>;
type Version<T> = (u128, Arc<T>);

/// A kind of summary, which depends on a file's text and nothing else.
pub(crate) trait FromText: Serialize + DeserializeOwned {
    /// How the names of its cache files start.
    const PREFIX: &str;

    fn from_text(text: &str) -> Self;

    fn memory(summaries: &Summaries) -> &Memory<Self>;
}

impl FromText for Summary {
    const PREFIX: &str = "summaries";

    fn from_text(text: &str) -> Self {
        summarize(text)
    }

    fn memory(summaries: &Summaries) -> &Memory<Self> {
        &summaries.items
    }
}

impl FromText for WrittenPaths {
    const PREFIX: &str = "paths";

    fn from_text(text: &str) -> Self {
        written_paths::scan(text)
    }

    fn memory(summaries: &Summaries) -> &Memory<Self> {
        &summaries.paths
    }
}

/// One program's view of both caches. No lock is held while a summary is made or decoded.
pub(crate) struct SummaryStore<T> {
    memory: Memory<T>,
    disk: Option<DiskCache>,
    /// By the name of their cache file.
    packages: Mutex<FxHashMap<String, Arc<OnceLock<PackageFile<T>>>>>,
}

struct PackageFile<T> {
    stored: BTreeMap<String, (u128, Encoded)>,
    added: Mutex<Vec<(String, Version<T>)>>,
}

impl<T: FromText> SummaryStore<T> {
    pub(crate) fn new(summaries: &Summaries, directory: Option<&Path>) -> Self {
        let disk = directory.map(|directory| DiskCache::new(directory.to_owned()));
        SummaryStore {
            memory: T::memory(summaries).clone(),
            disk,
            packages: Mutex::default(),
        }
    }

    /// The summary of `text`. Text that is not `saved` is soon gone, and stays off the disk.
    pub(crate) fn summary(
        &self,
        package: &Package,
        path: &Path,
        text: &str,
        saved: bool,
    ) -> Arc<T> {
        let hash = xxh3_128(text.as_bytes());
        if let Some((_, summary)) = lock(&self.memory)
            .get(path)
            .filter(|(known, _)| *known == hash)
        {
            return summary.clone();
        }
        let summary = match self.disk.as_ref().filter(|_| saved) {
            Some(disk) => {
                let name = cache_file_name::<T>(package, path);
                let file = Arc::clone(lock(&self.packages).entry(name.clone()).or_default());
                let file = file.get_or_init(|| PackageFile {
                    stored: disk.read(&name).unwrap_or_default(),
                    added: Mutex::default(),
                });
                file.summary(&path.to_string_lossy(), hash, text)
            }
            None => Arc::new(T::from_text(text)),
        };
        lock(&self.memory).insert(path.to_owned(), (hash, summary.clone()));
        summary
    }

    pub(crate) fn save(&self) {
        let Some(disk) = &self.disk else { return };
        for (name, file) in lock(&self.packages).drain() {
            if let Some(file) = Arc::into_inner(file).and_then(OnceLock::into_inner) {
                file.save(disk, &name);
            }
        }
    }
}

fn cache_file_name<T: FromText>(package: &Package, path: &Path) -> String {
    let shard = match package.origin {
        Origin::Path if !package.framework => xxh3_64(path.as_os_str().as_encoded_bytes()) % SHARDS,
        _ => 0,
    };
    let package = xxh3_64(package.id.as_bytes());
    format!("{}-{package:016x}-{shard}", T::PREFIX)
}

impl<T: FromText> PackageFile<T> {
    fn summary(&self, path: &str, hash: u128, text: &str) -> Arc<T> {
        let stored = self.stored.get(path).filter(|(known, _)| *known == hash);
        stored
            .and_then(|(_, bytes)| postcard::from_bytes(&bytes.0).ok())
            .unwrap_or_else(|| {
                let summary = Arc::new(T::from_text(text));
                lock(&self.added).push((path.to_owned(), (hash, summary.clone())));
                summary
            })
    }

    fn save(mut self, disk: &DiskCache, name: &str) {
        let added = std::mem::take(&mut *lock(&self.added));
        if added.is_empty() {
            return;
        }
        // Only a new path makes the file grow, so that is when to drop those that are gone.
        if added
            .iter()
            .any(|(path, _)| !self.stored.contains_key(path))
        {
            self.stored.retain(|path, _| Path::new(path).exists());
        }
        for (path, (hash, summary)) in added {
            if let Ok(bytes) = postcard::to_stdvec(&summary) {
                self.stored.insert(path, (hash, Encoded(bytes.into())));
            }
        }
        disk.write(name, &self.stored);
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
