//! Paths that mean the same on every system where the repository may be checked out.

/// Says why a relative path with `/` is not portable, or could leave its folder.
pub(super) fn fault(path: &str) -> Option<&'static str> {
    path.split('/').find_map(|name| {
        if matches!(name, "" | "." | "..") {
            Some("it does not stay inside its folder")
        } else if name
            .contains(|letter: char| letter.is_control() || r#"\:*?"<>|"#.contains(letter))
        {
            Some("it has a character that Windows forbids")
        } else if name.ends_with(['.', ' ']) {
            Some("Windows drops a dot or a space at the end of a name")
        } else if is_windows_device(name) {
            Some("it names a device on Windows")
        } else {
            None
        }
    })
}

/// Whether Windows takes a file name for a device, which it does with any extension.
pub(crate) fn is_windows_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name);
    let stem = stem.trim_end().to_lowercase();
    let port = stem.strip_prefix("com").or(stem.strip_prefix("lpt"));
    matches!(&*stem, "con" | "prn" | "aux" | "nul" | "conin$" | "conout$")
        || port.is_some_and(|port| port.chars().count() == 1 && "123456789¹²³".contains(port))
}

/// The folders above a relative path, outermost first.
pub(super) fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}
