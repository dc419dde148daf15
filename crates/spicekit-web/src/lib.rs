//! HTTP for Spicekit applications, on axum.
