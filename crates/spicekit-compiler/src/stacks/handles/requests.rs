//! Finds the dependencies that ask for a Stack's handles, and says whose they get.

use spicekit_source::{Type, syntax::Visibility};

use super::HANDLE;
use crate::{
    context::Context,
    model::{Consumer, Dependency, Model, Provenance, StackId},
    stacks::{CompiledStack, Stacks},
    target::Target,
};

/// One dependency on a handle.
pub(super) struct Request {
    /// Its place among [`Model::dependencies`].
    pub(super) place: usize,
    pub(super) stack: StackId,
    pub(super) wanted: Wanted,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    Definition,
    Address,
    Runtime,
    /// That of the installation at this place in the Stack.
    Installed(usize),
    Stack,
}

pub(super) fn find(
    context: &Context<'_>,
    model: &Model,
    stacks: &Stacks,
    target: &Target,
) -> Vec<Request> {
    let requests = model.dependencies().enumerate();
    let requests = requests.filter_map(|(place, (consumer, dependency))| {
        let (name, arguments) = handle_type(&dependency.ty.key)?;
        // An application may own a runtime of its making, and inject that as any other bean.
        let mut own = model.beans.iter().filter(|bean| bean.provenance.is_none());
        let provenance = provenance_of(consumer);
        if provenance.is_none() && own.any(|bean| bean.ty().key == dependency.ty.key) {
            return None;
        }
        let (stack, wanted) = match (name, arguments) {
            ("Stack", [marker]) => {
                let Some(stack) = stacks.position(marker) else {
                    let written = context.program.display(marker);
                    stacks.report_unknown(context, &dependency.site, &written);
                    return None;
                };
                check_marker(context, &stacks.stacks[stack], dependency, target);
                (stack, Wanted::Stack)
            }
            ("Installed", _) => {
                let own = provenance.or_else(|| refuse_installed(context, consumer, dependency))?;
                (own.stack_id, Wanted::Installed(own.installation))
            }
            _ => {
                let main = stacks.stacks.iter().position(|stack| stack.is_main);
                let stack = provenance.map(|own| own.stack_id).or(main);
                let wanted = match name {
                    "Definition" => Wanted::Definition,
                    "Address" => Wanted::Address,
                    _ => Wanted::Runtime,
                };
                let refuse = || refuse_without_main(context, dependency, name);
                (stack.or_else(refuse)?, wanted)
            }
        };
        if !dependency.qualifiers.is_empty() {
            let message = format!("`{name}` is not chosen by a qualifier");
            let diagnostic = HANDLE.error(&dependency.parameter, message);
            context.report(diagnostic.help("remove the qualifier"));
        }
        Some(Request {
            place,
            stack,
            wanted,
        })
    });
    requests.collect()
}

/// The name and the generic arguments of a type, if it is a handle.
fn handle_type(ty: &Type) -> Option<(&str, &[Type])> {
    let Type::Named {
        definition,
        arguments,
    } = ty
    else {
        return None;
    };
    let (name, package) = (definition.name(), definition.package()?);
    let is_handle = matches!(
        name,
        "Definition" | "Address" | "Runtime" | "Installed" | "Stack"
    );
    (is_handle && package.framework && package.name == "spicekit-stack")
        .then_some((name, arguments))
}

fn provenance_of(consumer: Consumer<'_>) -> Option<&Provenance> {
    match consumer {
        Consumer::Bean(_, bean) => bean.provenance.as_ref(),
        Consumer::Route(route) => route.provenance.as_ref(),
        Consumer::Feature(_) => None,
    }
}

fn refuse_installed<T>(
    context: &Context<'_>,
    consumer: Consumer<'_>,
    dependency: &Dependency,
) -> Option<T> {
    let message =
        format!("{consumer} is not part of an installed package, so it has no `Installed`");
    context.reject(
        HANDLE
            .error(&dependency.site, message)
            .help("take `Stack<S>` instead, or move this into a package"),
    )
}

fn refuse_without_main<T>(context: &Context<'_>, dependency: &Dependency, name: &str) -> Option<T> {
    let message = format!("the application has no main Stack whose `{name}` this could be");
    context.reject(
        HANDLE
            .error(&dependency.site, message)
            .help("write `#[application(stack = Name)]`, or take `Stack<Name>`"),
    )
}

/// The visibility that a marker lacks for generated code to name it.
pub(super) fn missing_visibility(
    context: &Context<'_>,
    stack: &CompiledStack,
    target: &Target,
) -> Option<&'static str> {
    let program = context.program;
    let is_in_host = context.crate_of(stack.item) == target.host;
    let is_at_root = program.module_of(stack.item) == program.root(target.host);
    match &stack.visibility {
        Visibility::Public => None,
        _ if !is_in_host => Some("pub"),
        Visibility::Private if !is_at_root => Some("pub(crate)"),
        _ => None,
    }
}

fn check_marker(
    context: &Context<'_>,
    stack: &CompiledStack,
    dependency: &Dependency,
    target: &Target,
) {
    if let Some(visibility) = missing_visibility(context, stack, target) {
        let name = &stack.name;
        context.report(
            HANDLE
                .error(
                    &dependency.site,
                    format!("generated code cannot name `{name}`"),
                )
                .related(&stack.declaration.site, format!("`{name}` is private"))
                .help(format!("make `{name}` `{visibility}`")),
        );
    }
}
