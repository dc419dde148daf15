//! The places that values come from.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fmt,
    fs::File,
    io::{self, Read},
    path::Path,
};

use super::{
    SettingsError, SettingsProblem,
    value::{self, SyntaxError, Value},
};

const MAX_FILE_BYTES: u64 = 1024 * 1024;

/// Where a value was written.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// No source has the key.
    Default,
    /// A settings file.
    #[non_exhaustive]
    File {
        /// The file's name or path.
        name: String,
        /// The one-based line.
        line: usize,
    },
    /// The environment variable of this name.
    Variable(String),
    /// The file that the `_FILE` variable of this name points to.
    SecretFile(String),
    /// `--set`, or [`Sources::with`].
    Set,
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Default => formatter.write_str("default"),
            Self::File { name, line } => write!(formatter, "{name}:{line}"),
            Self::Variable(name) | Self::SecretFile(name) => formatter.write_str(name),
            Self::Set => formatter.write_str("--set"),
        }
    }
}

/// Layers of values, in which a later layer wins.
///
/// A mistake in a layer, such as a syntax error, is reported with all the others when the
/// application is built.
///
/// ```
/// use spicekit_core::settings::Sources;
///
/// let sources = Sources::default()
///     .with_toml("application.toml", "[payments]\ntimeout = '5s'")
///     .with_environment(std::env::vars_os())
///     .with("payments.timeout", "1s");
/// ```
#[derive(Clone, Debug, Default)]
pub struct Sources {
    pub(super) layers: Vec<Layer>,
    pub(super) reads_secret_files: bool,
}

#[derive(Clone)]
pub(super) enum Layer {
    File {
        name: String,
        entries: Result<Vec<(String, Value)>, SyntaxError>,
    },
    Environment(BTreeMap<OsString, OsString>),
    Set {
        key: String,
        value: String,
    },
}

impl fmt::Debug for Layer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File { name, .. } => write!(formatter, "File({name:?})"),
            Self::Environment(_) => formatter.write_str("Environment"),
            Self::Set { key, .. } => write!(formatter, "Set({key:?})"),
        }
    }
}

impl Sources {
    /// Reads `application.toml` from a folder, if it is there, and then the profile's
    /// `application-<profile>.toml`. An empty profile name counts as none.
    ///
    /// # Errors
    ///
    /// The folder or the profile's file is missing, the profile's name is not a plain name, or a
    /// file cannot be read, is not UTF-8 or is larger than 1 MiB.
    pub fn from_directory(
        directory: impl AsRef<Path>,
        profile: Option<&str>,
    ) -> Result<Self, SettingsError> {
        read_directory(directory.as_ref(), profile.filter(|name| !name.is_empty()))
            .map_err(|message| SettingsProblem::of_source(message).into())
    }

    /// Adds the text of a TOML file. Messages call it `name`.
    #[must_use]
    pub fn with_toml(mut self, name: impl Into<String>, text: impl AsRef<str>) -> Self {
        self.layers.push(Layer::File {
            name: name.into(),
            entries: value::parse_document(text.as_ref()),
        });
        self
    }

    /// Adds environment variables. Those that belong to no setting are ignored.
    #[must_use]
    pub fn with_environment(
        mut self,
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        let variables = variables
            .into_iter()
            .map(|(name, value)| (name.into(), value.into()));
        self.layers.push(Layer::Environment(variables.collect()));
        self
    }

    /// Lets `<VARIABLE>_FILE`, in any environment layer, name a file that holds the value.
    #[must_use]
    pub fn with_secret_files(mut self) -> Self {
        self.reads_secret_files = true;
        self
    }

    /// Adds one value, as `--set key=value` does.
    #[must_use]
    pub fn with(mut self, key: impl Into<String>, value: impl ToString) -> Self {
        self.layers.push(Layer::Set {
            key: key.into(),
            value: value.to_string(),
        });
        self
    }

    /// Adds all the layers of `later` above these.
    #[must_use]
    pub fn then(mut self, later: Sources) -> Self {
        self.layers.extend(later.layers);
        self.reads_secret_files |= later.reads_secret_files;
        self
    }
}

fn read_directory(directory: &Path, profile: Option<&str>) -> Result<Sources, String> {
    let is_plain = |letter: char| letter.is_alphanumeric() || matches!(letter, '-' | '_' | '.');
    if let Some(profile) = profile.filter(|name| !name.chars().all(is_plain)) {
        return Err(format!(
            "the profile {profile:?} is not a plain name: use letters, digits, `-`, `_` and `.`, \
             and choose the folder with --config-dir"
        ));
    }
    let folder = directory.display();
    match directory.metadata() {
        Ok(found) if found.is_dir() => {}
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            return Err(format!(
                "cannot read the settings folder `{folder}`: {error}"
            ));
        }
        _ => {
            return Err(format!(
                "there is no settings folder `{folder}`: give --config-dir a folder that exists"
            ));
        }
    }
    let mut sources = Sources::default();
    for profile in [None].into_iter().chain(profile.map(Some)) {
        let path = directory.join(match profile {
            Some(profile) => format!("application-{profile}.toml"),
            None => "application.toml".to_owned(),
        });
        let name = path.strip_prefix(".").unwrap_or(&path).display();
        match (read_text(&path), profile) {
            (Ok(text), _) => sources = sources.with_toml(name.to_string(), text),
            (Err(error), _) if error.kind() != io::ErrorKind::NotFound => {
                return Err(format!("cannot read `{name}`: {error}"));
            }
            (Err(_), Some(profile)) => {
                return Err(format!(
                    "the profile `{profile}` has no file `{name}`: \
                     correct the name, or create the file (it may be empty)"
                ));
            }
            (Err(_), None) => {}
        }
    }
    Ok(sources)
}

/// Reads a small UTF-8 file, without its byte-order mark.
pub(super) fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?
        .take(MAX_FILE_BYTES + 1)
        .read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other("it is larger than the limit of 1 MiB"));
    }
    let text = str::from_utf8(&bytes)
        .map_err(|_| io::Error::other("it is not UTF-8 text; save it as UTF-8"))?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(text).to_owned())
}
