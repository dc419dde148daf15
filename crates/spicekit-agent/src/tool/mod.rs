//! Tools, and what they declare about themselves.
