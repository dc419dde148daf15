//! Checks `implements`, the only way from a concrete bean to a trait.
//!
//! These checks catch what a signature proves wrong. The coercion in generated code is the proof
//! that the type implements the trait.

use rustc_hash::FxHashSet;
use spicekit_source::{
    Definition, ItemId, Type,
    syntax::{GenericKind, ItemKind, TypeSyntaxKind},
};

use super::{Catalog, options::Described};
use crate::{codes::Code, diagnostic::Diagnostic, known, model::TypeName, site::Site};

pub(super) const INVALID: Code = Code {
    id: "spice.provider.implements",
    explanation: "`implements(Trait)` offers a bean as `Arc<dyn Trait>`. So the type must implement \
        the trait, and the trait must be dyn compatible and have `Send + Sync` as supertraits. A \
        provider that returns `Arc<dyn Trait>` already provides the trait.",
};

impl<'a> Catalog<'a> {
    pub(super) fn interfaces(&self, described: &Described<'a>, provided: &Type) -> Vec<TypeName> {
        let context = self.context;
        let mut interfaces: Vec<TypeName> = Vec::new();
        for found in &described.0 {
            for (path, span) in found.values.paths("implements") {
                let site = found.site.with(span);
                let resolved =
                    context
                        .program
                        .resolve_trait(found.item, path)
                        .map_err(|mut error| {
                            // A path from a descriptor's text or from a tool has no position of its own.
                            if error.location.span.end == 0 {
                                error.location.span = span;
                            }
                            error
                        });
                let Some(ty) = context.resolved(resolved) else {
                    continue;
                };
                let repeated =
                    ty == *provided || interfaces.iter().any(|earlier| earlier.key == ty);
                // What the annotation itself implies is not the user's to remove.
                if repeated && span == found.site.span {
                    continue;
                }
                let fault = match repeated {
                    true => Some(
                        INVALID
                            .error(&site, format!("this bean already provides `dyn {path}`"))
                            .help("remove it from `implements`"),
                    ),
                    false => self
                        .trait_fault(&ty, &site)
                        .or_else(|| self.missing_impl(provided, &ty, &site)),
                };
                match fault {
                    Some(diagnostic) => context.report(diagnostic),
                    None => interfaces.push(self.type_name(&ty, &site)),
                }
            }
        }
        interfaces
    }

    /// Why `Arc<dyn Trait>` cannot be a bean, if the trait's source shows it.
    fn trait_fault(&self, interface: &Type, site: &Site) -> Option<Diagnostic> {
        let (context, program) = (self.context, self.context.program);
        let head = known::head(interface)?;
        let name = head.name();
        let mut seen = FxHashSet::default();
        let mut pending = vec![head.clone()];
        let mut certain = true;
        while let Some(definition) = pending.pop() {
            if !seen.insert(definition.clone()) || definition.package().is_none() {
                continue;
            }
            let found = program
                .definition_item(&definition)
                .map(|item| (item, &program.item(item).kind));
            let Some((item, ItemKind::Trait(declared))) = found else {
                certain = false;
                continue;
            };
            if let Some((method, fault, help)) = self.incompatible_method(item) {
                let diagnostic =
                    INVALID.error(site, format!("`{name}` cannot be used as `dyn {name}`"));
                return Some(
                    diagnostic
                        .related(&context.name_site(method), fault)
                        .help(help),
                );
            }
            // A bound in a `where` clause, or one that a macro adds, is not among the supertraits.
            let header = context.site(item, program.item(item).span);
            certain &= !header
                .text()
                .split('{')
                .next()
                .is_some_and(|header| header.contains("where"));
            certain &= !self.is_rewritten(item, &["async_trait"]);
            for supertrait in &declared.supertraits {
                match program
                    .resolve_trait(item, supertrait)
                    .as_ref()
                    .ok()
                    .and_then(known::head)
                {
                    Some(definition) => pending.push(definition.clone()),
                    None => certain = false,
                }
            }
        }
        let has = |auto| {
            seen.iter().any(|definition: &Definition| {
                known::is_auto_trait(definition) && definition.name() == auto
            })
        };
        (certain && !(has("Send") && has("Sync"))).then(|| {
            let mut diagnostic = INVALID.error(site, format!("`dyn {name}` cannot be shared between threads"));
            if let Some(item) = program.definition_item(head) {
                diagnostic = diagnostic.related(&context.name_site(item), "this trait lacks `Send + Sync`");
            }
            diagnostic.help(format!("declare `trait {name}: Send + Sync`, or return `Arc<dyn {name} + Send + Sync>` from a `#[bean]` function"))
        })
    }

    fn incompatible_method(
        &self,
        declared: ItemId,
    ) -> Option<(ItemId, &'static str, &'static str)> {
        let program = self.context.program;
        if self.is_rewritten(declared, &[]) {
            return None;
        }
        program.children(declared).iter().find_map(|&method| {
            let item = program.item(method);
            let ItemKind::Function(signature) = &item.kind else { return None };
            let is_generic = item.generics.parameters.iter().any(|parameter| parameter.kind != GenericKind::Lifetime);
            let returns_impl = signature.output.as_ref().is_some_and(|output| matches!(output.kind, TypeSyntaxKind::ImplTrait(_)));
            if item.generics.requires_sized_self {
                None
            } else if signature.is_async || returns_impl {
                let help = "put `#[async_trait::async_trait]` on the trait and its impls, or return a `Pin<Box<dyn Future + Send + '_>>`";
                Some((method, "a native `async fn`, or an `impl Trait` result, has no place in a vtable", help))
            } else if is_generic || signature.receiver.is_none() {
                Some((method, "a generic function, or one without `self`, has no place in a vtable", "add `where Self: Sized` to it"))
            } else {
                None
            }
        })
    }

    /// Whether an attribute macro, other than the named ones and ours, processes an item.
    pub(super) fn is_rewritten(&self, item: ItemId, harmless: &[&str]) -> bool {
        let program = self.context.program;
        program.item(item).attributes.iter().any(|attribute| {
            program
                .resolve_macro(program.module_of(item), &attribute.path)
                .is_some_and(|found| {
                    !harmless.contains(&found.name.as_str())
                        && !program.graph().get(found.krate).package.framework
                })
        })
    }

    /// Reports a local type with no impl of a local trait, where no macro could have made one.
    fn missing_impl(&self, provided: &Type, interface: &Type, site: &Site) -> Option<Diagnostic> {
        let (context, program) = (self.context, self.context.program);
        let Type::Named { definition, .. } = provided else {
            return None;
        };
        let (wanted, own) = (
            known::head(interface)?,
            program.definition_item(definition)?,
        );
        let declared = program.definition_item(wanted)?;
        let crates = [context.crate_of(own), context.crate_of(declared)];
        let derives = program.item(own).derives();
        let mut derived = derives.map(|name| context.site(own, name.span));
        if !crates.iter().all(|krate| self.crates.contains(krate))
            || self.is_rewritten(own, &[])
            || self.is_rewritten(declared, &["async_trait"])
            || derived.any(|name| !matches!(name.text(), "Clone" | "Debug" | "Default"))
        {
            return None;
        }
        (!self.could_implement(definition, wanted)).then(|| {
            let (own, wanted) = (definition.name(), site.text());
            INVALID
                .error(site, format!("`{own}` does not implement `{wanted}`"))
                .help(format!("add `impl {wanted} for {own}`"))
        })
    }
}
