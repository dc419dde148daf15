//! The few lines that the run time itself has to say, and where they go.

use std::{fmt, io::Write, sync::Mutex};

use crate::{Failure, error::chain, synchronization::lock};

/// Receives the run time's log records. The generated command writes them to standard error; an
/// embedded application has no log unless its builder is given one.
pub trait Log: Send + Sync + 'static {
    /// Writes one record. Its text is raw, so escape it as the destination needs.
    fn write(&self, record: &Record<'_>);
}

/// How much a [`Record`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// Progress.
    Info,
    /// Something failed.
    Error,
}

/// One thing that happened. It displays as a single line, with control characters escaped.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Record<'a> {
    /// How much it matters.
    pub level: Level,
    /// The application's name.
    pub application: &'a str,
    /// What happened.
    pub message: &'a str,
    /// Named details.
    pub fields: &'a [(&'static str, &'a str)],
}

impl fmt::Display for Record<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = match self.level {
            Level::Info => "INFO",
            Level::Error => "ERROR",
        };
        write!(
            formatter,
            "{level} {}: {}",
            self.application,
            OneLine(self.message)
        )?;
        for (name, value) in self.fields {
            write!(formatter, " {name}={}", FieldValue(value))?;
        }
        Ok(())
    }
}

/// Displays a plain word as it is, and any other text quoted and escaped.
pub(crate) struct FieldValue<'a>(pub(crate) &'a str);

impl fmt::Display for FieldValue<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bare = |character: char| character.is_alphanumeric() || "_-.:/{}".contains(character);
        if !self.0.is_empty() && self.0.chars().all(bare) {
            formatter.write_str(self.0)
        } else {
            write!(formatter, "{:?}", self.0)
        }
    }
}

/// Displays text with everything that could end a line or steer a terminal escaped.
pub(crate) struct OneLine<'a>(pub(crate) &'a str);

impl fmt::Display for OneLine<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.0.chars()).try_for_each(|character| match needs_escape(character) {
            true => write!(formatter, "{}", character.escape_default()),
            false => fmt::Write::write_char(formatter, character),
        })
    }
}

/// Control characters, the line and paragraph separators, and changes of text direction.
pub(crate) fn needs_escape(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Writes text to a stream, and carries on if the stream is closed.
pub(crate) struct Stream(Mutex<Box<dyn Write + Send>>);

impl Stream {
    pub(crate) fn new(writer: impl Write + Send + 'static) -> Self {
        Self(Mutex::new(Box::new(writer)))
    }

    pub(crate) fn print(&self, text: &str) {
        let mut writer = lock(&self.0);
        // There is nowhere left to report that the log cannot be written.
        let _ = writer
            .write_all(text.as_bytes())
            .and_then(|()| writer.flush());
    }
}

impl Log for Stream {
    fn write(&self, record: &Record<'_>) {
        self.print(&format!("{record}\n"));
    }
}

/// An application's name and its log, if it has one.
#[derive(Clone)]
pub(crate) struct Logger {
    pub(crate) application: &'static str,
    pub(crate) log: Option<std::sync::Arc<dyn Log>>,
    /// Present if the command installed the process's subscriber for this application.
    #[cfg(feature = "logging")]
    pub(crate) joined_layers: Option<crate::logging::JoinedLayers>,
}

impl Logger {
    pub(crate) fn silent(application: &'static str) -> Self {
        Self {
            application,
            log: None,
            #[cfg(feature = "logging")]
            joined_layers: None,
        }
    }

    pub(crate) fn write(&self, level: Level, message: &str, fields: &[(&'static str, &str)]) {
        if let Some(log) = &self.log {
            let record = Record {
                level,
                application: self.application,
                message,
                fields,
            };
            crate::synchronization::contain(|| log.write(&record));
        }
    }

    pub(crate) fn info(&self, message: &str) {
        self.write(Level::Info, message, &[]);
    }

    pub(crate) fn failure(&self, failure: &Failure) {
        let cause = failure
            .cause()
            .map(|cause| chain(cause))
            .unwrap_or_default();
        let mut fields = vec![
            ("bean", failure.bean),
            ("module", failure.module),
            ("cause", &cause),
        ];
        fields.retain(|(_, value)| !value.is_empty());
        self.write(
            Level::Error,
            &format!("{} {}", failure.operation, failure.outcome),
            &fields,
        );
    }
}
