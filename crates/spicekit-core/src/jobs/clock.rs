//! The date and time, for cron.

use std::time::{Duration, SystemTime};

use chrono::{DateTime, TimeDelta, Utc};
use tokio::time::{Instant, sleep};

/// Timers do not see the system's clock being set, or the machine being suspended, so a long wait
/// looks at the clock again this often.
const LONGEST_SLEEP: Duration = Duration::from_secs(60);

/// A calendar that moves with tokio's time, whether that is real or paused.
#[derive(Clone, Copy)]
pub(crate) enum Clock {
    System,
    /// It showed this time at that instant.
    Set(SystemTime, Instant),
}

impl Clock {
    pub(super) fn now(self) -> DateTime<Utc> {
        // Tokio's instant differs from the real one only in virtual time, and by just as much as
        // the calendar should.
        let (time, then) = match self {
            Self::System => (SystemTime::now(), std::time::Instant::now()),
            Self::Set(time, then) => (time, then.into_std()),
        };
        let now = Instant::now().into_std();
        let (ahead, behind) = (now.duration_since(then), then.duration_since(now));
        (time + ahead - behind).into()
    }

    pub(super) async fn sleep_until(self, due: DateTime<Utc>) {
        loop {
            let left = due - self.now();
            if left <= TimeDelta::zero() {
                return;
            }
            sleep(left.to_std().unwrap_or_default().min(LONGEST_SLEEP)).await;
        }
    }
}
