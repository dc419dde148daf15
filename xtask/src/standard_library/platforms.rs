//! What differs between platforms. The documentation shows the modules of all of them, but the
//! aliases of only one.

/// Modules that exist on some platforms only, with their `cfg`.
const SYSTEMS: &[(&str, &str)] = &[
    ("darwin", "target_vendor = \"apple\""),
    ("fd", "any(unix, target_os = \"wasi\")"),
    ("linux", "target_os = \"linux\""),
    ("unix", "unix"),
    ("wasi", "target_os = \"wasi\""),
    ("wasip2", "all(target_os = \"wasi\", target_env = \"p2\")"),
    ("windows", "windows"),
];

/// The `cfg` predicate under which a path exists, unless it exists everywhere.
pub(super) fn condition(path: &str) -> Option<String> {
    match path.split("::").collect::<Vec<_>>()[..] {
        [_, "arch", architecture, ..] => Some(format!("target_arch = \"{architecture}\"")),
        [_, "os", system, ..] => SYSTEMS
            .iter()
            .find(|(name, _)| *name == system)
            .map(|(_, predicate)| (*predicate).to_owned()),
        _ => None,
    }
}

/// Whether the alias at `path` has different targets among the platforms that have `std`.
pub(super) fn alias_varies(path: &str) -> bool {
    matches!(
        path.split("::").collect::<Vec<_>>()[..],
        ["core", "ffi", "c_char" | "c_long" | "c_ulong"]
            | ["std", "os", "linux" | "unix", "raw", _]
            | ["std", "os", "windows", "raw", "SOCKET"]
    )
}
