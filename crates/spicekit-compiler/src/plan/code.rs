//! Expressions of generated code, and their layout.
//!
//! Generated code needs few forms: plain text, lists in delimiters, and chains of fields and
//! methods. Each stays on one line if it fits both the line and its own narrower limit. Otherwise a
//! list gets a line for each item and a chain one for each link, except that a call closes around
//! its only argument. These are rustfmt's rules, with its default widths. A type is never broken.

pub(super) const MAX_WIDTH: usize = 100;
/// The widest list of arguments or elements that stays on one line.
const LIST_WIDTH: usize = 60;
/// The widest chain of several links that stays on one line.
const CHAIN_WIDTH: usize = 60;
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
    /// An expression followed by fields, method calls and `.await`, each with its dot.
    Chain(Box<Code>, Vec<Code>),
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

/// `head.link`, which [`Code::then`] can continue.
pub(super) fn chain(head: impl Into<Code>, link: impl Into<Code>) -> Code {
    head.into().then(link)
}

/// The field of `Components` that holds a bean.
pub(super) fn slot(name: &str) -> Code {
    chain("beans", format!(".{name}"))
}

/// A tuple, or the item itself if there is one.
pub(super) fn tuple(items: impl IntoIterator<Item = impl Into<Code>>) -> Code {
    match <[Code; 1]>::try_from(items.into_iter().map(Into::into).collect::<Vec<_>>()) {
        Ok([only]) => only,
        Err(items) => list("(", items, ")"),
    }
}

/// A string literal. Whatever the text holds, it stays text.
pub(super) fn string(text: &str) -> String {
    format!("{text:?}")
}

pub(super) fn width(text: &str) -> usize {
    match text.is_ascii() {
        true => text.len(),
        false => text.chars().count(),
    }
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

/// Whether laid-out code that starts at `column` stays within the line, and leaves `reserve` after it.
pub(super) fn fits(text: &str, column: usize, reserve: usize) -> bool {
    if !text.contains('\n') {
        return column + width(text) + reserve <= MAX_WIDTH;
    }
    column + width(first_line(text)) <= MAX_WIDTH
        && text.lines().all(|line| width(line) <= MAX_WIDTH)
}

impl Code {
    pub(super) fn then(self, link: impl Into<Code>) -> Self {
        match self {
            Self::Chain(head, mut links) => {
                links.push(link.into());
                Self::Chain(head, links)
            }
            head => Self::Chain(head.into(), vec![link.into()]),
        }
    }

    pub(super) fn awaited(self, is_async: bool) -> Self {
        if is_async { self.then(".await") } else { self }
    }

    /// The expression on one line, if none of its lists and chains is too wide for that.
    fn flat(&self) -> Option<String> {
        let mut text = String::with_capacity(MAX_WIDTH);
        self.write_flat(&mut text).then_some(text)
    }

    fn write_flat(&self, text: &mut String) -> bool {
        match self {
            Self::Text(own) => {
                text.push_str(own);
                true
            }
            Self::Chain(head, links) => {
                let start = text.len();
                let mut parts = std::iter::once(&**head).chain(links);
                // rustfmt counts a closing `?` twice.
                let counted = |chain: &str| width(chain) + usize::from(chain.ends_with('?'));
                parts.all(|part| part.write_flat(text))
                    && (links.len() == 1 || counted(&text[start..]) <= CHAIN_WIDTH)
            }
            Self::List { open, items, close } => {
                text.push_str(open);
                let start = text.len();
                let are_flat = items.iter().enumerate().all(|(index, item)| {
                    text.push_str(if index == 0 { "" } else { ", " });
                    item.write_flat(text)
                });
                let is_exempt = matches!(&items[..], [only] if !only.is_call());
                let is_narrow = is_exempt || width(&text[start..]) <= LIST_WIDTH;
                text.push_str(close);
                are_flat && is_narrow
            }
        }
    }

    fn is_call(&self) -> bool {
        matches!(self, Self::List { open, .. } if open.len() > 1 && open.ends_with('('))
    }

    /// Lays the expression out from `column`, with `reserve` columns kept free after it.
    pub(super) fn layout(&self, indent: usize, column: usize, reserve: usize) -> String {
        if let Some(flat) = self.flat().filter(|flat| fits(flat, column, reserve)) {
            return flat;
        }
        match self {
            Self::Text(text) => text.clone(),
            Self::Chain(head, links) => broken_chain(head, links, indent, column, reserve),
            Self::List { open, items, close } => {
                let start = column + width(open);
                let inner = match &items[..] {
                    [] => Some(String::new()),
                    [only @ Self::List { .. }] => only.hugged(indent, start, reserve + close.len()),
                    _ => None,
                };
                let inner = inner.unwrap_or_else(|| broken_items(items, indent));
                format!("{open}{inner}{close}")
            }
        }
    }

    /// The only item of a list, begun on the list's own line, if there is room for that.
    fn hugged(&self, indent: usize, column: usize, reserve: usize) -> Option<String> {
        let narrowed = if self.is_call() {
            MAX_WIDTH.saturating_sub(column + LIST_WIDTH)
        } else {
            0
        };
        let reserve = reserve.max(narrowed);
        let text = self.layout(indent, column, reserve);
        if width(first_line(&text)) <= LIST_WIDTH && fits(first_line(&text), column, reserve) {
            return Some(text);
        }
        let reserve = reserve - narrowed.min(reserve) + 2;
        self.flat().filter(|flat| fits(flat, column, reserve))
    }
}

fn broken_chain(
    head: &Code,
    links: &[Code],
    indent: usize,
    column: usize,
    reserve: usize,
) -> String {
    let mut text = head.layout(indent, column, 0);
    let indent = if text.contains('\n') {
        indent
    } else {
        indent + INDENT
    };
    for link in links {
        text += &format!("\n{:indent$}{}", "", link.layout(indent, indent, reserve));
    }
    text
}

/// What stands between the delimiters of a list that has lines of its own.
fn broken_items(items: &[Code], indent: usize) -> String {
    let inner = indent + INDENT;
    let is_short = |item: &Code| matches!(item, Code::Text(text) if width(text) <= SHORT_ITEM && !text.contains(['(', ':']));
    let packs = items.iter().all(is_short);
    let mut lines: Vec<String> = Vec::new();
    for item in items.iter().map(|item| item.layout(inner, inner, 1)) {
        match lines.last_mut() {
            Some(line) if packs && width(line) + width(&item) + 2 < MAX_WIDTH => {
                *line += &format!(" {item},")
            }
            _ => lines.push(format!("{:inner$}{item},", "")),
        }
    }
    format!("\n{}\n{:indent$}", lines.join("\n"), "")
}
