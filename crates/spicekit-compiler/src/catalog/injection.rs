//! Reads what a parameter or field asks for.

use spicekit_sdk::Argument;
use spicekit_source::{
    ItemId, Type,
    syntax::{
        Attribute, Field, ItemKind, Name, Parameter, ReceiverKind, Signature, Span, TypeSyntax,
    },
};

use super::Catalog;
use crate::{
    annotations::{MISPLACED, arguments},
    codes::Code,
    known,
    model::{Access, BeanId, Dependency, Offer, Shape},
    site::Site,
};

pub(super) const INVALID: Code = Code {
    id: "spice.provider.parameter",
    explanation: "A dependency is written as `Arc<T>`, `&T`, `T`, `Lazy<T>` or `Provider<T>`, alone \
        or in an `Option`; or as a `Vec` or a `BTreeMap<String, _>` of `Arc`, `Lazy` or `Provider`. \
        Beans are shared, so none is lent mutably.",
};

pub(crate) const QUALIFIER: Argument = Argument {
    name: "name",
    about: "A label that the bean must have.",
    many: true,
    required: true,
    positional: true,
    ..Argument::DEFAULT
};

/// A parameter or a field.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'a> {
    pub(super) name: Option<&'a Name>,
    pub(super) ty: &'a TypeSyntax,
    pub(super) attributes: &'a [Attribute],
    pub(super) docs: &'a str,
    pub(super) span: Span,
}

impl<'a> From<&'a Parameter> for Wanted<'a> {
    fn from(parameter: &'a Parameter) -> Self {
        let Parameter {
            name,
            ty,
            attributes,
            span,
            ..
        } = parameter;
        Self {
            name: name.as_ref(),
            ty,
            attributes,
            docs: "",
            span: *span,
        }
    }
}

impl<'a> From<&'a Field> for Wanted<'a> {
    fn from(field: &'a Field) -> Self {
        let Field {
            name,
            ty,
            attributes,
            docs,
            span,
            ..
        } = field;
        Self {
            name: name.as_ref(),
            ty,
            attributes,
            docs,
            span: *span,
        }
    }
}

impl<'a> Wanted<'a> {
    pub(super) fn helpers(&self, name: &'a str) -> impl Iterator<Item = &'a Attribute> + use<'a> {
        self.attributes
            .iter()
            .filter(move |attribute| attribute.path.as_ident() == Some(name))
    }
}

impl<'a> Catalog<'a> {
    /// Reads every parameter, so that all their faults are reported together.
    pub(super) fn inject_all(
        &mut self,
        item: ItemId,
        wanted: impl Iterator<Item = Wanted<'a>>,
    ) -> Option<Vec<Dependency>> {
        self.injected.insert(item);
        let read: Vec<_> = wanted
            .map(|wanted| self.inject(item, wanted, &self.context.resolve(item, wanted.ty)?))
            .collect();
        read.into_iter().collect()
    }

    pub(super) fn inject(
        &mut self,
        item: ItemId,
        wanted: Wanted<'a>,
        ty: &Type,
    ) -> Option<Dependency> {
        let context = self.context;
        let site = context.site(item, wanted.ty.span);
        let (name, parameter) = (
            wanted.name.map(|name| name.text.to_string()),
            site.with(wanted.span),
        );
        if wanted.helpers("setting").next().is_some() {
            self.refuse_qualifiers(item, wanted, "a setting is chosen by its key")?;
            let bean = self.add_single_setting(item, wanted, ty)?;
            return Some(Dependency {
                name,
                parameter,
                ..self.tied_to(bean, Access::Cloned, site)
            });
        }
        let (shape, access, target) = classify(ty);
        if let Type::Reference { .. } = target {
            let diagnostic = INVALID.error(&site, format!("`{}` cannot be injected", site.text()));
            return context.reject(diagnostic.help(
                "take `&T` or `Arc<T>`, and keep what changes in a `Mutex` inside the bean",
            ));
        }
        let is_field = matches!(context.program.item(item).kind, ItemKind::Struct(_));
        if access == Access::Borrowed && (is_field || site.text().starts_with("&'static")) {
            let diagnostic = INVALID.error(&site, "a borrowed bean cannot be kept");
            return context
                .reject(diagnostic.help("take `Arc<T>`: a borrow lasts only for the call"));
        }
        let mut qualifiers = Vec::new();
        for helper in wanted.helpers("qualifier") {
            if let Some(value) = &helper.value {
                let diagnostic =
                    arguments::INVALID.error(&site.with(value.span), "arguments go in parentheses");
                return context.reject(diagnostic.help("write `#[qualifier(\"…\")]`"));
            }
            let values = arguments::check(
                context,
                &site.with(helper.span),
                "qualifier",
                &[(&QUALIFIER).into()],
                &helper.arguments,
            )?;
            qualifiers.extend(values.texts("name").map(str::to_owned));
        }
        let ty = self.type_name(target, &site);
        Some(Dependency {
            name,
            taken_type: Some(site.clone()),
            site,
            parameter,
            is_written: true,
            ty,
            shape,
            access,
            qualifiers,
            fixed: false,
            within: self.within,
            is_installed: self.installation(item).is_some(),
            chosen: Vec::new(),
        })
    }

    pub(super) fn refuse_qualifiers(
        &self,
        item: ItemId,
        wanted: Wanted<'a>,
        reason: &str,
    ) -> Option<()> {
        let Some(helper) = wanted.helpers("qualifier").next() else {
            return Some(());
        };
        let diagnostic = MISPLACED.error(
            &self.context.site(item, helper.span),
            format!("`qualifier` does nothing here: {reason}"),
        );
        self.context.reject(diagnostic.help("remove it"))
    }

    /// A dependency on one particular bean.
    pub(super) fn tied_to(&self, bean: BeanId, access: Access, site: Site) -> Dependency {
        Dependency {
            name: None,
            parameter: site.clone(),
            is_written: false,
            taken_type: None,
            site,
            ty: self.model.beans[bean].ty().clone(),
            shape: Shape::Single,
            access,
            qualifiers: Vec::new(),
            fixed: true,
            within: None,
            is_installed: false,
            chosen: vec![Offer { bean, exposure: 0 }],
        }
    }

    /// How a method takes its bean, if it does. `code` reports a receiver that cannot be shared.
    pub(super) fn receiver(
        &self,
        method: ItemId,
        signature: &Signature,
        code: &Code,
    ) -> Option<Option<(Access, Site)>> {
        let Some(receiver) = &signature.receiver else {
            return Some(None);
        };
        let site = self.context.site(method, receiver.span);
        let access = match &receiver.kind {
            ReceiverKind::Shared => Some(Access::Borrowed),
            ReceiverKind::Typed(ty) => match classify(&self.context.resolve(method, ty)?) {
                (
                    Shape::Single,
                    access @ (Access::Shared | Access::Borrowed),
                    Type::Named { .. },
                ) => Some(access),
                _ => None,
            },
            _ => None,
        };
        match access {
            Some(access) => Some(Some((access, site))),
            None => self.context.reject(
                code.error(
                    &site,
                    format!(
                        "a bean is shared, so this method cannot take `{}`",
                        site.text()
                    ),
                )
                .help("take `&self` or `self: Arc<Self>`, and keep what changes in a `Mutex`"),
            ),
        }
    }

    pub(super) fn receiver_dependency(
        &self,
        method: ItemId,
        signature: &Signature,
        owner: BeanId,
        code: &Code,
    ) -> Option<Option<Dependency>> {
        Some(
            self.receiver(method, signature, code)?
                .map(|(access, site)| self.tied_to(owner, access, site)),
        )
    }
}

/// Splits a written type into its wrappers and the bean type inside.
pub(super) fn classify(ty: &Type) -> (Shape, Access, &Type) {
    if let Some([inner]) = known::standard(ty, "Option") {
        let (access, target) = access(inner);
        return (Shape::Optional, access, target);
    }
    let collection = match (known::standard(ty, "Vec"), known::standard(ty, "BTreeMap")) {
        (Some([element]), _) => Some((Shape::List, access(element))),
        (_, Some([key, value])) if known::standard(key, "String").is_some() => {
            Some((Shape::Map, access(value)))
        }
        _ => None,
    };
    match collection {
        Some((shape, (access @ (Access::Shared | Access::Lazy | Access::Provider), target))) => {
            (shape, access, target)
        }
        _ => {
            let (access, target) = access(ty);
            (Shape::Single, access, target)
        }
    }
}

fn access(ty: &Type) -> (Access, &Type) {
    if let Type::Reference {
        mutable: false,
        inner,
    } = ty
    {
        (Access::Borrowed, inner)
    } else if let Some(inner) = known::arc(ty) {
        (Access::Shared, inner)
    } else if let Some([inner]) = known::framework(ty, "Lazy") {
        (Access::Lazy, inner)
    } else if let Some([inner]) = known::framework(ty, "Provider") {
        (Access::Provider, inner)
    } else {
        (Access::Cloned, ty)
    }
}
