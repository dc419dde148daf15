//! Adds the beans through which a Stack exists at run time, and ties their consumers to them.
//!
//! Several Stacks offer the same handle types, so none is found by selection: a package's bean gets
//! those of its own installation, and the application's beans those of the main Stack. A Stack gets
//! its beans only if it has resources to run, or if something asks for one of its handles.

mod beans;
pub(crate) mod declared;
mod requests;

use spicekit_source::Type;

use self::requests::{Request, Wanted};
use super::Stacks;
use crate::{
    codes::Code,
    context::Context,
    identifiers::{self, Names},
    membership::has_stable_wiring,
    model::{InstallationSource, Model, Offer, Stack},
    target::Target,
};

pub(super) const HANDLE: Code = Code {
    id: "spice.stack.handle",
    explanation: "`Installed` is for the beans of a package, and stands for its own installation. \
        `Address`, `Runtime` and `Definition` are those of the package's Stack or, in the \
        application's own beans, of the main Stack. `Stack<S>` needs a marker that generated code \
        can name. None takes a qualifier.",
};

pub(super) const UNUSED: Code = Code {
    id: "spice.stack.unused",
    explanation: "A Stack is not the application's main one, and nothing injects its `Stack<S>`. \
        So nothing can reach its beans, and its routes are not served, though its hooks and \
        resources run. Usually `#[application(stack = …)]` is missing.",
};

/// The run time's types, as keys.
struct HandleTypes {
    definition: Type,
    address: Type,
    installed: Type,
    runtime: Type,
    stack: spicekit_source::Definition,
}

impl HandleTypes {
    fn find(context: &Context<'_>, target: &Target) -> Option<Self> {
        let find = |name| context.program.exported(target.facade.0, name);
        let plain = |name| {
            Some(Type::Named {
                definition: find(name)?,
                arguments: [].into(),
            })
        };
        Some(Self {
            definition: plain("stack::Definition")?,
            address: plain("stack::Address")?,
            installed: plain("stack::Installed")?,
            runtime: plain("stack::Runtime")?,
            stack: find("stack::Stack")?,
        })
    }
}

/// Completes a model whose defaults are settled. A library gets no beans.
pub(crate) fn add(
    context: &Context<'_>,
    model: &mut Model,
    stacks: &Stacks,
    target: Option<&Target>,
) {
    describe(context, model, stacks, target);
    let Some(target) = target else {
        return;
    };
    let requests = requests::find(context, model, stacks, target);
    warn_of_unreached(context, stacks, &requests);
    let is_used = |index: usize| {
        stacks.stacks[index].is_main
            || requests.iter().any(|request| request.stack == index)
            || model
                .beans
                .iter()
                .any(|bean| bean.further_stack() == Some(index))
    };
    let declared: Vec<_> = (0..stacks.stacks.len())
        .map(|index| is_used(index).then(|| declared::find(context, model, stacks, index)))
        .collect();
    declared::check_resources_run(context, model, stacks, declared.iter().flatten());

    let mut ties = Vec::new();
    let before = dependencies_of_beans(model);
    for (index, declared) in declared.into_iter().enumerate() {
        let own: Vec<_> = requests
            .iter()
            .filter(|asked| asked.stack == index)
            .collect();
        if let Some(declared) =
            declared.filter(|found| !found.resources.is_empty() || !own.is_empty())
            && let Some(types) = HandleTypes::find(context, target)
        {
            let builder = beans::Builder {
                context,
                target,
                types,
                stack: &stacks.stacks[index],
                index,
                model,
            };
            ties.extend(builder.build(&declared, &own));
        }
    }
    // The dependencies of the new beans come after those of the old, but before those of routes.
    let shift = dependencies_of_beans(model) - before;
    let mut dependencies: Vec<_> = model.dependencies_mut().collect();
    for (place, bean) in ties {
        let dependency = &mut dependencies[if place < before { place } else { place + shift }];
        dependency.fixed = true;
        dependency.chosen = vec![Offer { bean, exposure: 0 }];
    }
}

fn warn_of_unreached(context: &Context<'_>, stacks: &Stacks, requests: &[Request]) {
    let has_main = stacks.stacks.iter().any(|stack| stack.is_main);
    for (index, stack) in stacks.stacks.iter().enumerate() {
        let is_for_it = |asked: &Request| asked.stack == index && asked.wanted == Wanted::Stack;
        if stack.is_main || stack.installations.is_empty() || requests.iter().any(is_for_it) {
            continue;
        }
        let name = &stack.name;
        let message = format!("nothing reaches the beans and routes of the Stack `{name}`");
        let help = match has_main {
            true => format!("inject `Stack<{name}>`, or move its statements to the main Stack"),
            false => format!("write `#[application(stack = {name})]`, or inject `Stack<{name}>`"),
        };
        context.report(UNUSED.warning(&stack.declaration.site, message).help(help));
    }
}

fn dependencies_of_beans(model: &Model) -> usize {
    model.beans.iter().map(|bean| bean.dependencies.len()).sum()
}

/// Puts the Stacks into the model, without handles.
fn describe(context: &Context<'_>, model: &mut Model, stacks: &Stacks, target: Option<&Target>) {
    let mut identifiers = Names::default();
    for stack in &stacks.stacks {
        let sources = stack.installations.iter().map(|install| {
            let spell =
                |(item, target): (_, &Target)| context.program.spell_item(item, target.host).ok();
            InstallationSource {
                site: install.site.clone(),
                manifest: install.manifest.zip(target).and_then(spell),
                has_stable_wiring: install
                    .manifest
                    .is_some_and(|item| has_stable_wiring(context.program, context.crate_of(item))),
            }
        });
        model.stacks.push(Stack {
            declaration: stack.declaration.clone(),
            is_main: stack.is_main,
            definition: stack.definition.clone(),
            identifier: identifiers.claim(&identifiers::snake(&format!("{}_stack", stack.name))),
            sources: sources.collect(),
            handles: Vec::new(),
        });
    }
}
