//! Reduces the declaration on an item's page to its generic parameters and its alias target.

use anyhow::{Context, Result};

use super::pages::{ItemPage, between, follow, kind_of, name_of};

/// Gives the absolute path of the item on a page, or nothing if it is unstable.
pub(super) type Spell<'a> = &'a dyn Fn(&str) -> Result<Option<String>>;

/// Stands in the text for an unstable item, which the table must never name.
const UNSTABLE: &str = "?unstable";

#[derive(Debug, PartialEq)]
pub(super) struct Declaration {
    /// Such as `'a`, `K`, `S = std::hash::RandomState` or `const N: usize`.
    pub(super) parameters: Vec<String>,
    /// What an alias stands for.
    pub(super) target: Option<String>,
}

pub(super) fn parse(item: &ItemPage, spell: Spell<'_>) -> Result<Declaration> {
    let html = item.declaration.split('{').next().unwrap_or_default();
    let text = plain_text(html, &item.page, spell)?;
    let heading = format!("{} {}", kind_of(&item.page), name_of(&item.page));
    let (_, rest) = text
        .split_once(&heading)
        .with_context(|| format!("{} does not declare `{heading}`", item.page))?;
    let (list, rest) = match rest.strip_prefix('<') {
        Some(rest) => split_outside_brackets(rest, '>')
            .with_context(|| format!("{} has unclosed generics", item.page))?,
        None => ("", rest),
    };

    let mut parameters = Vec::new();
    let mut list = list;
    while !list.trim().is_empty() {
        let (first, others) = split_outside_brackets(list, ',').unwrap_or((list, ""));
        parameters.extend(parameter(first.trim()));
        list = others;
    }
    let target = between(rest, "= ", ";")
        .filter(|_| kind_of(&item.page) == "type")
        .map(str::to_owned);
    Ok(Declaration { parameters, target })
}

/// Drops a parameter's bounds. Drops a parameter with an unstable default, such as an allocator,
/// altogether: stable code cannot vary it.
fn parameter(text: &str) -> Option<String> {
    if text.starts_with("const ") {
        return Some(text.to_owned());
    }
    let name = text.split([':', ' ']).next()?;
    match split_outside_brackets(text, '=') {
        Some((_, default)) if default.contains(UNSTABLE) => None,
        Some((_, default)) => Some(format!("{name} = {}", default.trim())),
        None => Some(name.to_owned()),
    }
}

fn split_outside_brackets(text: &str, separator: char) -> Option<(&str, &str)> {
    let mut depth = 0;
    for (index, character) in text.char_indices() {
        match character {
            '>' if text[..index].ends_with('-') => {}
            _ if character == separator && depth == 0 => {
                return Some((&text[..index], &text[index + 1..]));
            }
            '<' | '(' | '[' => depth += 1,
            '>' | ')' | ']' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// Strips the markup, and puts an absolute path in place of each link to an item.
fn plain_text(html: &str, page: &str, spell: Spell<'_>) -> Result<String> {
    let mut pieces = html.split('<');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (tag, content) = piece
            .split_once('>')
            .with_context(|| format!("{page} has an unclosed tag"))?;
        let class = between(tag, "a class=\"", "\"");
        match (class, between(tag, "href=\"", "\"")) {
            (Some("struct" | "enum" | "union" | "trait" | "type"), Some(link)) => {
                text += spell(&follow(page, link))?.as_deref().unwrap_or(UNSTABLE);
            }
            _ => text += content,
        }
    }
    Ok(text
        .replace("&lt;", "<")
        .replace("&gt;", ">")
        .replace("&#39;", "'")
        .replace("&amp;", "&"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(page: &str, html: &str) -> Declaration {
        let item = ItemPage {
            page: page.to_owned(),
            source: String::new(),
            declaration: html.to_owned(),
        };
        let spell = |page: &str| {
            Ok((page == "std/io/struct.Error.html").then(|| "std::io::Error".to_owned()))
        };
        parse(&item, &spell).unwrap()
    }

    #[test]
    fn parameters_lose_bounds_and_unstable_defaults() {
        let html = r#"pub struct Cell&lt;'a, T: Into&lt;(u8, u8), X = u8&gt; + 'a, F = fn() -&gt; T, const N: usize, A = <a class="struct" href="struct.Global.html">Global</a>&gt;(T);"#;
        let parameters = ["'a", "T", "F = fn() -> T", "const N: usize"]
            .map(String::from)
            .to_vec();
        assert_eq!(
            parsed("std/a/struct.Cell.html", html),
            Declaration {
                parameters,
                target: None
            }
        );
    }

    #[test]
    fn links_in_a_target_become_absolute_paths() {
        let html = r#"pub type Pair&lt;'a&gt; = (&amp;'a <a class="primitive" href="../primitive.str.html">str</a>, <a class="struct" href="../io/struct.Error.html">Error</a>);"#;
        let target = Some("(&'a str, std::io::Error)".to_owned());
        assert_eq!(
            parsed("std/a/type.Pair.html", html),
            Declaration {
                parameters: vec!["'a".to_owned()],
                target
            }
        );
    }
}
