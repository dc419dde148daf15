//! Cargo's selection flags.

use std::path::PathBuf;

/// What to analyse, in the terms of `cargo build`. The default is a bare `cargo build` in the
/// working folder.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Selection {
    /// The folder to act in. Empty means the working folder.
    pub directory: PathBuf,
    /// `--manifest-path`, absolute or relative to `directory`.
    pub manifest_path: Option<PathBuf>,
    /// `--package`: names, `name@version`, package ids or globs.
    pub packages: Vec<String>,
    /// `--workspace`.
    pub workspace: bool,
    /// `--bin`: names or globs.
    pub bins: Vec<String>,
    /// `--features`. Each entry may list several, with commas or spaces between.
    pub features: Vec<String>,
    /// `--all-features`.
    pub all_features: bool,
    /// `--no-default-features`.
    pub no_default_features: bool,
    /// `--target`.
    pub target: Option<String>,
    /// `--release`.
    pub release: bool,
    /// `--locked`: fail rather than let Cargo write the lock file.
    pub locked: bool,
}
