//! The permission guard.
