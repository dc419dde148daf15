//! The input of a macro that declares a Stack.

use super::{Expr, Name, Path, Span, Visibility};

/// `pub Ai { install path { form(arguments); } }`.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct StackSyntax {
    /// The name of the marker type.
    pub name: Name,
    /// Its visibility as written.
    pub visibility: Visibility,
    /// Its doc comment.
    pub docs: String,
    /// The statements that could be read, in source order.
    pub installs: Vec<InstallSyntax>,
}

/// One `install` statement.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct InstallSyntax {
    /// What is installed.
    pub path: Path,
    /// What its block holds.
    pub forms: Vec<FormSyntax>,
}

/// One statement of an `install` block.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct FormSyntax {
    /// What stands before the parentheses.
    pub name: Name,
    /// What stands between them.
    pub arguments: Vec<Expr>,
}

/// A place where a macro's input departs from its grammar.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct GrammarError {
    /// What is wrong.
    pub message: &'static str,
    /// What to write instead.
    pub help: &'static str,
    /// Where it is wrong.
    pub span: Span,
}
