//! The command line, and the options that commands share with cargo.

use std::path::PathBuf;

use anyhow::Context;
use clap::builder::Styles;
use clap::{Args, ColorChoice, Parser};
use spicekit_compiler::Selection;

use crate::commands::Command;
use crate::shell::{LITERAL, PROGRESS};

const STYLES: Styles = Styles::styled()
    .header(PROGRESS)
    .usage(PROGRESS)
    .literal(LITERAL);

/// Checks a Spicekit application, and writes the Rust that wires it
#[derive(Debug, Parser)]
#[command(name = "spice", bin_name = "spice", version, styles = STYLES)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// Print no status lines
    #[arg(short, long, global = true, display_order = 100)]
    pub(crate) quiet: bool,
    /// When to use colour
    #[arg(
        long,
        global = true,
        display_order = 100,
        value_name = "WHEN",
        default_value_t
    )]
    pub(crate) color: ColorChoice,
}

/// Which packages to work on, and how to configure them.
#[derive(Debug, Default, Args)]
#[command(next_help_heading = "Selection")]
pub(crate) struct SelectionArguments {
    /// Only this package
    #[arg(short, long = "package", value_name = "NAME")]
    packages: Vec<String>,
    /// Every package of the workspace
    #[arg(long)]
    workspace: bool,
    /// Only this binary
    #[arg(long = "bin", value_name = "NAME")]
    bins: Vec<String>,
    /// Features to enable, separated by commas or spaces
    #[arg(short = 'F', long)]
    features: Vec<String>,
    /// Enable every feature
    #[arg(long)]
    all_features: bool,
    /// Do not enable the `default` feature
    #[arg(long)]
    no_default_features: bool,
    /// The platform to build for
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// Use the release profile
    #[arg(short, long)]
    release: bool,
    /// The Cargo.toml to start from
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) network: NetworkArguments,
}

/// What Cargo may do to get dependencies.
#[derive(Debug, Default, Clone, Copy, Args)]
pub(crate) struct NetworkArguments {
    /// Fail rather than change Cargo.lock
    #[arg(long)]
    locked: bool,
    /// Do not use the network
    #[arg(long)]
    offline: bool,
    /// Both --locked and --offline
    #[arg(long)]
    frozen: bool,
}

impl NetworkArguments {
    pub(crate) fn with_offline(offline: bool) -> Self {
        Self {
            offline,
            ..Self::default()
        }
    }

    pub(crate) fn is_locked(self) -> bool {
        self.locked || self.frozen
    }

    pub(crate) fn is_offline(self) -> bool {
        self.offline || self.frozen
    }
}

impl SelectionArguments {
    pub(crate) fn to_selection(&self) -> anyhow::Result<Selection> {
        let features = self.features.iter();
        Ok(Selection {
            directory: std::env::current_dir().context("could not find the working folder")?,
            manifest_path: self.manifest_path.clone(),
            packages: self.packages.clone(),
            workspace: self.workspace,
            bins: self.bins.clone(),
            features: features
                .flat_map(|list| list.split(',').flat_map(str::split_whitespace))
                .map(str::to_owned)
                .collect(),
            all_features: self.all_features,
            no_default_features: self.no_default_features,
            target: self.target.clone(),
            release: self.release,
            locked: self.network.is_locked(),
        })
    }
}
