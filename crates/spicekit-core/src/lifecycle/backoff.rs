use std::time::Duration;

/// How often, and how soon, something that should keep running is restarted.
///
/// ```
/// use std::time::Duration;
/// use spicekit_core::wiring::Backoff;
///
/// assert_eq!(Backoff::DEFAULT.delay(2), Some(Duration::from_millis(400)));
/// assert_eq!(Backoff::DEFAULT.delay(10), None);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Backoff {
    /// How many restarts in a row it gets. The failure after the last of them is final.
    pub max_restarts: u32,
    /// The pause before the first restart. It doubles with each further one.
    pub first_delay: Duration,
    /// The longest pause.
    pub max_delay: Duration,
    /// How long it has to run for its earlier failures to be forgotten.
    pub stable_after: Duration,
}

impl Backoff {
    /// Ten restarts, which span about 80 seconds.
    pub const DEFAULT: Self = Self {
        max_restarts: 10,
        first_delay: Duration::from_millis(100),
        max_delay: Duration::from_secs(30),
        stable_after: Duration::from_secs(60),
    };

    /// The pause after a failure that follows `restarts` restarts in a row, or `None` if they are
    /// used up.
    pub fn delay(&self, restarts: u32) -> Option<Duration> {
        let factor = 2_u32.saturating_pow(restarts);
        let delay = self.first_delay.saturating_mul(factor);
        (restarts < self.max_restarts).then(|| delay.min(self.max_delay))
    }
}
