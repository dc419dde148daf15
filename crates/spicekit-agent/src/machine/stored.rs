//! How times are written in records, so that the format depends on no type of Rust's.

/// RFC 3339 in UTC, with nanoseconds. A time outside the years 1970 to 9999 becomes the nearest.
pub(crate) mod time {
    use std::time::{Duration, SystemTime, UNIX_EPOCH};

    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    const END_OF_YEAR_9999: Duration = Duration::from_secs(253_402_300_799);

    pub(crate) fn serialize<S: Serializer>(time: &SystemTime, to: S) -> Result<S::Ok, S::Error> {
        let time = (*time).clamp(UNIX_EPOCH, UNIX_EPOCH + END_OF_YEAR_9999);
        to.collect_str(&humantime::format_rfc3339_nanos(time))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<SystemTime, D::Error> {
        humantime::parse_rfc3339(&String::deserialize(from)?).map_err(D::Error::custom)
    }
}

/// A [`time`], or null.
pub(crate) mod optional_time {
    use std::time::SystemTime;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    #[derive(Serialize, Deserialize)]
    struct Time(#[serde(with = "super::time")] SystemTime);

    pub(crate) fn serialize<S: Serializer>(
        time: &Option<SystemTime>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        time.map(Time).serialize(to)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Option<SystemTime>, D::Error> {
        Ok(Option::deserialize(from)?.map(|Time(time)| time))
    }
}

/// An [`Ask`](crate::Ask). Its duration loses nothing, since an approval covers only an equal one.
pub(crate) mod ask {
    use std::time::Duration;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::{Approvers, Ask};

    #[derive(Serialize, Deserialize)]
    struct StoredAsk {
        reason: String,
        approvers: Approvers,
        expires_after: Option<StoredDuration>,
    }

    #[derive(Serialize, Deserialize)]
    struct StoredDuration {
        seconds: u64,
        nanoseconds: u32,
    }

    pub(crate) fn serialize<S: Serializer>(ask: &Ask, to: S) -> Result<S::Ok, S::Error> {
        let stored = StoredAsk {
            reason: ask.reason.clone(),
            approvers: ask.approvers.clone(),
            expires_after: ask.expires_after.map(|duration| StoredDuration {
                seconds: duration.as_secs(),
                nanoseconds: duration.subsec_nanos(),
            }),
        };
        stored.serialize(to)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Ask, D::Error> {
        let stored = StoredAsk::deserialize(from)?;
        Ok(Ask {
            reason: stored.reason,
            approvers: stored.approvers,
            expires_after: stored.expires_after.map(|duration| {
                let fraction = Duration::from_nanos(duration.nanoseconds.into());
                Duration::from_secs(duration.seconds).saturating_add(fraction)
            }),
        })
    }
}
