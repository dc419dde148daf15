//! Tests of the host, with real processes.

mod building;
mod sessions;

use spicekit_sdk::tool::{Answer, Contribution, Item, Usage};
use spicekit_sdk::{Kind, Target};

const TOOL: &str = env!("CARGO_BIN_EXE_spicekit-test-tool");

fn usage() -> Usage {
    Usage::new(Item::new(Target::Struct, "Orders"))
}

/// The answer of the handler `count` to a process's nth call.
fn counted(calls: i64) -> Answer {
    Contribution::new(Kind::BeanMetadata)
        .with("order", calls)
        .into()
}
