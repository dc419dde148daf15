//! Finds the macros that bring in source files which analysis does not read.

use spicekit_lexical::tokens;

use super::Program;
use crate::syntax::{Expr, ExprKind, ItemKind};
use crate::{ItemId, Location, ModuleId};

impl Program {
    /// Where a module has `automod::dir!`, an `include!` of a computed path outside `OUT_DIR`, or
    /// a `macro_rules!` that declares `mod $name;`.
    pub fn unread_sources(&self, module: ModuleId) -> Vec<Location> {
        let items = self.items(module).iter().copied();
        items
            .filter(|&id| !self.is_plain(id) && self.brings_unread_source(id))
            .map(|id| Location {
                file: self.file_of(id),
                span: self.item(id).span,
            })
            .collect()
    }

    fn brings_unread_source(&self, id: ItemId) -> bool {
        let item = self.item(id);
        let any_words = |matches: fn(&[&str]) -> bool| {
            let file = self.text(self.file_of(id));
            let text = &file[item.span.range()];
            let words: Vec<_> = tokens(text).map(|token| token.text(text)).collect();
            (0..words.len()).any(|start| matches(&words[start..]))
        };
        match &item.kind {
            ItemKind::MacroCall {
                path, arguments, ..
            } => match path.last_name() {
                "dir" => path.segments[0].name.text == "automod",
                "include" => {
                    let is_literal = |argument: &Expr| matches!(argument.kind, ExprKind::Text(_));
                    !arguments.iter().any(is_literal) && !any_words(|it| it[0] == "\"OUT_DIR\"")
                }
                _ => false,
            },
            // A call that spells out `mod name;` is read as items.
            ItemKind::Other => {
                any_words(|it| matches!(it, ["mod", "$", _, ";", ..]))
                    && !any_words(|it| matches!(it, ["mod", "$", _, ":", _, ";", ..]))
            }
            _ => false,
        }
    }
}
