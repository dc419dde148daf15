//! Resolves the paths in a type: to a parameter, to `Self`, to a trait or to a named type.

use super::paths::{primitive, standard_crate};
use super::types::{Context, Resolved};
use super::{Namespace, Target};
use crate::ResolveErrorKind::{NotATrait, NotAType, Unresolved};
use crate::standard::Entry;
use crate::syntax::{ItemKind, Path, Segment, Span};
use crate::{Bound, ItemId, Type};
use std::sync::Arc;

impl Context<'_> {
    pub(super) fn bound(&self, path: &Path) -> Resolved<Bound> {
        let target = self.target(path)?;
        if self.is_trait(&target) || matches!(target, Target::Opaque(..)) {
            return self.applied_trait(&target, path);
        }
        self.fail(
            NotATrait,
            path.span,
            format!("`{path}` is not a trait"),
            "name a trait here",
        )
    }

    fn is_trait(&self, target: &Target) -> bool {
        match target {
            Target::Item(item) => matches!(self.program.item(*item).kind, ItemKind::Trait(_)),
            _ => matches!(target, Target::Standard(Entry::Trait { .. })),
        }
    }

    pub(super) fn projection(
        &self,
        mut base: Type,
        mut bound: Option<Arc<Bound>>,
        segments: &[Segment],
    ) -> Resolved<Type> {
        for Segment { name, arguments } in segments {
            // Without its trait, a projection can only be written on a parameter.
            if !arguments.is_empty()
                || (bound.is_none() && (self.expansion.is_some() || !base.has_parameters()))
            {
                return self.unsupported(name.span, &format!("which type `{name}` is"));
            }
            base = Type::Projection {
                base: Arc::new(base),
                bound: bound.take(),
                name: name.text.clone(),
            };
        }
        Ok(base)
    }

    pub(super) fn parameter(&self, name: &str, span: Span) -> Option<Resolved<Type>> {
        let (_, ty) = self
            .parameters
            .iter()
            .find(|(parameter, _)| parameter == name)?;
        let (mut parts, mut borrows) = (0, false);
        ty.walk(&mut |part| {
            parts += 1;
            borrows |= self.in_signature
                && !self.parameters_in_signature
                && self.program.lifetime_count(part) > 0;
        });
        Some(if borrows {
            self.unsupported(span, "the lifetimes of this argument")
        } else {
            self.descend(parts, span).map(|_| ty.clone())
        })
    }

    pub(super) fn path(&self, path: &Path) -> Resolved<Type> {
        if let ([first, rest @ ..], false) = (path.segments.as_slice(), path.global) {
            if first.name.text == "Self" {
                return self.own_type(first.name.span, rest);
            }
            if let Some(parameter) = self.parameter(&first.name.text, path.span) {
                return self.projection(parameter?, None, rest);
            }
        }
        let mut target = self.target(path)?;
        if let (Target::Module(_) | Target::Standard(Entry::Module { .. }), [only]) =
            (&target, path.segments.as_slice())
        {
            // After `use std::str`, the type `str` is still the primitive.
            target = primitive(&only.name.text).unwrap_or(target);
        }
        match &target {
            Target::Primitive(name) => Ok(Type::Primitive(name.clone())),
            _ if !self.is_trait(&target) => self.named(&target, path),
            _ if self
                .program
                .graph()
                .get(self.program.crate_of(self.module))
                .edition
                <= 2018 =>
            {
                self.trait_object(std::slice::from_ref(path))
            }
            _ => self.fail(
                NotAType,
                path.span,
                format!("`{path}` is a trait, not a type"),
                &format!("write `dyn {path}`"),
            ),
        }
    }

    /// Resolves `Self`, or `Self::Name` with `rest`.
    fn own_type(&self, span: Span, rest: &[Segment]) -> Resolved<Type> {
        let program = self.program;
        let own = match self.owner.map(|owner| (owner, program.item(owner))) {
            None => Type::Parameter("Self".into()),
            Some((owner, item)) => match &item.kind {
                ItemKind::Impl(header) => {
                    let associated = |&member: &ItemId| match (&program.item(member).kind, rest) {
                        (ItemKind::Alias(ty), [only])
                            if only.arguments.is_empty()
                                && program.item(member).name.text == only.name.text =>
                        {
                            Some(ty)
                        }
                        _ => None,
                    };
                    if !rest.is_empty()
                        && let Some(ty) = program.children(owner).iter().find_map(associated)
                    {
                        return self.ty(ty);
                    }
                    self.ty(&header.self_type)?
                }
                ItemKind::Trait(_) => Type::Parameter("Self".into()),
                _ => match program
                    .definition(&Target::Item(owner))
                    .filter(|definition| !definition.is_opaque())
                {
                    Some(definition) => Type::Named {
                        definition,
                        arguments: self.parameters.iter().map(|(_, ty)| ty.clone()).collect(),
                    },
                    None => {
                        return self.fail(
                            Unresolved,
                            span,
                            "`Self` means nothing here".to_owned(),
                            "write the type's name",
                        );
                    }
                },
            },
        };
        self.projection(own, None, rest)
    }

    fn target(&self, path: &Path) -> Resolved<Target> {
        let program = self.program;
        let found = match (self.standard, path.segments.split_first()) {
            (Some(_), Some((first, rest))) => {
                let start =
                    standard_crate(&first.name.text).or_else(|| primitive(&first.name.text));
                start
                    .and_then(|start| {
                        rest.iter().try_fold(start, |owner, segment| {
                            program.step(&owner, &segment.name.text, Namespace::Type)
                        })
                    })
                    .ok_or(0)
            }
            _ => program.written_path(self.module, path, Namespace::Type),
        };
        let names = |count: usize| {
            path.segments
                .iter()
                .take(count)
                .map(|segment| segment.name.text.as_str())
                .collect::<Vec<_>>()
                .join("::")
        };
        let span = |index: usize| {
            path.segments
                .get(index)
                .map_or(path.span, |segment| segment.name.span)
        };
        let (index, message, help) = match found {
            Ok(Target::Broken(import)) => (
                0,
                format!(
                    "`{}` is imported from `{import}`, which cannot be found",
                    names(usize::MAX)
                ),
                "correct the import, or enable the feature that it needs",
            ),
            Ok(Target::Generated) => (
                0,
                format!(
                    "`{}` is in the generated module, which signatures cannot use",
                    names(usize::MAX)
                ),
                "use a type that is declared outside `spicegen`",
            ),
            Ok(target) => return Ok(target),
            Err(0) if path.segments.len() == 1 => (
                0,
                format!("cannot find `{}` in this scope", names(1)),
                "import it with `use`, or check its spelling",
            ),
            Err(0) => (
                0,
                format!("cannot find a module or crate `{}`", names(1)),
                "import the module, or add the crate to Cargo.toml",
            ),
            Err(index) => (
                index,
                format!(
                    "cannot find `{}` in `{}`",
                    path.segments[index].name,
                    names(index)
                ),
                "check its spelling, and the features that it needs",
            ),
        };
        self.fail(Unresolved, span(index), message, help)
    }
}
