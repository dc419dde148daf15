//! Reads providers: functions, constructors and structs whose fields are injected.

use heck::ToSnakeCase;
use spicekit_sdk::Kind;
use spicekit_source::{
    ItemId, Type,
    syntax::{GenericKind, ItemKind, Signature},
};

use super::{
    Catalog,
    injection::{Wanted, classify},
    naming::associated,
};
use crate::{
    annotations::{Contribution, MISPLACED, REPEATED, arguments},
    codes::Code,
    known,
    model::{Bean, BeanId, Call, Constructor, Dependency, Exposure, Options, Recipe, Shape},
    phrases,
    site::Site,
};

pub(super) const SIGNATURE: Code = Code {
    id: "spice.provider.signature",
    explanation: "A provider returns `T`, `Result<T, E>`, `(T, Cleanup)` or \
        `Result<(T, Cleanup), E>`, and may be `async`. `T` is an owned value, an `Arc<T>` or an \
        `Arc<dyn Trait>`. On an impl block, `new` or the function named by `constructor` is the \
        provider, and returns `Self`.",
};
pub(super) const GENERIC: Code = Code {
    id: "spice.provider.generic",
    explanation: "A bean has one exact type, and Spicekit calls each annotated function in one \
        way, so neither can be generic. Write a `bean` function for each instance that you need.",
};

/// The name of the function that the `provider` macro adds to a struct.
pub(super) const FIELD_CONSTRUCTOR: &str = "spice_new";

/// What a provider's signature says.
struct Provided {
    ty: Type,
    site: Site,
    default_name: String,
    constructor: Constructor,
    dependencies: Vec<Dependency>,
}

impl<'a> Catalog<'a> {
    pub(super) fn add_providers(&mut self) {
        let program = self.context.program;
        let mut providers = [self.of_kind(Kind::Settings), self.of_kind(Kind::Provider)].concat();
        // A method needs the bean of its configuration, so methods come last.
        providers.sort_by_cached_key(|found| {
            (
                program.parent(found.item).is_some(),
                program.symbol(found.item),
            )
        });
        self.reserve(providers.len());
        for provider in providers {
            let claims = self.by_item[&provider.item]
                .iter()
                .filter(|found| matches!(found.kind, Kind::Provider | Kind::Settings));
            match claims.min_by_key(|found| found.site.span.start) {
                Some(first) if !std::ptr::eq(*first, provider) => self.context.report(
                    REPEATED
                        .error(
                            &provider.site,
                            format!(
                                "`{}` makes this a bean, and so does `{}`",
                                provider.written, first.written
                            ),
                        )
                        .related(&first.site, "this is the other one")
                        .help("keep one"),
                ),
                _ if self
                    .check_crate(provider.item)
                    .and(self.check_concrete(provider.item))
                    .is_none() => {}
                _ if provider.kind == Kind::Settings => drop(self.add_settings_struct(provider)),
                _ => drop(self.add_provider(provider)),
            }
        }
    }

    fn add_provider(&mut self, provider: &'a Contribution) -> Option<BeanId> {
        let described = self.describe(provider);
        let (name, options) = self.options(&described);
        let provided = self.provided(provider)?;
        let interfaces = self.interfaces(&described, &provided.ty);
        let name = name.unwrap_or(provided.default_name);
        self.check_not_doubled(provider, &name, &provided.ty)?;
        let id = self.add_bean(
            provider.item,
            &provider.site,
            name,
            (&provided.ty, &provided.site),
            Recipe::Call(provided.constructor),
        );
        let bean = &mut self.model.beans[id];
        bean.options = options;
        bean.dependencies = provided.dependencies;
        bean.exposures
            .extend(interfaces.into_iter().map(|ty| Exposure {
                ty,
                slot: String::new(),
            }));
        Some(id)
    }

    /// Refuses a struct and its impl block that both make the same bean, which would be built twice.
    fn check_not_doubled(&self, provider: &Contribution, name: &str, ty: &Type) -> Option<()> {
        let is_function =
            |item| matches!(self.context.program.item(item).kind, ItemKind::Function(_));
        if is_function(provider.item) {
            return Some(());
        }
        let mut earlier = self
            .by_type
            .get(ty)
            .into_iter()
            .flatten()
            .filter(|&&id| !is_function(self.items[id]))
            .map(|&id| &self.model.beans[id]);
        let Some(first) =
            earlier.find(|bean| bean.name == name && matches!(bean.recipe, Recipe::Call(_)))
        else {
            return Some(());
        };
        self.context.reject(
REPEATED.error(&provider.site, format!("two annotations make the bean `{name}`"))
.related(&first.annotation, "this is the other one")
.help("annotate either the struct, to inject its fields, or the impl block, to call its constructor"),
)
    }

    /// Adds a bean with no options and no dependencies.
    pub(super) fn add_bean(
        &mut self,
        item: ItemId,
        annotation: &Site,
        name: String,
        (ty, site): (&Type, &Site),
        recipe: Recipe,
    ) -> BeanId {
        let id = self.model.beans.len();
        if !matches!(recipe, Recipe::Setting(_)) {
            self.by_type.entry(ty.clone()).or_default().push(id);
        }
        self.items.push(item);
        self.model.beans.push(Bean {
            name,
            declaration: self.context.declaration(item),
            annotation: annotation.clone(),
            options: Options::default(),
            exposures: vec![Exposure {
                ty: self.type_name(ty, site),
                slot: String::new(),
            }],
            recipe,
            dependencies: Vec::new(),
            deferred: false,
            on_start: None,
            on_stop: None,
            runner: None,
            duties: Vec::new(),
            facility: None,
            provenance: self.provenance(item),
        });
        id
    }

    fn provided(&mut self, provider: &'a Contribution) -> Option<Provided> {
        let (context, program) = (self.context, self.context.program);
        let item = provider.item;
        let kind = &program.item(item).kind;
        if provider.values.text("constructor").is_some() && !matches!(kind, ItemKind::Impl(_)) {
            let diagnostic = arguments::INVALID.error(
                &provider.site_of("constructor"),
                "`constructor` only applies to an impl block",
            );
            return context.reject(
                diagnostic.help("move the annotation to the impl block that holds the constructor"),
            );
        }
        match kind {
            ItemKind::Function(signature) => self.provided_by_function(provider, signature),
            ItemKind::Impl(_) => self.provided_by_constructor(provider),
            ItemKind::Struct(fields) => {
                let (ty, site) = (self.own_type(item)?, context.name_site(item));
                let dependencies = self.inject_all(item, fields.fields.iter().map(Wanted::from))?;
                let path = associated(&self.type_name(&ty, &site), FIELD_CONSTRUCTOR);
                let call = Call {
                    path,
                    is_async: false,
                    fallible: false,
                };
                let constructor = Constructor {
                    call,
                    returns_arc: false,
                    returns_cleanup: false,
                };
                Some(Provided {
                    default_name: default_name(&ty),
                    ty,
                    site,
                    constructor,
                    dependencies,
                })
            }
            _ => None,
        }
    }

    fn provided_by_function(
        &mut self,
        provider: &Contribution,
        signature: &'a Signature,
    ) -> Option<Provided> {
        let function = provider.item;
        if self.context.program.parent(function).is_none() {
            return self.read_provider(function, signature, None);
        }
        let owner = self.own_type(function)?;
        let Some(configuration) = self.owner_with(&owner, Kind::Configuration) else {
            // A faulty configuration has been reported, and is no reason to blame its methods.
            if self
                .of_kind(Kind::Configuration)
                .iter()
                .any(|found| self.own_type(found.item).as_ref() == Some(&owner))
            {
                return None;
            }
            return self.context.reject(
                MISPLACED
                    .error(&provider.site, format!("`{}` is on a method of a type that is not a configuration", provider.written))
                    .help("mark the type `#[configuration]`, or make this a free function")
                    .help("if this is the type's constructor, mark the impl block `#[component]` instead"),
            );
        };
        let receiver = self.receiver_dependency(function, signature, configuration, &SIGNATURE)?;
        let mut provided = self.read_provider(function, signature, Some(&owner))?;
        provided.dependencies.splice(0..0, receiver);
        Some(provided)
    }

    fn provided_by_constructor(&mut self, provider: &Contribution) -> Option<Provided> {
        let (context, program) = (self.context, self.context.program);
        let owner = self.own_type(provider.item)?;
        let wanted = provider.values.text("constructor").unwrap_or("new");
        let functions = program
            .children(provider.item)
            .iter()
            .filter_map(|&member| match &program.item(member).kind {
                ItemKind::Function(signature) if signature.receiver.is_none() => {
                    Some((member, signature, program.item(member).name.text.as_str()))
                }
                _ => None,
            });
        let Some((function, signature, _)) = functions.clone().find(|(.., name)| *name == wanted)
        else {
            let others: Vec<String> = functions
                .map(|(.., name)| format!("constructor = {name}"))
                .collect();
            let takes_self = program
                .children(provider.item)
                .iter()
                .any(|&member| program.item(member).name.text == wanted);
            let help = match others.is_empty() {
                _ if takes_self => {
                    format!("remove `self` from `{wanted}`: there is no bean before it is built")
                }
                true => format!(
                    "add `pub fn {wanted}(…) -> Self`, or move the annotation to the struct to inject its fields"
                ),
                false => format!(
                    "name the one to use: {}",
                    phrases::quoted_list(others, "or")
                ),
            };
            let message = format!("this impl block has no constructor `{wanted}`");
            return context.reject(
                SIGNATURE
                    .error(&provider.site_of("constructor"), message)
                    .help(help),
            );
        };
        self.check_concrete(function)?;
        let provided = self.read_provider(function, signature, Some(&owner))?;
        if provided.ty != owner {
            let message = format!(
                "the constructor of `{}` returns `{}`",
                program.display(&owner),
                program.display(&provided.ty)
            );
            let help = "return `Self`, with `implements(Trait)` for a trait; or write a `#[bean]` function";
            return context.reject(SIGNATURE.error(&provided.site, message).help(help));
        }
        Some(Provided {
            default_name: default_name(&owner),
            ..provided
        })
    }

    fn read_provider(
        &mut self,
        function: ItemId,
        signature: &'a Signature,
        owner: Option<&Type>,
    ) -> Option<Provided> {
        let context = self.context;
        let name = &context.program.item(function).name.text;
        let dependencies = self.inject_all(function, signature.parameters.iter().map(Wanted::from));
        let Some(written) = &signature.output else {
            let diagnostic = SIGNATURE.error(
                &context.name_site(function),
                format!("the provider `{name}` returns nothing"),
            );
            return context.reject(
                diagnostic
                    .help("return the bean; for work at start-up, use an `#[on_start]` method"),
            );
        };
        let site = context.site(function, written.span);
        let output = context.resolve(function, written)?;
        let (success, fallible) = known::peel_result(&output);
        let (value, returns_cleanup) = known::peel_cleanup(success);
        let ty = known::arc(value).unwrap_or(value);
        if let Some(help) = unfit_for_bean(value) {
            let message = format!("`{}` cannot be a bean", context.program.display(value));
            return context.reject(SIGNATURE.error(&site, message).help(help));
        }
        let call = self.call(function, signature, owner, fallible, &SIGNATURE)?;
        let constructor = Constructor {
            call,
            returns_arc: known::arc(value).is_some(),
            returns_cleanup,
        };
        Some(Provided {
            ty: ty.clone(),
            site,
            default_name: name.to_string(),
            constructor,
            dependencies: dependencies?,
        })
    }

    /// Describes a call of a user's function. `code` reports one that cannot be called.
    pub(super) fn call(
        &self,
        function: ItemId,
        signature: &Signature,
        owner: Option<&Type>,
        fallible: bool,
        code: &Code,
    ) -> Option<Call> {
        if signature.is_unsafe {
            let diagnostic = code.error(
                &self.context.name_site(function),
                "generated code does not call `unsafe` functions",
            );
            return self
                .context
                .reject(diagnostic.help("make the function safe, with an `unsafe` block inside"));
        }
        Some(Call {
            path: self.function_path(function, owner),
            is_async: signature.is_async,
            fallible,
        })
    }

    /// The type that a struct declares, or that an impl block or one of its members is for.
    pub(super) fn own_type(&self, item: ItemId) -> Option<Type> {
        let program = self.context.program;
        let holder = program.parent(item).unwrap_or(item);
        match &program.item(holder).kind {
            ItemKind::Impl(block) => self.context.resolve(holder, &block.self_type),
            _ => self
                .context
                .resolve(item, &spicekit_source::Program::parse_path("Self")?.into()),
        }
    }

    /// The bean of this type whose item has a contribution of this kind.
    pub(super) fn owner_with(&self, ty: &Type, kind: Kind) -> Option<BeanId> {
        self.by_type
            .get(ty)?
            .iter()
            .copied()
            .find(|&id| self.on_item(self.items[id], kind).next().is_some())
    }

    /// Refuses an item that is generic, or is in a generic impl block. Only a function may have lifetimes.
    pub(super) fn check_concrete(&self, item: ItemId) -> Option<()> {
        let program = self.context.program;
        for holder in program.parent(item).into_iter().chain([item]) {
            let is_function = matches!(program.item(holder).kind, ItemKind::Function(_));
            let mut parameters = program.item(holder).generics.parameters.iter();
            if let Some(parameter) =
                parameters.find(|parameter| !is_function || parameter.kind != GenericKind::Lifetime)
            {
                let help = match parameter.kind {
                    GenericKind::Lifetime => {
                        "own the data, or share it with `Arc`: beans outlive every borrow"
                    }
                    _ => {
                        "name the type in full, in a `#[bean]` function or an `impl Type<Concrete>` block; or take `Arc<dyn Trait>`"
                    }
                };
                return self.context.reject(
                    GENERIC
                        .error(
                            &self.context.site(holder, parameter.name.span),
                            format!(
                                "`{}` is generic, so it cannot be wired",
                                program.symbol(item).label()
                            ),
                        )
                        .help(help),
                );
            }
        }
        Some(())
    }
}

/// What to do instead, if nothing could ask for a bean of this type.
fn unfit_for_bean(ty: &Type) -> Option<&'static str> {
    let is_handle = |name| known::framework(ty, name).is_some();
    match ty {
        Type::Reference { .. } => Some("return an owned value or an `Arc`"),
        Type::Tuple(_) => {
            Some("return one value, or `(value, Cleanup)`; group several in a struct")
        }
        Type::Primitive(name) if name == "!" => Some("return the bean"),
        _ if known::standard(ty, "Option").is_some() => Some(
            "return a bean that does nothing instead of `None`, or wrap the `Option` in a struct",
        ),
        _ if known::standard(ty, "Result").is_some() => {
            Some("put the `Result` outermost: `Result<(T, Cleanup), E>`")
        }
        _ if matches!(classify(ty).0, Shape::List | Shape::Map) => Some(
            "a dependency of this type collects single beans: provide each one, or wrap them in a struct",
        ),
        _ if known::standard(ty, "Rc").is_some() => {
            Some("use `Arc`: beans are shared between threads")
        }
        _ if is_handle("Lazy") || is_handle("Provider") || is_handle("Cleanup") => {
            Some("return the bean itself; consumers choose `Lazy` or `Provider`")
        }
        _ => None,
    }
}

pub(super) fn default_name(ty: &Type) -> String {
    known::head(ty).map_or_else(
        || "bean".to_owned(),
        |definition| definition.name().to_snake_case(),
    )
}
