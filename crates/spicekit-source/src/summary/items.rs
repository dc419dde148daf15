//! Lowers items.

use std::sync::Arc;

use smol_str::SmolStr;
use spicekit_lexical::TokenKind;

use super::{Contents, Detail, Lowerer, Node, StoredItem, buried};
use crate::syntax::{Expr, ExprKind, Impl, Item, ItemKind, Name, Span, Trait, Variant, Visibility};

/// What all items have, as syn holds it.
struct Header<'a> {
    attributes: &'a [syn::Attribute],
    visibility: Option<&'a syn::Visibility>,
    name: Option<&'a syn::Ident>,
    generics: Option<&'a syn::Generics>,
    keyword: proc_macro2::Span,
    end: proc_macro2::Span,
}

/// The [`Header`] of a syn item that has a name and generics.
macro_rules! header {
    ($item:ident, $visibility:expr, $keyword:ident, $end:expr) => {
        Header {
            attributes: &$item.attrs,
            visibility: $visibility,
            name: Some(&$item.ident),
            generics: Some(&$item.generics),
            keyword: $item.$keyword.span,
            end: $end,
        }
    };
}

impl<'a> Header<'a> {
    fn unnamed(
        attributes: &'a [syn::Attribute],
        visibility: Option<&'a syn::Visibility>,
        keyword: proc_macro2::Span,
        end: proc_macro2::Span,
    ) -> Self {
        Header {
            attributes,
            visibility,
            name: None,
            generics: None,
            keyword,
            end,
        }
    }
}

impl Lowerer<'_> {
    /// Finishes an item. `body` is the part of it in which attributes are not lowered.
    fn node(self, header: Header<'_>, kind: ItemKind, detail: Detail, body: Option<Span>) -> Node {
        let keyword = self.span(header.keyword);
        let name = header
            .name
            .filter(|name| *name != "_")
            .map(|name| self.name(name));
        let (attributes, docs) = self.attributes(
            header
                .attributes
                .iter()
                .filter(|attribute| kind != ItemKind::Module || is_outer(attribute)),
        );
        let start = header
            .visibility
            .and_then(|written| self.visibility_start(written));
        let item = Item {
            name: name.unwrap_or(Name {
                text: SmolStr::default(),
                span: keyword,
            }),
            kind,
            visibility: header
                .visibility
                .map_or(Visibility::Private, |written| self.visibility(written)),
            generics: header
                .generics
                .map(|generics| self.generics(generics))
                .unwrap_or_default(),
            attributes,
            docs,
            span: start
                .unwrap_or_else(|| self.first_qualifier(keyword))
                .to(self.span(header.end)),
        };
        let buried = body.map(|body| buried::attributes(self.outline, self.outline.indices(body)));
        Node {
            item: StoredItem::new(item, &detail),
            detail,
            buried: buried.unwrap_or_default(),
        }
    }

    pub(super) fn visibility_start(self, visibility: &syn::Visibility) -> Option<Span> {
        match visibility {
            syn::Visibility::Inherited => None,
            syn::Visibility::Public(keyword) => Some(self.span(keyword.span)),
            syn::Visibility::Restricted(restricted) => Some(self.span(restricted.pub_token.span)),
        }
    }

    /// The first of the words such as `async` or `extern "C"` before an item's keyword.
    fn first_qualifier(self, keyword: Span) -> Span {
        let keyword_index = self.outline.index_at(keyword.start);
        let qualifies = |&index: &usize| {
            matches!(
                self.outline.kind(index),
                Some(TokenKind::Identifier | TokenKind::String)
            )
        };
        (0..keyword_index)
            .rev()
            .take_while(qualifies)
            .last()
            .map_or(keyword, |first| self.outline.span(first))
    }

    pub(super) fn item(self, item: &syn::Item) -> Option<Node> {
        let simple = |header, kind| self.node(header, kind, Detail::None, None);
        Some(match item {
            syn::Item::Fn(it) => self.function(
                &it.attrs,
                Some(&it.vis),
                &it.sig,
                it.block.brace_token.span.join(),
            ),
            syn::Item::Struct(it) => {
                let end = match (&it.semi_token, &it.fields) {
                    (Some(semicolon), _) => semicolon.span,
                    (None, syn::Fields::Named(fields)) => fields.brace_token.span.close(),
                    (None, _) => it.ident.span(),
                };
                simple(
                    header!(it, Some(&it.vis), struct_token, end),
                    ItemKind::Struct(self.fields(&it.fields)),
                )
            }
            syn::Item::Enum(it) => {
                let variants: Vec<Variant> = it
                    .variants
                    .iter()
                    .map(|variant| self.variant(variant))
                    .collect();
                simple(
                    header!(it, Some(&it.vis), enum_token, it.brace_token.span.close()),
                    ItemKind::Enum(variants),
                )
            }
            syn::Item::Union(it) => simple(
                header!(
                    it,
                    Some(&it.vis),
                    union_token,
                    it.fields.brace_token.span.close()
                ),
                ItemKind::Union,
            ),
            syn::Item::Type(it) => simple(
                header!(it, Some(&it.vis), type_token, it.semi_token.span),
                ItemKind::Alias(self.ty(&it.ty)),
            ),
            syn::Item::Const(it) => self.constant(
                header!(it, Some(&it.vis), const_token, it.semi_token.span),
                &it.ty,
                Some(&it.expr),
            ),
            syn::Item::Static(it) => {
                let header = Header {
                    name: Some(&it.ident),
                    ..Header::unnamed(
                        &it.attrs,
                        Some(&it.vis),
                        it.static_token.span,
                        it.semi_token.span,
                    )
                };
                self.node(
                    header,
                    ItemKind::Static,
                    Detail::None,
                    Some(
                        self.span(it.eq_token.span)
                            .to(self.span(it.semi_token.span)),
                    ),
                )
            }
            syn::Item::Trait(it) => {
                let kind = ItemKind::Trait(Trait {
                    supertraits: self.traits(&it.supertraits),
                });
                let members = it
                    .items
                    .iter()
                    .filter_map(|member| self.trait_member(member))
                    .collect();
                self.node(
                    header!(it, Some(&it.vis), trait_token, it.brace_token.span.close()),
                    kind,
                    Detail::Members(members),
                    None,
                )
            }
            syn::Item::Impl(it) => {
                let header = Header {
                    generics: Some(&it.generics),
                    ..Header::unnamed(
                        &it.attrs,
                        None,
                        it.impl_token.span,
                        it.brace_token.span.close(),
                    )
                };
                let kind = ItemKind::Impl(Impl {
                    self_type: self.ty(&it.self_ty),
                    trait_path: it.trait_.as_ref().map(|(path, _)| self.path(path)),
                });
                let members = it
                    .items
                    .iter()
                    .filter_map(|member| self.impl_member(member))
                    .collect();
                self.node(header, kind, Detail::Members(members), None)
            }
            syn::Item::Mod(it) => self.module(it),
            syn::Item::Use(it) => {
                let mut imports = Vec::new();
                self.imports(
                    &it.tree,
                    it.leading_colon.is_some(),
                    &mut Vec::new(),
                    &mut imports,
                );
                self.node(
                    Header::unnamed(
                        &it.attrs,
                        Some(&it.vis),
                        it.use_token.span,
                        it.semi_token.span,
                    ),
                    ItemKind::Other,
                    Detail::Use(imports),
                    None,
                )
            }
            syn::Item::ExternCrate(it) => {
                let name = Some(it.rename.as_ref().map_or(&it.ident, |(_, name)| name));
                let header = Header {
                    name,
                    ..Header::unnamed(
                        &it.attrs,
                        Some(&it.vis),
                        it.extern_token.span,
                        it.semi_token.span,
                    )
                };
                self.node(
                    header,
                    ItemKind::Other,
                    Detail::ExternCrate(self.name(&it.ident).text),
                    None,
                )
            }
            syn::Item::ForeignMod(it) => {
                let header = Header::unnamed(
                    &it.attrs,
                    None,
                    it.abi.extern_token.span,
                    it.brace_token.span.close(),
                );
                self.node(
                    header,
                    ItemKind::Other,
                    Detail::None,
                    Some(self.span(it.brace_token.span.join())),
                )
            }
            syn::Item::Macro(it) => self.macro_item(&it.attrs, it.ident.as_ref(), &it.mac, true),
            _ => return None,
        })
    }

    fn impl_member(self, member: &syn::ImplItem) -> Option<Node> {
        Some(match member {
            syn::ImplItem::Fn(it) => self.function(
                &it.attrs,
                Some(&it.vis),
                &it.sig,
                it.block.brace_token.span.join(),
            ),
            syn::ImplItem::Const(it) => self.constant(
                header!(it, Some(&it.vis), const_token, it.semi_token.span),
                &it.ty,
                Some(&it.expr),
            ),
            syn::ImplItem::Type(it) => self.node(
                header!(it, Some(&it.vis), type_token, it.semi_token.span),
                ItemKind::Alias(self.ty(&it.ty)),
                Detail::None,
                None,
            ),
            syn::ImplItem::Macro(it) => self.macro_item(&it.attrs, None, &it.mac, false),
            _ => return None,
        })
    }

    fn trait_member(self, member: &syn::TraitItem) -> Option<Node> {
        Some(match member {
            syn::TraitItem::Fn(it) => {
                let body = it
                    .default
                    .as_ref()
                    .map(|block| block.brace_token.span.join());
                self.function(
                    &it.attrs,
                    None,
                    &it.sig,
                    body.or(it.semi_token.as_ref().map(|semicolon| semicolon.span))?,
                )
            }
            syn::TraitItem::Const(it) => self.constant(
                header!(it, None, const_token, it.semi_token.span),
                &it.ty,
                it.default.as_ref().map(|(_, value)| value),
            ),
            syn::TraitItem::Type(it) => self.node(
                header!(it, None, type_token, it.semi_token.span),
                ItemKind::AssociatedType,
                Detail::None,
                None,
            ),
            syn::TraitItem::Macro(it) => self.macro_item(&it.attrs, None, &it.mac, false),
            _ => return None,
        })
    }

    fn function(
        self,
        attributes: &[syn::Attribute],
        visibility: Option<&syn::Visibility>,
        signature: &syn::Signature,
        body: proc_macro2::Span,
    ) -> Node {
        let header = Header {
            attributes,
            visibility,
            name: Some(&signature.ident),
            generics: Some(&signature.generics),
            keyword: signature.fn_token.span,
            end: body,
        };
        self.node(
            header,
            ItemKind::Function(self.signature(signature)),
            Detail::None,
            Some(self.span(body)),
        )
    }

    fn constant(self, header: Header<'_>, ty: &syn::Type, value: Option<&syn::Expr>) -> Node {
        let value = value.map_or(
            Expr {
                kind: ExprKind::Other,
                span: self.span(header.end),
            },
            |value| self.initializer(value),
        );
        let body = Some(value.span);
        self.node(
            header,
            ItemKind::Const {
                ty: self.ty(ty),
                value,
            },
            Detail::None,
            body,
        )
    }

    fn module(self, module: &syn::ItemMod) -> Node {
        let mut end = module
            .semi
            .as_ref()
            .map_or(module.ident.span(), |semicolon| semicolon.span);
        let mut detail = Detail::None;
        if let Some((braces, items)) = &module.content {
            end = braces.span.close();
            let (attributes, docs) =
                self.attributes(module.attrs.iter().filter(|attribute| !is_outer(attribute)));
            let nodes = items.iter().filter_map(|item| self.item(item)).collect();
            detail = Detail::InlineModule(Arc::new(Contents {
                attributes,
                docs,
                nodes,
            }));
        }
        let header = Header {
            name: Some(&module.ident),
            ..Header::unnamed(&module.attrs, Some(&module.vis), module.mod_token.span, end)
        };
        self.node(header, ItemKind::Module, detail, None)
    }

    fn macro_item(
        self,
        attributes: &[syn::Attribute],
        name: Option<&syn::Ident>,
        call: &syn::Macro,
        in_module: bool,
    ) -> Node {
        let delimiters = call.delimiter.span();
        let body = Span {
            start: self.span(delimiters.open()).end,
            end: self.span(delimiters.close()).start,
        };
        let path = self.path(&call.path);
        let path_span = path.span;
        let header = Header {
            name,
            ..Header::unnamed(attributes, None, call.bang_token.span, delimiters.close())
        };
        let mut node = if name.is_some() {
            self.node(
                header,
                ItemKind::Other,
                Detail::MacroRules(Arc::new(self.macro_shape(call.tokens.clone()))),
                Some(body),
            )
        } else {
            let detail = if in_module {
                Detail::MacroCall(Box::new(self.macro_input(&path, call.tokens.clone(), body)))
            } else {
                Detail::None
            };
            self.node(
                header,
                ItemKind::MacroCall {
                    path,
                    arguments: self.arguments(call.tokens.clone()),
                    body,
                },
                detail,
                Some(body),
            )
        };
        let mut item = Item::clone(&node.item);
        item.span.start = path_span.start;
        if name.is_none() {
            item.name.span = path_span;
        }
        node.item = StoredItem::new(item, &node.detail);
        node
    }
}

fn is_outer(attribute: &syn::Attribute) -> bool {
    matches!(attribute.style, syn::AttrStyle::Outer)
}
