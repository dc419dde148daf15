//! Conditional compilation: the predicates inside `#[cfg(..)]`, and the options that they test.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

/// How deep `all`, `any` and `not` may nest. Every walk of a predicate recurses.
const MAXIMUM_DEPTH: usize = 64;

/// What stands inside `#[cfg(..)]`. `Display` prints it in one normal form.
///
/// ```
/// use spicekit_source::cfg::Predicate;
///
/// let predicate = Predicate::parse(r#"all( unix, /* why */ not(feature=r"pg"), )"#).unwrap();
/// assert_eq!(predicate.to_string(), r#"all(unix, not(feature = "pg"))"#);
/// assert_eq!(Predicate::parse("not(a, b)"), None);
/// ```
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Predicate {
    /// `true` or `false`.
    Literal(bool),
    /// `unix`.
    Name(String),
    /// `feature = "pg"`.
    Pair(String, String),
    /// `not(..)`.
    Not(Box<Predicate>),
    /// `all(..)`, which holds when empty.
    All(Vec<Predicate>),
    /// `any(..)`, which does not hold when empty.
    Any(Vec<Predicate>),
}

impl Predicate {
    /// Reads one predicate, with or without a trailing comma. Gives `None` if the text is
    /// malformed or nests more than 64 deep.
    pub fn parse(text: &str) -> Option<Predicate> {
        let mut parser = Parser { rest: text };
        let predicate = parser.predicate(0)?;
        parser.eat(',');
        parser.skip_trivia();
        parser.rest.is_empty().then_some(predicate)
    }

    /// Whether the predicate holds, given which options are set.
    pub(crate) fn holds(&self, is_set: &dyn Fn(&str, Option<&str>) -> bool) -> bool {
        match self {
            Self::Literal(value) => *value,
            Self::Name(name) => is_set(name, None),
            Self::Pair(name, value) => is_set(name, Some(value)),
            Self::Not(inner) => !inner.holds(is_set),
            Self::All(list) => list.iter().all(|inner| inner.holds(is_set)),
            Self::Any(list) => list.iter().any(|inner| inner.holds(is_set)),
        }
    }
}

impl fmt::Display for Predicate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let escape = |name: &str| {
            if matches!(name, "true" | "false") {
                "r#"
            } else {
                ""
            }
        };
        let (operator, list) = match self {
            Self::Literal(value) => return write!(formatter, "{value}"),
            Self::Name(name) => return write!(formatter, "{}{name}", escape(name)),
            Self::Pair(name, value) => {
                return write!(formatter, "{}{name} = {value:?}", escape(name));
            }
            Self::Not(inner) => return write!(formatter, "not({inner})"),
            Self::All(list) => ("all", list),
            Self::Any(list) => ("any", list),
        };
        let operands: Vec<String> = list.iter().map(Self::to_string).collect();
        write!(formatter, "{operator}({})", operands.join(", "))
    }
}

/// The options that are set for every crate of a build.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Options(BTreeSet<(String, Option<String>)>);

impl Options {
    /// Reads what `rustc --print cfg` prints: `name` or `name="value"` on each line, unescaped.
    pub(crate) fn from_listing(listing: &str) -> Self {
        let mut options = Self::default();
        options.extend(listing);
        options
    }

    pub(crate) fn extend(&mut self, listing: &str) {
        let lines = listing.lines().filter(|line| !line.is_empty());
        self.0
            .extend(lines.map(|line| match line.split_once("=\"") {
                Some((name, quoted)) => {
                    let value = quoted.strip_suffix('"').unwrap_or(quoted);
                    (name.to_owned(), Some(value.to_owned()))
                }
                None => (line.to_owned(), None),
            }));
    }

    pub(crate) fn contains(&self, name: &str, value: Option<&str>) -> bool {
        self.0
            .iter()
            .any(|option| option.0 == name && option.1.as_deref() == value)
    }
}

struct Parser<'text> {
    rest: &'text str,
}

impl<'text> Parser<'text> {
    fn predicate(&mut self, depth: usize) -> Option<Predicate> {
        if depth > MAXIMUM_DEPTH {
            return None;
        }
        self.skip_trivia();
        let is_raw = self.rest.starts_with("r#");
        if is_raw {
            self.rest = &self.rest[2..];
        }
        let name = self.identifier()?;
        if !is_raw && let Ok(value) = name.parse() {
            return Some(Predicate::Literal(value));
        }
        if self.eat('=') {
            return Some(Predicate::Pair(name.to_owned(), self.string()?));
        }
        if !self.eat('(') {
            return Some(Predicate::Name(name.to_owned()));
        }
        let mut operands = Vec::new();
        while !self.eat(')') {
            operands.push(self.predicate(depth + 1)?);
            if !self.eat(',') && !self.rest.starts_with(')') {
                return None;
            }
        }
        match name {
            "all" => Some(Predicate::All(operands)),
            "any" => Some(Predicate::Any(operands)),
            "not" if operands.len() == 1 => Some(Predicate::Not(Box::new(operands.pop()?))),
            _ => None,
        }
    }

    fn identifier(&mut self) -> Option<&'text str> {
        let is_part = |c: char| c == '_' || c.is_alphanumeric();
        let length = self.rest.find(|c| !is_part(c)).unwrap_or(self.rest.len());
        let name = self.take(length);
        name.starts_with(|c: char| !c.is_numeric()).then_some(name)
    }

    fn string(&mut self) -> Option<String> {
        self.skip_trivia();
        if let Some(raw) = self.rest.strip_prefix('r') {
            let opened = raw.trim_start_matches('#');
            let closing = format!("\"{}", &raw[..raw.len() - opened.len()]);
            let (value, rest) = opened.strip_prefix('"')?.split_once(&closing)?;
            self.rest = rest;
            return Some(value.to_owned());
        }
        let mut is_escaped = false;
        let length = self.rest.strip_prefix('"')?.bytes().position(|byte| {
            let is_end = byte == b'"' && !is_escaped;
            is_escaped = byte == b'\\' && !is_escaped;
            is_end
        })?;
        let literal = self.take(length + 2);
        if literal.contains('\\') {
            Some(syn::parse_str::<syn::LitStr>(literal).ok()?.value())
        } else {
            Some(literal[1..=length].to_owned())
        }
    }

    fn take(&mut self, length: usize) -> &'text str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn eat(&mut self, punctuation: char) -> bool {
        self.skip_trivia();
        let is_next = self.rest.starts_with(punctuation);
        if is_next {
            self.take(punctuation.len_utf8());
        }
        is_next
    }

    /// Stops in front of a comment that never ends, which then fails to parse.
    fn skip_trivia(&mut self) {
        loop {
            self.rest = self.rest.trim_start();
            if self.rest.starts_with("//") {
                self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest);
            } else if let Some(length) = block_comment_length(self.rest) {
                self.take(length);
            } else {
                return;
            }
        }
    }
}

fn block_comment_length(text: &str) -> Option<usize> {
    let mut rest = text.strip_prefix("/*")?.as_bytes();
    let mut depth = 1_usize;
    while depth > 0 {
        (depth, rest) = match rest {
            [b'/', b'*', rest @ ..] => (depth + 1, rest),
            [b'*', b'/', rest @ ..] => (depth - 1, rest),
            [_, rest @ ..] => (depth, rest),
            [] => return None,
        };
    }
    Some(text.len() - rest.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_reaches_the_normal_form() {
        for (text, normal) in [
            ("unix,", "unix"),
            ("r#true", "r#true"),
            ("r#größe", "größe"),
            ("any(true,false,)", "any(true, false)"),
            ("all ( )", "all()"),
            ("not(a,)", "not(a)"),
            ("all", "all"),
            ("a // b\r\n = /* /* é */ */ \"//\"", "a = \"//\""),
            (r###"a = r##"x"#y"##"###, r##"a = "x\"#y""##),
            (r#"a = "\x41\u{e9}\\""#, r#"a = "Aé\\""#),
            (r#"a="""#, r#"a = """#),
        ] {
            let predicate = Predicate::parse(text).expect(text);
            assert_eq!(predicate.to_string(), normal);
            assert_eq!(Predicate::parse(normal), Some(predicate));
        }
    }

    #[test]
    fn malformed_text_is_refused() {
        let nested = format!("{}a{}", "not(".repeat(100_000), ")".repeat(100_000));
        for text in [
            "",
            ",",
            "a b",
            "a, b",
            "1a",
            "a::b",
            "a = b",
            "a = 1",
            "a = \"b",
            "a = r#\"b\"",
            "a = \"\\q\"",
            "not()",
            "all(a b)",
            "all(,)",
            "all(a",
            "other(a)",
            "true = \"a\"",
            "a /* b",
            "$meta",
            &nested,
        ] {
            assert_eq!(Predicate::parse(text), None, "{text:.40}");
        }
    }

    #[test]
    fn predicates_test_names_and_pairs_apart() {
        let options = Options::from_listing("unix\r\ntarget_os=\"linux\"\ntarget_abi=\"\"\n");
        let holds = |text| {
            let predicate = Predicate::parse(text).unwrap();
            predicate.holds(&|name, value| options.contains(name, value))
        };
        assert!(holds(
            r#"all(unix, target_os = "linux", target_abi = "", not(any()), all())"#
        ));
        assert!(!holds(
            r#"any(target_os, unix = "", target_abi, windows, false)"#
        ));
    }
}
