//! Plans: the tools that a run leases.
