//! A durable journal for Spicekit agents, in SQLite or PostgreSQL.
//!
//! Install the package, and every agent on the Stack keeps its runs in the database at
//! `journal.url`. They can then be resumed after a crash, and shared among replicas.
//!
//! ```
//! spicekit::stack! {
//!     pub Ai {
//!         install spicekit_journal;
//!     }
//! }
//! # fn main() {}
//! ```
//!
//! Without a Stack, open a [`SqlJournal`] and give it to the agent's builder.

#![warn(missing_debug_implementations)]

mod contact;
mod database;
mod deletion;
mod error;
mod holder;
mod journal;
mod open;
mod package;
mod reading;
mod rows;
mod upkeep;
mod watch;
mod writing;

pub use database::FORMAT_VERSION;
pub use error::OpenError;
pub use open::{JournalOptions, SqlJournal};
pub use package::{JournalSettings, journal_extension, sql_journal};
use spicekit::stack::{Package, Provides};

/// The manifest.
pub const PACKAGE: Package = Package {
    id: "journal",
    version: "0.1.0",
    provides: &[Provides::Service("journal")],
    agent_extensions: &["journal_extension"],
    ..Package::DEFAULT
};
