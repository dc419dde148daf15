//! The settings and the default beans.

use std::{sync::Arc, time::Duration};

use spicekit::{
    Cleanup, Secret,
    agent::{AgentExtension, Journal},
    bean, config,
};

use crate::{JournalOptions, OpenError, SqlJournal};

/// Where the default journal is, and what it keeps.
#[config(prefix = "journal")]
#[derive(Debug)]
#[non_exhaustive]
pub struct JournalSettings {
    /// The database, such as `sqlite:journal.db` or `postgres://shop:password@localhost/shop`.
    /// Without one, it is the file `journal.db` in the working folder.
    pub url: Option<Secret<String>>,
    /// How long a conversation is kept after its last run has ended. Without one, for ever.
    pub retention: Option<Duration>,
    /// On PostgreSQL, how long a replica may be silent before others may take its runs.
    #[setting(default = "15s")]
    pub holder_timeout: Duration,
}

/// The default journal.
#[bean]
pub async fn sql_journal(settings: &JournalSettings) -> Result<(SqlJournal, Cleanup), OpenError> {
    let options = JournalOptions {
        retention: settings.retention,
        holder_timeout: settings.holder_timeout,
    };
    let url = settings.url.as_ref();
    let url = url.map_or("sqlite:journal.db", |url| url.expose());
    let journal = SqlJournal::open_with(url, options).await?;
    let cleanup = journal.cleanup();
    Ok((journal, cleanup))
}

/// Gives the journal to every agent on the Stack that has none of its own.
#[bean]
pub fn journal_extension(journal: Arc<SqlJournal>) -> Arc<dyn AgentExtension> {
    Arc::new(Offer(journal))
}

struct Offer(Arc<SqlJournal>);

impl AgentExtension for Offer {
    fn journal(&self) -> Option<Arc<dyn Journal>> {
        Some(self.0.clone())
    }
}
