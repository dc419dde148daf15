//! From attributes to contributions.
//!
//! An attribute's path is resolved like any macro's. If it ends at one of our macros, the
//! re-exports on the way lead to a descriptor, which says where the annotation may stand, what it
//! takes and what it contributes. Later stages see only the contributions.

pub(crate) mod arguments;
mod contribution;
pub(crate) mod descriptor;
mod handler;
pub(crate) mod listing;
mod unresolved;

use std::collections::BTreeSet;

pub(crate) use contribution::Contribution;
use descriptor::{Descriptors, Meaning, Resolved};
use rustc_hash::FxHashMap;
use spicekit_lexical::guard::is_well_known;
use spicekit_sdk::{Kind, Target};
use spicekit_source::{
    CrateId, ItemId, ModuleId,
    syntax::{Attribute, Expr, ExprKind, ItemKind, Path},
};

use crate::{codes::Code, context::Context, literal, phrases, site::Site};

pub(crate) const CODES: &[&Code] = &[
    &MISPLACED,
    &HIDDEN,
    &REPEATED,
    &arguments::UNKNOWN,
    &arguments::INVALID,
    &descriptor::INVALID,
    &literal::NOT_LITERAL,
    &unresolved::UNRESOLVED,
];

pub(crate) const MISPLACED: Code = Code {
    id: "spice.annotation.misplaced",
    explanation: "The annotation or helper would do nothing where it stands, so it is refused. \
        The message says where it belongs.",
};
const HIDDEN: Code = Code {
    id: "spice.annotation.hidden",
    explanation: "Analysis reads a module's items. It neither looks into function bodies nor \
        expands macros, so an annotation in one would never be wired. Write the annotated item \
        out, directly in a module. A macro that builds a `mod` declaration from a name gets a \
        warning, since that module's file is not read.",
};
pub(crate) const REPEATED: Code = Code {
    id: "spice.annotation.repeated",
    explanation: "An item carries an annotation twice, or two annotations that claim the same \
        thing, such as two that each make it a bean. Keep one.",
};

/// What the annotations of some crates add up to.
#[derive(Default, Clone)]
pub(crate) struct Annotations {
    /// By crate, module path and position.
    pub(crate) contributions: Vec<Contribution>,
    /// Attribute paths, as written, that are annotations somewhere.
    ours: BTreeSet<(CrateId, String)>,
    /// Attribute paths, as written, that are something else somewhere.
    others: BTreeSet<(CrateId, String)>,
}

impl Annotations {
    pub(crate) fn absorb(&mut self, other: Self) {
        self.contributions.extend(other.contributions);
        self.ours.extend(other.ours);
        self.others.extend(other.others);
    }

    /// The attribute paths that are annotations somewhere.
    pub(crate) fn own_paths(&self) -> impl Iterator<Item = &String> {
        self.ours.iter().map(|(_, path)| path)
    }

    /// The attribute paths of these crates that the staleness guard can ignore.
    pub(crate) fn foreign_paths(&self, crates: &[CrateId]) -> BTreeSet<String> {
        let within = |paths: &BTreeSet<(CrateId, String)>| -> BTreeSet<String> {
            let paths = paths.iter().filter(|(krate, _)| crates.contains(krate));
            paths.map(|(_, path)| path.clone()).collect()
        };
        &within(&self.others) - &within(&self.ours)
    }
}

/// Resolves and checks every annotation of these modules, and of these further items.
pub(crate) fn collect(
    context: &Context<'_>,
    modules: &[ModuleId],
    items: &[ItemId],
) -> Annotations {
    let mut collector = Collector {
        context,
        descriptors: Descriptors::default(),
        recognised: FxHashMap::default(),
        found: Annotations::default(),
    };
    let program = context.program;
    for &item in modules
        .iter()
        .flat_map(|&module| program.items(module))
        .chain(items)
    {
        let module = program.module_of(item);
        let rewritten = collector.item(module, item, false);
        for &member in program.children_with_attributes(item) {
            collector.item(module, member, rewritten);
        }
    }
    modules.iter().for_each(|&module| collector.buried(module));
    collector.found
}

struct Collector<'a> {
    context: &'a Context<'a>,
    descriptors: Descriptors,
    /// The lone names that have turned out to be annotations. A module repeats a few.
    recognised: FxHashMap<(ModuleId, &'a str), Resolved>,
    found: Annotations,
}

impl<'a> Collector<'a> {
    /// Returns whether another crate's macro processes the item.
    fn item(&mut self, module: ModuleId, id: ItemId, mut rewritten: bool) -> bool {
        if self.context.program.is_plain(id) {
            return rewritten;
        }
        let item = self.context.program.item(id);
        let mut seen: Vec<(ItemId, Site)> = Vec::new();
        for attribute in &item.attributes {
            rewritten |= derives_with_helpers(attribute);
            let site = || self.context.site(id, attribute.span);
            match self.meaning(module, &attribute.path, site) {
                Meaning::Annotation(annotation) => {
                    let site = self.context.site(id, attribute.span);
                    let first = seen
                        .iter()
                        .find(|(constant, _)| *constant == annotation.constant);
                    if let Some((_, first)) = first.filter(|_| !annotation.descriptor.repeatable) {
                        let diagnostic =
                            REPEATED.error(&site, format!("`{}` is written twice", attribute.path));
                        self.context.report(
                            diagnostic
                                .related(first, "it is first written here")
                                .help("keep one"),
                        );
                    } else if let Some(value) = &attribute.value {
                        let diagnostic = arguments::INVALID
                            .error(&site.with(value.span), "arguments go in parentheses");
                        self.context
                            .report(diagnostic.help(format!("write `#[{}(…)]`", attribute.path)));
                    } else {
                        self.apply(
                            id,
                            &annotation,
                            &attribute.path,
                            &attribute.arguments,
                            &site,
                        );
                        seen.push((annotation.constant, site));
                    }
                }
                Meaning::Foreign => rewritten = true,
                Meaning::Nothing if !is_well_known(&attribute.path.to_string()) => {
                    unresolved::check(self.context, id, attribute, rewritten);
                }
                _ => {}
            }
        }
        if let ItemKind::MacroCall {
            path, arguments, ..
        } = &item.kind
            && let Meaning::Annotation(annotation) =
                self.descriptors.meaning(self.context, module, path)
        {
            self.apply(
                id,
                &annotation,
                path,
                arguments,
                &self.context.site(id, item.span),
            );
        }
        for (attribute, place) in inner_attributes(&item.kind) {
            let site = || self.context.site(id, attribute.span);
            if let Meaning::Annotation(annotation) = self.meaning(module, &attribute.path, site) {
                self.misplaced(
                    &annotation,
                    &attribute.path,
                    &self.context.site(id, attribute.span),
                    place,
                );
            }
        }
        rewritten
    }

    fn meaning(
        &mut self,
        module: ModuleId,
        path: &'a Path,
        site: impl FnOnce() -> Site,
    ) -> Meaning {
        let lone_name = path.as_ident().map(|name| (module, name));
        if let Some(annotation) = lone_name.and_then(|name| self.recognised.get(&name)) {
            return Meaning::Annotation(annotation.clone());
        }
        let meaning = self.descriptors.meaning(self.context, module, path);
        let entry = (self.context.program.module(module).krate, path.to_string());
        match meaning {
            Meaning::Foreign | Meaning::Nothing if is_well_known(&entry.1) || is_helper(path) => {}
            Meaning::Foreign | Meaning::Nothing => drop(self.found.others.insert(entry)),
            Meaning::Undescribed => {
                let name = path
                    .segments
                    .last()
                    .map(|last| last.name.text.to_uppercase())
                    .unwrap_or_default();
                self.context.report(
                    descriptor::INVALID
                        .error(
                            &site(),
                            format!("the annotation `{path}` has no descriptor"),
                        )
                        .help(format!(
                            "define `pub const {name}: Definition` beside its `pub use`"
                        )),
                );
            }
            _ if is_well_known(&entry.1) => self.context.report(
                MISPLACED
                    .error(
                        &site(),
                        format!("an annotation cannot go by the name `{path}`"),
                    )
                    .note(
                        "the check for stale wiring takes this name for another crate's attribute",
                    )
                    .help("import it under another name"),
            ),
            Meaning::Annotation(ref annotation) => {
                self.found.ours.insert(entry);
                (self.recognised).extend(lone_name.map(|name| (name, annotation.clone())));
            }
            Meaning::Broken => drop(self.found.ours.insert(entry)),
        }
        meaning
    }

    fn apply(
        &mut self,
        item: ItemId,
        annotation: &Resolved,
        path: &Path,
        written: &[Expr],
        site: &Site,
    ) {
        let context = self.context;
        let descriptor = &annotation.descriptor;
        let target = match target_of(context, item) {
            Ok(target) if descriptor.targets.contains(&target) => target,
            Ok(target) => return self.misplaced(annotation, path, site, target.description()),
            Err(place) => return self.misplaced(annotation, path, site, place),
        };
        let name = path.to_string();
        // A Stack has a grammar of its own, which its stage reads.
        let is_stack = |template: &descriptor::Template| template.kind == Kind::Stack;
        let written = match descriptor.contributes.iter().any(is_stack) {
            true => &[],
            false => written,
        };
        let Some(arguments) =
            arguments::check(context, site, &name, &descriptor.arguments, written)
        else {
            return;
        };
        let mut add = |kind, values| {
            let (site, written) = (site.clone(), name.clone());
            self.found.contributions.push(Contribution {
                kind,
                item,
                site,
                written,
                values,
            });
        };
        for template in &descriptor.contributes {
            let kind = template.kind;
            let values = annotation
                .may_contribute(kind)
                .and_then(|()| contribution::check_sources(template, &descriptor.arguments))
                .and_then(|()| {
                    let values = contribution::fill(template, &arguments, site);
                    contribution::conform(kind, target, values)
                });
            match values {
                Ok(values) => add(kind, values),
                Err(reason) => context.report(
                    descriptor::INVALID
                        .error(
                            site,
                            format!("the descriptor of `{name}` is faulty: {reason}"),
                        )
                        .related(
                            &context.name_site(annotation.constant),
                            "this is the descriptor",
                        )
                        .help("mend the descriptor, or report this to the authors of its crate"),
                ),
            }
        }
        if let Some(id) = &descriptor.handler {
            let checked = handler::CheckedUse {
                annotation,
                item,
                target,
                arguments: &arguments,
                site,
            };
            for (kind, values) in handler::ask(context, id, &checked).unwrap_or_default() {
                add(kind, values);
            }
        }
    }

    fn misplaced(&self, annotation: &Resolved, path: &Path, site: &Site, place: &str) {
        let in_trait = place.contains("trait");
        let targets = annotation
            .descriptor
            .targets
            .iter()
            .map(|target| match target {
                Target::Method if in_trait => "a method of a plain `impl Type` block",
                Target::Impl if in_trait => "a plain `impl Type` block",
                _ => target.description(),
            });
        self.context.report(
            MISPLACED
                .error(site, format!("`{path}` cannot be written on {place}"))
                .help(format!("put it on {}", phrases::list(targets, "or"))),
        );
    }

    fn buried(&self, module: ModuleId) {
        let context = self.context;
        for (path, location) in context.program.buried_attributes(module) {
            if let Meaning::Annotation(_) = self.descriptors.meaning(context, module, &path) {
                let site = context.site_in(context.program.module(module).krate, location);
                context.report(
                    HIDDEN
                        .error(&site, format!("`{path}` is inside a function body or a macro, where it is not wired"))
                        .help("write the annotated item directly in a module"),
                );
            }
        }
        let krate = context.program.module(module).krate;
        for location in context.program.unread_sources(module) {
            if context.facade(krate).is_some() {
                let site = context.site_in(krate, location);
                context.report(
                    HIDDEN
                        .warning(
                            &site,
                            "annotations in the files that this macro brings in are not wired",
                        )
                        .help(
                            "declare each module with a plain `mod`, or give `include!` a literal",
                        ),
                );
            }
        }
    }
}

/// Whether an attribute derives anything but the standard traits, and so may bring helpers.
fn derives_with_helpers(attribute: &Attribute) -> bool {
    const STANDARD: [&str; 9] = [
        "Clone",
        "Copy",
        "Debug",
        "Default",
        "Eq",
        "Hash",
        "Ord",
        "PartialEq",
        "PartialOrd",
    ];
    let is_standard = |derived: &Expr| matches!(&derived.kind, ExprKind::Path(path) if path.as_ident().is_some_and(|name| STANDARD.contains(&name)));
    attribute.path.as_ident() == Some("derive") && !attribute.arguments.iter().all(is_standard)
}

/// Whether a path names one of the helpers that our macros strip from fields and parameters.
pub(crate) fn is_helper(path: &Path) -> bool {
    matches!(path.as_ident(), Some("qualifier" | "setting"))
}

/// The attributes of an item's fields, variants and parameters, with what they stand on.
pub(crate) fn inner_attributes(kind: &ItemKind) -> Vec<(&Attribute, &'static str)> {
    fn on<'a>(
        attributes: &'a [Attribute],
        place: &'static str,
    ) -> impl Iterator<Item = (&'a Attribute, &'static str)> {
        attributes.iter().map(move |attribute| (attribute, place))
    }
    match kind {
        ItemKind::Function(signature) => signature
            .parameters
            .iter()
            .flat_map(|parameter| on(&parameter.attributes, "a parameter"))
            .collect(),
        ItemKind::Struct(fields) => fields
            .fields
            .iter()
            .flat_map(|field| on(&field.attributes, "a field"))
            .collect(),
        ItemKind::Enum(variants) => variants
            .iter()
            .flat_map(|variant| {
                let fields = variant
                    .fields
                    .fields
                    .iter()
                    .flat_map(|field| on(&field.attributes, "a field"));
                on(&variant.attributes, "a variant").chain(fields)
            })
            .collect(),
        _ => Vec::new(),
    }
}

/// What kind of target an item is, or how to describe it if it is none.
fn target_of(context: &Context<'_>, item: ItemId) -> Result<Target, &'static str> {
    let program = context.program;
    match (
        &program.item(item).kind,
        program
            .parent(item)
            .map(|parent| &program.item(parent).kind),
    ) {
        (_, Some(ItemKind::Trait(_))) => Err("a member of a trait"),
        (_, Some(ItemKind::Impl(block))) if block.trait_path.is_some() => {
            Err("a member of a trait's impl")
        }
        (ItemKind::Function(_), Some(_)) => Ok(Target::Method),
        (ItemKind::Function(_), None) => Ok(Target::Function),
        (ItemKind::Struct(_), _) => Ok(Target::Struct),
        (ItemKind::Enum(_), _) => Ok(Target::Enum),
        (ItemKind::Trait(_), _) => Ok(Target::Trait),
        (ItemKind::Impl(block), _) if block.trait_path.is_some() => Err("a trait's impl"),
        (ItemKind::Impl(_), _) => Ok(Target::Impl),
        (ItemKind::MacroCall { .. }, None) => Ok(Target::Invocation),
        (ItemKind::Module, _) => Err("a module"),
        (ItemKind::Alias(_), _) => Err("a type alias"),
        (ItemKind::Const { .. } | ItemKind::Static, _) => Err("a constant"),
        _ => Err("this item"),
    }
}
