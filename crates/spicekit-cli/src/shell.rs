//! All output. Results go to standard output, and everything else to standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use anyhow::Context;
use clap::ColorChoice;
use spicekit_compiler::diagnostic::Diagnostic;

use crate::rendering::{self, Texts, printable};

pub(crate) const PROGRESS: Style = AnsiColor::BrightGreen.on_default().bold();
pub(crate) const LITERAL: Style = AnsiColor::BrightCyan.on_default().bold();
const ERROR: Style = AnsiColor::BrightRed.on_default().bold();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();

/// The terminal, or whatever stands in its place.
///
/// Text handed to it may be a user's, so control characters are made visible, and never obeyed.
pub(crate) struct Shell {
    output: AutoStream<io::Stdout>,
    errors: AutoStream<io::Stderr>,
    color: ColorChoice,
    is_quiet: bool,
    working_directory: PathBuf,
}

impl Shell {
    pub(crate) fn new(color: ColorChoice, is_quiet: bool) -> Self {
        let choice = match color {
            ColorChoice::Auto => anstream::ColorChoice::Auto,
            ColorChoice::Always => anstream::ColorChoice::Always,
            ColorChoice::Never => anstream::ColorChoice::Never,
        };
        Self {
            output: AutoStream::new(io::stdout(), choice),
            errors: AutoStream::new(io::stderr(), choice),
            color,
            is_quiet,
            working_directory: std::env::current_dir().unwrap_or_default(),
        }
    }

    /// A shell like this one, for another thread.
    pub(crate) fn duplicate(&self) -> Self {
        Self::new(self.color, self.is_quiet)
    }

    /// The options that make cargo print as this shell does.
    pub(crate) fn cargo_options(&self) -> Vec<&'static str> {
        let color = match self.color {
            ColorChoice::Auto => None,
            ColorChoice::Always => Some("--color=always"),
            ColorChoice::Never => Some("--color=never"),
        };
        let quiet = self.is_quiet.then_some("--quiet");
        color.into_iter().chain(quiet).collect()
    }

    /// A path as messages show it.
    pub(crate) fn path(&self, path: &Path) -> String {
        rendering::relative_path(path, &self.working_directory)
    }

    /// Says what is happening, after a right-aligned verb.
    pub(crate) fn status(&mut self, verb: &str, message: impl Display) {
        if !self.is_quiet {
            let message = printable(&message.to_string());
            self.write_error(&format!("{PROGRESS}{verb:>12}{PROGRESS:#} {message}\n"));
        }
    }

    pub(crate) fn error(&mut self, message: impl Display) {
        self.titled(ERROR, "error", message);
    }

    pub(crate) fn warning(&mut self, message: impl Display) {
        self.titled(WARNING, "warning", message);
    }

    pub(crate) fn note(&mut self, message: impl Display) {
        self.titled(PROGRESS, "note", message);
    }

    pub(crate) fn help(&mut self, message: impl Display) {
        self.titled(LITERAL, "help", message);
    }

    fn titled(&mut self, style: Style, title: &str, message: impl Display) {
        let message = printable(message.to_string().trim_end());
        self.write_error(&format!("{style}{title}{style:#}: {message}\n"));
    }

    pub(crate) fn diagnostic(&mut self, diagnostic: &Diagnostic, texts: &Texts) {
        let text = rendering::render(diagnostic, texts, &self.working_directory);
        self.write_error(&format!("{text}\n\n"));
    }

    /// Passes on what rustc rendered, with its colours if colour is on.
    pub(crate) fn compiler_output(&mut self, text: &str) {
        if io::stderr().is_terminal() {
            // Cargo's progress bar may be on this line.
            self.write_error("\r\x1b[K");
        }
        self.write_error(text);
    }

    fn write_error(&mut self, text: &str) {
        // There is nowhere left to report a failure to write here.
        let _ = match self.errors.current_choice() {
            // The filter writes each run between two styles apart, and a child's output that came
            // between them would split the line.
            anstream::ColorChoice::Never => {
                let plain = anstream::adapter::strip_str(text).to_string();
                io::stderr().write_all(plain.as_bytes())
            }
            _ => self.errors.write_all(text.as_bytes()),
        };
    }

    /// Prints a result, and ends the line.
    pub(crate) fn print(&mut self, style: Style, text: impl Display) -> anyhow::Result<()> {
        let text = printable(&text.to_string());
        unless_closed(writeln!(self.output, "{style}{text}{style:#}"))
    }

    /// Prints a result as JSON.
    pub(crate) fn print_json(&mut self, value: &impl serde::Serialize) -> anyhow::Result<()> {
        let text = serde_json::to_string_pretty(value)?;
        // This goes around the colour filter, which would drop characters from the strings.
        unless_closed(writeln!(self.output.as_inner(), "{text}"))
    }
}

/// A reader such as `head` may leave once it has what it wants.
fn unless_closed(outcome: io::Result<()>) -> anyhow::Result<()> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("could not write to standard output"),
    }
}

/// A number with its noun: `1 bean`, `2 beans`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
