//! Keeps summaries by the hash of their text, in memory and on disk.
//!
//! The disk holds one file for each dependency, so a warm run opens few. A local package is spread
//! over several, so that an edit rewrites a small part of it. In a file each summary is still
//! encoded, and only those that are asked for are decoded.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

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

/// One program's view of both caches.
pub(crate) struct SummaryStore<T> {
    memory: Memory<T>,
    disk: Option<DiskCache>,
    /// By the name of their cache file.
    packages: FxHashMap<String, PackageFile<T>>,
}

struct PackageFile<T> {
    stored: BTreeMap<String, (u128, Encoded)>,
    added: Vec<(String, Version<T>)>,
}

impl<T: FromText> SummaryStore<T> {
    pub(crate) fn new(summaries: &Summaries, directory: Option<&Path>) -> Self {
        let disk = directory.map(|directory| DiskCache::new(directory.to_owned()));
        SummaryStore {
            memory: T::memory(summaries).clone(),
            disk,
            packages: FxHashMap::default(),
        }
    }

    /// The summary of `text`. Text that is not `saved` is soon gone, and stays off the disk.
    pub(crate) fn summary(
        &mut self,
        package: &Package,
        path: &Path,
        text: &str,
        saved: bool,
    ) -> Arc<T> {
        let hash = xxh3_128(text.as_bytes());
        let memory = self.memory.clone();
        let lock = || memory.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, summary)) = lock().get(path).filter(|(known, _)| *known == hash) {
            return summary.clone();
        }
        let summary = match self.package_file(package, path).filter(|_| saved) {
            Some(file) => file.summary(&path.to_string_lossy(), hash, text),
            None => Arc::new(T::from_text(text)),
        };
        lock().insert(path.to_owned(), (hash, summary.clone()));
        summary
    }

    fn package_file(&mut self, package: &Package, path: &Path) -> Option<&mut PackageFile<T>> {
        let disk = self.disk.as_ref()?;
        let shard = match package.origin {
            Origin::Path if !package.framework => {
                xxh3_64(path.as_os_str().as_encoded_bytes()) % SHARDS
            }
            _ => 0,
        };
        let name = format!(
            "{}-{:016x}-{shard}",
            T::PREFIX,
            xxh3_64(package.id.as_bytes())
        );
        let read = |name: &String| PackageFile {
            stored: disk.read(name).unwrap_or_default(),
            added: Vec::new(),
        };
        Some(self.packages.entry(name).or_insert_with_key(read))
    }

    pub(crate) fn save(&mut self) {
        let Some(disk) = &self.disk else { return };
        for (name, file) in self
            .packages
            .iter_mut()
            .filter(|(_, file)| !file.added.is_empty())
        {
            // Only a new path makes the file grow, so that is when to drop those that are gone.
            if file
                .added
                .iter()
                .any(|(path, _)| !file.stored.contains_key(path))
            {
                file.stored.retain(|path, _| Path::new(path).exists());
            }
            for (path, (hash, summary)) in file.added.drain(..) {
                if let Ok(bytes) = postcard::to_stdvec(&summary) {
                    file.stored.insert(path, (hash, Encoded(bytes.into())));
                }
            }
            disk.write(name, &file.stored);
        }
    }
}

impl<T: FromText> PackageFile<T> {
    fn summary(&mut self, path: &str, hash: u128, text: &str) -> Arc<T> {
        let stored = self.stored.get(path).filter(|(known, _)| *known == hash);
        stored
            .and_then(|(_, bytes)| postcard::from_bytes(&bytes.0).ok())
            .unwrap_or_else(|| {
                let summary = Arc::new(T::from_text(text));
                self.added.push((path.to_owned(), (hash, summary.clone())));
                summary
            })
    }
}
