//! Reads the literal data in attribute arguments, macro input and initializers.
//!
//! This is not Rust's expression grammar: a path takes generic arguments without a turbofish, a
//! keyword can be assigned to, and whatever does not fit is skipped up to the next comma.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::discouraged::{AnyDelimiter, Speculative};
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Ident, Lit, Token, token};

use super::{Lowerer, depth};
use crate::syntax::{Expr, ExprKind, Name, Path, Segment, Span};

/// Longer initializers are tables of data, which nothing decodes.
const INITIALIZER_SIZE_LIMIT: u32 = 256 << 10;

impl Lowerer<'_> {
    pub(super) fn previous_span(self, input: ParseStream<'_>) -> Span {
        self.span(input.cursor().prev_span())
    }

    pub(super) fn arguments(self, tokens: TokenStream) -> Vec<Expr> {
        let parse = |input: ParseStream<'_>| self.list(input);
        parse
            .parse2(tokens)
            .map(|(list, _)| list)
            .unwrap_or_default()
    }

    /// Reads the hidden initializer that `placeholder` stands for.
    pub(super) fn initializer(self, placeholder: &syn::Expr) -> Expr {
        let visible = self.parsed_expression(placeholder);
        let Some(run) = self
            .outline
            .hidden_at(self.outline.index_at(visible.span.start))
        else {
            return visible;
        };
        let span = self
            .outline
            .span(run.start)
            .to(self.outline.span(run.end - 1));
        let mut kind = ExprKind::Other;
        if span.end - span.start <= INITIALIZER_SIZE_LIMIT && depth::is_shallow(self.outline, run) {
            let parse = |input: ParseStream<'_>| {
                Lowerer {
                    base: Some(span.start),
                    ..self
                }
                .expression(input)
            };
            kind = parse
                .parse_str(&self.outline.text[span.range()])
                .map_or(kind, |expression| expression.kind);
        }
        Expr { kind, span }
    }

    /// Lowers an expression that syn has parsed: an array length, a const argument, a value.
    pub(super) fn parsed_expression(self, expression: &syn::Expr) -> Expr {
        let kind = match expression {
            syn::Expr::Lit(literal) => {
                return Expr {
                    kind: literal_kind(&literal.lit),
                    span: self.span(literal.lit.span()),
                };
            }
            syn::Expr::Path(path) if path.qself.is_none() => ExprKind::Path(self.path(&path.path)),
            syn::Expr::Paren(inner) => self.parsed_expression(&inner.expr).kind,
            syn::Expr::Block(block) => match block.block.stmts.as_slice() {
                [syn::Stmt::Expr(only, None)] => self.parsed_expression(only).kind,
                _ => ExprKind::Other,
            },
            syn::Expr::Unary(unary) if matches!(unary.op, syn::UnOp::Neg(_)) => {
                match self.parsed_expression(&unary.expr).kind {
                    ExprKind::Integer(value) => value
                        .checked_neg()
                        .map_or(ExprKind::Other, ExprKind::Integer),
                    _ => ExprKind::Other,
                }
            }
            syn::Expr::Macro(call) => ExprKind::Macro {
                path: self.path(&call.mac.path),
                arguments: self.arguments(call.mac.tokens.clone()),
            },
            _ => ExprKind::Other,
        };
        Expr {
            kind,
            span: self.span(expression.span()),
        }
    }

    /// The elements, and whether there was a comma.
    fn list(self, input: ParseStream<'_>) -> syn::Result<(Vec<Expr>, bool)> {
        let (mut elements, mut has_comma) = (Vec::new(), false);
        while !input.is_empty() {
            elements.push(self.element(input)?);
            has_comma |= input.parse::<Option<Token![,]>>()?.is_some();
        }
        Ok((elements, has_comma))
    }

    /// Reads up to the next comma.
    fn element(self, input: ParseStream<'_>) -> syn::Result<Expr> {
        let at_end = |input: ParseStream<'_>| input.is_empty() || input.peek(Token![,]);
        let mut span = self.span(input.span());
        let attempt = input.fork();
        if let Ok(expression) = self.expression(&attempt) {
            input.advance_to(&attempt);
            if at_end(input) {
                return Ok(expression);
            }
        }
        while !at_end(input) {
            span = span.to(self.span(input.parse::<TokenTree>()?.span()));
        }
        Ok(Expr {
            kind: ExprKind::Other,
            span,
        })
    }

    fn expression(self, input: ParseStream<'_>) -> syn::Result<Expr> {
        let start = self.span(input.span());
        while input.parse::<Option<Token![&]>>()?.is_some() {}
        let kind = if input.peek(Ident::peek_any)
            && input.peek2(Token![=])
            && !input.peek2(Token![==])
            && !input.peek2(Token![=>])
        {
            let name = self.name(&input.call(Ident::parse_any)?);
            input.parse::<Token![=]>()?;
            if input.is_empty() || input.peek(Token![,]) {
                return Err(input.error("expected a value"));
            }
            ExprKind::Assign {
                name,
                value: Box::new(self.element(input)?),
            }
        } else if input.peek(Lit) {
            literal_kind(&input.parse()?)
        } else if input.peek(token::Paren) || input.peek(token::Bracket) {
            let (delimiter, _, content) = input.parse_any_delimiter()?;
            match self.list(&content)? {
                (elements, _) if delimiter == Delimiter::Bracket => ExprKind::List(elements),
                (mut elements, false) if elements.len() == 1 => elements.remove(0).kind,
                (elements, _) => ExprKind::Tuple(elements),
            }
        } else {
            self.starting_with_path(input)?
        };
        Ok(Expr {
            kind,
            span: start.to(self.previous_span(input)),
        })
    }

    fn starting_with_path(self, input: ParseStream<'_>) -> syn::Result<ExprKind> {
        let is_keyword =
            input.peek(Ident::peek_any) && !input.peek(Ident) && !input.peek2(Token![::]);
        let path = if is_keyword {
            lone_path(self.name(&input.call(Ident::parse_any)?))
        } else {
            self.path(&input.parse()?)
        };
        let is_macro = input.parse::<Option<Token![!]>>()?.is_some();
        if !is_macro && !input.peek(token::Paren) && !input.peek(token::Brace) {
            return Ok(ExprKind::Path(path));
        }
        let (delimiter, _, content) = input.parse_any_delimiter()?;
        Ok(match delimiter {
            _ if is_macro => ExprKind::Macro {
                path,
                arguments: self.list(&content)?.0,
            },
            Delimiter::Brace => self.struct_literal(path, &content)?,
            _ => ExprKind::Call {
                path,
                arguments: self.list(&content)?.0,
            },
        })
    }

    fn struct_literal(self, path: Path, input: ParseStream<'_>) -> syn::Result<ExprKind> {
        let (mut fields, mut rest) = (Vec::new(), None);
        while !input.is_empty() {
            if input.parse::<Option<Token![..]>>()?.is_some() {
                rest = Some(Box::new(self.element(input)?));
            } else {
                let name = self.name(&input.call(Ident::parse_any)?);
                let value = match input.parse::<Option<Token![:]>>()? {
                    Some(_) => self.element(input)?,
                    None => Expr {
                        span: name.span,
                        kind: ExprKind::Path(lone_path(name.clone())),
                    },
                };
                fields.push((name, value));
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(ExprKind::Struct { path, fields, rest })
    }
}

fn lone_path(name: Name) -> Path {
    Path {
        global: false,
        span: name.span,
        segments: vec![Segment {
            name,
            arguments: Vec::new(),
        }],
    }
}

fn literal_kind(literal: &Lit) -> ExprKind {
    match literal {
        // rustc reads CRLF as LF in a raw string too, but syn does not.
        Lit::Str(text) if text.token().to_string().starts_with('r') => {
            ExprKind::Text(text.value().replace("\r\n", "\n"))
        }
        Lit::Str(text) => ExprKind::Text(text.value()),
        Lit::Int(integer) if integer.suffix().starts_with('f') => {
            ExprKind::Float(integer.base10_digits().to_owned())
        }
        // `5s` is a literal to the lexer, and must not pass for 5.
        Lit::Int(integer)
            if matches!(
                integer.suffix().as_bytes(),
                [] | [b'u' | b'i', b'1'..=b'9' | b's', ..]
            ) && integer.suffix() != "us" =>
        {
            integer
                .base10_parse()
                .map_or(ExprKind::Other, ExprKind::Integer)
        }
        Lit::Float(float) if matches!(float.suffix(), "" | "f32" | "f64") => {
            ExprKind::Float(float.base10_digits().to_owned())
        }
        Lit::Bool(value) => ExprKind::Bool(value.value),
        _ => ExprKind::Other,
    }
}
