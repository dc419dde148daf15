//! Agents and their runs.
