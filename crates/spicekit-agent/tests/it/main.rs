//! Agents, as their users see them.

mod approvals;
mod binding;
mod calls;
mod fixtures;
mod journal;
mod recovery;
mod replicas;
mod runs;
mod updates;
mod wire;
