//! The bounded table of sessions.
//!
//! A request joins its session when it first asks for a session bean, and leaves when it closes.
//! A session with no request in it waits in a queue, oldest first, and only sessions in that queue
//! expire or are evicted. The table and each joined request hold one `Arc<Session>`. Whoever lets
//! go of the last closes the session's store, so an ended session outlasts the requests in it.

use std::{
    collections::{BTreeMap, HashMap},
    fmt,
    mem::{replace, take},
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::{Registry, Role, Store};
use crate::{BeanError, Error, Failure, lifecycle::Supervisor, synchronization::lock};

/// Says which session a request belongs to. It is a credential, so nothing displays it.
///
/// ```
/// let key = spicekit_core::SessionKey::new("3f9c1e");
/// assert_eq!(format!("{key:?}"), "SessionKey(<redacted>)");
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SessionKey(Arc<[u8]>);

impl SessionKey {
    /// A key made of this text or these bytes.
    pub fn new(key: impl AsRef<[u8]>) -> Self {
        Self(key.as_ref().into())
    }
}

impl From<&str> for SessionKey {
    fn from(key: &str) -> Self {
        Self::new(key)
    }
}

impl From<String> for SessionKey {
    fn from(key: String) -> Self {
        Self::new(key)
    }
}

impl fmt::Debug for SessionKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("SessionKey(<redacted>)")
    }
}

#[derive(Clone, Copy)]
pub(crate) struct SessionLimits {
    pub(crate) capacity: usize,
    pub(crate) idle_timeout: Duration,
}

pub(super) struct Sessions {
    limits: SessionLimits,
    stores: Arc<Registry>,
    closed: CancellationToken,
    table: Mutex<Table>,
}

struct Session(Arc<Store>);

struct Entry {
    session: Arc<Session>,
    requests: usize,
    /// Its place in the idle queue, while it has no requests.
    ticket: Option<u64>,
}

#[derive(Default)]
struct Table {
    entries: HashMap<SessionKey, Entry>,
    idle: BTreeMap<u64, (SessionKey, Instant)>,
    tickets: u64,
    expiring: bool,
}

impl Table {
    /// Takes a session out, and returns its store if no request is left to close it.
    fn remove(&mut self, key: &SessionKey) -> Option<Arc<Store>> {
        let entry = self.entries.remove(key)?;
        if let Some(ticket) = entry.ticket {
            self.idle.remove(&ticket);
        }
        Arc::into_inner(entry.session).map(|session| session.0)
    }

    fn longest_idle(&self) -> Option<(SessionKey, Duration)> {
        let (key, since) = self.idle.values().next()?;
        Some((key.clone(), since.elapsed()))
    }
}

impl Sessions {
    pub(super) fn new(supervisor: &Arc<Supervisor>, limits: SessionLimits) -> Arc<Self> {
        Arc::new(Self {
            limits,
            stores: Registry::new(supervisor),
            closed: CancellationToken::new(),
            table: Mutex::default(),
        })
    }

    pub(super) fn count(&self) -> usize {
        lock(&self.table).entries.len()
    }

    fn join(&self, key: &SessionKey, bean: &'static str) -> Result<Arc<Session>, BeanError> {
        let table = &mut *lock(&self.table);
        if self.closed.is_cancelled() {
            return Err(BeanError::Stopped { bean });
        }
        self.expire(table);
        let capacity = self.limits.capacity;
        if !table.entries.contains_key(key) && table.entries.len() >= capacity {
            let (oldest, _) = table
                .longest_idle()
                .ok_or(BeanError::SessionsFull { bean, capacity })?;
            self.evict(table, &oldest);
        }
        let entry = table.entries.entry(key.clone()).or_insert_with(|| Entry {
            session: Arc::new(Session(self.stores.open(Role::Session))),
            requests: 0,
            ticket: None,
        });
        entry.requests += 1;
        if let Some(ticket) = entry.ticket.take() {
            table.idle.remove(&ticket);
        }
        Ok(Arc::clone(&entry.session))
    }

    /// Returns the session's store if the session has ended and this was its last request.
    fn leave(self: &Arc<Self>, key: &SessionKey, session: Arc<Session>) -> Option<Arc<Store>> {
        let table = &mut *lock(&self.table);
        if let Some(entry) = table.entries.get_mut(key)
            && Arc::ptr_eq(&entry.session, &session)
        {
            entry.requests -= 1;
            if entry.requests == 0 {
                table.tickets += 1;
                entry.ticket = Some(table.tickets);
                table
                    .idle
                    .insert(table.tickets, (key.clone(), Instant::now()));
                if !replace(&mut table.expiring, true) {
                    self.stores
                        .supervisor
                        .spawn(Arc::clone(self).expire_while_any_is_idle());
                }
            }
        }
        Arc::into_inner(session).map(|session| session.0)
    }

    pub(super) async fn end(&self, key: &SessionKey) -> Result<(), Error> {
        let unused = lock(&self.table).remove(key);
        match unused {
            Some(store) => Error::unless_empty(store.close().wait().await.unwrap_or_default()),
            None => Ok(()),
        }
    }

    fn evict(&self, table: &mut Table, key: &SessionKey) {
        if let Some(store) = table.remove(key) {
            // Closing drops the application's beans, which must not happen under the table's lock.
            self.stores
                .supervisor
                .spawn(async move { drop(store.close()) });
        }
    }

    /// Evicts the sessions that have expired, and returns how long the next one has left.
    fn expire(&self, table: &mut Table) -> Option<Duration> {
        loop {
            let (key, idle) = table.longest_idle()?;
            if idle < self.limits.idle_timeout {
                return Some(self.limits.idle_timeout - idle);
            }
            self.evict(table, &key);
        }
    }

    async fn expire_while_any_is_idle(self: Arc<Self>) {
        loop {
            let next = {
                let mut table = lock(&self.table);
                let next = self.expire(&mut table);
                table.expiring = next.is_some();
                next
            };
            let Some(next) = next else { return };
            if self.closed.run_until_cancelled(sleep(next)).await.is_none() {
                return;
            }
        }
    }

    pub(super) async fn close(&self) -> Vec<Failure> {
        self.closed.cancel();
        let _dropped_after_the_lock = take(&mut *lock(&self.table));
        self.stores.close().await
    }
}

/// A request's way to its session.
pub(crate) struct SessionLink {
    sessions: Arc<Sessions>,
    key: SessionKey,
    membership: Mutex<Membership>,
}

enum Membership {
    NotJoined,
    Joined(Arc<Session>),
    Left,
}

impl SessionLink {
    pub(super) fn new(sessions: Arc<Sessions>, key: SessionKey) -> Self {
        Self {
            sessions,
            key,
            membership: Mutex::new(Membership::NotJoined),
        }
    }

    pub(super) fn store(&self, bean: &'static str) -> Result<Arc<Store>, BeanError> {
        let mut membership = lock(&self.membership);
        if let Membership::NotJoined = *membership {
            *membership = Membership::Joined(self.sessions.join(&self.key, bean)?);
        }
        match &*membership {
            Membership::Joined(session) => Ok(Arc::clone(&session.0)),
            _ => Err(BeanError::ScopeClosed { bean }),
        }
    }

    pub(super) async fn end(&self) -> Result<(), Error> {
        self.sessions.end(&self.key).await
    }

    /// Leaves the session, and returns its store if that is now the caller's to close.
    pub(super) fn release(&self) -> Option<Arc<Store>> {
        let membership = replace(&mut *lock(&self.membership), Membership::Left);
        match membership {
            Membership::Joined(session) => self.sessions.leave(&self.key, session),
            _ => None,
        }
    }
}
