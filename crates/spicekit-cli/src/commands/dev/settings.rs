//! Where the application reads its settings.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::commands::run::CONFIGURATION_VARIABLE;

/// The application's arguments, with the settings folder taken out, so that a copy can stand in.
pub(super) struct Invocation {
    pub(super) arguments: Vec<OsString>,
    /// The folder that the user named, if any.
    pub(super) directory: Option<PathBuf>,
}

impl Invocation {
    pub(super) fn new(given: Vec<OsString>, working_directory: &Path) -> Self {
        let mut directory = std::env::var_os(CONFIGURATION_VARIABLE).filter(|it| !it.is_empty());
        let mut arguments = Vec::new();
        let mut given = given.into_iter();
        while let Some(argument) = given.next() {
            let text = argument.to_str().unwrap_or_default();
            match text.strip_prefix("--config-dir=") {
                Some(value) => directory = Some(value.into()),
                None if text == "--config-dir" && given.len() > 0 => directory = given.next(),
                None => {
                    let following = match text {
                        "--set" | "--profile" => 1,
                        _ if text.starts_with('-') && text != "--" => 0,
                        // The rest belongs to the runner.
                        _ => usize::MAX,
                    };
                    arguments.push(argument);
                    arguments.extend(given.by_ref().take(following));
                }
            }
        }
        let absolute = |it| {
            let path = working_directory.join(it);
            dunce::canonicalize(&path).unwrap_or(path)
        };
        Self {
            arguments,
            directory: directory.map(absolute),
        }
    }
}

pub(super) fn is_settings_file(name: &str) -> bool {
    name == "application.toml" || (name.starts_with("application-") && name.ends_with(".toml"))
}

/// The content of a folder's settings files, by name.
pub(super) type Settings = BTreeMap<String, Vec<u8>>;

pub(super) fn read(directory: &Path) -> io::Result<Settings> {
    let mut settings = Settings::new();
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        let name = entry.file_name().into_string().unwrap_or_default();
        if is_settings_file(&name) && entry.path().is_file() {
            settings.insert(name, fs::read(entry.path())?);
        }
    }
    Ok(settings)
}

/// Writes them into a folder that only this user can read, since they may hold secrets.
pub(super) fn write(settings: &Settings, directory: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(directory)?;
    let mut files = settings.iter();
    files.try_for_each(|(name, content)| fs::write(directory.join(name), content))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_applications_own_option_names_the_folder() {
        let split = |line: &str| {
            let given = line.split(' ').map(OsString::from).collect();
            let found = Invocation::new(given, Path::new("/shop"));
            (found.arguments.join(" ".as_ref()), found.directory)
        };
        assert_eq!(
            split("--set a=b --config-dir local --check import --config-dir=other"),
            (
                "--set a=b --check import --config-dir=other".into(),
                Some("/shop/local".into())
            )
        );
        assert_eq!(
            split("--config-dir=local -- --config-dir other"),
            ("-- --config-dir other".into(), Some("/shop/local".into()))
        );
    }
}
