//! Tests against real Cargo, on small temporary workspaces.
