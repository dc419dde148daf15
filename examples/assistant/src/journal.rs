//! Where runs are kept.
//!
//! Each workspace has a journal of its own, so that a run can never be resumed in another folder.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use anyhow::Context;
use etcetera::BaseStrategy;
use sha2::{Digest, Sha256};
use spicekit::prelude::*;
use spicekit_journal::SqlJournal;

use crate::{settings::AssistantSettings, workspace::Workspace};

/// The folder of all the journals. They hold whatever the model has read, so only the user may
/// enter it.
#[derive(Debug)]
pub struct JournalFolder(PathBuf);

#[service]
impl JournalFolder {
    /// Makes the folder `journals` in `assistant.data-dir`.
    pub fn new(settings: &AssistantSettings) -> anyhow::Result<Self> {
        let data = match &settings.data_dir {
            Some(data) => data.clone(),
            None => etcetera::choose_base_strategy()
                .context("there is no home folder: set `assistant.data-dir`")?
                .data_dir()
                .join("spicekit-assistant"),
        };
        let made = make_private(&data.join("journals")).map(Self);
        made.with_context(|| format!("cannot use `assistant.data-dir`, {}", data.display()))
    }

    /// Its absolute path, without links.
    pub fn path(&self) -> &Path {
        &self.0
    }
}

fn make_private(folder: &Path) -> io::Result<PathBuf> {
    fs::create_dir_all(folder)?;
    #[cfg(unix)]
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    folder.canonicalize()
}

/// The workspace's journal, in place of the package's default.
#[bean]
pub async fn journal(
    folder: &JournalFolder,
    workspace: &Workspace,
) -> anyhow::Result<(SqlJournal, Cleanup)> {
    let digest = Sha256::digest(workspace.root().as_os_str().as_encoded_bytes());
    let file = folder.path().join(hex::encode(&digest[..16]) + ".db");
    let opened = SqlJournal::open_file(&file).await;
    let journal = opened.with_context(|| format!("cannot open the journal {}", file.display()))?;
    let cleanup = journal.cleanup();
    Ok((journal, cleanup))
}
