//! Whether to try again, and when.

use std::time::{Duration, SystemTime};

use reqwest::header::{HeaderMap, RETRY_AFTER};
use spicekit::agent::{ModelError, ModelErrorKind as Kind};

use crate::Transport;

const FIRST_PAUSE: Duration = Duration::from_millis(500);

/// An attempt that failed, and how long the server asked to be left alone.
pub(crate) struct Failed {
    pub(crate) error: ModelError,
    pub(crate) asked_wait: Option<Duration>,
}

impl From<ModelError> for Failed {
    fn from(error: ModelError) -> Self {
        Self {
            error,
            asked_wait: None,
        }
    }
}

/// The pause before the next attempt, if there is to be one.
pub(crate) fn pause(
    transport: &Transport,
    failed: &Failed,
    retries: u32,
    elapsed: Duration,
) -> Option<Duration> {
    let may_pass = matches!(
        failed.error.kind(),
        Kind::Unreachable
            | Kind::Timeout
            | Kind::RateLimited
            | Kind::Unavailable
            | Kind::Interrupted
    );
    // The jitter keeps the runs that failed together from coming back together.
    let backoff = (FIRST_PAUSE * (1 << retries.min(16))).mul_f64(1.0 - fastrand::f64() / 4.0);
    let pause = failed.asked_wait.unwrap_or(backoff);
    let pause = pause.min(transport.max_retry_wait);
    let has_time = elapsed.saturating_add(pause) < transport.timeout;
    (may_pass && retries < transport.retries && has_time).then_some(pause)
}

/// What `Retry-After` asks for, in seconds or as a date.
pub(crate) fn asked_wait(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?;
    match text.parse::<f64>() {
        Ok(seconds) if seconds >= 0.0 => {
            Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
        }
        _ => {
            let date = httpdate::parse_http_date(text).ok()?;
            date.duration_since(SystemTime::now()).ok()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pause_after(retry_after: &str, retries: u32, elapsed: u64) -> Option<Duration> {
        let headers = HeaderMap::from_iter([(RETRY_AFTER, retry_after.parse().unwrap())]);
        let failed = Failed {
            error: ModelError::new(Kind::RateLimited, "busy"),
            asked_wait: asked_wait(&headers),
        };
        let elapsed = Duration::from_secs(elapsed);
        pause(&Transport::DEFAULT, &failed, retries, elapsed)
    }

    #[test]
    fn the_server_is_heeded_up_to_the_cap() {
        assert_eq!(pause_after("3", 0, 0), Some(Duration::from_secs(3)));
        assert_eq!(pause_after("1.5", 0, 0), Some(Duration::from_millis(1500)));
        for long in ["259200", "1e300", "Fri, 31 Dec 9999 23:59:59 GMT"] {
            assert_eq!(pause_after(long, 0, 0), Some(Duration::from_secs(20)));
        }
    }

    #[test]
    fn a_useless_header_leaves_the_doubling_pause() {
        for useless in ["soon", "-1", "NaN", "Thu, 01 Jan 1970 00:00:00 GMT"] {
            let millis = |retries| pause_after(useless, retries, 0).unwrap().as_millis();
            assert!((375..=500).contains(&millis(0)));
            assert!((750..=1000).contains(&millis(1)));
        }
    }

    #[test]
    fn there_is_no_pause_without_a_retry_or_the_time_for_one() {
        assert_eq!(pause_after("3", 2, 0), None);
        assert_eq!(pause_after("3", 0, 898), None);
    }
}
