//! The annotations that a package can use, and where it uses them.
//!
//! This does not depend on the other stages, so it is there for a program with errors too.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use spicekit_source::{CrateId, ItemId, ModuleId, Program, syntax::ItemKind};

use super::descriptor::{Descriptor, Descriptors, Meaning, constants_of};
use crate::{context::Context, membership, model::Declaration, site::Site, tools};

/// The annotations of one selected package.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct AnnotationListing {
    /// The selected package.
    pub package: String,
    /// Those that its crates can import and those that are used, by providing package and name.
    pub annotations: Vec<ListedAnnotation>,
}

/// One annotation.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ListedAnnotation {
    /// Its name, targets, arguments, contributions and handler.
    pub descriptor: Descriptor,
    /// The descriptor's constant, with the annotation's documentation.
    pub declaration: Declaration,
    /// A path by which the selected package imports it, if it can.
    pub import: Option<String>,
    /// The package that declares it.
    pub package: String,
    /// That package's version.
    pub version: String,
    /// Whether it has a handler whose tool the selected package lists.
    pub is_tool_listed: bool,
    /// The path of the handler's function, if the analysis asked its tool.
    pub handler_symbol: Option<String>,
    /// Its uses in the selected package and the path dependencies, by file and position.
    pub uses: Vec<AnnotationUse>,
}

/// One use of an annotation.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct AnnotationUse {
    /// The attribute, or the macro call.
    pub site: Site,
    /// What it is written on.
    pub target: Declaration,
}

pub(crate) fn list(analysed: &Context<'_>) -> AnnotationListing {
    // A faulty descriptor that nobody uses is no fault of this package, so these findings are dropped.
    let context = &Context::new(analysed.program, analysed.tools);
    let (program, descriptors) = (context.program, Descriptors::default());
    let graph = program.graph();
    let own: Vec<CrateId> = graph
        .binaries()
        .iter()
        .copied()
        .chain(graph.library())
        .collect();
    let mut uses = uses(
        context,
        &descriptors,
        &membership::reach(program, own.iter().copied()),
    );
    let mut imports: FxHashMap<ItemId, String> = FxHashMap::default();
    for &from in &own {
        let dependencies = graph.get(from).dependencies.iter();
        let named = dependencies.map(|dependency| (dependency.id, dependency.name.as_str()));
        for (krate, name) in named.chain([(from, "crate")]) {
            for constant in offered_by(context, krate) {
                if let Some(path) =
                    import(context, &descriptors, program.root(from), name, constant)
                {
                    imports.entry(constant).or_insert(path);
                }
            }
        }
    }
    let constants: BTreeSet<ItemId> = imports.keys().chain(uses.keys()).copied().collect();
    let listed = constants.into_iter().filter_map(|constant| {
        let descriptor = Descriptor::clone(&*descriptors.decode(context, constant)?);
        let package = &graph.get(context.crate_of(constant)).package;
        let handler = descriptor.handler.as_ref();
        let mut uses = uses.remove(&constant).unwrap_or_default();
        uses.sort_by_cached_key(|found| (found.site.file.path.clone(), found.site.span.start));
        Some(ListedAnnotation {
            declaration: context.declaration(constant),
            import: imports.remove(&constant),
            package: package.name.clone(),
            version: package.version.clone(),
            is_tool_listed: handler
                .is_some_and(|handler| tools::is_listed(graph.package(), &handler.tool)),
            handler_symbol: handler.and_then(|handler| analysed.tool_states.symbol(handler)),
            uses,
            descriptor,
        })
    });
    let mut annotations: Vec<_> = listed.collect();
    annotations.sort_by_cached_key(|found| {
        (
            found.package.clone(),
            found.descriptor.name.clone(),
            found.declaration.symbol.id(),
        )
    });
    AnnotationListing {
        package: graph.package().name.clone(),
        annotations,
    }
}

/// Only a crate that depends on one of ours can hold a descriptor, so no other is read.
pub(crate) fn offered_by(context: &Context<'_>, krate: CrateId) -> Vec<ItemId> {
    let graph = context.program.graph();
    let mut dependencies = graph.get(krate).dependencies.iter();
    match dependencies.any(|dependency| graph.get(dependency.id).package.framework) {
        true => constants_of(context, krate),
        false => Vec::new(),
    }
}

/// The shortest path to the annotation through the modules that lead to its descriptor.
pub(crate) fn import(
    context: &Context<'_>,
    descriptors: &Descriptors,
    from: ModuleId,
    crate_name: &str,
    constant: ItemId,
) -> Option<String> {
    let program = context.program;
    let name = program.item(constant).name.text.to_lowercase();
    let module = &program.module(program.module_of(constant)).path;
    let segments: Vec<&str> = [crate_name]
        .into_iter()
        .chain(module.split("::").skip(1))
        .collect();
    let paths =
        (1..=segments.len()).map(|length| format!("{}::{name}", segments[..length].join("::")));
    paths.into_iter().find(|text| {
        let meaning =
            Program::parse_path(text).map(|path| descriptors.meaning(context, from, &path));
        matches!(meaning, Some(Meaning::Annotation(found)) if found.constant == constant)
    })
}

fn uses(
    context: &Context<'_>,
    descriptors: &Descriptors,
    crates: &[CrateId],
) -> FxHashMap<ItemId, Vec<AnnotationUse>> {
    let program = context.program;
    let mut uses: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for module in crates.iter().flat_map(|&krate| program.modules(krate)) {
        let items = program.items(module).iter();
        for &id in items.flat_map(|item| [item].into_iter().chain(program.children(*item))) {
            let item = program.item(id);
            let call = match &item.kind {
                ItemKind::MacroCall { path, .. } => Some((path, item.span)),
                _ => None,
            };
            let attributes = item
                .attributes
                .iter()
                .map(|attribute| (&attribute.path, attribute.span));
            for (path, span) in attributes.chain(call) {
                if let Meaning::Annotation(annotation) = descriptors.meaning(context, module, path)
                {
                    uses.entry(annotation.constant)
                        .or_default()
                        .push(AnnotationUse {
                            site: context.site(id, span),
                            target: context.declaration(id),
                        });
                }
            }
        }
    }
    uses
}
