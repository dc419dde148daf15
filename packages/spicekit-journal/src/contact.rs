//! Whether a holder's own contact with PostgreSQL has been good enough to judge others by.
//!
//! An outage of the database makes every heartbeat late. If the first replica to get through then
//! took the others for dead, it would interrupt their calls and keep their results from being
//! stored. So one that was itself cut off gives them a whole timeout to come back.

use std::{
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

pub(crate) struct Contact {
    timeout: Duration,
    moments: Mutex<Moments>,
}

struct Moments {
    latest: Instant,
    regained: Option<Instant>,
}

impl Contact {
    pub(crate) fn new(timeout: Duration) -> Self {
        let moments = Moments {
            latest: Instant::now(),
            regained: None,
        };
        Self {
            timeout,
            moments: Mutex::new(moments),
        }
    }

    /// Notes that the server has just answered a heartbeat.
    pub(crate) fn note(&self) {
        let mut moments = self.moments.lock().unwrap_or_else(PoisonError::into_inner);
        if self.is_lost(&moments) {
            moments.regained = Some(Instant::now());
        }
        moments.latest = Instant::now();
    }

    pub(crate) fn is_steady(&self) -> bool {
        let moments = self.moments.lock().unwrap_or_else(PoisonError::into_inner);
        !self.is_lost(&moments) && (moments.regained).is_none_or(|at| at.elapsed() >= self.timeout)
    }

    /// There are four heartbeats in a timeout, so a shorter silence makes nobody late.
    fn is_lost(&self, moments: &Moments) -> bool {
        moments.latest.elapsed() >= self.timeout * 3 / 4
    }
}
