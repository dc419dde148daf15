//! Tells a handler's parameters apart: what comes from the graph, and what from the request.

use spicekit_source::{
    ItemId, Type,
    syntax::{GenericArgument, Parameter, Signature, TypeSyntax, TypeSyntaxKind},
};

use super::{
    Catalog,
    injection::{Wanted, classify},
    providers::default_name,
    routes::SIGNATURE,
};
use crate::{
    known,
    model::{Access, RouteArgument},
    site::Site,
};

/// axum's handlers take 16 arguments, and the request's scope may need one.
const MAX_EXTRACTORS: usize = 15;

pub(super) const EXTRACTOR_TRAITS: &[&str] = &[
    "FromRequest",
    "FromRequestParts",
    "OptionalFromRequest",
    "OptionalFromRequestParts",
];
/// Spicekit's types that are beans, which are injected by value.
const HANDLES: [&str; 7] = [
    "Address",
    "Background",
    "Cache",
    "Installed",
    "Publisher",
    "Stack",
    "Transactions",
];

#[derive(Default)]
pub(super) struct Parameters<'a> {
    pub(super) arguments: Vec<RouteArgument>,
    pub(super) extractors: Vec<Extractor<'a>>,
}

/// A parameter that comes from the request.
pub(super) struct Extractor<'a> {
    pub(super) parameter: &'a Parameter,
    /// Its type, without an `Option` or a `Result` around it.
    pub(super) ty: Type,
    pub(super) site: Site,
}

impl<'a> Catalog<'a> {
    pub(super) fn read_parameters(
        &mut self,
        item: ItemId,
        signature: &'a Signature,
    ) -> Option<Parameters<'a>> {
        let context = self.context;
        let mut read = Parameters::default();
        let arguments: Vec<_> = signature
            .parameters
            .iter()
            .map(|parameter| self.route_argument(item, parameter, &mut read.extractors))
            .collect();
        read.arguments = arguments.into_iter().collect::<Option<_>>()?;
        if read.extractors.len() > MAX_EXTRACTORS {
            let diagnostic = SIGNATURE.error(
                &context.name_site(item),
                format!("a handler takes at most {MAX_EXTRACTORS} extractors"),
            );
            return context.reject(diagnostic.help("group some of them in a tuple"));
        }
        let mut readers = read
            .extractors
            .iter()
            .filter(|extractor| self.reads_body(&extractor.ty));
        if let (Some(first), Some(second)) = (readers.next(), readers.next()) {
            return context.reject(
                SIGNATURE
                    .error(&second.site, "a request's body can be read only once")
                    .related(&first.site, "this reads it too")
                    .help("keep one of the two; a setting needs `#[setting(key = \"…\")]`, and a path parameter `Path<T>`"),
            );
        }
        Some(read)
    }

    fn route_argument(
        &mut self,
        item: ItemId,
        parameter: &'a Parameter,
        extractors: &mut Vec<Extractor<'a>>,
    ) -> Option<RouteArgument> {
        let wanted = Wanted::from(parameter);
        let ty = self.context.resolve(item, wanted.ty)?;
        if let Type::Reference {
            mutable: true,
            inner,
        } = &ty
        {
            return self.transaction_argument(item, wanted, inner);
        }
        if known::framework(&ty, "RequestScope").is_some() {
            return self
                .refuse_qualifiers(item, wanted, "this is not a bean")
                .map(|()| RouteArgument::Scope);
        }
        if let Some([state]) =
            known::foreign(&ty, "axum", "State").filter(|_| !self.is_part_of_a_state(&ty))
        {
            let wanted = Wanted {
                name: parameter.bindings.first(),
                ..wanted
            };
            let mut dependency = self.inject(item, wanted, state)?;
            // An alias can hide the state's type.
            dependency.taken_type = sole_argument(wanted.ty)
                .filter(|argument| self.context.resolve(item, argument).as_ref() == Some(state))
                .map(|argument| dependency.site.with(argument.span));
            return Some(RouteArgument::State(dependency.into()));
        }
        // No extractor is an `Arc`, a reference or a handle, and none carries a helper.
        let has_helper = wanted
            .helpers("qualifier")
            .chain(wanted.helpers("setting"))
            .next()
            .is_some();
        if has_helper || classify(&ty).1 != Access::Cloned || self.is_bean_by_value(&ty) {
            return Some(RouteArgument::Bean(self.inject(item, wanted, &ty)?.into()));
        }
        let name = match &parameter.bindings[..] {
            [only] => only.text.to_string(),
            _ => default_name(&ty),
        };
        let inner = known::standard(&ty, "Option")
            .and_then(<[Type]>::first)
            .unwrap_or(known::peel_result(&ty).0);
        let extractor = Extractor {
            parameter,
            ty: inner.clone(),
            site: self.context.site(item, wanted.ty.span),
        };
        let (reads_body, validation) = (self.reads_body(inner), self.validation(&ty, &extractor));
        extractors.push(extractor);
        Some(RouteArgument::Extractor {
            name,
            reads_body,
            validated: validation.validated,
            skips_rules: validation.skips_rules,
            key_part: None,
        })
    }

    fn reads_body(&self, ty: &Type) -> bool {
        if let Some([inner]) = known::framework(ty, "Valid") {
            return self.reads_body(inner);
        }
        let Type::Named { definition, .. } = ty else {
            return false;
        };
        match is_built_in(ty) {
            true => matches!(
                definition.name(),
                "Json"
                    | "Form"
                    | "RawForm"
                    | "Multipart"
                    | "String"
                    | "Bytes"
                    | "BytesMut"
                    | "Body"
                    | "Request"
            ),
            false => {
                self.has_impl_named(ty, &["FromRequest"])
                    && !self.has_impl_named(ty, &["FromRequestParts"])
            }
        }
    }

    /// Whether a parameter that is taken by value means a bean. What could be an extractor never does.
    fn is_bean_by_value(&self, ty: &Type) -> bool {
        let (_, _, target) = classify(ty);
        HANDLES
            .iter()
            .any(|name| known::framework(target, name).is_some())
            || self.by_type.contains_key(target)
                && !is_built_in(target)
                && !self.has_impl_named(target, EXTRACTOR_TRAITS)
    }
}

/// What Spicekit's or axum's extractor of this name holds.
pub(super) fn payload<'t>(ty: &'t Type, name: &str) -> Option<&'t Type> {
    known::framework(ty, name)
        .or(known::foreign(ty, "axum", name))?
        .first()
}

/// Whether a type is the standard library's, Spicekit's, or that of axum or the crates under it.
pub(super) fn is_built_in(ty: &Type) -> bool {
    known::head(ty)
        .and_then(|definition| definition.package())
        .is_none_or(|package| {
            package.framework
                || matches!(
                    package.name.as_str(),
                    "axum" | "axum-core" | "bytes" | "http"
                )
        })
}

/// The `T` of a type that is written as `Name<T>`.
fn sole_argument(ty: &TypeSyntax) -> Option<&TypeSyntax> {
    let TypeSyntaxKind::Path(path) = &ty.kind else {
        return None;
    };
    match &path.segments.last()?.arguments[..] {
        [GenericArgument::Type(argument)] => Some(argument),
        _ => None,
    }
}
