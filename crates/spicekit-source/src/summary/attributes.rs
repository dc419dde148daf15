//! Lowers attributes: doc comments become text, and `cfg` and `cfg_attr` become gates.

use proc_macro2::{TokenStream, TokenTree};
use smol_str::{SmolStr, format_smolstr};
use syn::Meta;
use syn::parse::{ParseStream, Parser};

use super::Lowerer;
use crate::syntax::{Attribute, Gate, Span};

impl Lowerer<'_> {
    /// The attributes and the doc comment.
    pub(super) fn attributes<'a>(
        self,
        written: impl IntoIterator<Item = &'a syn::Attribute>,
    ) -> (Vec<Attribute>, String) {
        let (mut attributes, mut lines) = (Vec::new(), Vec::new());
        for attribute in written {
            match &attribute.meta {
                Meta::NameValue(doc) if doc.path.is_ident("doc") => {
                    if let syn::Expr::Lit(syn::ExprLit {
                        lit: syn::Lit::Str(text),
                        ..
                    }) = &doc.value
                    {
                        let text = text.value().replace('\r', "");
                        lines.extend(
                            text.split('\n')
                                .map(|line| line.strip_prefix(' ').unwrap_or(line).to_owned()),
                        );
                    }
                }
                meta => {
                    let span = self
                        .span(attribute.pound_token.span)
                        .to(self.span(attribute.bracket_token.span.close()));
                    self.attribute(meta, span, None, &mut attributes);
                }
            }
        }
        (attributes, lines.join("\n"))
    }

    /// `condition` lists the predicates of the enclosing `cfg_attr`s, with commas between them.
    fn attribute(
        self,
        meta: &Meta,
        span: Span,
        condition: Option<&SmolStr>,
        attributes: &mut Vec<Attribute>,
    ) {
        let mut gate = condition.map_or(Gate::Always, |list| {
            Gate::When(format_smolstr!("all({list})"))
        });
        let (mut arguments, mut value) = (Vec::new(), None);
        match meta {
            Meta::List(list) if list.path.is_ident("cfg") => {
                let predicate = list.tokens.to_string();
                let predicate = predicate.trim_end_matches([',', ' ']);
                gate = Gate::Requires(match condition {
                    Some(condition) => format_smolstr!("any(not(all({condition})), {predicate})"),
                    None => predicate.into(),
                });
            }
            Meta::List(list) if list.path.is_ident("cfg_attr") => {
                // One that does not parse is left to rustc.
                let parse = |input: ParseStream<'_>| {
                    self.conditional_attributes(input, condition, attributes)
                };
                let _ = parse.parse2(list.tokens.clone());
                return;
            }
            Meta::List(list) => arguments = self.arguments(list.tokens.clone()),
            Meta::NameValue(pair) if pair.path.is_ident("doc") => return,
            Meta::NameValue(pair) => value = Some(self.parsed_expression(&pair.value)),
            Meta::Path(_) => {}
        }
        attributes.push(Attribute {
            path: self.path(meta.path()),
            arguments,
            value,
            span,
            gate,
        });
    }

    fn conditional_attributes(
        self,
        input: ParseStream<'_>,
        outer: Option<&SmolStr>,
        attributes: &mut Vec<Attribute>,
    ) -> syn::Result<()> {
        let mut predicate = TokenStream::new();
        while !input.peek(syn::Token![,]) {
            predicate.extend([input.parse::<TokenTree>()?]);
        }
        let condition = match outer {
            Some(outer) => format_smolstr!("{outer}, {predicate}"),
            None => format_smolstr!("{predicate}"),
        };
        while input.parse::<Option<syn::Token![,]>>()?.is_some() && !input.is_empty() {
            let start = self.span(input.span());
            let meta = input.parse()?;
            self.attribute(
                &meta,
                start.to(self.previous_span(input)),
                Some(&condition),
                attributes,
            );
        }
        Ok(())
    }
}
