//! Lowers the parts of items: signatures, fields and variants.

use syn::spanned::Spanned;

use super::Lowerer;
use crate::syntax::{
    Field, FieldStyle, Fields, Name, Parameter, Receiver, ReceiverKind, Signature, Variant,
};

impl Lowerer<'_> {
    pub(super) fn signature(self, signature: &syn::Signature) -> Signature {
        let (mut receiver, mut parameters) = (None, Vec::new());
        for input in &signature.inputs {
            match input {
                syn::FnArg::Receiver(written) => receiver = Some(self.receiver(written)),
                syn::FnArg::Typed(written) => parameters.push(self.parameter(written)),
            }
        }
        Signature {
            is_async: signature.asyncness.is_some(),
            is_unsafe: matches!(signature.safety, syn::Safety::Unsafe(_)),
            receiver,
            parameters,
            output: self.output(&signature.output),
        }
    }

    fn receiver(self, receiver: &syn::Receiver) -> Receiver {
        let mut span = self.span(receiver.self_token.span);
        if let Some(keyword) = &receiver.mutability {
            span = self.span(keyword.span).to(span);
        }
        let kind = match &receiver.kind {
            syn::ReceiverKind::Reference(ampersand, _, mutable) => {
                span = self.span(ampersand.span).to(span);
                if mutable.is_some() {
                    ReceiverKind::Mutable
                } else {
                    ReceiverKind::Shared
                }
            }
            syn::ReceiverKind::Typed(_, ty) => {
                let ty = self.ty(ty);
                span = span.to(ty.span);
                ReceiverKind::Typed(ty)
            }
            _ => ReceiverKind::Value,
        };
        Receiver { kind, span }
    }

    fn parameter(self, parameter: &syn::PatType) -> Parameter {
        let mut bindings = Vec::new();
        self.bindings(&parameter.pat, &mut bindings);
        let ty = self.ty(&parameter.ty);
        let is_one_name = matches!(&*parameter.pat, syn::Pat::Ident(it) if it.subpat.is_none());
        Parameter {
            name: bindings.first().filter(|_| is_one_name).cloned(),
            bindings,
            span: self.span(parameter.pat.span()).to(ty.span),
            ty,
            attributes: self.attributes(&parameter.attrs).0,
        }
    }

    fn bindings(self, pattern: &syn::Pat, names: &mut Vec<Name>) {
        let inner: Vec<&syn::Pat> = match pattern {
            syn::Pat::Ident(it) => {
                names.push(self.name(&it.ident));
                it.subpat.iter().map(|(_, pattern)| &**pattern).collect()
            }
            syn::Pat::Or(it) => it.cases.iter().take(1).collect(),
            syn::Pat::Paren(it) => vec![&it.pat],
            syn::Pat::Reference(it) => vec![&it.pat],
            syn::Pat::Slice(it) => it.elems.iter().collect(),
            syn::Pat::Struct(it) => it.fields.iter().map(|field| &*field.pat).collect(),
            syn::Pat::Tuple(it) => it.elems.iter().collect(),
            syn::Pat::TupleStruct(it) => it.elems.iter().collect(),
            _ => Vec::new(),
        };
        inner
            .into_iter()
            .for_each(|pattern| self.bindings(pattern, names));
    }

    pub(super) fn fields(self, fields: &syn::Fields) -> Fields {
        let style = match fields {
            syn::Fields::Named(_) => FieldStyle::Named,
            syn::Fields::Unnamed(_) => FieldStyle::Tuple,
            syn::Fields::Unit => FieldStyle::Unit,
        };
        Fields {
            style,
            fields: fields.iter().map(|field| self.field(field)).collect(),
        }
    }

    fn field(self, field: &syn::Field) -> Field {
        let name = field.ident.as_ref().map(|name| self.name(name));
        let ty = self.ty(&field.ty);
        let (attributes, docs) = self.attributes(&field.attrs);
        let start = self
            .visibility_start(&field.vis)
            .or(name.as_ref().map(|name| name.span));
        Field {
            name,
            span: start.unwrap_or(ty.span).to(ty.span),
            ty,
            visibility: self.visibility(&field.vis),
            attributes,
            docs,
        }
    }

    pub(super) fn variant(self, variant: &syn::Variant) -> Variant {
        let name = self.name(&variant.ident);
        let end = match &variant.fields {
            syn::Fields::Named(fields) => self.span(fields.brace_token.span.close()),
            syn::Fields::Unnamed(fields) => self.span(fields.paren_token.span.close()),
            syn::Fields::Unit => name.span,
        };
        let (attributes, docs) = self.attributes(&variant.attrs);
        Variant {
            span: name.span.to(end),
            name,
            fields: self.fields(&variant.fields),
            attributes,
            docs,
        }
    }
}
