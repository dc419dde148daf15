//! All that a run writes to the terminal. Nothing gets there unescaped.

use std::io::{self, Write};

use serde_json::{Map, Value};
use spicekit::agent::{CallOutcome, EventKind, Update};

use super::escaping::{one_line, paragraphs};

#[derive(Default)]
pub(super) struct Screen {
    /// What has been shown of the model's current reply.
    shown: String,
    /// Some of that reply was dropped, because we read too slowly.
    has_gap: bool,
    is_mid_line: bool,
    is_closed: bool,
}

impl Screen {
    pub(super) fn show(&mut self, update: &Update) -> io::Result<()> {
        match update {
            Update::Text(text) if !self.has_gap => self.answer(text)?,
            Update::Progress(progress) => self.note(&format!("  {}", progress.text)),
            Update::Lagged => self.has_gap = true,
            Update::Event(event) => match &event.kind {
                EventKind::ModelStarted { .. } => {
                    (self.shown, self.has_gap) = (String::new(), false)
                }
                EventKind::ToolStarted { tool, .. } => self.note(&format!("* {}", name(tool))),
                EventKind::ToolEnded { tool, outcome, .. } => match outcome {
                    CallOutcome::Completed => {}
                    CallOutcome::Denied => self.note(&format!("  {} was denied", name(tool))),
                    _ => self.note(&format!("  {} did not succeed", name(tool))),
                },
                _ => {}
            },
            _ => {}
        }
        Ok(())
    }

    /// Shows whatever the stream left out of the answer.
    pub(super) fn finish(&mut self, answer: &str) -> io::Result<()> {
        match answer.strip_prefix(&self.shown) {
            Some(rest) => self.answer(rest)?,
            None => {
                self.note("[that was incomplete; the whole answer follows]");
                self.answer(answer)?;
            }
        }
        self.end_line()
    }

    /// Shows a call's arguments in full, since a person is about to allow exactly these.
    pub(super) fn arguments(&mut self, arguments: &str) {
        let Ok(fields) = serde_json::from_str::<Map<String, Value>>(arguments) else {
            return self.note(&format!("  {arguments}"));
        };
        // Long texts come first, so that they cannot push a path off the screen.
        let mut fields = Vec::from_iter(fields);
        let is_long = |value: &Value| value.as_str().is_some_and(|text| text.contains('\n'));
        fields.sort_by_key(|(name, value)| (!is_long(value), name.clone()));
        for (name, value) in fields {
            match value.as_str() {
                Some(text) if is_long(&value) => {
                    self.note(&format!("  {name}:"));
                    for line in text.split_terminator('\n') {
                        self.note(&format!("  | {line}"));
                    }
                }
                _ => self.note(&format!("  {name}: {value}")),
            }
        }
    }

    pub(super) fn note(&mut self, line: &str) {
        self.aside(line, "\n");
    }

    pub(super) fn prompt(&mut self, question: &str) {
        self.aside(question, "");
    }

    /// Whether the reader of the answers has gone.
    pub(super) fn is_closed(&self) -> bool {
        self.is_closed
    }

    fn aside(&mut self, text: &str, end: &str) {
        // There is nowhere to report that standard error cannot be written.
        let _ = self.end_line();
        let _ = io::stderr().write_all((one_line(text) + end).as_bytes());
    }

    fn answer(&mut self, text: &str) -> io::Result<()> {
        self.shown.push_str(text);
        self.print(&paragraphs(text))
    }

    fn end_line(&mut self) -> io::Result<()> {
        self.print(if self.is_mid_line { "\n" } else { "" })
    }

    fn print(&mut self, text: &str) -> io::Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        self.is_mid_line = !text.ends_with('\n');
        let mut output = io::stdout().lock();
        let written = output
            .write_all(text.as_bytes())
            .and_then(|()| output.flush());
        self.is_closed |= written.is_err();
        written
    }
}

fn name(tool: &str) -> &str {
    if tool.is_empty() {
        "an unknown tool"
    } else {
        tool
    }
}
