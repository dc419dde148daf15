//! Expressions of generated code, and their layout.
//!
//! Generated code needs few forms: plain text, and lists in delimiters. They are broken over lines
//! where rustfmt, with its default widths, would break them.

pub(super) const MAX_WIDTH: usize = 100;
/// The widest list of arguments or elements that stays on one line.
const LIST_WIDTH: usize = 60;
/// The widest chain of fields and methods that stays on one line.
pub(super) const CHAIN_WIDTH: usize = 60;
/// Plain items up to this wide share lines when their list is broken.
const SHORT_ITEM: usize = 10;
pub(super) const INDENT: usize = 4;

#[derive(Clone)]
pub(super) enum Code {
    Text(String),
    List {
        open: String,
        items: Vec<Code>,
        close: &'static str,
    },
    /// An expression followed by `.await` or one method call.
    Chain(Box<Code>, Box<Code>),
}

impl<T: Into<String>> From<T> for Code {
    fn from(text: T) -> Self {
        Self::Text(text.into())
    }
}

pub(super) fn call(
    function: impl AsRef<str>,
    arguments: impl IntoIterator<Item = impl Into<Code>>,
) -> Code {
    list(format!("{}(", function.as_ref()), arguments, ")")
}

pub(super) fn list(
    open: impl Into<String>,
    items: impl IntoIterator<Item = impl Into<Code>>,
    close: &'static str,
) -> Code {
    Code::List {
        open: open.into(),
        items: items.into_iter().map(Into::into).collect(),
        close,
    }
}

pub(super) fn tuple(items: &[String]) -> Code {
    match items {
        [only] => only.into(),
        _ => list("(", items, ")"),
    }
}

/// A string literal. Whatever the text holds, it stays text.
pub(super) fn string(text: &str) -> String {
    format!("{text:?}")
}

pub(super) fn width(text: &str) -> usize {
    text.chars().count()
}

impl Code {
    pub(super) fn awaited(self, is_async: bool) -> Self {
        if is_async {
            Self::Chain(self.into(), Box::new(".await".into()))
        } else {
            self
        }
    }

    /// The expression on one line, if none of its lists is too wide for that.
    pub(super) fn flat(&self) -> Option<String> {
        match self {
            Self::Text(text) => Some(text.clone()),
            Self::Chain(head, link) => Some(head.flat()? + &link.flat()?),
            Self::List { open, items, close } => {
                let inner = items
                    .iter()
                    .map(Self::flat)
                    .collect::<Option<Vec<_>>>()?
                    .join(", ");
                (width(&inner) <= LIST_WIDTH || matches!(items[..], [Self::Text(_)]))
                    .then(|| format!("{open}{inner}{close}"))
            }
        }
    }

    /// Lays the expression out from `column`, with `reserve` columns kept free after it.
    pub(super) fn layout(&self, indent: usize, column: usize, reserve: usize) -> String {
        if let Some(flat) = self
            .flat()
            .filter(|flat| column + width(flat) + reserve <= MAX_WIDTH)
        {
            return flat;
        }
        match self {
            Self::Text(text) => text.clone(),
            Self::Chain(head, link) => {
                let head = head.layout(indent, column, 0);
                let indent = if head.contains('\n') {
                    indent
                } else {
                    indent + INDENT
                };
                format!(
                    "{head}\n{:indent$}{}",
                    "",
                    link.layout(indent, indent, reserve)
                )
            }
            Self::List { open, items, close } => {
                if let [only @ Self::List { .. }] = &items[..]
                    && close.starts_with(')')
                {
                    let hugged = only.layout(indent, column + width(open), reserve + close.len());
                    if hugged.contains('\n') {
                        return format!("{open}{hugged}{close}");
                    }
                }
                let inner = indent + INDENT;
                let packs = items.iter().all(|item| matches!(item, Self::Text(text) if width(text) <= SHORT_ITEM && !text.contains('(')));
                let mut lines: Vec<String> = Vec::new();
                for item in items.iter().map(|item| item.layout(inner, inner, 1)) {
                    match lines.last_mut() {
                        Some(line) if packs && width(line) + width(&item) + 2 < MAX_WIDTH => {
                            *line += &format!(" {item},")
                        }
                        _ => lines.push(format!("{:inner$}{item},", "")),
                    }
                }
                format!("{open}\n{}\n{:indent$}{close}", lines.join("\n"), "")
            }
        }
    }
}
