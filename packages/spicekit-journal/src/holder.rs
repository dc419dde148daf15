//! Which journal value may advance a run, and how others learn that it has died.
//!
//! A holder is alive while it has a row in the table of holders. Whoever looks for work first
//! removes the rows of the dead. On SQLite, those are the holders whose lock file is no longer
//! locked, which the operating system sees to however a process ends. On PostgreSQL, they are those
//! whose heartbeat is late by the server's clock.
//!
//! A wrong verdict does no harm beyond interrupting the run: the old holder's next append is
//! refused, and with it the next call.

use std::{
    collections::HashSet,
    fs::{self, File, TryLockError},
    io,
    path::PathBuf,
    time::Duration,
};

use spicekit::agent::RunId;
use sqlx::{AnyPool, any::AnyPoolOptions};
use tokio::sync::Mutex;
use uuid::Uuid;

use crate::{
    contact::Contact,
    database::{Database, Write, closing_silent_connections},
    error::Fault,
    rows::{RunRow, integer},
};

/// The holder of a run that has not ended and is not claimed. One that has ended has `NULL`.
const NOBODY: &str = "";

/// How many holder timeouts PostgreSQL has to finish a piece of work.
const PATIENCE: u32 = 4;

pub(crate) struct Holder {
    pub(crate) id: String,
    evidence: Evidence,
    /// Nothing is written before the first claim, so that a mere reader leaves no trace.
    registration: Mutex<Option<Registration>>,
    /// Runs that may still bear this holder's name, though nothing here drives them.
    abandoned: Mutex<HashSet<RunId>>,
}

enum Evidence {
    LockFiles {
        folder: PathBuf,
    },
    /// It has a connection of its own, so that a heartbeat never waits behind the runs.
    Heartbeats {
        pool: AnyPool,
        timeout: Duration,
        contact: Contact,
    },
}

struct Registration {
    _lock: Option<File>,
}

impl Holder {
    pub(crate) fn new(database: &Database, timeout: Duration) -> Self {
        let evidence = match &database.file {
            Some(file) => Evidence::LockFiles {
                folder: format!("{file}-holders").into(),
            },
            None => Evidence::Heartbeats {
                pool: closing_silent_connections(
                    AnyPoolOptions::new().max_connections(1),
                    &database.pool,
                ),
                timeout,
                contact: Contact::new(timeout),
            },
        };
        Self {
            id: Uuid::new_v4().to_string(),
            evidence,
            registration: Mutex::default(),
            abandoned: Mutex::default(),
        }
    }

    /// Gives up on a connection that has gone silent. The heartbeat has a connection of its own, so
    /// nobody would adopt a run that waited on one. SQLite's own waits are bounded.
    pub(crate) async fn in_time<T>(
        &self,
        work: impl Future<Output = Result<T, Fault>>,
    ) -> Result<T, Fault> {
        self.within(PATIENCE, work).await
    }

    /// A later limit, for work whose caller has given up. Its own steps meet theirs first.
    pub(crate) async fn in_the_end<T>(
        &self,
        work: impl Future<Output = Result<T, Fault>>,
    ) -> Result<T, Fault> {
        self.within(3 * PATIENCE, work).await
    }

    async fn within<T>(
        &self,
        timeouts: u32,
        work: impl Future<Output = Result<T, Fault>>,
    ) -> Result<T, Fault> {
        let Evidence::Heartbeats { timeout, .. } = self.evidence else {
            return work.await;
        };
        let limit = timeout * timeouts;
        let late = |_| Fault::store(format!("the database gave no answer in {limit:?}"));
        tokio::time::timeout(limit, work).await.map_err(late)?
    }

    /// Comes before a run is given this holder's name.
    pub(crate) async fn register(&self, database: &Database) -> Result<(), Fault> {
        let mut registration = self.registration.lock().await;
        if registration.is_some() {
            return Ok(());
        }
        let lock = match &self.evidence {
            Evidence::LockFiles { folder } => {
                let mut write = database.write().await?;
                sqlx::query("INSERT INTO spicekit_journal_holders VALUES ($1, 0)")
                    .bind(&self.id)
                    .execute(&mut *write)
                    .await?;
                fs::create_dir_all(folder)?;
                let file = File::create(folder.join(&self.id))?;
                file.lock()?;
                write.commit().await?;
                Some(file)
            }
            Evidence::Heartbeats { pool, timeout, .. } => {
                self.extend_life(pool, *timeout).await?;
                None
            }
        };
        *registration = Some(Registration { _lock: lock });
        Ok(())
    }

    pub(crate) async fn beat(&self) -> Result<(), Fault> {
        let Evidence::Heartbeats {
            pool,
            timeout,
            contact,
        } = &self.evidence
        else {
            return Ok(());
        };
        let is_registered = self.registration.lock().await.is_some();
        let beat = async {
            if is_registered {
                return self.extend_life(pool, *timeout).await;
            }
            let look = sqlx::query("SELECT 1 FROM spicekit_journal_holders LIMIT 1");
            Ok(look.execute(pool).await.map(drop)?)
        };
        // A connection that has gone silent must not hold up the next beat.
        let beat = tokio::time::timeout(*timeout, beat);
        beat.await.map_err(io::Error::from)??;
        contact.note();
        Ok(())
    }

    /// Also brings back a holder that was taken for dead.
    async fn extend_life(&self, pool: &AnyPool, timeout: Duration) -> Result<(), Fault> {
        sqlx::query(
            "INSERT INTO spicekit_journal_holders \
             VALUES ($1, (extract(epoch FROM clock_timestamp()) * 1000)::bigint + $2) \
             ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at",
        )
        .bind(&self.id)
        .bind(integer(timeout.as_millis()))
        .execute(pool)
        .await?;
        Ok(())
    }

    pub(crate) async fn remove_the_dead(&self, database: &Database) -> Result<(), Fault> {
        let folder = match &self.evidence {
            Evidence::LockFiles { folder } => folder,
            Evidence::Heartbeats { contact, .. } => {
                return remove_the_late(database, contact).await;
            }
        };
        let others: Vec<String> =
            sqlx::query_scalar("SELECT id FROM spicekit_journal_holders WHERE id <> $1")
                .bind(&self.id)
                .fetch_all(&database.pool)
                .await?;
        for id in others {
            // The id becomes a file's name, so it must be nothing but an id.
            let name =
                Uuid::parse_str(&id).map_err(|_| Fault::corrupt("a holder's id is malformed"))?;
            let path = folder.join(name.to_string());
            let probe = File::open(&path).map_err(TryLockError::Error);
            match probe.and_then(|file| file.try_lock_shared()) {
                Err(TryLockError::WouldBlock) => continue,
                Err(TryLockError::Error(error)) if error.kind() != io::ErrorKind::NotFound => {
                    return Err(error.into());
                }
                // Another holder may be removing it too.
                _ => drop(fs::remove_file(path)),
            }
            remove(database, &id).await?;
        }
        Ok(())
    }

    pub(crate) async fn claim(&self, database: &Database, run: RunId) -> Result<bool, Fault> {
        self.release_abandoned(database).await?;
        self.register(database).await?;
        self.remove_the_dead(database).await?;
        let mut write = database.write().await?;
        RunRow::lock(&mut write, run).await?;
        let taken = sqlx::query(
            "UPDATE spicekit_journal_runs SET holder = $1 WHERE id = $2 AND holder <> $1 \
             AND holder NOT IN (SELECT id FROM spicekit_journal_holders)",
        )
        .bind(&self.id)
        .bind(run.to_string())
        .execute(&mut *write)
        .await?;
        let is_taken = taken.rows_affected() == 1;
        match is_taken {
            true => self.commit_claim(write, run).await?,
            false => write.commit().await?,
        }
        Ok(is_taken)
    }

    /// A commit that fails may have been stored even so. Nothing would then drive the run, and
    /// nobody could take it from a live holder.
    pub(crate) async fn commit_claim(&self, write: Write<'_>, run: RunId) -> Result<(), Fault> {
        let committed = self.in_time(write.commit()).await;
        if committed.is_err() {
            self.abandoned.lock().await.insert(run);
        }
        committed
    }

    /// A release that cannot be stored now is stored later, and before any new claim. It reports no
    /// error, since a caller's own second try could undo that claim.
    pub(crate) async fn release(&self, database: &Database, run: RunId) -> Result<(), Fault> {
        self.abandoned.lock().await.insert(run);
        self.release_abandoned(database).await.or(Ok(()))
    }

    pub(crate) async fn release_abandoned(&self, database: &Database) -> Result<(), Fault> {
        let mut abandoned = self.abandoned.lock().await;
        if abandoned.is_empty() {
            return Ok(());
        }
        self.in_time(self.free(database, &abandoned)).await?;
        abandoned.clear();
        Ok(())
    }

    async fn free(&self, database: &Database, runs: &HashSet<RunId>) -> Result<(), Fault> {
        let mut write = database.write().await?;
        for run in runs {
            sqlx::query(
                "UPDATE spicekit_journal_runs SET holder = $1 WHERE id = $2 AND holder = $3",
            )
            .bind(NOBODY)
            .bind(run.to_string())
            .bind(&self.id)
            .execute(&mut *write)
            .await?;
        }
        write.commit().await
    }

    /// Lets go of the lock file without waiting for the journal's tasks to end.
    pub(crate) fn unlock(&self) {
        if let Evidence::LockFiles { folder } = &self.evidence {
            // If it stays, its lock still goes with this value.
            fs::remove_file(folder.join(&self.id)).ok();
        }
    }

    /// Frees all this holder's runs at once.
    pub(crate) async fn resign(&self, database: &Database) -> Result<(), Fault> {
        let was_registered = self.registration.lock().await.take().is_some();
        match &self.evidence {
            Evidence::LockFiles { .. } => self.unlock(),
            Evidence::Heartbeats { pool, .. } => pool.close().await,
        }
        match was_registered {
            true => remove(database, &self.id).await,
            false => Ok(()),
        }
    }
}

async fn remove_the_late(database: &Database, contact: &Contact) -> Result<(), Fault> {
    let mut write = database.write().await?;
    sqlx::query(
        "DELETE FROM spicekit_journal_holders \
         WHERE expires_at < extract(epoch FROM clock_timestamp()) * 1000",
    )
    .execute(&mut *write)
    .await?;
    // Asked last, since the statement itself may have waited out an outage.
    match contact.is_steady() {
        true => write.commit().await,
        false => write.roll_back().await,
    }
}

async fn remove(database: &Database, holder: &str) -> Result<(), Fault> {
    let mut write = database.write().await?;
    sqlx::query("DELETE FROM spicekit_journal_holders WHERE id = $1")
        .bind(holder)
        .execute(&mut *write)
        .await?;
    write.commit().await
}
