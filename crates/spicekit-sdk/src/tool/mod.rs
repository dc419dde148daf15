//! Writing a tool: the program behind an annotation, or a package's forms, that needs logic.
//!
//! A handler is a plain function, so a test calls it without a process.
//!
//! ```
//! use spicekit_sdk::tool::{Contribution, Diagnostic, Item, Tool, Usage};
//! use spicekit_sdk::{Kind, Target};
//!
//! /// Serves `fn list_orders` at `GET /list-orders`.
//! fn page(usage: &Usage) -> Result<Contribution, Diagnostic> {
//!     if !usage.target.parameters.is_empty() {
//!         return Err(Diagnostic::error("a page takes no parameters").help("use `#[get]`"));
//!     }
//!     let path = format!("/{}", usage.target.name.replace('_', "-"));
//!     Ok(Contribution::new(Kind::Route).with("method", "GET").with("path", path))
//! }
//!
//! // The tool's `main` returns `tool.serve()`.
//! let tool = Tool::new().annotation("page", page);
//!
//! let usage = Usage::new(Item::new(Target::Function, "list_orders"));
//! let route = Contribution::new(Kind::Route).with("method", "GET").with("path", "/list-orders");
//! assert_eq!(page(&usage), Ok(route));
//! ```

mod answer;
#[doc(hidden)]
pub mod protocol;
mod question;
mod server;

pub use answer::{Answer, Compiled, Contribution, Diagnostic, Severity};
pub use question::{Forms, Item, Member, Usage, Value};
pub use serde_json;
pub use server::Tool;
