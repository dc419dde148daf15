//! Decides which items of one module bear on the wiring, and which parts of them.

use std::collections::{BTreeMap, BTreeSet};

use super::canonical::{Canonical, Docs};
use super::imports::{GLOB, Imports};
use crate::attributes::{Attribute, Known, known, read_attributes};
use crate::outline::{Item, ItemKind, outline};
use crate::tokenizer::{TokenKind, tokens};
use crate::trees::{comma_separated, first_segment, last_segment, split_path};

const MARKER_MACROS: &[&str] = &["module", "named_interface", "stack"];
const DESCRIPTOR_TYPES: &[&str] = &["Definition", "Package"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Annotation,
    /// It matters on an annotated item: `cfg`, `derive` and derive helpers.
    Detail,
    Irrelevant,
}

pub(super) struct Recorder<'r> {
    foreign: &'r BTreeSet<String>,
    imports: &'r Imports,
    /// The foreign attribute paths that the module uses.
    foreign_used: BTreeSet<&'r str>,
    /// The paths taken for annotations, each with whether it is always on an item that derives.
    suspects: BTreeMap<String, bool>,
    /// Whether the module calls a macro, which could import anything.
    has_unseen_imports: bool,
    /// The constants that are descriptors, or that a descriptor is made of.
    descriptors: BTreeSet<String>,
}

impl<'r> Recorder<'r> {
    pub(super) fn new(
        foreign: &'r BTreeSet<String>,
        imports: &'r Imports,
        items: &[Item<'_, '_>],
    ) -> Self {
        Recorder {
            foreign,
            imports,
            foreign_used: BTreeSet::new(),
            suspects: BTreeMap::new(),
            has_unseen_imports: false,
            descriptors: descriptors(imports, items),
        }
    }

    /// What in `item` bears on the wiring, if anything does.
    pub(super) fn record(&mut self, item: &Item<'_, '_>) -> Option<Canonical> {
        let mut record = Canonical::default();
        let is_annotated = self.is_annotated(item);
        match item.kind {
            ItemKind::Container => return self.container(item, is_annotated),
            ItemKind::MacroCall => {
                let (path, _) = split_path(&item.trees[item.keyword..]);
                if !is_annotated && !self.imports.ends_in(&path, MARKER_MACROS) {
                    self.has_unseen_imports = true;
                    return None;
                }
                self.attributes(item, &mut record);
                record.word(last_segment(&path));
                record.trees(&item.last().content(), Docs::Drop);
            }
            ItemKind::Constant
                if item
                    .name()
                    .is_some_and(|name| self.descriptors.contains(name)) =>
            {
                self.signature(item, &mut record);
            }
            ItemKind::Struct if is_annotated || has_setting_helper(item) => {
                self.signature(item, &mut record)
            }
            _ if is_annotated => self.signature(item, &mut record),
            _ => return None,
        }
        Some(record)
    }

    /// The header of an impl block, its constructor and its annotated members.
    fn container(&mut self, item: &Item<'_, '_>, is_annotated: bool) -> Option<Canonical> {
        let body = item
            .body()
            .filter(|body| is_annotated || body.text().contains('#'))?;
        let content = body.content();
        let mut members = outline(&content).items;
        members.retain(|member| !member.is_test_only());
        let constructors = if is_annotated {
            constructor_names(item)
        } else {
            Vec::new()
        };
        let mut kept: Vec<_> = members
            .iter()
            .filter_map(|member| {
                let is_annotated = self.is_annotated(member);
                let is_constructor = member.kind == ItemKind::Function
                    && constructors.iter().any(|name| member.name() == Some(name));
                (is_annotated || is_constructor).then_some((is_annotated, member))
            })
            .collect();
        if !is_annotated && kept.is_empty() {
            return None;
        }
        // Where the constructor stands among the annotated members makes no difference.
        kept.sort_by_key(|(is_annotated, _)| *is_annotated);
        let mut record = Canonical::default();
        self.signature(item, &mut record);
        for (_, member) in kept {
            record.word(";");
            self.signature(member, &mut record);
        }
        Some(record)
    }

    fn signature(&mut self, item: &Item<'_, '_>, record: &mut Canonical) {
        self.attributes(item, record);
        match item.kind {
            ItemKind::Function | ItemKind::Container | ItemKind::Module => {
                record.trees(item.header(), Docs::Drop)
            }
            // The comments on fields become the descriptions of settings.
            ItemKind::Struct => record.trees(item.trees, Docs::Keep),
            _ => record.trees(item.trees, Docs::Drop),
        }
    }

    fn attributes(&mut self, item: &Item<'_, '_>, record: &mut Canonical) {
        for attribute in &item.attributes {
            let role = self.role(attribute, item);
            if role != Role::Irrelevant {
                record.attribute(attribute);
            }
            if role == Role::Annotation {
                // Importing one of Spicekit's annotations by name means what its prelude meant.
                for path in self.imports.expand(&attribute.path) {
                    if first_segment(&path) != "spicekit"
                        || last_segment(&path) != last_segment(&attribute.path)
                    {
                        record.word(&path);
                    }
                }
            }
        }
    }

    /// Looks at every attribute, so that each foreign one is noted.
    fn is_annotated(&mut self, item: &Item<'_, '_>) -> bool {
        let mut is_annotated = false;
        for attribute in &item.attributes {
            if self.role(attribute, item) == Role::Annotation {
                is_annotated = true;
                *self.suspects.entry(attribute.path.clone()).or_insert(true) &= derives(item);
            }
        }
        is_annotated
    }

    fn role(&mut self, attribute: &Attribute<'_>, item: &Item<'_, '_>) -> Role {
        let path = attribute.path.as_str();
        match known(path) {
            Some(Known::BuiltIn) if matches!(path, "cfg" | "derive") => Role::Detail,
            Some(Known::BuiltIn) => Role::Irrelevant,
            Some(Known::DeriveHelper) if derives(item) => Role::Detail,
            // A popular name that is imported from somewhere else may be an annotation after all.
            Some(Known::Macro)
                if self
                    .imports
                    .expand(path)
                    .iter()
                    .all(|path| known(path).is_some()) =>
            {
                Role::Irrelevant
            }
            _ => match self.foreign.get(path) {
                Some(path) => {
                    self.foreign_used.insert(path);
                    Role::Irrelevant
                }
                None => Role::Annotation,
            },
        }
    }

    /// Adds to [`CrateDigest::origins`](super::CrateDigest::origins) those of this module.
    pub(super) fn add_origins(&self, origins: &mut BTreeMap<String, BTreeSet<String>>) {
        for (path, &derives) in &self.suspects {
            let may_be_helper = derives && !self.has_unseen_imports;
            let mut meanings = self.imports.expand(path);
            if meanings.is_empty() && may_be_helper && !path.contains(':') {
                let globs = self.imports.sources.get(GLOB).into_iter().flatten();
                meanings.extend(globs.map(|glob| format!("{glob}::{path}")));
            } else if meanings.is_empty() {
                meanings.push(path.clone());
            }
            let mark_local = |meaning: String| match self.imports.is_local(&meaning) {
                true => format!("self::{meaning}"),
                false => meaning,
            };
            let known = origins.entry(path.clone()).or_default();
            known.extend(meanings.into_iter().map(mark_local));
        }
    }

    /// The imports that make the module's foreign attributes what they are. Where one leads to
    /// another module of the crate, the name to look for there goes into `followed`.
    pub(super) fn foreign_imports(self, followed: &mut BTreeSet<String>) -> BTreeSet<String> {
        let mut lines = BTreeSet::new();
        for path in self.foreign_used {
            let mut meanings = self.imports.expand(path);
            if meanings.is_empty() && !path.contains(':') {
                let globs = self.imports.sources.get(GLOB).into_iter().flatten();
                meanings.extend(globs.map(|glob| format!("{glob}::{path}")));
            }
            lines.extend(
                meanings
                    .iter()
                    .map(|meaning| format!("use {meaning} as {path}")),
            );
            for meaning in meanings.iter().map(String::as_str).chain([path]) {
                if self.imports.is_local(meaning) {
                    followed.insert(last_segment(meaning).to_owned());
                }
            }
        }
        lines
    }
}

fn derives(item: &Item<'_, '_>) -> bool {
    item.attributes.iter().any(|other| other.path == "derive")
}

/// The names given as `constructor = name`, or else `new`.
fn constructor_names(item: &Item<'_, '_>) -> Vec<String> {
    let mut names = Vec::new();
    let mut is_always_named = false;
    for attribute in &item.attributes {
        for argument in comma_separated(&attribute.arguments()) {
            if let [key, equals, .., value] = argument
                && key.is_word("constructor")
                && equals.is_mark(b'=')
            {
                names.extend(
                    value
                        .name()
                        .map(str::to_owned)
                        .or_else(|| value.string_value()),
                );
                is_always_named |= attribute.wrappers.is_empty();
            }
        }
    }
    if !is_always_named {
        names.push("new".to_owned());
    }
    names
}

fn has_setting_helper(item: &Item<'_, '_>) -> bool {
    let mut attributes = Vec::new();
    for list in item
        .trees
        .iter()
        .filter(|tree| matches!(tree.kind, TokenKind::Open(_)) && tree.text().contains('#'))
    {
        for pair in list
            .content()
            .windows(2)
            .filter(|pair| pair[0].is_mark(b'#'))
        {
            read_attributes(&pair[1], &mut attributes);
        }
    }
    attributes
        .iter()
        .any(|attribute| attribute.path == "setting")
}

/// The names of the descriptor constants among `items`, and of the constants that they mention.
fn descriptors(imports: &Imports, items: &[Item<'_, '_>]) -> BTreeSet<String> {
    let constants = items
        .iter()
        .filter(|item| item.kind == ItemKind::Constant && !item.is_test_only());
    let (mut pending, mut others): (Vec<_>, Vec<_>) = constants.partition(|item| {
        let ty = item.trees[item.keyword..]
            .split(|tree| tree.is_mark(b'=') || tree.is_mark(b'<'))
            .next();
        ty.and_then(|ty| ty.last()?.name())
            .is_some_and(|name| imports.ends_in(name, DESCRIPTOR_TYPES))
    });
    let mut names = BTreeSet::new();
    while let Some(item) = pending.pop() {
        names.extend(item.name().map(str::to_owned));
        let mentioned: BTreeSet<&str> = item
            .trees
            .iter()
            .flat_map(|tree| tokens(tree.text()).map(|token| token.text(tree.text())))
            .collect();
        pending.extend(others.extract_if(.., |other| {
            other.name().is_some_and(|name| mentioned.contains(name))
        }));
    }
    names
}
