//! Answers on an annotation: which there are, what one means, and where it is defined.

use std::collections::BTreeSet;

use spicekit_sdk::{HandlerId, Kind, Target, tool::protocol::HandlerKind};
use spicekit_source::{ItemId, ModuleId};

use super::{
    Answer, Completion, CompletionKind, QueryKind, Question,
    arguments::{self, Callable},
    cursor::{Call, Cursor},
    forms, imports, values,
};
use crate::{
    Parameter,
    annotations::{
        descriptor::{Descriptors, Meaning, Resolved},
        listing,
    },
    catalog,
    context::Context,
    phrases,
    site::Site,
};

pub(super) fn answer(
    question: &Question<'_>,
    cursor: &Cursor<'_>,
    call: &Call<'_>,
    module: ModuleId,
) -> Option<Answer> {
    let (context, kind) = (question.context, question.query.kind);
    let is_on_name = call.groups.is_empty();
    if is_on_name && kind == QueryKind::Completion {
        let completions = || Answer::Completions(names(context, cursor, module));
        return call.is_attribute.then(completions);
    }
    let meaning = Descriptors::default().meaning(context, module, &imports::path_of(call.name));
    let Meaning::Annotation(annotation) = meaning else {
        let helper = helpers()
            .into_iter()
            .find(|helper| helper.name == call.name);
        let helper = helper.filter(|_| call.is_attribute)?;
        return arguments::answer(kind, cursor, call.groups, &helper, |_| match call.name {
            "qualifier" => values::qualifiers(question, cursor, true),
            _ => Vec::new(),
        });
    };
    let descriptor = &annotation.descriptor;
    match kind {
        QueryKind::Definition if is_on_name => {
            return Some(question.places([&context.name_site(annotation.constant)]));
        }
        QueryKind::Implementation if is_on_name => {
            let declared = context.name_site(annotation.constant);
            let handler = descriptor.handler.as_ref();
            let function = handler.and_then(|handler| handler_site(context, handler, &declared));
            return Some(question.places([&function.unwrap_or(declared)]));
        }
        _ => {}
    }
    let mut templates = descriptor.contributes.iter();
    if !is_on_name && templates.any(|template| template.kind == Kind::Stack) {
        return forms::answer(question, cursor, call.groups, module);
    }
    let callable = Callable {
        name: call.name.to_owned(),
        documentation: documentation(context, &annotation),
        parameters: descriptor.arguments.clone(),
    };
    arguments::answer(kind, cursor, call.groups, &callable, |parameter| {
        values::of_annotation(question, cursor, module, descriptor, parameter)
    })
}

/// The attributes of fields and parameters, which no descriptor defines.
fn helpers() -> [Callable; 2] {
    [
        Callable {
            name: "qualifier".to_owned(),
            documentation: "Injects only a bean that has these qualifiers.".to_owned(),
            parameters: vec![Parameter::from(&catalog::QUALIFIER_ARGUMENT)],
        },
        Callable {
            name: "setting".to_owned(),
            documentation: "Binds a field or a parameter to a setting.".to_owned(),
            parameters: Vec::from_iter(catalog::SETTING_ARGUMENTS.iter().map(Parameter::from)),
        },
    ]
}

/// The annotations in scope, under whatever names, and then those that could be imported.
fn names(context: &Context<'_>, cursor: &Cursor<'_>, module: ModuleId) -> Vec<Completion> {
    let (program, descriptors) = (context.program, Descriptors::default());
    let offer = |name: &str, meaning| {
        let Meaning::Annotation(annotation) = meaning else {
            return None;
        };
        let package = &program
            .graph()
            .get(context.crate_of(annotation.constant))
            .package;
        let completion = Completion::new(CompletionKind::Annotation, name, cursor.word.clone())
            .described(&package.name, &documentation(context, &annotation));
        let is_attribute = annotation.descriptor.targets != [Target::Invocation];
        is_attribute.then_some((annotation.constant, completion))
    };
    let in_scope = imports::names_at(program, cursor, module);
    let (mut offered, mut completions): (BTreeSet<ItemId>, Vec<Completion>) = in_scope
        .iter()
        .filter_map(|(name, path)| offer(name, descriptors.meaning(context, module, path)))
        .unzip();
    if cursor.qualifier().is_some() {
        return completions;
    }
    completions.extend(helpers().map(|helper| {
        Completion::new(CompletionKind::Annotation, helper.name, cursor.word.clone())
            .described("on a field or a parameter", &helper.documentation)
    }));
    let own = program.module(module).krate;
    let dependencies = program.graph().get(own).dependencies.iter();
    let crates = dependencies.map(|dependency| (dependency.id, dependency.name.as_str()));
    for (krate, crate_name) in crates.chain([(own, "crate")]) {
        for constant in listing::offered_by(context, krate) {
            if offered.insert(constant)
                && let Some(written) =
                    listing::import(context, &descriptors, module, crate_name, constant)
                && let path = imports::path_of(&written)
                && let Some((_, completion)) = offer(
                    path.last_name(),
                    descriptors.meaning(context, module, &path),
                )
            {
                completions.push(imports::bring_into_scope(
                    completion, cursor, &in_scope, written,
                ));
            }
        }
    }
    completions
}

fn documentation(context: &Context<'_>, annotation: &Resolved) -> String {
    let (program, descriptor) = (context.program, &annotation.descriptor);
    let package = &program
        .graph()
        .get(context.crate_of(annotation.constant))
        .package;
    let targets = descriptor.targets.iter().map(|target| target.description());
    let handler = descriptor.handler.as_ref().map(|handler| {
        format!(
            " Its handler is `{}` of the tool `{}`.",
            handler.name, handler.tool
        )
    });
    format!(
        "{}\n\nFor {}. From `{}` {}.{}",
        program.item(annotation.constant).docs,
        phrases::list(targets, "or"),
        package.name,
        package.version,
        handler.unwrap_or_default()
    )
}

/// The function that a tool names as a handler's, if the package allows that tool to be asked.
fn handler_site(context: &Context<'_>, handler: &HandlerId, asker: &Site) -> Option<Site> {
    context.ask_tool(handler, HandlerKind::Annotation, asker, |_, _| Ok(()))?;
    let symbol = context.tool_states.symbol(handler)?;
    let (crate_name, path) = symbol.trim_end_matches("::{{closure}}").split_once("::")?;
    let program = context.program;
    let graph = program.graph();
    let in_library = || {
        let mut named = graph.ids().filter(|&id| graph.get(id).name == crate_name);
        let path = imports::path_of(&format!("crate::{path}"));
        let function = named.find_map(|krate| program.resolve_value(program.root(krate), &path))?;
        Some(context.name_site(function))
    };
    // A tool's binary is no dependency, so it is not part of the program.
    let in_binary = || {
        let mut packages = graph.ids().map(|id| &graph.get(id).package);
        let tool = packages.find(|package| package.name == handler.tool)?;
        let mut builder = spicekit_source::CrateGraph::builder();
        let binary = builder.binary(tool.clone(), crate_name, "src/main.rs");
        let program = program.beside(builder.build(binary))?;
        let root = program.root(*program.graph().binaries().first()?);
        let function = program.resolve_value(root, &imports::path_of(&format!("crate::{path}")))?;
        Some(Context::new(&program, context.tools).name_site(function))
    };
    in_library().or_else(in_binary)
}
