//! Chores of the Spicekit repository.

fn main() {}
