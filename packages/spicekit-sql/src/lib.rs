//! SQLite and PostgreSQL for Spicekit applications, on [`sqlx`].
//!
//! Install one of [`sqlite`], [`postgres`] and [`any`], and set `sql.url`. The application then has
//! a pool, transactions, a health check and a lock for exclusive jobs, and its [`Migrations`] are
//! applied before anything uses the pool.
//!
//! ```
//! spicekit::stack! {
//!     pub Platform {
//!         install spicekit_sql::sqlite;
//!     }
//! }
//! # fn main() {}
//! ```
//!
//! The beans are made by the functions at this crate's root, which work on any pool:
//!
//! ```
//! use spicekit::{Cause, TransactionOptions};
//! use spicekit_sql::{Migrations, PoolLimits, connect, sqlx, transactions};
//!
//! # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), Cause> {
//! let url = "sqlite::memory:".into();
//! let (pool, _cleanup) = connect::<sqlx::Sqlite>(&url, PoolLimits::default()).await?;
//! Migrations::new().script(1, "notes", "CREATE TABLE notes (body TEXT)").run(&pool).await?;
//!
//! let write = transactions(pool);
//! write.run(TransactionOptions::new(), async |tx| {
//!     sqlx::query("INSERT INTO notes VALUES ($1)").bind("hello").execute(&mut **tx).await?;
//!     Ok::<_, Cause>(())
//! }).await
//! # }
//! ```

#![warn(missing_debug_implementations)]

pub mod any;
mod driver;
mod error;
mod health;
mod lock;
mod migrations;
mod pool;
pub mod postgres;
pub mod sqlite;
mod transaction;
mod url;

pub use driver::Driver;
pub use error::{SetupError, classify};
pub use health::health_check;
pub use lock::job_lock;
pub use migrations::Migrations;
pub use pool::{PoolLimits, close_when_silent, connect};
pub use sqlx::{self, AnyPool, PgPool, SqlitePool};
pub use transaction::{
    AnyTransaction, PgTransaction, SqlTransaction, SqliteTransaction, transactions,
};
