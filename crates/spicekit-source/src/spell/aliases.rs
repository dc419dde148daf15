//! Names a type by an alias, when a part of it has no visible path.

use smol_str::SmolStr;

use super::search::Vantage;
use super::writer::{Writer, escaped};
use crate::program::Source;
use crate::resolve::{Namespace, Target};
use crate::syntax::{GenericKind, ItemKind};
use crate::{Definition, ItemId, Program, Type};

impl Program {
    pub(super) fn through_alias(
        &self,
        ty: &Type,
        missing: &Definition,
        vantage: Vantage,
        writer: &Writer<'_>,
    ) -> Option<String> {
        let owner = match self.origin(missing)? {
            Target::Item(item) => self.module_of(item),
            Target::Opaque(module, _) => module,
            _ => return None,
        };
        self.walk(
            &self.starts(vantage.from),
            self.crate_of(owner),
            vantage,
            &mut |(path, module)| {
                let names = self.names(*module, vantage, &|_, binding| match binding.source {
                    Source::Item(item) => matches!(self.item(item).kind, ItemKind::Alias(_)),
                    _ => matches!(binding.source, Source::Import(_)),
                });
                names.iter().find_map(|name| {
                    let Target::Item(alias) =
                        self.reachable(*module, name, Namespace::Type, vantage)?
                    else {
                        return None;
                    };
                    let (lifetimes, arguments) = self.alias_arguments(alias, ty)?;
                    writer
                        .with_arguments(
                            format!("{path}::{}", escaped(name)),
                            lifetimes,
                            &arguments,
                            &[],
                        )
                        .ok()
                })
            },
        )
    }

    /// How many lifetimes the alias takes, and the arguments with which it is `ty`.
    fn alias_arguments(&self, alias: ItemId, ty: &Type) -> Option<(usize, Vec<Type>)> {
        let pattern = self
            .expand_alias(alias)
            .filter(|pattern| !matches!(pattern, Type::Parameter(_)))?;
        let mut bound = Vec::new();
        unify(&pattern, ty, &mut bound).then_some(())?;
        let parameters = &self.item(alias).generics.parameters;
        let values = parameters
            .iter()
            .filter(|parameter| parameter.kind != GenericKind::Lifetime);
        let arguments: Option<Vec<Type>> = values
            .map(|parameter| {
                Some(
                    bound
                        .iter()
                        .find(|(name, _)| *name == parameter.name.text)?
                        .1
                        .clone(),
                )
            })
            .collect();
        arguments.map(|arguments| (parameters.len() - arguments.len(), arguments))
    }
}

fn unify(pattern: &Type, ty: &Type, bound: &mut Vec<(SmolStr, Type)>) -> bool {
    let same_head = match (pattern, ty) {
        (Type::Parameter(name), _) => {
            bound.push((name.clone(), ty.clone()));
            return bound
                .iter()
                .all(|(other, value)| other != name || value == ty);
        }
        (
            Type::Named {
                definition: left, ..
            },
            Type::Named {
                definition: right, ..
            },
        ) => left == right,
        (Type::Dyn(left), Type::Dyn(right)) => {
            let head = |bound: &crate::Bound| {
                (
                    bound.definition.clone(),
                    bound
                        .bindings
                        .iter()
                        .map(|(name, _)| name.clone())
                        .collect::<Vec<_>>(),
                )
            };
            left.iter().map(head).eq(right.iter().map(head))
        }
        (Type::Reference { mutable: left, .. }, Type::Reference { mutable: right, .. }) => {
            left == right
        }
        (Type::Tuple(_), Type::Tuple(_))
        | (Type::Slice(_), Type::Slice(_))
        | (Type::Array { .. }, Type::Array { .. }) => true,
        _ => return pattern == ty,
    };
    let (patterns, parts) = (pattern.parts(), ty.parts());
    same_head
        && patterns.len() == parts.len()
        && patterns
            .into_iter()
            .zip(parts)
            .all(|(pattern, part)| unify(pattern, part, bound))
}
