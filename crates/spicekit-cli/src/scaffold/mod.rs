//! The files of a new package.

mod dependency;
#[cfg(test)]
mod git_source;
pub(crate) mod package_name;

pub(crate) use dependency::Dependency;

/// A kind of package that `spice new` can make: a folder under `templates/`.
#[derive(Debug, Clone, Copy, Default, clap::ValueEnum)]
pub(crate) enum Template {
    /// An HTTP service with settings, a controller and a test
    #[default]
    Service,
}

/// Each file is stored with `.in` after its name, so that cargo and git do not act on it.
macro_rules! files {
    ($template:literal: $($path:literal),*) => {
        &[$(($path, include_str!(concat!("../../templates/", $template, "/", $path, ".in")))),*]
    };
}

impl Template {
    /// The path and text of each file, with `{{package}}`, `{{crate}}` and `{{spicekit}}` filled in.
    pub(crate) fn render(
        self,
        package: &str,
        dependency: &Dependency,
    ) -> Vec<(&'static str, String)> {
        let files: &[(&str, &str)] = match self {
            Self::Service => files!("service":
                ".gitignore", "Cargo.toml", "README.md", "application.toml",
                "src/greetings.rs", "src/lib.rs", "src/main.rs", "tests/greetings.rs"),
        };
        let fill = |text: &str| {
            text.replace("{{package}}", package)
                .replace("{{crate}}", &package.replace('-', "_"))
                // This comes last, because a path may hold any text.
                .replace("{{spicekit}}", &dependency.to_toml())
        };
        files
            .iter()
            .map(|(path, text)| (*path, fill(text)))
            .collect()
    }
}
