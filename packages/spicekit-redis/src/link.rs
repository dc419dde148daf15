//! The one connection to Redis, and what happens while there is none.
//!
//! The first command that fails or times out takes the link down, and from then on commands are
//! skipped at once. A background task reconnects, so no request waits for an attempt.
//!
//! An invalidation that was skipped, or that may not have arrived, leaves its cache *owed* a
//! clear. The link comes up only once nothing is owed, so this replica never reads an entry that
//! it tried to remove.

use std::{
    collections::HashSet,
    io,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use redis::{AsyncConnectionConfig, Client, RedisError, RedisResult, aio::MultiplexedConnection};
use spicekit::CacheDefinition;
use tokio::{
    sync::Notify,
    time::{Instant, sleep, timeout},
};

use crate::{RedisSettings, keyspace::Keyspace, log};

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
const STABLE_AFTER: Duration = Duration::from_secs(10);

pub(crate) struct Link {
    pub(crate) keyspace: Keyspace,
    client: Client,
    command_timeout: Duration,
    connect_timeout: Duration,
    state: Mutex<State>,
    went_down: Notify,
}

#[derive(Default)]
struct State {
    connection: Option<MultiplexedConnection>,
    /// Counts connections, so that a late failure of an old one does not take down the new one.
    number: u64,
    owed: HashSet<CacheDefinition>,
    is_outage_logged: bool,
}

impl Link {
    pub(crate) fn new(client: Client, settings: &RedisSettings) -> Self {
        Self {
            keyspace: Keyspace::new(&settings.key_prefix),
            client,
            command_timeout: settings.timeout,
            connect_timeout: settings.connect_timeout,
            state: Mutex::default(),
            went_down: Notify::new(),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn is_up(&self) -> bool {
        self.state().connection.is_some()
    }

    /// Runs a command if the link is up. If it does not succeed, `invalidated` is owed a clear.
    pub(crate) async fn run<T, F: Future<Output = RedisResult<T>>>(
        &self,
        invalidated: Option<CacheDefinition>,
        command: impl FnOnce(MultiplexedConnection) -> F,
    ) -> Option<T> {
        let (connection, number) = {
            let mut state = self.state();
            let Some(connection) = state.connection.clone() else {
                state.owed.extend(invalidated);
                return None;
            };
            (connection, state.number)
        };
        let error = match within(self.command_timeout, command(connection)).await {
            Ok(answer) => return Some(answer),
            Err(error) => error,
        };
        let mut state = self.state();
        state.owed.extend(invalidated);
        if (state.number == number || invalidated.is_some()) && state.connection.take().is_some() {
            drop(state);
            self.log_outage(&error);
            self.went_down.notify_one();
        }
        None
    }

    /// Tries once to bring the link up.
    pub(crate) async fn connect(&self) {
        if let Err(error) = within(self.connect_timeout, self.try_to_connect()).await {
            self.log_outage(&error);
        }
    }

    async fn try_to_connect(&self) -> RedisResult<()> {
        let untimed = AsyncConnectionConfig::new()
            .set_connection_timeout(None)
            .set_response_timeout(None);
        let connection = (self.client)
            .get_multiplexed_async_connection_with_config(&untimed)
            .await?;
        self.pay_debts(&connection).await?;
        within(
            self.command_timeout,
            self.keyspace.probe(connection.clone()),
        )
        .await?;
        loop {
            {
                let mut state = self.state();
                if state.owed.is_empty() {
                    state.connection = Some(connection);
                    state.number += 1;
                    if std::mem::take(&mut state.is_outage_logged) {
                        log::info("Redis is in reach again");
                    }
                    return Ok(());
                }
            }
            self.pay_debts(&connection).await?;
        }
    }

    async fn pay_debts(&self, connection: &MultiplexedConnection) -> RedisResult<()> {
        // Taken out first, since an invalidation during the clear is a new debt.
        let caches = std::mem::take(&mut self.state().owed);
        let mut unpaid = Unpaid { link: self, caches };
        for cache in &unpaid.caches {
            self.keyspace.clear(connection.clone(), cache).await?;
        }
        unpaid.caches.clear();
        Ok(())
    }

    /// Reconnects whenever the link is down. It never returns.
    pub(crate) async fn keep_up(&self) {
        let mut pause = FIRST_PAUSE;
        loop {
            if self.is_up() {
                let since = Instant::now();
                self.went_down.notified().await;
                // A link that keeps failing at once must not fill the log.
                if since.elapsed() >= STABLE_AFTER {
                    pause = FIRST_PAUSE;
                }
            } else {
                sleep(pause).await;
                pause = (pause * 2).min(LONGEST_PAUSE);
                self.connect().await;
            }
        }
    }

    /// Makes a last attempt to deliver what is owed, and disconnects.
    pub(crate) async fn close(&self) {
        if !self.state().owed.is_empty() {
            self.connect().await;
        }
        let mut state = self.state();
        state.connection = None;
        for CacheDefinition { name, .. } in std::mem::take(&mut state.owed) {
            log::warn(&format!(
                "an invalidation of the cache `{name}` did not reach Redis, \
                so its entries may be stale until they expire"
            ));
        }
    }

    fn log_outage(&self, error: &RedisError) {
        if !std::mem::replace(&mut self.state().is_outage_logged, true) {
            let cause = error.to_string().replace(char::is_control, " ");
            log::warn(&format!(
                "Redis is out of reach, so caches miss until it is back: {cause}"
            ));
        }
    }
}

/// Puts debts back if paying them fails or is cut short.
struct Unpaid<'a> {
    link: &'a Link,
    caches: HashSet<CacheDefinition>,
}

impl Drop for Unpaid<'_> {
    fn drop(&mut self) {
        self.link.state().owed.extend(self.caches.drain());
    }
}

async fn within<T>(limit: Duration, work: impl Future<Output = RedisResult<T>>) -> RedisResult<T> {
    (timeout(limit, work).await).map_err(|_| io::Error::from(io::ErrorKind::TimedOut))?
}
