//! One event as one line, whatever its text holds.

use std::{
    borrow::Cow,
    fmt::{self, Write},
    time::SystemTime,
};

use serde::{Serialize, Serializer, ser::SerializeMap};
use serde_json::Value;
use tracing::Level;

use super::fields::Fields;
use crate::log::{FieldValue, OneLine, needs_escape};

#[derive(Clone, Copy)]
pub(super) enum Format {
    Text { has_colour: bool },
    Json,
}

pub(super) struct Line<'a> {
    pub(super) time: SystemTime,
    pub(super) level: Level,
    pub(super) target: &'a str,
    pub(super) fields: &'a Fields,
}

impl Line<'_> {
    pub(super) fn render(&self, format: Format) -> String {
        let mut line = match format {
            Format::Text { has_colour } => {
                let mut line = String::with_capacity(256);
                // Only a time past the year 9999 fails.
                let _ = self.write_text(&mut line, has_colour);
                line
            }
            Format::Json => escape_json(serde_json::to_string(self).unwrap_or_default()),
        };
        line.push('\n');
        line
    }

    fn timestamp(&self) -> humantime::Rfc3339Timestamp {
        // An earlier time, from a clock that is badly set, would make humantime panic.
        humantime::format_rfc3339_millis(self.time.max(SystemTime::UNIX_EPOCH))
    }

    fn details(&self) -> impl Iterator<Item = &(&'static str, Value)> {
        self.fields.0.iter().filter(|(name, _)| *name != "message")
    }

    fn write_text(&self, line: &mut String, has_colour: bool) -> fmt::Result {
        let colour = match self.level {
            Level::ERROR => "\x1b[31m",
            Level::WARN => "\x1b[33m",
            Level::INFO => "\x1b[32m",
            _ => "\x1b[34m",
        };
        let [colour, dim, reset] = match has_colour {
            true => [colour, "\x1b[2m", "\x1b[0m"],
            false => [""; 3],
        };
        let (time, level, target) = (self.timestamp(), self.level.as_str(), OneLine(self.target));
        write!(line, "{dim}{time}{reset} {colour}{level:>5}{reset}")?;
        write!(line, " {dim}{target}:{reset}")?;
        match self.fields.get("message") {
            Some(Value::String(message)) => write!(line, " {}", OneLine(message))?,
            Some(message) => write!(line, " {message}")?,
            None => {}
        }
        self.details().try_for_each(|(name, value)| {
            write!(line, " {dim}{}={reset}", OneLine(name))?;
            match value {
                Value::String(text) => write!(line, "{}", FieldValue(text)),
                _ => write!(line, "{value}"),
            }
        })
    }
}

impl Serialize for Line<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(None)?;
        object.serialize_entry("time", &format_args!("{}", self.timestamp()))?;
        object.serialize_entry("level", self.level.as_str())?;
        object.serialize_entry("target", self.target)?;
        if let Some(message) = self.fields.get("message") {
            object.serialize_entry("message", message)?;
        }
        for (name, value) in self.details() {
            let name = match *name {
                "time" | "level" | "target" => Cow::Owned(format!("field.{name}")),
                _ => Cow::Borrowed(*name),
            };
            object.serialize_entry(&name, value)?;
        }
        object.end()
    }
}

/// JSON allows characters in a string that some readers take as a line's end, or obey.
fn escape_json(json: String) -> String {
    if !json.contains(needs_escape) {
        return json;
    }
    let mut escaped = String::with_capacity(json.len() + 16);
    for character in json.chars() {
        match needs_escape(character) {
            true => escaped.push_str(&format!("\\u{:04x}", u32::from(character))),
            false => escaped.push(character),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use expect_test::expect;
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn render(format: Format, text: &str) -> String {
        let fields = Fields(vec![
            ("level", 3.into()),
            ("message", text.into()),
            ("name", text.into()),
        ]);
        let line = Line {
            time: SystemTime::UNIX_EPOCH,
            level: Level::WARN,
            target: "shop",
            fields: &fields,
        };
        line.render(format)
    }

    #[test]
    fn each_format_escapes_what_could_forge_a_line() {
        let text = "é\"\r\n\x1b[2J\u{85}\u{2028}\u{202e}";
        let lines = [Format::Text { has_colour: false }, Format::Json].map(|it| render(it, text));
        expect![[r#"
            1970-01-01T00:00:00.000Z  WARN shop: é"\r\n\u{1b}[2J\u{85}\u{2028}\u{202e} level=3 name="é\"\r\n\u{1b}[2J\u{85}\u{2028}\u{202e}"
            {"time":"1970-01-01T00:00:00.000Z","level":"WARN","target":"shop","message":"é\"\r\n\u001b[2J\u0085\u2028\u202e","field.level":3,"name":"é\"\r\n\u001b[2J\u0085\u2028\u202e"}
        "#]]
        .assert_eq(&lines.concat());
    }

    #[test]
    fn a_terminal_gets_colour() {
        assert_eq!(
            render(Format::Text { has_colour: true }, "low"),
            "\x1b[2m1970-01-01T00:00:00.000Z\x1b[0m \x1b[33m WARN\x1b[0m \x1b[2mshop:\x1b[0m low \
             \x1b[2mlevel=\x1b[0m3 \x1b[2mname=\x1b[0mlow\n"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), ..ProptestConfig::default() })]

        #[test]
        fn any_text_stays_on_its_line_and_survives_json(text in any::<Vec<char>>()) {
            let text = String::from_iter(text);
            let json = render(Format::Json, &text);
            for line in [&render(Format::Text { has_colour: false }, &text), &json] {
                prop_assert_eq!(line.find(needs_escape), Some(line.len() - 1));
            }
            let decoded: Value = serde_json::from_str(&json).unwrap();
            prop_assert_eq!(&decoded["name"], &Value::from(text));
        }
    }
}
