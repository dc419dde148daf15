//! Pieces of English for messages.

/// "`a`, `b` or `c`".
pub(crate) fn quoted_list<T: std::fmt::Display>(
    items: impl IntoIterator<Item = T>,
    last: &str,
) -> String {
    list(items.into_iter().map(|item| format!("`{item}`")), last)
}

/// "a, b or c".
pub(crate) fn list(items: impl IntoIterator<Item = impl Into<String>>, last: &str) -> String {
    let items: Vec<String> = items.into_iter().map(Into::into).collect();
    match items.as_slice() {
        [before @ .., end] if !before.is_empty() => format!("{} {last} {end}", before.join(", ")),
        _ => items.concat(),
    }
}

/// The option that `written` most likely is a misspelling of.
pub fn nearest<'a>(written: &str, options: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let tolerance = written.chars().count().max(3) / 3;
    options
        .into_iter()
        .filter(|option| option.len().abs_diff(written.len()) <= tolerance)
        .map(|option| (strsim::osa_distance(written, option), option))
        .filter(|(distance, _)| *distance <= tolerance)
        .min()
        .map(|(_, option)| option)
}
