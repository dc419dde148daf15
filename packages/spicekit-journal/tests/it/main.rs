//! The journal on real databases, with real processes to kill.

#[cfg(unix)]
mod crashes;
mod damage;
#[cfg(unix)]
mod full_disk;
mod opening;
mod outages;
mod place;
mod sharing;
mod shop;
#[cfg(unix)]
mod tripwire;
mod version_1;

/// Runs each function, which takes a `&Place`, on both databases.
macro_rules! on_both_databases {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use crate::place::{Place, in_time};

            #[tokio::test]
            async fn sqlite() {
                in_time(super::$test(&Place::sqlite())).await;
            }

            #[tokio::test]
            #[ignore = "needs PostgreSQL: cargo xtask services databases"]
            async fn postgres() {
                let place = Place::postgres().await;
                in_time(super::$test(&place)).await;
                place.remove().await;
            }
        }
    )*};
}
use on_both_databases;
