//! Groups public paths by the definition that they name, and lays the table out.
//!
//! Rustdoc copies a re-exported item's page, so one definition has many. All of them link to the
//! same source line. So do the items that one macro call defines, and those of a file that two
//! platforms include, which is why an identity also has the name and the platform.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::{
    declaration,
    exports::Exports,
    pages::{Documentation, ItemPage, kind_of, module_of, name_of},
    platforms,
};

/// The rows, by path.
pub(super) type Rows = BTreeMap<String, Row>;

pub(super) enum Row {
    Module,
    Type {
        spelling: String,
        parameters: Vec<String>,
    },
    Trait {
        spelling: String,
        parameters: Vec<String>,
    },
    Alias {
        target: String,
        parameters: Vec<String>,
    },
    Use {
        original: String,
    },
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Identity {
    source: String,
    name: String,
    platform: Option<String>,
}

impl Identity {
    fn of(item: &ItemPage) -> Self {
        Self {
            source: item.source.clone(),
            name: name_of(&item.page).to_owned(),
            platform: platforms::condition(&module_of(&item.page)),
        }
    }
}

struct Definition<'a> {
    item: ItemPage,
    paths: Vec<&'a str>,
}

impl Definition<'_> {
    /// The shortest path under a crate, outside the preludes.
    fn shortest_path(&self, root: &str) -> Option<&str> {
        let paths = self
            .paths
            .iter()
            .copied()
            .filter(|path| path.split("::").next() == Some(root));
        paths.min_by_key(|path| {
            (
                path.contains("::prelude::"),
                path.matches("::").count(),
                path.len(),
            )
        })
    }

    /// `core` is below `alloc`, which is below `std`, so the first to have an item defines it.
    fn path(&self) -> &str {
        ["core", "alloc"]
            .iter()
            .find_map(|root| self.shortest_path(root))
            .unwrap_or_else(|| self.spelling())
    }

    /// A few items, such as `core::panic::PanicInfo`, have no path under `std`.
    fn spelling(&self) -> &str {
        ["std", "core", "alloc"]
            .iter()
            .find_map(|root| self.shortest_path(root))
            .unwrap_or_default()
    }
}

pub(super) fn build(documentation: &Documentation, exports: &Exports) -> Result<Rows> {
    let mut rows = Rows::new();
    let mut definitions = BTreeMap::<Identity, Definition<'_>>::new();
    for (path, page) in exports {
        let row = match kind_of(page) {
            "index" if module_of(page) == *path => Row::Module,
            "index" => Row::Use {
                original: module_of(page),
            },
            "primitive" => Row::Alias {
                target: name_of(page).to_owned(),
                parameters: Vec::new(),
            },
            _ => {
                let item = documentation.item(page)?;
                let definition = definitions
                    .entry(Identity::of(&item))
                    .or_insert(Definition {
                        item,
                        paths: Vec::new(),
                    });
                definition.paths.push(path);
                continue;
            }
        };
        rows.insert(path.clone(), row);
    }

    let spell = |page: &str| {
        let definition = definitions.get(&Identity::of(&documentation.item(page)?));
        Ok(definition.map(|definition| definition.spelling().to_owned()))
    };
    for definition in definitions.values() {
        let (path, spelling) = (definition.path(), definition.spelling().to_owned());
        for other in &definition.paths {
            rows.insert(
                (*other).to_owned(),
                Row::Use {
                    original: path.to_owned(),
                },
            );
        }
        let declaration = declaration::parse(&definition.item, &spell)?;
        let parameters = declaration.parameters;
        let row = match kind_of(&definition.item.page) {
            "trait" => Row::Trait {
                spelling,
                parameters,
            },
            "type" if !platforms::alias_varies(path) => {
                let target = declaration
                    .target
                    .with_context(|| format!("`{path}` has no target"))?;
                Row::Alias { target, parameters }
            }
            _ => Row::Type {
                spelling,
                parameters,
            },
        };
        rows.insert(path.to_owned(), row);
    }
    Ok(rows)
}

pub(super) fn render(rows: &Rows, release: &str) -> String {
    let mut text =
        format!("# Written by `cargo xtask standard-library` for Rust {release}. Do not edit.\n");
    for (path, row) in rows {
        let (kind, detail, parameters) = match row {
            Row::Module => ("module", "", &[][..]),
            Row::Type {
                spelling,
                parameters,
            } => ("type", &**spelling, &**parameters),
            Row::Trait {
                spelling,
                parameters,
            } => ("trait", &**spelling, &**parameters),
            Row::Alias { target, parameters } => ("alias", &**target, &**parameters),
            Row::Use { original } => ("use", &**original, &[][..]),
        };
        text += [path, kind, detail, &parameters.join(", ")]
            .join("\t")
            .trim_end();
        text.push('\n');
    }
    text
}
