//! Builds one generated file: its lines, its imports and the origins of its parts.

use std::collections::{BTreeMap, BTreeSet};

use spicekit_lexical::{TokenKind, tokens};

use super::{
    File, MARKER,
    code::{Code, INDENT, MAX_WIDTH, fits, width},
};
use crate::{
    manifest::{self, Origin, OwnedFile},
    model::Declaration,
};

/// The names that generated code may use unqualified, by the module that they come from.
///
/// None is a lower-case module, which could hide a crate that a user's type is spelled through.
const IMPORTS: &[(&str, &[&str])] = &[
    ("std::collections", &["BTreeMap"]),
    ("std::process", &["ExitCode"]),
    ("std::sync", &["Arc"]),
    ("std::time", &["Duration"]),
    (
        "spicekit::web",
        &[
            "Actuator",
            "DeclaredModule",
            "Http",
            "IntoResponse",
            "Management",
            "Method",
            "Policy",
            "Problem",
            "RequestScope",
            "Route",
            "Server",
        ],
    ),
    (
        "spicekit::wiring",
        &[
            "Assembly", "Binder", "Cause", "Job", "Lifetime", "Logging", "Setting", "Wiring",
        ],
    ),
    ("spicekit::web::axum::extract", &["State"]),
    (
        "spicekit",
        &[
            "Isolation",
            "Lazy",
            "Provider",
            "Slot",
            "SubmitError",
            "TransactionOptions",
        ],
    ),
    ("crate::spicegen", &["Components"]),
];

pub(super) struct Writer {
    path: String,
    role: &'static str,
    about: String,
    attributes: Vec<String>,
    /// Lower-case imports from `spicekit::wiring`, which could be mistaken for users' names.
    functions: BTreeSet<&'static str>,
    body: String,
    lines: usize,
    indent: usize,
    origins: Vec<Origin>,
}

impl Writer {
    pub(super) fn new(
        path: impl Into<String>,
        role: &'static str,
        about: impl Into<String>,
    ) -> Self {
        Self {
            path: path.into(),
            role,
            about: about.into(),
            attributes: Vec::new(),
            functions: BTreeSet::new(),
            body: String::new(),
            lines: 0,
            indent: 0,
            origins: Vec::new(),
        }
    }

    pub(super) fn attribute(&mut self, attribute: &Code) {
        self.attributes.push(attribute.layout(0, 0, 0));
    }

    /// Imports a function or macro of `spicekit::wiring`.
    pub(super) fn import(&mut self, function: &'static str) -> &'static str {
        self.functions.insert(function);
        function
    }

    pub(super) fn line(&mut self, text: impl AsRef<str>) {
        let text = text.as_ref();
        self.body.extend(std::iter::repeat_n(
            ' ',
            if text.is_empty() { 0 } else { self.indent },
        ));
        self.body.push_str(text);
        self.body.push('\n');
        self.lines += 1 + text.bytes().filter(|&byte| byte == b'\n').count();
    }

    /// Separates what follows from what came before, if anything did.
    pub(super) fn gap(&mut self) {
        if !(self.body.is_empty() || self.body.ends_with("{\n") || self.body.ends_with("\n\n")) {
            self.line("");
        }
    }

    /// Writes `open`, then the body indented, then `close`.
    pub(super) fn block(
        &mut self,
        open: impl AsRef<str>,
        close: &str,
        body: impl FnOnce(&mut Self),
    ) {
        self.line(open);
        self.indent += INDENT;
        let before = self.lines;
        body(self);
        self.indent -= INDENT;
        if self.lines == before && close == "}" {
            self.body.insert(self.body.len() - 1, '}');
        } else {
            self.line(close);
        }
    }

    /// Writes `head(parameters) -> output { body }`.
    pub(super) fn function(
        &mut self,
        head: &str,
        parameters: &[&str],
        output: Option<&str>,
        body: impl FnOnce(&mut Self),
    ) {
        let output = output
            .map(|output| format!(" -> {output}"))
            .unwrap_or_default();
        let signature = format!("{head}({}){output} {{", parameters.join(", "));
        if self.indent + width(&signature) <= MAX_WIDTH {
            return self.block(signature, "}", body);
        }
        self.line(format!("{head}("));
        for parameter in parameters {
            self.line(format!("    {parameter},"));
        }
        self.block(format!("){output} {{"), "}", body);
    }

    /// Writes `head(parameters) -> output;`.
    pub(super) fn signature(&mut self, head: &str, parameters: &[&str], output: &str) {
        let signature = format!("{head}({}) -> {output};", parameters.join(", "));
        if self.indent + width(&signature) <= MAX_WIDTH {
            return self.line(signature);
        }
        self.block(format!("{head}("), &format!(") -> {output};"), |out| {
            parameters
                .iter()
                .for_each(|parameter| out.line(format!("{parameter},")));
        });
    }

    /// Writes `keyword condition { body }`.
    pub(super) fn branch(&mut self, keyword: &str, condition: &Code, body: impl FnOnce(&mut Self)) {
        let column = self.indent + width(keyword) + 1;
        let condition = match keyword.strip_suffix(" =") {
            Some(left) => self.assignment(left, condition, 0),
            None => format!("{keyword} {}", condition.layout(self.indent, column, 0)),
        };
        let last = condition.lines().last().unwrap_or_default();
        if last.trim() == ")" || (last == condition && fits(last, self.indent, 2)) {
            self.block(condition + " {", "}", body);
        } else {
            self.line(condition);
            self.block("{", "}", body);
        }
    }

    /// Writes an expression, and then `end`.
    pub(super) fn expression(&mut self, code: &Code, end: &str) {
        self.line(code.layout(self.indent, self.indent, end.len()) + end);
    }

    /// Writes `left = value;`.
    pub(super) fn assign(&mut self, left: impl AsRef<str>, value: &Code) {
        self.line(self.assignment(left.as_ref(), value, 1) + ";");
    }

    /// `left = value`, with the value on the next line if it takes clearly fewer lines there.
    /// One field of a struct literal.
    pub(super) fn field(&mut self, name: &str, value: &Code) {
        let column = self.indent + name.len() + 2;
        self.line(format!("{name}: {},", value.layout(self.indent, column, 1)));
    }

    fn assignment(&self, left: &str, value: &Code, reserve: usize) -> String {
        let (column, deeper) = (self.indent + width(left) + 3, self.indent + INDENT);
        let here = value.layout(self.indent, column, reserve);
        if !here.contains('\n') && fits(&here, column, reserve) {
            return format!("{left} = {here}");
        }
        let below = value.layout(deeper, deeper, reserve);
        let breaks = |text: &str| text.matches('\n').count();
        let opens = |text: &str| {
            text.lines()
                .next()
                .is_some_and(|line| line.ends_with(['(', '[']))
        };
        let is_better_below = breaks(&here) > 0
            && (breaks(&below) == 0
                || breaks(&here) > breaks(&below) + 1
                || (opens(&here) && !opens(&below)));
        if fits(&below, deeper, reserve) && (is_better_below || !fits(&here, column, reserve)) {
            format!("{left} =\n{:deeper$}{below}", "")
        } else {
            format!("{left} = {here}")
        }
    }

    /// Writes `let pattern = value;` for a pattern that may need several lines.
    pub(super) fn destructure(&mut self, names: &[String], value: &str) {
        let pattern = match names {
            [only] => only.clone(),
            _ => format!("({})", names.join(", ")),
        };
        if fits(&pattern, self.indent + 4, 1) {
            return self.assign(format!("let {pattern}"), &value.into());
        }
        self.block("let (", &format!(") = {value};"), |out| {
            names.iter().for_each(|name| out.line(format!("{name},")));
        });
    }

    /// Records that what `body` writes comes from a declaration.
    pub(super) fn origin(&mut self, declaration: &Declaration, body: impl FnOnce(&mut Self)) {
        let first = self.lines + 1;
        body(self);
        let (symbol, source) = (
            declaration.symbol.id(),
            declaration.site.file.portable_name(),
        );
        self.origins.push(Origin {
            lines: [first, self.lines],
            symbol,
            source,
        });
    }

    pub(super) fn finish(mut self, facade: &str) -> (File, OwnedFile) {
        let mut content = format!(
            "{MARKER}\n\n//! {}\n\n#![cfg_attr(rustfmt, rustfmt::skip)]\n",
            self.about
        );
        for attribute in &self.attributes {
            content += &format!("{attribute}\n");
        }
        content += &self.imports(facade);
        if !self.body.is_empty() {
            content.push('\n');
        }
        let header = content.lines().count();
        content.reserve_exact(self.body.len());
        content += &self.body;
        for origin in &mut self.origins {
            origin.lines = origin.lines.map(|line| line + header);
        }
        self.origins.sort_by_key(|origin| origin.lines);
        let owned = OwnedFile {
            path: self.path.clone(),
            role: self.role.to_owned(),
            sha256: manifest::digest(&content),
            origins: self.origins,
        };
        (
            File {
                path: self.path,
                content,
            },
            owned,
        )
    }

    /// The `use` lines for the names that the body leaves unqualified and does not declare.
    fn imports(&self, facade: &str) -> String {
        let (mut used, mut declared) = (BTreeSet::new(), BTreeSet::new());
        for token in tokens(&self.body).filter(|token| token.kind == TokenKind::Identifier) {
            let (before, name) = (&self.body[..token.start], token.text(&self.body));
            // Every name that can be imported has a capital.
            if !name.starts_with(char::is_uppercase) {
                continue;
            }
            // `Machine<State = Order>` names an associated type.
            let is_binding = (before.ends_with('<') || before.ends_with(", "))
                && self.body[token.end..].starts_with(" = ");
            if before.ends_with("struct ") || before.ends_with("use components::") {
                declared.insert(name);
            } else if !before.ends_with("::") && !before.ends_with(" type ") && !is_binding {
                used.insert(name);
            }
        }
        let mut groups: BTreeMap<u8, Vec<String>> = BTreeMap::new();
        for (module, names) in IMPORTS {
            let mut names: Vec<&str> = names
                .iter()
                .copied()
                .filter(|name| used.contains(name) && !declared.contains(name))
                .collect();
            names.extend(
                self.functions
                    .iter()
                    .filter(|_| *module == "spicekit::wiring"),
            );
            let group = [module.starts_with("spicekit"), module.starts_with("crate")];
            let module = module.replacen("spicekit", facade, 1);
            let line = match names[..] {
                [] => continue,
                [only] => format!("use {module}::{only};\n"),
                _ => format!("use {module}::{{{}}};\n", names.join(", ")),
            };
            groups
                .entry(u8::from(group[0]) + 2 * u8::from(group[1]))
                .or_default()
                .push(line);
        }
        let sorted = groups.into_values().map(|mut lines| {
            lines.sort();
            format!("\n{}", lines.concat())
        });
        sorted.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_associated_types_name_is_not_imported() {
        let mut out = Writer::new("a.rs", "a", "");
        out.line("let a: Arc<dyn crate::Machine<State = u8, Job = u8>> = b;");
        out.line("let c: Duration = d;");
        assert_eq!(
            out.imports("spicekit"),
            "\nuse std::sync::Arc;\nuse std::time::Duration;\n"
        );
    }
}
