//! Parses the input of a macro that declares a Stack.
//!
//! A statement that does not parse is skipped up to its `;`, its block or the next `install`, so
//! that one pass finds every error. A missing `;` loses nothing.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::discouraged::AnyDelimiter;
use syn::parse::{ParseStream, Parser};
use syn::{Ident, Token, token};

use super::{Lowerer, Outline, depth, on_parser_thread};
use crate::syntax::{FormSyntax, GrammarError, InstallSyntax, Span, StackSyntax};

syn::custom_keyword!(install);

const STACK_SHAPE: &str = "write `pub Name { install some_package; }`";
const INSTALL_SHAPE: &str = "write `install some_package;` or `install some_package { form(…); }`";
const FORM_SHAPE: &str = "write `form(argument = \"value\");`";

/// Parses the part `body` of a file's text. `call` is blamed if the body is empty.
pub(crate) fn parse_stack(
    text: &str,
    call: Span,
    body: Span,
) -> (Option<StackSyntax>, Vec<GrammarError>) {
    let unreadable = GrammarError {
        message: "this Stack cannot be read",
        help: "balance its brackets, and keep its values flat",
        span: call,
    };
    let outline = Outline::of(text).ok();
    let Some(outline) = outline.filter(|file| depth::is_shallow(file, file.indices(body))) else {
        return (None, vec![unreadable]);
    };
    on_parser_thread(|| {
        let mut reader = Reader {
            lowerer: Lowerer {
                outline: &outline,
                base: Some(body.start),
            },
            last: call,
            errors: Vec::new(),
        };
        let parse = |input: ParseStream<'_>| {
            let stack = reader.stack(input)?;
            input.parse::<TokenStream>().map(|_| stack)
        };
        match parse.parse_str(&text[body.range()]) {
            Ok(stack) => (stack, reader.errors),
            Err(_) => (None, vec![unreadable]),
        }
    })
}

struct Reader<'a> {
    lowerer: Lowerer<'a>,
    /// The last name that was read, which is blamed where the input ends too soon.
    last: Span,
    errors: Vec<GrammarError>,
}

impl Reader<'_> {
    fn stack(&mut self, input: ParseStream<'_>) -> syn::Result<Option<StackSyntax>> {
        let attributes = input.call(syn::Attribute::parse_outer)?;
        let (attributes, docs) = self.lowerer.attributes(&attributes);
        for attribute in attributes {
            self.errors.push(GrammarError {
                message: "a Stack takes doc comments, and no other attribute",
                help: "remove it; a `#[cfg]` goes before the whole macro call",
                span: attribute.span,
            });
        }
        let visibility = self.lowerer.visibility(&input.parse()?);
        if !input.peek(Ident) {
            self.refuse(input, "expected the Stack's name", STACK_SHAPE);
            return Ok(None);
        }
        let name = self.lowerer.name(&input.parse()?);
        self.last = name.span;
        if !input.peek(token::Brace) {
            self.refuse(input, "expected `{` after the Stack's name", STACK_SHAPE);
            return Ok(None);
        }
        let (_, _, content) = input.parse_any_delimiter()?;
        let mut installs = Vec::new();
        while !content.is_empty() {
            match self.install(&content)? {
                Some(statement) => installs.push(statement),
                None => skip_statement(&content)?,
            }
        }
        if !input.is_empty() {
            let help = "remove this, or give a further Stack a macro call of its own";
            self.refuse(input, "expected nothing after the Stack's `}`", help);
        }
        Ok(Some(StackSyntax {
            name,
            visibility,
            docs,
            installs,
        }))
    }

    fn install(&mut self, input: ParseStream<'_>) -> syn::Result<Option<InstallSyntax>> {
        if self.refuse_attributes(input)? && input.is_empty() {
            return Ok(None);
        }
        if !input.peek(install) {
            self.refuse(input, "expected `install`", INSTALL_SHAPE);
            return Ok(None);
        }
        self.last = self.lowerer.span(input.parse::<install>()?.span);
        if input.fork().call(syn::Path::parse_mod_style).is_err() {
            self.refuse(input, "expected a path after `install`", INSTALL_SHAPE);
            return Ok(None);
        }
        let path = self.lowerer.path(&input.call(syn::Path::parse_mod_style)?);
        self.last = path.span;
        let mut forms = Vec::new();
        if input.peek(token::Brace) {
            let (_, _, content) = input.parse_any_delimiter()?;
            while !content.is_empty() {
                match self.form(&content)? {
                    Some(form) => forms.push(form),
                    None => skip_statement(&content)?,
                }
            }
            input.parse::<Option<Token![;]>>()?;
        } else if !self.end_statement(input, input.peek(install), INSTALL_SHAPE)? {
            return Ok(None);
        }
        Ok(Some(InstallSyntax { path, forms }))
    }

    fn form(&mut self, input: ParseStream<'_>) -> syn::Result<Option<FormSyntax>> {
        if self.refuse_attributes(input)? && input.is_empty() {
            return Ok(None);
        }
        if !input.peek(Ident::peek_any) {
            self.refuse(input, "expected the name of a form", FORM_SHAPE);
            return Ok(None);
        }
        let name = self.lowerer.name(&input.call(Ident::parse_any)?);
        self.last = name.span;
        if !input.peek(token::Paren) {
            self.refuse(input, "expected `(` after the form's name", FORM_SHAPE);
            return Ok(None);
        }
        let (_, delimiters, content) = input.parse_any_delimiter()?;
        self.last = self.lowerer.span(delimiters.close());
        let arguments = self.lowerer.arguments(content.parse()?);
        let is_whole = self.end_statement(input, input.peek(Ident::peek_any), FORM_SHAPE)?;
        Ok(is_whole.then_some(FormSyntax { name, arguments }))
    }

    /// Reads the `;`, which the last statement of a block may omit. Says whether one has ended.
    fn end_statement(
        &mut self,
        input: ParseStream<'_>,
        next_begins: bool,
        help: &'static str,
    ) -> syn::Result<bool> {
        if input.is_empty() || input.parse::<Option<Token![;]>>()?.is_some() {
            return Ok(true);
        }
        if next_begins {
            self.errors.push(GrammarError {
                message: "expected `;` after this",
                help,
                span: self.last,
            });
            return Ok(true);
        }
        self.refuse(input, "expected `;`", help);
        Ok(input.parse::<Option<Token![,]>>()?.is_some())
    }

    /// Reads the attributes before a statement, and says whether there were any.
    fn refuse_attributes(&mut self, input: ParseStream<'_>) -> syn::Result<bool> {
        let written = input.call(syn::Attribute::parse_outer)?;
        for attribute in self.lowerer.attributes(&written).0 {
            self.errors.push(GrammarError {
                message: "a statement of a Stack takes no attribute",
                help: "to vary a Stack by feature, write the macro call twice, each under a `#[cfg]`",
                span: attribute.span,
            });
        }
        Ok(!written.is_empty())
    }

    fn refuse(&mut self, input: ParseStream<'_>, message: &'static str, help: &'static str) {
        let span = match input.is_empty() {
            true => self.last,
            false => self.lowerer.span(input.span()),
        };
        self.errors.push(GrammarError {
            message,
            help,
            span,
        });
    }
}

fn skip_statement(input: ParseStream<'_>) -> syn::Result<()> {
    while !input.is_empty() {
        match input.parse()? {
            TokenTree::Punct(mark) if mark.as_char() == ';' => break,
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                input.parse::<Option<Token![;]>>()?;
                break;
            }
            _ if input.peek(install) => break,
            _ => {}
        }
    }
    Ok(())
}
