//! The spice command.

fn main() {}
