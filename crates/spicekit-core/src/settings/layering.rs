//! Matches layers against the schema, leaving the last value of each key.
//!
//! A file is walked from its root, joining keys with dots, until the path is a setting's key.
//! Whatever stands there is the value, a table included. So nested, dotted and quoted keys are all
//! one, and a path that ends before it reaches a setting is an unknown key.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::{OsStr, OsString},
    ops::Bound,
    path::Path,
};

use super::{
    Origin, Setting, SettingsProblem, Sources,
    sources::{Layer, read_text},
    value::{Shape, Value},
};

/// The winning value of a key.
pub(super) struct Assignment {
    pub(super) origin: Origin,
    /// The value, or why its source could not give it.
    pub(super) value: Result<Value, String>,
}

#[derive(Default)]
pub(super) struct Layered {
    pub(super) assignments: BTreeMap<&'static str, Assignment>,
    pub(super) problems: Vec<SettingsProblem>,
    /// Whether a file could not be parsed, so that nobody knows what it sets.
    pub(super) has_broken_file: bool,
}

pub(super) fn apply_layers(schema: &[Setting], sources: &Sources) -> Layered {
    let keys = schema.iter().map(|setting| setting.key).collect();
    let mut layered = Layered::default();
    for layer in &sources.layers {
        match layer {
            Layer::File { name, entries } => match entries {
                Ok(entries) => layered.apply_table(&keys, name, "", entries, &mut BTreeSet::new()),
                Err(error) => {
                    layered.has_broken_file = true;
                    layered.problems.push(SettingsProblem::of_source(format!(
                        "invalid TOML ({name}:{}): {}",
                        error.line, error.message
                    )));
                }
            },
            Layer::Environment(variables) => {
                layered.apply_environment(schema, variables, sources.reads_secret_files);
            }
            Layer::Set { key, value } => match keys.get(key.as_str()) {
                Some(key) => layered.assign(key, Origin::Set, Ok(Value::untyped(value))),
                None => layered.refuse(&keys, key, Origin::Set),
            },
        }
    }
    layered
}

type Keys = BTreeSet<&'static str>;

impl Layered {
    fn assign(&mut self, key: &'static str, origin: Origin, value: Result<Value, String>) {
        self.assignments.insert(key, Assignment { origin, value });
    }

    fn refuse(&mut self, keys: &Keys, key: &str, origin: Origin) {
        let problem = SettingsProblem::unknown(key, origin, &advice(keys, key));
        self.problems.push(problem);
    }

    fn apply_table(
        &mut self,
        keys: &Keys,
        file: &str,
        prefix: &str,
        entries: &[(String, Value)],
        assigned: &mut Keys,
    ) {
        for (name, value) in entries {
            let path = format!("{prefix}{name}");
            let group = format!("{path}.");
            let origin = Origin::File {
                name: file.to_owned(),
                line: value.line.unwrap_or(1),
            };
            match (keys.get(path.as_str()), &value.shape) {
                (key, Shape::Table(entries))
                    if key.is_none() || first_in_group(keys, &group).is_some() =>
                {
                    self.apply_table(keys, file, &group, entries, assigned);
                }
                (Some(key), _) if assigned.insert(key) => {
                    self.assign(key, origin, Ok(value.clone()));
                }
                (Some(key), _) => {
                    self.assign(key, origin, Err("this file sets it twice".to_owned()));
                }
                (None, _) => self.refuse(keys, &path, origin),
            }
        }
    }

    fn apply_environment(
        &mut self,
        schema: &[Setting],
        variables: &BTreeMap<OsString, OsString>,
        reads_secret_files: bool,
    ) {
        // Beside `tls.key-file`, SPICE_TLS_KEY_FILE is that setting and no file for `tls.key`.
        let declared: BTreeSet<&str> = schema.iter().map(|setting| setting.variable).collect();
        // A key may be declared more than once, and a pipe can be read only once.
        let mut applied = BTreeSet::new();
        for &Setting { key, variable, .. } in schema {
            if !applied.insert((key, variable)) {
                continue;
            }
            let file_variable = format!("{variable}_FILE");
            let text = variables.get(OsStr::new(variable));
            let path = variables.get(OsStr::new(&file_variable)).filter(|path| {
                reads_secret_files && !path.is_empty() && !declared.contains(&*file_variable)
            });
            if let Some(path) = path {
                let value = match text {
                    Some(text) if !text.is_empty() => {
                        Err(format!("{variable} is set too; unset one of them"))
                    }
                    _ => read_secret(Path::new(path)),
                };
                self.assign(key, Origin::SecretFile(file_variable), value);
            } else if let Some(text) = text {
                let value = text.to_str().map(Value::untyped);
                let value = value.ok_or_else(|| "expected UTF-8 text".to_owned());
                self.assign(key, Origin::Variable(variable.to_owned()), value);
            }
        }
    }
}

fn read_secret(path: &Path) -> Result<Value, String> {
    // The path is left out because people do put the secret itself into the `_FILE` variable.
    let text =
        read_text(path).map_err(|error| format!("cannot read the file that it names: {error}"))?;
    let line = text.strip_suffix("\r\n").or(text.strip_suffix('\n'));
    Ok(Value::untyped(line.unwrap_or(&text)))
}

fn first_in_group(keys: &Keys, group: &str) -> Option<&'static str> {
    let mut following = keys.range::<str, _>((Bound::Included(group), Bound::Unbounded));
    following
        .next()
        .copied()
        .filter(|key| key.starts_with(group))
}

/// Says what an unknown key probably meant.
fn advice(keys: &Keys, unknown: &str) -> String {
    if let Some(member) = first_in_group(keys, &format!("{unknown}.")) {
        return format!("it is a group of settings, such as `{member}`");
    }
    let mut parents = unknown.match_indices('.').map(|(at, _)| &unknown[..at]);
    if let Some(parent) = parents.find(|parent| keys.contains(parent)) {
        return format!("`{parent}` is one setting, so give its whole value");
    }
    match nearest(keys, unknown) {
        Some(key) => format!("did you mean `{key}`?"),
        None => "the application has no such key".to_owned(),
    }
}

fn nearest(keys: &Keys, unknown: &str) -> Option<&'static str> {
    let fold = |key: &str| key.replace(['-', '_', '.'], "").to_lowercase();
    let last_word = |key: &str| fold(key.rsplit('.').next().unwrap_or(key));
    let (folded, word) = (fold(unknown), last_word(unknown));
    let tolerance = (word.len() / 3).clamp(2, 4);
    let misspelled = keys
        .iter()
        .map(|key| (fold(key), *key))
        .filter(|(candidate, _)| candidate.len().abs_diff(folded.len()) <= tolerance)
        .map(|(candidate, key)| (strsim::osa_distance(&candidate, &folded), key))
        .filter(|(distance, _)| *distance <= tolerance)
        .min();
    // Otherwise the name may be right and its table wrong or missing.
    let misplaced = || {
        keys.iter()
            .filter(|key| last_word(key) == word)
            .min_by_key(|key| strsim::osa_distance(key, unknown))
            .copied()
    };
    misspelled.map(|(_, key)| key).or_else(misplaced)
}
