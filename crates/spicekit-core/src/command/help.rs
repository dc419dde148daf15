use std::{collections::BTreeMap, path::Path};

use crate::{settings::Setting, wiring::erasure::Description};

fn options(directory: Option<&Path>) -> String {
    let default = directory.map(|folder| format!(" [default: {}]", folder.display()));
    let default = default.unwrap_or_default();
    format!(
        "\
Options:
      --check                Construct everything, clean up and exit
      --profile <NAME>       Also read application-<NAME>.toml [env: SPICE_PROFILE]
      --config-dir <FOLDER>  Where application.toml is [env: SPICE_CONFIG_DIR]{default}
      --set <KEY=VALUE>      Give a setting a value, over files and variables; repeatable
  -h, --help                 Print this help
  -V, --version              Print the version
"
    )
}

pub(super) fn version(application: &Description) -> String {
    format!("{} {}\n", application.name, application.version)
}

pub(super) fn usage(application: &Description) -> String {
    let arguments = if application.has_runner {
        " [--] [ARGUMENTS]..."
    } else {
        ""
    };
    format!("Usage: {} [OPTIONS]{arguments}\n", application.name)
}

pub(super) fn help(application: &Description, directory: Option<&Path>) -> String {
    // The application's own settings come before the built-in ones.
    let settings = application.settings.iter().copied().flatten();
    let sorted: BTreeMap<_, _> = settings
        .map(|setting| ((setting.key.starts_with("spice."), setting.key), setting))
        .collect();
    let settings: String = sorted.into_values().map(describe).collect();
    format!(
        "{}\n{}\n{}\nSettings:\n{settings}",
        version(application),
        usage(application),
        options(directory)
    )
}

fn describe(setting: &Setting) -> String {
    let about: String = setting
        .about
        .lines()
        .filter(|line| !line.is_empty())
        .map(|line| format!("      {line}\n"))
        .collect();
    let Setting {
        key,
        type_name,
        variable,
        ..
    } = setting;
    let variables = if setting.secret {
        format!("{variable} or {variable}_FILE")
    } else {
        (*variable).to_owned()
    };
    let default = match setting.default {
        Some(_) if setting.secret => " [default: <redacted>]".to_owned(),
        Some("") => " [default: \"\"]".to_owned(),
        Some(default) => format!(" [default: {default}]"),
        None if setting.required => " [required]".to_owned(),
        None => String::new(),
    };
    format!("  {key}: {type_name}\n{about}      [env: {variables}]{default}\n")
}
