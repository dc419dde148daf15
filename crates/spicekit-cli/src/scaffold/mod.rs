//! The files of a new package.

mod checksums;
mod dependency;
#[cfg(test)]
mod git_source;
pub(crate) mod package_name;

pub(crate) use dependency::Dependency;

use crate::failure::Outcome;

/// A kind of package that `spice new` can make: a folder under `templates/`.
#[derive(Debug, Clone, Copy, Default, clap::ValueEnum)]
pub(crate) enum Template {
    /// An HTTP service with settings, a controller and a test
    #[default]
    Service,
    /// An agent with a tool and a test, which runs without a key or a server
    Agent,
}

/// Each file is stored with `.in` after its name, so that cargo and git do not act on it.
macro_rules! files {
    ($template:literal: $($path:literal),*) => {
        &[$(($path, include_str!(concat!("../../templates/", $template, "/", $path, ".in")))),*]
    };
}

impl Template {
    /// The crates of Spicekit that the package builds, directly or not.
    fn crates(self) -> Vec<&'static str> {
        let further: &[&str] = match self {
            Self::Service => &["spicekit-web"],
            Self::Agent => &["spicekit-agent", "spicekit-model-http", "spicekit-openai"],
        };
        let always = [
            "spicekit",
            "spicekit-core",
            "spicekit-lexical",
            "spicekit-macros",
            "spicekit-sdk",
            "spicekit-stack",
        ];
        [&always, further].concat()
    }

    /// Whether the package depends on a crate of this name, which it then cannot have itself.
    pub(crate) fn depends_on(self, crate_name: &str) -> bool {
        let others: &[&str] = match self {
            Self::Service => &["tokio"],
            Self::Agent => &["schemars", "serde", "serde_json", "tokio"],
        };
        let names = [&self.crates(), others].concat();
        names
            .iter()
            .any(|name| name.replace('-', "_") == crate_name)
    }

    /// The path and text of each file, with `{{package}}`, `{{crate}}` and `{{rust-version}}` filled
    /// in, and the source of each of our crates in place of its name, such as `{{spicekit}}`.
    pub(crate) fn render(
        self,
        package: &str,
        dependency: &Dependency,
    ) -> Outcome<Vec<(&'static str, String)>> {
        let files: &[(&str, &str)] = match self {
            Self::Service => files!("service":
                ".gitignore", "Cargo.toml", "README.md", "application.toml",
                "src/greetings.rs", "src/lib.rs", "src/main.rs", "tests/greetings.rs"),
            Self::Agent => files!("agent":
                ".gitignore", "Cargo.toml", "README.md", "application.toml",
                "src/assistant.rs", "src/lib.rs", "src/main.rs", "src/model.rs", "src/stock.rs",
                "tests/assistant.rs"),
        };
        let value = |name: &str| match name {
            "package" => Ok(package.to_owned()),
            "crate" => Ok(package.replace('-', "_")),
            "rust-version" => Ok(env!("CARGO_PKG_RUST_VERSION").to_owned()),
            ours => dependency.keys(ours),
        };
        let fill = |&(path, mut rest): &(&'static str, &str)| {
            // There is one pass, because a path may hold any text.
            let mut text = String::new();
            while let Some((before, after)) = rest.split_once("{{")
                && let Some((name, after)) = after.split_once("}}")
            {
                text = text + before + &value(name)?;
                rest = after;
            }
            text += rest;
            if path == "Cargo.toml" {
                text += &dependency.patches(&self.crates())?;
            }
            Ok((path, text))
        };
        files.iter().map(fill).collect()
    }
}
