//! The generated files that mirror the source files which hold providers.

use std::collections::{BTreeMap, BTreeSet};

use super::{beans, code::string, settings, writer::Writer};
use crate::{
    identifiers::{Names, short_digest},
    model::{Bean, BeanId, Model, Recipe},
    site::SourceFile,
};

/// The units, by the portable names of their source files.
pub(super) struct Units(BTreeMap<String, Unit>);

struct Unit {
    /// Its module in `sources`. These are flat, so that none can hide a crate's name in another.
    module: String,
    /// Its path in `sources/`.
    path: String,
    beans: Vec<BeanId>,
}

impl Units {
    pub(super) fn new(model: &Model, package: &str) -> Self {
        let mut by_file: BTreeMap<String, (&SourceFile, Vec<BeanId>)> = BTreeMap::new();
        for (id, bean) in model.beans.iter().enumerate() {
            let file = &*bean.declaration.site.file;
            by_file
                .entry(file.portable_name())
                .or_insert((file, Vec::new()))
                .1
                .push(id);
        }
        let (mut modules, mut paths) = (Names::default(), BTreeSet::new());
        let units = by_file.into_iter().map(|(name, (file, beans))| {
            let stem = file.relative.strip_prefix("src/").unwrap_or(&file.relative);
            let stem = stem.strip_suffix(".rs").unwrap_or(stem);
            let mut path = format!("{}/{stem}", file.package)
                .split('/')
                .map(portable_segment)
                .collect::<Vec<_>>()
                .join("/");
            if !paths.insert(path.to_lowercase()) {
                path = format!("{path}_{}", short_digest(&name));
            }
            let prefix = if file.package == package {
                ""
            } else {
                &file.package
            };
            let module = modules.claim(&format!(
                "{prefix} {}",
                stem.strip_suffix("/mod").unwrap_or(stem)
            ));
            (
                name,
                Unit {
                    module,
                    path: path + ".rs",
                    beans,
                },
            )
        });
        Self(units.collect())
    }

    /// The path of an item in a bean's unit, from a file at the top of the generated module.
    pub(super) fn path(&self, bean: &Bean, item: &str) -> String {
        format!(
            "super::sources::{}::{item}",
            self.0[&bean.declaration.site.file.portable_name()].module
        )
    }

    pub(super) fn render(&self, model: &Model) -> Vec<Writer> {
        let constants = settings::constant_names(model);
        let mut index = Writer::new(
            "sources/mod.rs",
            "source-index",
            "A module for each source file that holds providers.",
        );
        let mut units: Vec<(&String, &Unit)> = self.0.iter().collect();
        units.sort_by_key(|(_, unit)| &unit.module);
        let mut writers = Vec::new();
        for (source, unit) in units {
            index.line(format!("#[path = {}]", string(&unit.path)));
            index.line(format!("pub(super) mod {};", unit.module));
            let about = format!("Builds the beans of `{}`.", source.escape_debug());
            let mut out = Writer::new(format!("sources/{}", unit.path), "source-unit", about);
            for bean in unit.beans.iter().map(|&id| &model.beans[id]) {
                out.gap();
                out.origin(&bean.declaration, |out| match &bean.recipe {
                    Recipe::Call(constructor) => beans::write(out, model, bean, constructor),
                    Recipe::Settings { .. } | Recipe::Setting(_) => {
                        settings::write_binder(out, model, bean, &constants)
                    }
                });
            }
            writers.push(out);
        }
        writers.push(index);
        writers
    }
}

/// A file or folder name that every platform accepts, and that stays inside its parent.
fn portable_segment(segment: &str) -> String {
    let name = segment.replace(
        |letter: char| !letter.is_alphanumeric() && letter != '-',
        "_",
    );
    let lower = name.to_lowercase();
    let is_numbered = |device| {
        lower.strip_prefix(device).is_some_and(|rest: &str| {
            rest.chars().count() == 1 && rest.chars().all(char::is_numeric)
        })
    };
    let is_device = matches!(lower.as_str(), "con" | "prn" | "aux" | "nul")
        || is_numbered("com")
        || is_numbered("lpt");
    if is_device { name + "_" } else { name }
}
