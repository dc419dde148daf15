//! Cargo needs a target. The differential test writes its own in a copy of this package.
