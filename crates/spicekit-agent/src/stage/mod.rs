//! Typed transforms, and pipelines of them.
