//! `spice lsp`, over the protocol and from a real editor.

mod diagnostics;
mod editor;
#[cfg(unix)]
mod neovim;
mod protocol;
mod questions;
mod typing;

use crate::project::Project;

const REQUEST_CANCELLED: i64 = -32800;
const CONTENT_MODIFIED: i64 = -32801;

const MISSING: &str = "spice.graph.missing-dependency";
const AMBIGUOUS: &str = "spice.graph.ambiguous-dependency";

const PROVIDER: &str = "src/clock.rs";
const CONSUMER: &str = "src/report.rs";

const NO_CLOCK: &str = "use spicekit::prelude::*;\npub struct Clock;\n";
const ONE_CLOCK: &str = "use spicekit::prelude::*;\npub struct Clock;
#[bean]
pub fn wall() -> Clock { Clock }
";
const TWO_CLOCKS: &str = "use spicekit::prelude::*;\npub struct Clock;
#[bean]
pub fn wall() -> Clock { Clock }
/* 🦀 */ #[bean]
pub fn steady() -> Clock { Clock }
";
const REPORT: &str = "use std::sync::Arc;\r
use spicekit::prelude::*;\r
#[service]\r
pub struct Report {\r
    /* 🦀é */ clock: Arc<crate::clock::Clock>,\r
}\r
";

/// A sound application, with a provider and its consumer in two files, and its lock file.
fn shop() -> Project {
    let project = Project::new("shop");
    let modules = "pub mod clock;\npub mod report;\npub mod greetings;";
    project.replace("src/lib.rs", "pub mod greetings;", modules);
    project.write(PROVIDER, ONE_CLOCK);
    project.write(CONSUMER, REPORT);
    project
}
