//! `${NAME}`, `${env:NAME}` and `${NAME:-default}`.

pub(super) type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Fills in the variables. A value is never expanded again, and `$${` is a plain `${`.
pub(super) fn expand(mut text: &str, lookup: Lookup<'_>) -> Result<String, String> {
    let mut expanded = String::new();
    while let Some((before, after)) = text.split_once("${") {
        expanded.push_str(before);
        if before.ends_with('$') {
            expanded.push('{');
            text = after;
            continue;
        }
        let (reference, rest) = after.split_once('}').ok_or("has a `${` without its `}`")?;
        expanded.push_str(&value(reference, lookup)?);
        text = rest;
    }
    Ok(expanded + text)
}

fn value(reference: &str, lookup: Lookup<'_>) -> Result<String, String> {
    let (name, default) = match reference.split_once(":-") {
        Some((name, default)) => (name, Some(default)),
        None => (reference, None),
    };
    let name = name.strip_prefix("env:").unwrap_or(name);
    if name.is_empty()
        || !name
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || it == '_')
    {
        return Err("has a `${..}` that does not name an environment variable".into());
    }
    match (lookup(name), default) {
        (Some(value), Some(default)) if value.is_empty() => Ok(default.to_owned()),
        (Some(value), _) => Ok(value),
        (None, Some(default)) => Ok(default.to_owned()),
        (None, None) => Err(format!("needs the variable {name}, which is not set")),
    }
}
