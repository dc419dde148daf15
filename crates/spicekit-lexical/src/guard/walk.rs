//! Follows `mod` declarations and `include!`s from a crate's root, by rustc's rules for paths.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::imports::Imports;
use super::paths::{normalize, portable};
use super::records::Recorder;
use super::{CrateDigest, short_hash};
use crate::attributes::{Attribute, read_attributes};
use crate::outline::{Item, ItemKind, outline};
use crate::trees::{MAX_DEPTH, Tree, last_segment, split_path, trees};

/// How often one file is read as a module, and how many folders one inline module is tried in.
/// Files that each mount the next one twice would otherwise take exponential time.
const MAX_MOUNTS: usize = 64;

const GENERATED_MODULE: &str = "spicegen";

pub(super) struct Walked {
    pub(super) digest: CrateDigest,
    pub(super) files_read: Vec<PathBuf>,
    pub(super) declares_generated_module: bool,
}

/// Where the modules that a module declares are looked for. Both are relative to the root folder.
#[derive(Clone)]
struct Folders {
    /// For `#[path = ".."] mod a;`.
    explicit: PathBuf,
    /// For `mod a;`. In `orders.rs`, this is the folder `orders`.
    implicit: PathBuf,
}

#[derive(Clone)]
struct Place {
    /// The module's path: empty for the root, and `::a::b` below it.
    module: String,
    /// The `cfg` predicates of the module and of those around it.
    conditions: Vec<String>,
    /// More than one when an inline module has a path under `cfg_attr`.
    folders: Vec<Folders>,
    depth: usize,
}

struct Walk<'w> {
    root_folder: &'w Path,
    foreign: &'w BTreeSet<String>,
    read: &'w dyn Fn(&Path) -> Option<String>,
    /// The files being walked, the innermost last.
    open_files: Vec<PathBuf>,
    mounts: BTreeMap<PathBuf, usize>,
    /// For each file, one text for each module in it. As a set, it hides the order of `mod`s.
    records: BTreeMap<String, BTreeSet<String>>,
    conditions: BTreeSet<String>,
    origins: BTreeMap<String, BTreeSet<String>>,
    /// The crates whose macros `#[macro_use]` gives to every module.
    macro_crates: Vec<String>,
    /// The file, the path and the imports of each module.
    imports: Vec<(String, String, Imports)>,
    /// The names of foreign attributes that reach their users through the crate's own modules.
    followed: BTreeSet<String>,
    declares_generated_module: bool,
}

pub(super) fn walk(
    root_file: &Path,
    foreign: &BTreeSet<String>,
    read: &dyn Fn(&Path) -> Option<String>,
) -> Walked {
    let mut walk = Walk {
        root_folder: root_file.parent().unwrap_or(Path::new("")),
        foreign,
        read,
        open_files: Vec::new(),
        mounts: BTreeMap::new(),
        records: BTreeMap::new(),
        conditions: BTreeSet::new(),
        origins: BTreeMap::new(),
        macro_crates: Vec::new(),
        imports: Vec::new(),
        followed: BTreeSet::new(),
        declares_generated_module: false,
    };
    let root = Place {
        module: String::new(),
        conditions: Vec::new(),
        folders: Vec::new(),
        depth: 0,
    };
    walk.file(
        root_file.file_name().unwrap_or_default().as_ref(),
        None,
        root,
        &Imports::default(),
    );
    walk.record_followed_imports();
    for (path, origins) in (walk.origins.iter_mut()).filter(|(path, _)| !path.contains(':')) {
        origins.extend((walk.macro_crates.iter()).map(|krate| format!("{krate}::{path}")));
    }
    let files_read = walk.mounts.keys().map(|file| walk.on_disk(file)).collect();
    let files = walk
        .records
        .into_iter()
        .map(|(file, modules)| (file, short_hash(&Vec::from_iter(modules).join("\n"))));
    Walked {
        digest: CrateDigest {
            files: files.collect(),
            conditions: walk.conditions,
            origins: walk.origins,
        },
        files_read,
        declares_generated_module: walk.declares_generated_module,
    }
}

impl Walk<'_> {
    fn on_disk(&self, file: &Path) -> PathBuf {
        normalize(&self.root_folder.join(file))
    }

    /// Walks a file, and says whether it exists. `stem` is the `a` of a file `a.rs` that was
    /// found without `#[path]`.
    fn file(
        &mut self,
        file: &Path,
        stem: Option<&str>,
        mut place: Place,
        inherited: &Imports,
    ) -> bool {
        let file = normalize(file);
        if self.open_files.contains(&file) || self.mounts.get(&file) == Some(&MAX_MOUNTS) {
            return true;
        }
        let Some(text) = (self.read)(&self.on_disk(&file)) else {
            return false;
        };
        let explicit = file.parent().unwrap_or(Path::new("")).to_owned();
        let implicit = explicit.join(stem.unwrap_or_default());
        place.folders = vec![Folders { explicit, implicit }];
        *self.mounts.entry(file.clone()).or_default() += 1;
        self.open_files.push(file);
        self.module(&trees(&text), place, inherited);
        self.open_files.pop();
        true
    }

    fn module(&mut self, level: &[Tree<'_>], mut place: Place, inherited: &Imports) {
        let outline = outline(level);
        if place.depth > MAX_DEPTH || outline.inner_attributes.iter().any(Attribute::is_test_only) {
            return;
        }
        place
            .conditions
            .extend(cfg_conditions(&outline.inner_attributes));
        let mut imports = inherited.clone();
        imports.add(&outline.items);
        let mut recorder = Recorder::new(self.foreign, &imports, &outline.items);
        let mut text = String::new();
        for item in outline.items.iter().filter(|item| !item.is_test_only()) {
            if let Some(record) = recorder.record(item) {
                text.push_str(&record.text);
                text.push('\n');
                self.conditions.extend(record.conditions);
            }
            match item.kind {
                ItemKind::Module => self.declaration(item, &place),
                ItemKind::MacroCall => self.macro_call(item, &place, &imports),
                ItemKind::Import if item.attributes.iter().any(|own| own.path == "macro_use") => {
                    let krate = item.trees.get(item.keyword + 2).and_then(Tree::name);
                    self.macro_crates.extend(krate.map(str::to_owned));
                }
                _ => {}
            }
        }
        let file = self
            .open_files
            .last()
            .map(|file| portable(file))
            .unwrap_or_default();
        if !text.is_empty() {
            let record = format!(
                "mod {} {}\n{text}",
                place.module,
                place.conditions.join(" ")
            );
            self.records.entry(file.clone()).or_default().insert(record);
            self.conditions.extend(place.conditions);
        }
        recorder.add_origins(&mut self.origins);
        for line in recorder.foreign_imports(&mut self.followed) {
            self.records
                .entry(file.clone())
                .or_default()
                .insert(format!("{} {line}", place.module));
        }
        self.imports.push((file, place.module, imports));
    }

    fn declaration(&mut self, item: &Item<'_, '_>, parent: &Place) {
        let Some(name) = item.name() else { return };
        if parent.module.is_empty() && name == GENERATED_MODULE {
            self.declares_generated_module = true;
            return;
        }
        let mut place = inside(parent, item);
        place.module = format!("{}::{name}", parent.module);
        let mut paths = Vec::new();
        let mut has_default_path = true;
        for attribute in item
            .attributes
            .iter()
            .filter(|attribute| attribute.path == "path")
        {
            paths.extend(attribute.rest.last().and_then(Tree::string_value));
            has_default_path &= !attribute.wrappers.is_empty();
        }
        // Which predicate selects which file matters as much as the predicates themselves.
        let place_for = |path: Option<&str>| {
            let mut place = place.clone();
            for attribute in item
                .attributes
                .iter()
                .filter(|attribute| attribute.path == "path")
            {
                if path.is_none()
                    || attribute
                        .rest
                        .last()
                        .and_then(Tree::string_value)
                        .as_deref()
                        == path
                {
                    place.conditions.extend(attribute.conditions());
                }
            }
            place
        };
        let no_imports = Imports::default();

        if let Some(body) = item.body() {
            let mut place = place_for(None);
            let folders = parent.folders.iter().flat_map(|folders| {
                let explicit = paths.iter().map(|path| folders.explicit.join(path));
                explicit.chain(has_default_path.then(|| folders.implicit.join(name)))
            });
            place.folders = folders
                .map(|folder| Folders {
                    explicit: folder.clone(),
                    implicit: folder,
                })
                .take(MAX_MOUNTS)
                .collect();
            return self.module(&body.content(), place, &no_imports);
        }
        for folders in &parent.folders {
            for path in &paths {
                self.file(
                    &folders.explicit.join(path),
                    None,
                    place_for(Some(path)),
                    &no_imports,
                );
            }
            let flat = folders.implicit.join(format!("{name}.rs"));
            if has_default_path && !self.file(&flat, Some(name), place_for(None), &no_imports) {
                let nested = folders.implicit.join(name).join("mod.rs");
                self.file(&nested, None, place_for(None), &no_imports);
            }
        }
    }

    fn macro_call(&mut self, item: &Item<'_, '_>, parent: &Place, imports: &Imports) {
        let (path, _) = split_path(&item.trees[item.keyword..]);
        if last_segment(&path) != "include" {
            return self.declarations_in_macro(item, parent);
        }
        let content = item.last().content();
        if let Some(included) = content.first().and_then(Tree::string_value)
            && let Some(folder) = self.open_files.last().and_then(|file| file.parent())
        {
            self.file(&folder.join(included), None, inside(parent, item), imports);
        }
    }

    /// Macros such as `cfg_if!` pass on the `mod` declarations that they are given.
    fn declarations_in_macro(&mut self, holder: &Item<'_, '_>, parent: &Place) {
        if parent.depth > MAX_DEPTH || !holder.last().text().contains("mod") {
            return;
        }
        let mut place = inside(parent, holder);
        let mut branch_attributes = Vec::new();
        for pair in holder
            .header()
            .windows(2)
            .filter(|pair| pair[0].is_mark(b'#'))
        {
            read_attributes(&pair[1], &mut branch_attributes);
        }
        if branch_attributes.iter().any(Attribute::is_test_only) {
            return;
        }
        place.conditions.extend(cfg_conditions(&branch_attributes));
        let content = holder.last().content();
        for item in outline(&content)
            .items
            .iter()
            .filter(|item| !item.is_test_only())
        {
            match item.kind {
                ItemKind::Module if item.body().is_none() => self.declaration(item, &place),
                ItemKind::MacroCall | ItemKind::Other => self.declarations_in_macro(item, &place),
                _ => {}
            }
        }
    }

    /// Records, in every module, the imports that a followed name may pass through.
    fn record_followed_imports(&mut self) {
        let mut pending = Vec::from_iter(self.followed.iter().cloned());
        while let Some(name) = pending.pop() {
            for (file, module, imports) in &self.imports {
                for source in imports.sources.get(&name).into_iter().flatten() {
                    self.records
                        .entry(file.clone())
                        .or_default()
                        .insert(format!("{module} use {source} as {name}"));
                    if imports.is_local(source)
                        && self.followed.insert(last_segment(source).to_owned())
                    {
                        pending.push(last_segment(source).to_owned());
                    }
                }
            }
        }
        if self.followed.is_empty() {
            return;
        }
        for (file, module, imports) in &self.imports {
            for source in &imports.exported_globs {
                self.records
                    .entry(file.clone())
                    .or_default()
                    .insert(format!("{module} use {source}::*"));
            }
        }
    }
}

/// The place one level further in, behind the `cfg`s of `item`.
fn inside(parent: &Place, item: &Item<'_, '_>) -> Place {
    let mut place = parent.clone();
    place.depth += 1;
    place.conditions.extend(cfg_conditions(&item.attributes));
    place
}

fn cfg_conditions(attributes: &[Attribute<'_>]) -> Vec<String> {
    let cfgs = attributes
        .iter()
        .filter(|attribute| attribute.path == "cfg");
    cfgs.flat_map(Attribute::conditions).collect()
}
