//! The values that come from the program: traits, qualifiers and the APIs of modules.
//!
//! An argument gets them by its kind, or by the field of a contribution that it fills, so a third
//! party's annotation is served like Spicekit's own.

use std::collections::{BTreeMap, BTreeSet};

use spicekit_sdk::{Kind, ValueKind, fields};
use spicekit_source::{CrateId, CrateKind, ItemId, ModuleId, Program, syntax::ItemKind};

use super::{Completion, CompletionKind, Question, arguments, cursor::Cursor, imports, wiring};
use crate::{
    Descriptor, Parameter, annotations,
    context::Context,
    membership,
    model::{Dependency, Model},
};

pub(super) fn of_annotation(
    question: &Question<'_>,
    cursor: &Cursor<'_>,
    module: ModuleId,
    descriptor: &Descriptor,
    parameter: &Parameter,
) -> Vec<Completion> {
    let fills = |kind, field| {
        let mut templates = descriptor.contributes.iter();
        templates.any(|made| made.kind == kind && made.fills(field, &parameter.name))
    };
    let mut bean_kinds = [Kind::Provider, Kind::BeanMetadata].into_iter();
    if bean_kinds.any(|kind| fills(kind, fields::QUALIFIER.name)) {
        qualifiers(question, cursor, false)
    } else if cursor.is_in_string {
        Vec::new()
    } else if parameter.kind == ValueKind::Trait {
        traits(question.context, cursor, module)
    } else if fills(Kind::Module, fields::ALLOWED_DEPENDENCIES.name) {
        module_apis(question.context, cursor, module)
    } else {
        Vec::new()
    }
}

/// For a dependency, the qualifiers of the beans that could serve it. For a provider, all that are
/// given or asked for.
pub(super) fn qualifiers(
    question: &Question<'_>,
    cursor: &Cursor<'_>,
    is_of_dependency: bool,
) -> Vec<Completion> {
    let models = wiring::models(question.context);
    let mut holders: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for model in &models {
        let wanted = dependency_after(question, model).filter(|_| is_of_dependency);
        for bean in &model.beans {
            let mut types = bean.exposures.iter().map(|exposure| &exposure.ty.key);
            if wanted.is_none_or(|wanted| types.any(|ty| *ty == wanted.ty.key)) {
                for qualifier in &bean.options.qualifiers {
                    holders.entry(qualifier).or_default().insert(&bean.name);
                }
            }
        }
        if !is_of_dependency {
            for qualifier in model
                .dependencies()
                .flat_map(|(_, asked)| &asked.qualifiers)
            {
                holders.entry(qualifier).or_default();
            }
        }
    }
    let completions = holders.into_iter().filter_map(|(qualifier, beans)| {
        let completion = arguments::value(cursor, ValueKind::Text, qualifier)?;
        Some(completion.described(Vec::from_iter(beans).join(", "), ""))
    });
    completions.collect()
}

/// The field or parameter that the attribute at the cursor stands on, if it is written already.
fn dependency_after<'a>(question: &Question<'_>, model: &'a Model) -> Option<&'a Dependency> {
    let query = question.query;
    let mut dependencies = model.dependencies().map(|(_, dependency)| dependency);
    dependencies.find(|dependency| {
        let (file, span) = (&dependency.parameter.file, dependency.parameter.span);
        let between = file.text.get(query.offset..span.start as usize);
        file.path == query.path && between.is_some_and(|text| text.trim().is_empty())
    })
}

/// The traits in scope, and then those of the application, its packages and Spicekit.
fn traits(context: &Context<'_>, cursor: &Cursor<'_>, module: ModuleId) -> Vec<Completion> {
    let program = context.program;
    let is_trait = |&item: &ItemId| {
        !program.is_plain(item) && matches!(program.item(item).kind, ItemKind::Trait(_))
    };
    let offer = |name: &str, item| {
        Completion::new(CompletionKind::Trait, name, cursor.word.clone())
            .described(program.symbol(item).label(), &program.item(item).docs)
    };
    let in_scope = imports::names_at(program, cursor, module);
    let named = in_scope.iter().filter_map(|(name, path)| {
        let item = program.resolve_type_item(module, path).filter(is_trait)?;
        Some((item, offer(name, item)))
    });
    let (offered, mut completions): (BTreeSet<ItemId>, Vec<Completion>) = named.unzip();
    if cursor.qualifier().is_some() {
        return completions;
    }
    let (graph, own) = (program.graph(), program.module(module).krate);
    let mut crates = Vec::from_iter(graph.ids().filter(|&id| {
        id == own || (graph.get(id).kind == CrateKind::Library && is_related(program, id))
    }));
    crates.sort_by_key(|&id| (id != own, graph.get(id).package.framework));
    let modules = crates.into_iter().flat_map(|krate| program.modules(krate));
    let items = modules.flat_map(|module| program.items(module)).copied();
    for item in items
        .filter(is_trait)
        .filter(|item| !offered.contains(item))
    {
        // Spicekit's `wiring` modules are for generated code.
        let is_ours = graph.get(context.crate_of(item)).package.framework;
        if let Some(path) = program.documented_path(item, own)
            && !(is_ours && path.contains("::wiring::"))
        {
            let completion = offer(&program.item(item).name.text, item);
            completions.push(imports::bring_into_scope(
                completion, cursor, &in_scope, path,
            ));
        }
    }
    completions
}

/// Whether a crate is the user's, Spicekit's or built on Spicekit. Others are too many to read.
pub(super) fn is_related(program: &Program, krate: CrateId) -> bool {
    let graph = program.graph();
    let dependencies = graph.get(krate).dependencies.iter();
    let mut crates = dependencies.map(|dependency| dependency.id).chain([krate]);
    membership::is_editable(program, krate) || crates.any(|id| graph.get(id).package.framework)
}

/// The roots and named interfaces of the other modules.
fn module_apis(context: &Context<'_>, cursor: &Cursor<'_>, own: ModuleId) -> Vec<Completion> {
    let program = context.program;
    let krate = program.module(own).krate;
    let dependencies = program.graph().get(krate).dependencies.iter();
    let crates = dependencies.map(|dependency| (dependency.id, dependency.name.as_str()));
    let crates = crates.filter(|&(id, _)| membership::is_editable(program, id));
    let mut completions = Vec::new();
    for (krate, crate_name) in crates.chain([(krate, "crate")]) {
        let modules = program.modules(krate).into_iter();
        let mut calls = Vec::from_iter(modules.flat_map(|module| program.items(module)).copied());
        calls.retain(|&item| {
            !program.is_plain(item) && matches!(program.item(item).kind, ItemKind::MacroCall { .. })
        });
        let markers = annotations::collect(context, &[], &calls).contributions;
        let of_roots = markers.iter().filter(|marker| marker.kind == Kind::Module);
        let roots = BTreeSet::from_iter(of_roots.map(|marker| program.module_of(marker.item)));
        for marker in &markers {
            let module = program.module_of(marker.item);
            let interface = match marker.kind {
                Kind::Module => None,
                Kind::NamedInterface => marker.values.text(fields::INTERFACE_NAME.name),
                _ => continue,
            };
            let root = program
                .ancestors(module)
                .find(|outer| *outer == own || roots.contains(outer));
            let Some(root) = root.filter(|&root| root != own) else {
                continue;
            };
            let below = program.module(root).path.split("::").skip(1);
            let path = Vec::from_iter([crate_name].into_iter().chain(below).chain(interface));
            let path = path.join("::").replace('-', "_");
            let detail = interface.map_or("module", |_| "named interface");
            let completion = Completion::new(CompletionKind::Module, path, cursor.path.clone());
            completions.push(completion.described(detail, &program.module(module).docs));
        }
    }
    completions.sort_by(|a, b| a.label.cmp(&b.label));
    completions
}
