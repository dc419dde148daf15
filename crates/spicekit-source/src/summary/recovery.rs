//! Reads a run of items, and goes on after one that does not parse.

use super::{Detail, Lowerer, Node, StoredItem};
use crate::syntax::{Generics, Item, ItemKind, Visibility};
use proc_macro2::{Delimiter, TokenTree};
use syn::parse::ParseStream;
use syn::parse::discouraged::Speculative;

impl Lowerer<'_> {
    /// Reads items to the end of `input`. One that does not parse is skipped, and adds an error.
    pub(super) fn nodes(
        self,
        input: ParseStream<'_>,
        errors: &mut Vec<syn::Error>,
    ) -> syn::Result<Vec<Node>> {
        let mut nodes = Vec::new();
        while !input.is_empty() {
            let attempt = input.fork();
            match attempt.parse() {
                Ok(item) => {
                    input.advance_to(&attempt);
                    nodes.extend(self.item(&item));
                }
                Err(error) => {
                    errors.push(error);
                    nodes.extend(self.skip_item(input)?);
                }
            }
        }
        Ok(nodes)
    }

    fn skip_item(self, input: ParseStream<'_>) -> syn::Result<Option<Node>> {
        let (mut name, mut visibility, mut follows_keyword) = (None, Visibility::Private, false);
        while !input.is_empty() {
            if name.is_none()
                && input.peek(syn::Token![pub])
                && let Ok(written) = input.fork().parse()
            {
                visibility = self.visibility(&written);
            }
            match input.parse()? {
                TokenTree::Ident(word) if follows_keyword => name = name.or(Some(self.name(&word))),
                TokenTree::Ident(word) => {
                    follows_keyword = super::macros::declares_type(&word);
                    continue;
                }
                TokenTree::Punct(mark) if mark.as_char() == ';' => break,
                TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => break,
                _ => {}
            }
            follows_keyword = false;
        }
        Ok(name.map(|name| {
            let item = Item {
                span: name.span,
                name,
                kind: ItemKind::Other,
                visibility,
                generics: Generics::default(),
                attributes: Vec::new(),
                docs: String::new(),
            };
            Node {
                item: StoredItem::new(item, &Detail::Unparsed),
                detail: Detail::Unparsed,
                buried: Vec::new(),
            }
        }))
    }
}
