//! As much of `tokio-util` as signatures name. Analysis reads it; nothing compiles it.

pub mod sync {
    pub struct CancellationToken;
}
