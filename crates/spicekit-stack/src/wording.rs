//! Pieces of messages.

/// Names in backticks, with `conjunction` before the last.
pub(crate) fn list(names: impl IntoIterator<Item = impl AsRef<str>>, conjunction: &str) -> String {
    let names: Vec<_> = names
        .into_iter()
        .map(|name| format!("`{}`", name.as_ref()))
        .collect();
    match names.as_slice() {
        [before @ .., last] if !before.is_empty() => {
            format!("{} {conjunction} {last}", before.join(", "))
        }
        _ => names.concat(),
    }
}

/// The option that `written` most likely is a misspelling of.
pub(crate) fn nearest<'a, Name: AsRef<str> + ?Sized + 'a>(
    written: &str,
    options: impl IntoIterator<Item = &'a Name>,
) -> Option<&'a str> {
    let tolerance = written.chars().count().max(3) / 3;
    options
        .into_iter()
        .map(AsRef::as_ref)
        .filter(|option| option.len().abs_diff(written.len()) <= tolerance)
        .map(|option| (strsim::osa_distance(written, option), option))
        .filter(|(distance, _)| (1..=tolerance).contains(distance))
        .min()
        .map(|(_, option)| option)
}
