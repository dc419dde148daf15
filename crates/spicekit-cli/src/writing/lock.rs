//! One writer at a time for each package.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;

use anyhow::Context;

/// The exclusive right to a package's generated folders. It ends on drop, or with the process.
#[derive(Debug)]
pub struct Lock {
    _handle: File,
}

impl Lock {
    /// Takes the lock. If another process holds it, calls `on_wait` and waits.
    ///
    /// The package's folder is itself what is locked, which leaves nothing behind and works between
    /// processes with different target folders. Windows and NFS cannot lock a folder; there it is a
    /// file under `target_directory`.
    pub fn acquire(
        package_directory: &Path,
        target_directory: &Path,
        on_wait: &mut dyn FnMut(),
    ) -> anyhow::Result<Self> {
        if let Ok(lock) = File::open(package_directory).and_then(|handle| hold(handle, on_wait)) {
            return Ok(lock);
        }
        let directory = target_directory.join("spice").join("locks");
        let name = package_directory.as_os_str().as_encoded_bytes();
        let path = directory.join(spicekit_compiler::manifest::digest(name));
        fs::create_dir_all(&directory)
            .and_then(|()| File::create(&path))
            .and_then(|handle| hold(handle, on_wait))
            .with_context(|| format!("could not lock `{}`", path.display()))
    }
}

fn hold(handle: File, on_wait: &mut dyn FnMut()) -> io::Result<Lock> {
    match handle.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => {
            on_wait();
            handle.lock()?;
        }
        Err(TryLockError::Error(error)) => return Err(error),
    }
    Ok(Lock { _handle: handle })
}
