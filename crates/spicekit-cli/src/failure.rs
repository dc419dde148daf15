//! How a command ends when it does not succeed.

use std::process::ExitCode;

use spicekit_compiler::CargoError;

use crate::shell::Shell;

/// What a command returns.
pub(crate) type Outcome<T = ()> = Result<T, Failure>;

/// The last words of a command, and its exit code.
#[derive(Debug)]
pub(crate) struct Failure {
    /// Nothing if everything has been said.
    pub(crate) message: Option<String>,
    pub(crate) help: Option<String>,
    code: u8,
}

impl Failure {
    /// A finding or a failure: exit code 1.
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self {
            message: Some(message.into()),
            ..Self::already_reported()
        }
    }

    /// A fault in the command line: exit code 2.
    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self {
            code: 2,
            ..Self::new(message)
        }
    }

    /// Exit code 1, and no more output.
    pub(crate) fn already_reported() -> Self {
        Self {
            message: None,
            help: None,
            code: 1,
        }
    }

    pub(crate) fn is_usage(&self) -> bool {
        self.code == 2
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    /// The same exit code, and no more output.
    pub(crate) fn silenced(self) -> Self {
        Self {
            code: self.code,
            ..Self::already_reported()
        }
    }

    pub(crate) fn report(self, shell: &mut Shell) -> ExitCode {
        if let Some(message) = self.message {
            shell.error(message);
        }
        if let Some(help) = self.help {
            shell.help(help);
        }
        ExitCode::from(self.code)
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self::new(format!("{error:#}"))
    }
}

impl From<CargoError> for Failure {
    fn from(error: CargoError) -> Self {
        let words = |message: &str| message.trim().trim_start_matches("error: ").to_owned();
        match error {
            CargoError::Usage { message } => Self::usage(words(&message)),
            CargoError::NotDownloaded { message } => Self::new(words(&message))
                .with_help("run `cargo fetch` to download the dependencies, then try again"),
            other => Self::new(words(&other.to_string())),
        }
    }
}
