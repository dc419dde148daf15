//! Spicekit's model of Rust source and Cargo workspaces.
