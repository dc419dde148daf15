//! Lowers paths, types and generic parameters.

use smol_str::SmolStr;
use syn::spanned::Spanned;

use super::Lowerer;
use crate::syntax::{
    GenericArgument, GenericKind, GenericParameter, Generics, Name, Path, Segment, Span,
    TypeSyntax, TypeSyntaxKind, Visibility,
};

impl Lowerer<'_> {
    pub(super) fn path(self, path: &syn::Path) -> Path {
        let (segments, mut span) = self.segments(&path.segments);
        if let Some(colons) = &path.leading_colon {
            span = self.span(colons.spans[0]).to(span);
        }
        Path {
            global: path.leading_colon.is_some(),
            segments,
            span,
        }
    }

    fn segments<'a>(
        self,
        written: impl IntoIterator<Item = &'a syn::PathSegment>,
    ) -> (Vec<Segment>, Span) {
        let (mut segments, mut end) = (Vec::new(), Span::default());
        for segment in written {
            let name = self.name(&segment.ident);
            end = name.span;
            let arguments = match &segment.arguments {
                syn::PathArguments::None => Vec::new(),
                syn::PathArguments::AngleBracketed(list) => {
                    end = self.span(list.gt_token.span);
                    list.args
                        .iter()
                        .map(|argument| self.generic_argument(argument))
                        .collect()
                }
                syn::PathArguments::Parenthesized(signature) => {
                    let inputs = signature
                        .inputs
                        .iter()
                        .map(|input| self.ty(&input.ty))
                        .collect();
                    let output = self.output(&signature.output);
                    end = output
                        .as_ref()
                        .map_or(self.span(signature.paren_token.span.close()), |output| {
                            output.span
                        });
                    vec![GenericArgument::Signature { inputs, output }]
                }
            };
            segments.push(Segment { name, arguments });
        }
        let span = segments
            .first()
            .map_or(end, |first| first.name.span.to(end));
        (segments, span)
    }

    fn lifetime(self, lifetime: &syn::Lifetime) -> Name {
        let span = self
            .span(lifetime.apostrophe)
            .to(self.span(lifetime.ident.span()));
        Name {
            text: lifetime.to_string().into(),
            span,
        }
    }

    fn generic_argument(self, argument: &syn::GenericArgument) -> GenericArgument {
        match argument {
            syn::GenericArgument::Lifetime(lifetime) => {
                GenericArgument::Lifetime(self.lifetime(lifetime))
            }
            syn::GenericArgument::Type(ty) => GenericArgument::Type(self.ty(ty)),
            syn::GenericArgument::Const(value) => {
                GenericArgument::Const(self.parsed_expression(value))
            }
            syn::GenericArgument::AssocType(binding) => GenericArgument::Binding {
                name: self.name(&binding.ident),
                ty: self.ty(&binding.ty),
            },
            other => GenericArgument::Other(self.span(other.span())),
        }
    }

    pub(super) fn output(self, output: &syn::ReturnType) -> Option<TypeSyntax> {
        match output {
            syn::ReturnType::Default => None,
            syn::ReturnType::Type(_, ty) => Some(self.ty(ty)),
        }
    }

    pub(super) fn traits<'a>(
        self,
        bounds: impl IntoIterator<Item = &'a syn::TypeParamBound>,
    ) -> Vec<Path> {
        let path = |bound: &syn::TypeParamBound| match bound {
            syn::TypeParamBound::Trait(bound) if bound.maybe.is_none() => {
                Some(self.path(&bound.path))
            }
            _ => None,
        };
        bounds.into_iter().filter_map(path).collect()
    }

    pub(super) fn ty(self, ty: &syn::Type) -> TypeSyntax {
        let boxed = |ty| Box::new(self.ty(ty));
        let kind = match ty {
            syn::Type::Path(syn::TypePath { qself: None, path, .. }) => return self.path(path).into(),
            syn::Type::Path(syn::TypePath { qself: Some(base), path, .. }) => {
                let (segments, span) = self.segments(path.segments.iter().take(base.position));
                let trait_path = Path { global: path.leading_colon.is_some(), segments, span };
                TypeSyntaxKind::Projection {
                    base: boxed(&base.ty),
                    trait_path: (base.position > 0).then(|| Box::new(trait_path)),
                    segments: self.segments(path.segments.iter().skip(base.position)).0,
                }
            }
            syn::Type::Paren(inner) => return TypeSyntax { span: self.span(inner.paren_token.span.join()), ..self.ty(&inner.elem) },
            syn::Type::Reference(reference) => {
                let inner = boxed(&reference.elem);
                let span = self.span(reference.and_token.span).to(inner.span);
                let lifetime = reference.lifetime.as_ref().map(|lifetime| self.lifetime(lifetime).text);
                return TypeSyntax { kind: TypeSyntaxKind::Reference { mutable: reference.mutability.is_some(), inner, lifetime }, span };
            }
            syn::Type::Ptr(pointer) => TypeSyntaxKind::Pointer { mutable: matches!(pointer.mutability, syn::PointerMutability::Mut(_)), inner: boxed(&pointer.elem) },
            syn::Type::Tuple(tuple) => {
                let kind = TypeSyntaxKind::Tuple(tuple.elems.iter().map(|element| self.ty(element)).collect());
                return TypeSyntax { kind, span: self.span(tuple.paren_token.span.join()) };
            }
            syn::Type::Slice(slice) => TypeSyntaxKind::Slice(boxed(&slice.elem)),
            syn::Type::Array(array) => TypeSyntaxKind::Array { element: boxed(&array.elem), length: Box::new(self.parsed_expression(&array.len)) },
            syn::Type::TraitObject(object) => TypeSyntaxKind::Dyn {
                bounds: self.traits(&object.bounds),
                lifetime: object.bounds.iter().find_map(|bound| match bound {
                    syn::TypeParamBound::Lifetime(lifetime) => Some(self.lifetime(lifetime).text),
                    _ => None,
                }),
                higher_ranked: object.bounds.iter().any(|bound| matches!(bound, syn::TypeParamBound::Trait(bound) if bound.lifetimes.is_some())),
            },
            syn::Type::ImplTrait(opaque) => TypeSyntaxKind::ImplTrait(self.traits(&opaque.bounds)),
            syn::Type::FnPtr(function) if function.variadic.is_none() => TypeSyntaxKind::Function {
                qualifiers: qualifiers(function),
                inputs: function.inputs.iter().map(|input| self.ty(&input.ty)).collect(),
                output: self.output(&function.output).map(Box::new),
            },
            syn::Type::Never(_) => TypeSyntaxKind::Never,
            syn::Type::Infer(_) => TypeSyntaxKind::Infer,
            syn::Type::Macro(call) => TypeSyntaxKind::Macro(self.path(&call.mac.path)),
            _ => TypeSyntaxKind::Other,
        };
        TypeSyntax {
            kind,
            span: self.span(ty.span()),
        }
    }

    pub(super) fn generics(self, generics: &syn::Generics) -> Generics {
        let parameter = |parameter: &syn::GenericParam| {
            let (name, kind, default, attributes) = match parameter {
                syn::GenericParam::Lifetime(it) => (
                    self.lifetime(&it.lifetime),
                    GenericKind::Lifetime,
                    None,
                    &it.attrs,
                ),
                syn::GenericParam::Type(it) => {
                    let default = it
                        .default
                        .as_ref()
                        .map(|(_, ty)| GenericArgument::Type(self.ty(ty)));
                    (self.name(&it.ident), GenericKind::Type, default, &it.attrs)
                }
                syn::GenericParam::Const(it) => {
                    let default = it
                        .default
                        .as_ref()
                        .map(|(_, value)| GenericArgument::Const(self.parsed_expression(value)));
                    (self.name(&it.ident), GenericKind::Const, default, &it.attrs)
                }
            };
            GenericParameter {
                name,
                kind,
                default,
                attributes: self.attributes(attributes).0,
            }
        };
        let mut predicates = generics
            .where_clause
            .iter()
            .flat_map(|clause| &clause.predicates);
        let requires_sized_self = predicates.any(|predicate| match predicate {
            syn::WherePredicate::Type(it) => {
                matches!(&it.bounded_ty, syn::Type::Path(ty) if ty.path.is_ident("Self"))
                    && self
                        .traits(&it.bounds)
                        .iter()
                        .any(|bound| bound.last_name() == "Sized")
            }
            _ => false,
        });
        Generics {
            parameters: generics.params.iter().map(parameter).collect(),
            requires_sized_self,
        }
    }

    pub(super) fn visibility(self, visibility: &syn::Visibility) -> Visibility {
        match visibility {
            syn::Visibility::Inherited => Visibility::Private,
            syn::Visibility::Public(_) => Visibility::Public,
            syn::Visibility::Restricted(restricted) => {
                Visibility::Restricted(self.path(&restricted.path))
            }
        }
    }
}

fn qualifiers(function: &syn::TypeFnPtr) -> SmolStr {
    let safety = if function.unsafety.is_some() {
        "unsafe "
    } else {
        ""
    };
    let abi = function
        .abi
        .as_ref()
        .map(|abi| abi.name.as_ref().map_or("C".to_owned(), syn::LitStr::value));
    match abi {
        Some(abi) if abi != "Rust" => format!("{safety}extern {abi:?} ").into(),
        _ => safety.into(),
    }
}
