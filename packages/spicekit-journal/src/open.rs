//! Opening and closing a journal.

use std::{fmt, ops::RangeInclusive, path::Path, sync::Arc, time::Duration};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use spicekit::{Cleanup, agent::JournalError};
use tokio::task::AbortHandle;

use crate::{OpenError, database::Database, holder::Holder, upkeep, watch::Watches};

const HOLDER_TIMEOUTS: RangeInclusive<Duration> = Duration::from_secs(1)..=Duration::from_hours(1);

/// What a journal keeps, and how patient it is. The defaults are those of the settings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct JournalOptions {
    /// How long a conversation is kept after its last run has ended. `None` is for ever.
    pub retention: Option<Duration>,
    /// On PostgreSQL, how long this holder may be silent before others may take its runs.
    pub holder_timeout: Duration,
}

impl Default for JournalOptions {
    fn default() -> Self {
        Self {
            retention: None,
            holder_timeout: Duration::from_secs(15),
        }
    }
}

/// A [`Journal`](spicekit::agent::Journal) in SQLite or PostgreSQL. Each value is one holder of
/// runs, so the agents of a process share one in an `Arc`.
///
/// ```
/// use std::sync::Arc;
///
/// use spicekit::agent::{Agent, Reply, RunRequest, ScriptedModel};
/// use spicekit_journal::SqlJournal;
///
/// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), spicekit::Cause> {
/// # let folder = tempfile::tempdir()?;
/// let journal = SqlJournal::open_file(folder.path().join("journal.db")).await?;
/// let agent: Agent = Agent::builder("greeter")
///     .model(Arc::new(ScriptedModel::new([Reply::text("Hello.")])))
///     .journal(Arc::new(journal))
///     .build()?;
/// agent.run(RunRequest::new("ann", (), "Hi.")).await?;
/// # Ok(()) }
/// ```
pub struct SqlJournal {
    pub(crate) store: Arc<Store>,
    upkeep: AbortHandle,
}

/// What the journal shares with its tasks.
pub(crate) struct Store {
    pub(crate) database: Database,
    pub(crate) holder: Holder,
    pub(crate) watches: Watches,
}

impl SqlJournal {
    /// Opens the journal at a `sqlite:` or `postgres://` URL, and creates it if there is none.
    pub async fn open(url: impl AsRef<str>) -> Result<Self, OpenError> {
        Self::open_with(url, JournalOptions::default()).await
    }

    /// Opens or creates a SQLite file, in a folder that exists.
    pub async fn open_file(path: impl AsRef<Path>) -> Result<Self, OpenError> {
        // With `./` before it, a relative path cannot be taken for `:memory:` or a `file:` URI.
        let path = Path::new(".").join(path);
        let path = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        Self::open(format!("sqlite:{path}")).await
    }

    /// As [`open`](Self::open), with options.
    pub async fn open_with(
        url: impl AsRef<str>,
        options: JournalOptions,
    ) -> Result<Self, OpenError> {
        if !HOLDER_TIMEOUTS.contains(&options.holder_timeout) {
            return Err(OpenError::Setting("holder-timeout", "from 1s to 1h"));
        }
        // Zero is as likely to be meant as "for ever", and would delete everything.
        if options.retention.is_some_and(|age| age.as_secs() == 0) {
            return Err(OpenError::Setting("retention", "at least 1s, or left out"));
        }
        let database = Database::open(&url.as_ref().into()).await?;
        let store = Arc::new(Store {
            holder: Holder::new(&database, options.holder_timeout),
            watches: Watches::default(),
            database,
        });
        let upkeep = tokio::spawn(upkeep::run(Arc::clone(&store), options)).abort_handle();
        Ok(Self { store, upkeep })
    }

    /// Frees this holder's runs for others, and closes its connections. Dropping the journal does
    /// so too, but on PostgreSQL the runs are then free only after the holder timeout.
    pub async fn close(&self) -> Result<(), JournalError> {
        close(&self.store, &self.upkeep).await
    }

    /// A cleanup that closes the journal, for a bean to return.
    pub fn cleanup(&self) -> Cleanup {
        let (store, upkeep) = (Arc::clone(&self.store), self.upkeep.clone());
        Cleanup::new(async move { Ok(close(&store, &upkeep).await?) })
    }
}

async fn close(store: &Store, upkeep: &AbortHandle) -> Result<(), JournalError> {
    upkeep.abort();
    let resigned = store.holder.resign(&store.database).await;
    store.database.pool.close().await;
    store.watches.close();
    resigned.map_err(|fault| fault.0)
}

impl Drop for SqlJournal {
    fn drop(&mut self) {
        self.upkeep.abort();
        self.store.holder.unlock();
    }
}

impl fmt::Debug for SqlJournal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("SqlJournal")
            .field("holder", &self.store.holder.id)
            .finish_non_exhaustive()
    }
}
