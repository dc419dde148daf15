//! Adds to a module what its macro calls declare, as far as that can be told.

use smol_str::SmolStr;

use super::configure::Configuration;
use super::declarations::as_word;
use super::scope::{Reach, Source};
use super::tree::{Builder, Certainty, Place};
use crate::ItemId;
use crate::summary::{INNER_CONDITION, MacroInput, MacroShape};
use crate::syntax::{Expr, ExprKind, ItemKind};

/// How many macros may hand an input on to the next.
const FORWARDING_LIMIT: usize = 8;

impl Builder<'_> {
    pub(super) fn add_macro_call(&mut self, call: ItemId, input: &MacroInput, place: &Place) {
        let ItemKind::MacroCall {
            path, arguments, ..
        } = &self.program.item(call).kind
        else {
            return;
        };
        if !self.may_enter(call, place) {
            return;
        }
        let macros = self.scope.macros.clone();
        let name = path.last_name();
        let rules = path.as_ident().and_then(|name| macros.find(name));
        let inner = |certainty: Certainty| Place {
            depth: place.depth + 1,
            certainty: certainty.max(place.certainty),
            ..place.clone()
        };

        if name == "include" && rules.is_none() {
            return self.include(call, arguments, place);
        }
        if let Some(rules) = rules
            && let MacroShape::Fixed(nodes) = &*rules.shape
        {
            return self.add_nodes(
                nodes,
                &Place {
                    file: rules.file,
                    ..inner(Certainty::Expanded)
                },
            );
        }
        let is_cfg_if = input
            .branches
            .iter()
            .any(|(predicate, _)| predicate.is_some());
        let emits_input = if is_cfg_if {
            Some(true)
        } else {
            path.as_ident()
                .and_then(|name| self.emits_input(name, input.inner_condition.clone()))
        };
        let certainty = match emits_input {
            Some(false) => return,
            Some(true) => Certainty::Expanded,
            None => {
                self.scope.mentions.push(input.mentions.clone());
                // These make names that their input does not hold.
                self.scope.is_open |=
                    name.starts_with("include") || matches!(name, "paste" | "import_types");
                if let Some(rules) = rules {
                    self.add_declared_names(&rules.shape, arguments);
                }
                Certainty::Guessed
            }
        };
        for (predicate, nodes) in &input.branches {
            if predicate
                .as_ref()
                .is_none_or(|predicate| self.program.evaluate(self.krate, predicate) == Some(true))
            {
                self.add_nodes(nodes, &inner(certainty));
            }
        }
    }

    /// Whether the macro emits its input in this configuration; none if it is no such wrapper.
    fn emits_input(&self, name: &str, mut inner_condition: Option<SmolStr>) -> Option<bool> {
        let mut rules = self.scope.macros.find(name)?;
        for _ in 0..FORWARDING_LIMIT {
            let filled = |predicate: &SmolStr| -> SmolStr {
                predicate
                    .replace(INNER_CONDITION, inner_condition.as_deref().unwrap_or("$"))
                    .into()
            };
            match &*rules.shape {
                MacroShape::Wrapper(predicates) => {
                    return predicates.iter().try_fold(true, |all, predicate| {
                        Some(all & self.program.evaluate(self.krate, &filled(predicate))?)
                    });
                }
                MacroShape::Forward {
                    to,
                    inner_condition: passed,
                } => {
                    inner_condition = passed
                        .as_ref()
                        .map(filled)
                        .filter(|predicate| predicate.len() < 1 << 16);
                    rules = self.scope.macros.find(to)?;
                }
                _ => return None,
            }
        }
        None
    }

    /// Binds the types that the macro's definition shows it to declare, so that they shadow globs.
    fn add_declared_names(&mut self, shape: &MacroShape, arguments: &[Expr]) {
        let MacroShape::Other {
            names,
            naming_arguments,
        } = shape
        else {
            return;
        };
        let given = naming_arguments
            .iter()
            .filter_map(|&position| as_word(arguments.get(position)?).map(SmolStr::from));
        for name in names.iter().cloned().chain(given) {
            self.bind(&name, Source::Opaque, Reach::Everywhere, true, false);
        }
    }

    fn include(&mut self, call: ItemId, arguments: &[Expr], place: &Place) {
        let program = self.program;
        let included = match arguments {
            [
                Expr {
                    kind: ExprKind::Text(path),
                    ..
                },
            ] => self.enter_file(
                call,
                &program.path(place.file).with_file_name("").join(path),
                place,
            ),
            _ => None,
        };
        let Some(included) = included else {
            self.scope.is_open = true;
            return;
        };
        let contents = self.file_contents(included.file);
        if (Configuration {
            program,
            krate: self.krate,
            file: included.file,
        })
        .keeps(&mut contents.attributes.clone())
        {
            self.add_nodes(&contents.nodes, &included);
        }
    }
}
