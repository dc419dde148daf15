//! Tests of the Redis store. Those that need a server read `SPICEKIT_TEST_REDIS_URL`.

mod fixture;
mod log;
mod outages;
mod relay;
mod setup;
mod sharing;
