//! The assistant's own settings. Those of the models and of tokens belong to their packages.

use std::{path::PathBuf, time::Duration};

use serde::Deserialize;
use spicekit::config;

/// The settings under `[assistant]`.
#[config(prefix = "assistant")]
pub struct AssistantSettings {
    /// The folder to work in.
    #[setting(default = ".")]
    pub workspace: PathBuf,
    /// The folder for the journals of runs. Without it, one in the user's data folder.
    pub data_dir: Option<PathBuf>,
    /// The API that the model speaks: openai or anthropic.
    #[setting(default = "openai")]
    pub provider: Api,
    /// How long a command may run.
    #[setting(default = "2m")]
    pub command_timeout: Duration,
    /// The environment variables that commands get. They get no others.
    #[setting(default = [
        "PATH", "HOME", "USER", "LANG", "LC_ALL", "TZ", "TMPDIR", "CARGO_HOME", "RUSTUP_HOME",
        "SYSTEMROOT", "PATHEXT", "TEMP", "USERPROFILE",
    ])]
    pub command_variables: Vec<String>,
}

/// An API of models.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    /// Chat Completions, with the settings under `[openai]`.
    OpenAi,
    /// Messages, with the settings under `[anthropic]`.
    Anthropic,
}
