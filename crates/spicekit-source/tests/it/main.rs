//! Tests of the program model through its public interface.

mod caching;
mod fixture;
mod limits;
mod names;
mod revision;
mod summaries;
