//! Renders the definitions of the Stacks, and the calls that build their handles.

use spicekit_stack::Identity;

use super::{
    code::{Code, call, list, string},
    spelling::plain,
    writer::Writer,
};
use crate::model::{Bean, Model, Stack, StackHandle};

pub(super) fn render(model: &Model, facade: &str) -> Option<Writer> {
    if model.stacks.is_empty() {
        return None;
    }
    let about = "The Stacks, as they were compiled.";
    let mut out = Writer::new("stacks.rs", "stacks", about);
    out.line(format!("use {facade}::stack::wiring;"));
    for stack in &model.stacks {
        out.gap();
        out.origin(&stack.declaration, |out| {
            let constant = constant(stack);
            out.line(format!("/// `{}`.", stack.declaration.symbol.label()));
            let value = spicekit_stack::wiring::source(&stack.definition);
            out.line(format!("const {constant}: wiring::StackLiteral = {value};"));
            write_version_checks(out, stack);
            if !stack.handles.is_empty() {
                write_definition(out, stack, facade);
            }
        });
    }
    Some(out)
}

/// What the ownership manifest records of the Stacks.
pub(super) fn identities(model: &Model) -> Vec<Identity> {
    let stacks = model.stacks.iter();
    stacks.map(|stack| stack.definition.identity()).collect()
}

fn constant(stack: &Stack) -> String {
    stack.identifier.to_uppercase()
}

/// `cargo update` changes no file that the staleness guard reads, so rustc compares the versions.
fn write_version_checks(out: &mut Writer, stack: &Stack) {
    for (installation, source) in stack.definition.installations.iter().zip(&stack.sources) {
        let Some(manifest) = &source.manifest else {
            continue;
        };
        // The rules keep ids and versions to characters that mean nothing in a format string.
        let (id, version) = (&installation.id, &installation.version);
        let is_same = call(
            "matches!",
            [
                format!("{manifest}.version.as_bytes()"),
                format!("b{}", string(version)),
            ],
        );
        let message = format!("`{id}` is no longer at {version}: run `spice generate`");
        out.gap();
        out.assign(
            "const _: ()",
            &call("assert!", [is_same, string(&message).into()]),
        );
    }
}

fn write_definition(out: &mut Writer, stack: &Stack, facade: &str) {
    let constant = constant(stack);
    let head = format!("pub(super) fn {}", stack.identifier);
    let output = format!("Result<Arc<{facade}::stack::Definition>, Cause>");
    out.gap();
    out.function(&head, &[], Some(&output), |out| {
        let checked = stack.sources.iter().filter(|it| !it.has_stable_wiring);
        for manifest in checked.flat_map(|source| &source.manifest) {
            out.expression(
                &call(format!("{constant}.check"), [format!("&{manifest}")]),
                "?;",
            );
        }
        out.line(format!("Ok({constant}.definition())"));
    });
}

/// The call that builds a handle. `arguments` are the variables that hold its dependencies.
pub(super) fn construction(
    out: &mut Writer,
    handle: &StackHandle,
    bean: &Bean,
    function: &str,
    arguments: &[String],
) -> Code {
    let (shared, rest) = arguments.split_at(arguments.len().min(2));
    let mut inputs: Vec<Code> = shared
        .iter()
        .map(|name| format!("&{name}").into())
        .collect();
    match handle {
        StackHandle::Definition => {}
        StackHandle::Address => inputs.push("assembly".into()),
        StackHandle::Installed(package) => inputs.insert(1, string(package).into()),
        StackHandle::Runtime(names) => {
            let pairs = names.iter().zip(rest);
            let pairs = pairs.map(|(name, bean)| list("(", [string(name), bean.clone()], ")"));
            inputs.insert(0, "assembly".into());
            inputs.push(list("vec![", pairs, "]"));
        }
        StackHandle::Stack { marker, members } => {
            out.assign("let handle", &call(function, inputs));
            for ((member, taken), bean) in members.iter().zip(&bean.dependencies[2..]).zip(rest) {
                let ty = plain(&taken.ty.spelling);
                let method = member.extension_of.as_ref().map_or("bean", |_| "extension");
                let names = member.extension_of.iter().chain([&member.name]);
                let inputs = names.map(|name| string(name)).chain([bean.clone()]);
                out.assign(
                    "let handle",
                    &call(format!("handle.{method}::<{ty}>"), inputs),
                );
            }
            return format!("handle.finish::<{marker}>()").into();
        }
    }
    call(function, inputs)
}
