//! Reads the signatures of the methods that Spicekit calls on singletons, and adds hooks and the runner.

use spicekit_sdk::Kind;
use spicekit_source::{Type, syntax::ItemKind};

use super::Catalog;
use crate::{
    annotations::Contribution,
    codes::Code,
    known,
    model::{BeanId, Input, Method, Recipe, Scope},
};

pub(super) const HOOK: Code = Code {
    id: "spice.lifecycle.hook",
    explanation: "A hook takes `&self` and perhaps a `CancellationToken`, may be `async`, and \
        returns nothing or `Result<(), E>`. A bean has at most one of each hook. `on_stop` undoes \
        `on_start`, so it needs one; to release what a constructor acquired, return a `Cleanup`.",
};
pub(super) const RUNNER: Code = Code {
    id: "spice.lifecycle.runner",
    explanation: "An application has at most one runner. It takes `&self` and any of `Vec<String>` \
        (the arguments), `Host` and `CancellationToken`, may be `async`, and returns nothing or an \
        `ExitCode`, perhaps in a `Result`.",
};
pub(super) const OWNER: Code = Code {
    id: "spice.lifecycle.owner",
    explanation: "An annotated method runs on the singleton whose provider returns exactly the \
        method's type. A provider that returns `Arc<dyn Trait>` hides that type: return the \
        concrete one, with `implements(Trait)`.",
};

/// What one kind of method may look like.
pub(super) struct Form {
    pub(super) code: &'static Code,
    pub(super) inputs: &'static [Input],
    /// Whether it may take parameters of any other type.
    pub(super) takes_payload: bool,
    pub(super) may_return_exit_code: bool,
    /// The signature, for the help line.
    pub(super) usage: &'static str,
}

const HOOK_FORM: Form = Form {
    code: &HOOK,
    inputs: &[Input::Cancellation],
    takes_payload: false,
    may_return_exit_code: false,
    usage: "take `&self` and at most a `CancellationToken`, and return nothing or `Result<(), E>`",
};
const RUNNER_FORM: Form = Form {
    code: &RUNNER,
    inputs: &[Input::Arguments, Input::Host, Input::Cancellation],
    takes_payload: false,
    may_return_exit_code: true,
    usage: "take `&self` and any of `Vec<String>`, `Host` and `CancellationToken`, and return nothing or an `ExitCode`, perhaps in a `Result`",
};

impl Catalog<'_> {
    pub(super) fn add_hooks(&mut self) {
        let context = self.context;
        let added = context.stage(|| {
            for hook in self.of_kind(Kind::Hook) {
                let Some((owners, method)) = self.singleton_method(hook, &HOOK_FORM) else {
                    continue;
                };
                let phase = hook.values.text("phase").unwrap_or_default();
                for owner in owners {
                    let bean = &mut self.model.beans[owner];
                    let place = if phase == "start" {
                        &mut bean.on_start
                    } else {
                        &mut bean.on_stop
                    };
                    match place {
                        None => *place = Some(method.clone()),
                        Some(first) => context.report(
                            HOOK.error(
                                &method.declaration.site,
                                format!("`{}` has two {phase} hooks", bean.name),
                            )
                            .related(&first.declaration.site, "this is the other one")
                            .help("keep one, and call the other from it"),
                        ),
                    }
                }
            }
        });
        for bean in self
            .model
            .beans
            .iter()
            .filter(|bean| added.is_some() && bean.on_start.is_none())
        {
            if let Some(stop) = &bean.on_stop {
                context.report(
                    HOOK.error(&stop.declaration.site, format!("`{}` has a stop hook but no start hook", bean.name))
                        .help("add an `#[on_start]` method, or return a `Cleanup` from the constructor instead"),
                );
            }
        }
    }

    pub(super) fn add_runner(&mut self) {
        let mut first: Option<&Contribution> = None;
        for runner in self.runners() {
            let Some((owners, method)) = self.singleton_method(runner, &RUNNER_FORM) else {
                continue;
            };
            if owners.is_empty() && self.members.is_installed(runner.item) {
                continue;
            }
            let first = *first.get_or_insert(runner);
            if !std::ptr::eq(first, runner) {
                let diagnostic = RUNNER.error(&runner.site, "the application has two runners");
                self.context.report(
                    diagnostic
                        .related(&first.site, "this is the other one")
                        .help("keep one, and choose between commands in it"),
                );
            } else if let [first, second, ..] = owners[..] {
                let mut diagnostic =
                    RUNNER.error(&runner.site, "the runner's type has more than one bean");
                for owner in [first, second] {
                    diagnostic = diagnostic.related(
                        &self.model.beans[owner].declaration.site,
                        "this provides it",
                    );
                }
                self.context
                    .report(diagnostic.help("keep one provider of this type"));
            } else if let [owner] = owners[..] {
                self.model.beans[owner].runner = Some(method);
            }
        }
    }

    /// Reads an annotated method, and finds the singletons of its type. Only a library or a package may have none.
    pub(super) fn singleton_method(
        &self,
        found: &Contribution,
        form: &Form,
    ) -> Option<(Vec<BeanId>, Method)> {
        let (context, item, written) = (self.context, found.item, &found.written);
        let ItemKind::Function(signature) = &context.program.item(item).kind else {
            return None;
        };
        self.check_crate(item).and(self.check_concrete(item))?;
        let owner = self.own_type(item)?;
        let owners = self.singletons_of(&owner, found)?;
        let declaration = context.declaration(item);
        let refuse = |site, message: String| form.code.error(&site, message).help(form.usage);

        let Some((receiver, _)) = self.receiver(item, signature, form.code)? else {
            return context.reject(refuse(
                declaration.site,
                format!("a method marked `{written}` needs `&self`"),
            ));
        };
        let (mut inputs, mut payload) = (Vec::new(), Vec::new());
        for parameter in &signature.parameters {
            let ty = context.resolve(item, &parameter.ty)?;
            match input(&ty) {
                Some(input) if form.inputs.contains(&input) && !inputs.contains(&input) => {
                    inputs.push(input)
                }
                None | Some(Input::Arguments) if form.takes_payload => {
                    let name = parameter.name.as_ref().map_or("value", |name| &name.text);
                    inputs.push(Input::Payload(payload.len()));
                    payload.push((
                        name.to_owned(),
                        self.type_name(&ty, &context.site(item, parameter.ty.span)),
                    ));
                }
                _ => {
                    return context.reject(refuse(
                        context.site(item, parameter.span),
                        format!("a method marked `{written}` cannot take this"),
                    ));
                }
            }
        }
        let (mut fallible, mut returns_exit_code) = (false, false);
        if let Some(output) = &signature.output {
            let ty = context.resolve(item, output)?;
            let success;
            (success, fallible) = known::peel_result(&ty);
            returns_exit_code =
                form.may_return_exit_code && known::standard(success, "ExitCode").is_some();
            if !returns_exit_code && !known::is_unit(success) {
                return context.reject(refuse(
                    context.site(item, output.span),
                    format!("a method marked `{written}` cannot return this"),
                ));
            }
        }
        let call = self.call(item, signature, Some(&owner), fallible, form.code)?;
        Some((
            owners,
            Method {
                declaration,
                call,
                receiver,
                inputs,
                payload,
                returns_exit_code,
            },
        ))
    }

    fn singletons_of(&self, ty: &Type, found: &Contribution) -> Option<Vec<BeanId>> {
        let owners = self.by_type.get(ty).cloned().unwrap_or_default();
        let (written, display) = (&found.written, self.context.program.display(ty));
        if owners.is_empty() && self.target.is_some() && !self.members.is_installed(found.item) {
            return self.context.reject(
                OWNER
                    .error(
                        &found.site,
                        format!(
                            "`{written}` would never run, because no bean has the type `{display}`"
                        ),
                    )
                    .help(
                        "mark the type `#[component]`, or return exactly this type from a provider",
                    ),
            );
        }
        for bean in owners.iter().map(|&owner| &self.model.beans[owner]) {
            let what = match bean.recipe {
                Recipe::Call(_) if bean.options.scope == Scope::Singleton => continue,
                Recipe::Call(_) => bean.options.scope.word(),
                _ => "settings",
            };
            return self.context.reject(
                OWNER
                    .error(&found.site, format!("`{written}` needs a singleton, but `{}` is a {what} bean", bean.name))
                    .related(&bean.annotation, "it is declared here")
                    .help("move the method to a singleton; a constructor can return a `Cleanup` in any scope"),
            );
        }
        Some(owners)
    }
}

fn input(ty: &Type) -> Option<Input> {
    match known::standard(ty, "Vec") {
        Some([element]) => known::standard(element, "String").map(|_| Input::Arguments),
        _ if known::framework(ty, "Host").is_some() => Some(Input::Host),
        _ => known::foreign(ty, "tokio-util", "CancellationToken").map(|_| Input::Cancellation),
    }
}
