//! Applies generic arguments: fills in defaults, expands aliases and reads constants.

use std::cell::Cell;
use std::sync::Arc;

use smol_str::{SmolStr, ToSmolStr};

use super::types::{Context, Resolved};
use super::{Namespace, Target};
use crate::ResolveErrorKind::{Limit, NotAType, Unresolved, Unsupported};
use crate::standard::Entry;
use crate::syntax::{
    Expr, ExprKind, GenericArgument, GenericKind, GenericParameter, Item, ItemKind, Path, Span,
    TypeSyntaxKind,
};
use crate::{Bound, CrateId, Definition, Program, Type};

/// The arguments on the last segment of a path.
#[derive(Default)]
struct Written {
    arguments: Vec<Type>,
    bindings: Vec<(SmolStr, Type)>,
    /// Whether every lifetime is `'static`.
    is_static: bool,
}

/// Most lists are empty, and those share one allocation.
fn shared<T>(list: Vec<T>) -> Arc<[T]> {
    match list.is_empty() {
        true => Arc::default(),
        false => list.into(),
    }
}

fn value_parameters(item: &Item) -> impl Iterator<Item = &GenericParameter> {
    item.generics
        .parameters
        .iter()
        .filter(|parameter| parameter.kind != GenericKind::Lifetime)
}

fn lifetime_parameters(item: &Item) -> impl Iterator<Item = &GenericParameter> {
    item.generics
        .parameters
        .iter()
        .filter(|parameter| parameter.kind == GenericKind::Lifetime)
}

impl Context<'_> {
    /// Resolves a path to a struct, an enum, a union, an alias or an opaque name.
    pub(super) fn named(&self, target: &Target, path: &Path) -> Resolved<Type> {
        let is_alias = match target {
            Target::Item(item) => matches!(self.program.item(*item).kind, ItemKind::Alias(_)),
            _ => matches!(target, Target::Standard(Entry::Alias { .. })),
        };
        if is_alias && let Some(expanded) = self.expand(target, path)? {
            return Ok(expanded);
        }
        let (definition, written) = self.applied(target, path)?;
        let ty = Type::Named {
            definition,
            arguments: shared(written.arguments),
        };
        let is_static =
            written.is_static && self.in_signature && self.program.lifetime_count(&ty) > 0;
        Ok(self.marked(ty, is_static))
    }

    /// None if the alias is to stay, as an opaque name.
    fn expand(&self, target: &Target, path: &Path) -> Resolved<Option<Type>> {
        let Some(item) = self.program.generic_item(target) else {
            return Ok(None);
        };
        let ItemKind::Alias(aliased) = &item.kind else {
            return Ok(None);
        };
        let mut written = self.written(Some(item), path)?;
        self.complete(target, item, &mut written, path)?;
        let parameters = substitution(item, &written.arguments);
        let inside = self.inside(target, &parameters, written.is_static, path.span);
        match inside.ty(aliased) {
            Ok(ty) => Ok(Some(ty)),
            Err(error)
                if error.kind == Limit
                    || (error.kind != Unsupported
                        && self.program.is_eager(self.program.crate_of(inside.module))) =>
            {
                Err(error)
            }
            Err(_) => Ok(None),
        }
    }

    /// A trait with all its arguments.
    pub(super) fn applied_trait(&self, target: &Target, path: &Path) -> Resolved<Bound> {
        let (definition, mut written) = self.applied(target, path)?;
        written.bindings.sort();
        Ok(Bound {
            definition,
            arguments: shared(written.arguments),
            bindings: shared(written.bindings),
        })
    }

    /// The target's definition, and its arguments with the defaults filled in.
    fn applied(&self, target: &Target, path: &Path) -> Resolved<(Definition, Written)> {
        let Some(definition) = self.program.definition(target) else {
            return self.fail(
                NotAType,
                path.span,
                format!("`{path}` is not a type"),
                "name a struct, an enum or an alias here",
            );
        };
        let item = self.program.generic_item(target);
        let mut written = self.written(item, path)?;
        if let Some(item) = item {
            self.complete(target, item, &mut written, path)?;
        }
        Ok((definition, written))
    }

    fn written(&self, item: Option<&Item>, path: &Path) -> Resolved<Written> {
        let arguments = path.segments.last().map_or(&[][..], |last| &last.arguments);
        let mut written = Written::default();
        written.arguments.reserve_exact(arguments.len());
        let mut lifetimes = Vec::new();
        for argument in arguments {
            match argument {
                GenericArgument::Lifetime(name) => {
                    lifetimes.push(self.is_static(Some(&name.text), name.span)?)
                }
                GenericArgument::Binding { name, ty } => {
                    written.bindings.push((name.text.clone(), self.ty(ty)?))
                }
                GenericArgument::Signature { inputs, output } => {
                    let (inputs, output) = self.signature(inputs, output.as_ref())?;
                    written.arguments.push(Type::Tuple(inputs));
                    written.bindings.push(("Output".into(), output));
                }
                _ => {
                    let kind = item
                        .and_then(|item| value_parameters(item).nth(written.arguments.len()))
                        .map(|parameter| parameter.kind);
                    written
                        .arguments
                        .push(self.argument(argument, kind, path.span)?);
                }
            }
        }
        if lifetimes.contains(&true) && lifetimes.contains(&false) {
            return self.unsupported(path.span, "a signature with a mix of lifetimes");
        }
        written.is_static = !self.in_signature || lifetimes.contains(&true);
        Ok(written)
    }

    /// A bare path may be a type or a constant. With no parameter to say which, it is what resolves.
    fn argument(
        &self,
        argument: &GenericArgument,
        kind: Option<GenericKind>,
        span: Span,
    ) -> Resolved<Type> {
        match argument {
            GenericArgument::Const(value) => self.constant(value),
            GenericArgument::Type(ty) => match (&ty.kind, kind) {
                (TypeSyntaxKind::Path(path), Some(GenericKind::Const)) => self.named_constant(path),
                (TypeSyntaxKind::Path(path), None) => {
                    self.ty(ty).or_else(|error| match error.kind {
                        Unresolved => self.named_constant(path).or(Err(error)),
                        _ => Err(error),
                    })
                }
                _ => self.ty(ty),
            },
            _ => self.unsupported(span, "which type this constraint selects"),
        }
    }

    /// Appends the defaults of the parameters that have no argument.
    fn complete(
        &self,
        target: &Target,
        item: &Item,
        written: &mut Written,
        path: &Path,
    ) -> Resolved<()> {
        let given = written.arguments.len();
        let mut fits =
            given <= value_parameters(item).count() || matches!(target, Target::Standard(_));
        for parameter in value_parameters(item).skip(given) {
            match &parameter.default {
                Some(default) => {
                    let parameters = substitution(item, &written.arguments);
                    let inside = self.inside(target, &parameters, written.is_static, path.span);
                    let value = inside
                        .argument(default, Some(parameter.kind), path.span)
                        .or_else(|error| match (error.kind, target) {
                            // It is still one type wherever it is left out.
                            (kind, Target::Item(_)) if kind != Limit => {
                                Ok(self.program.unknown_default(
                                    inside.module,
                                    item,
                                    parameter,
                                    &written.arguments,
                                ))
                            }
                            _ => Err(error),
                        });
                    written.arguments.push(value?);
                }
                None => fits = false,
            }
        }
        if fits {
            return Ok(());
        }
        let names: Vec<&str> = value_parameters(item)
            .map(|parameter| parameter.name.text.as_str())
            .collect();
        let name = path.last_name();
        let help = if names.is_empty() {
            format!("write `{name}`")
        } else {
            format!("write `{name}<{}>`", names.join(", "))
        };
        self.fail(
            NotAType,
            path.span,
            format!("`{path}` has the wrong number of generic arguments"),
            &help,
        )
    }

    /// The context of an alias's target or of a default.
    fn inside<'b>(
        &'b self,
        target: &Target,
        parameters: &'b [(SmolStr, Type)],
        is_static: bool,
        span: Span,
    ) -> Context<'b> {
        let mut inside = Context {
            parameters,
            owner: None,
            expansion: Some(is_static),
            parameters_in_signature: self.in_signature,
            ..*self
        };
        match target {
            Target::Item(item) => {
                (inside.module, inside.file, inside.standard) = (
                    self.program.module_of(*item),
                    self.program.file_of(*item),
                    None,
                )
            }
            _ => inside.standard = self.standard.or(Some(span)),
        }
        inside
    }

    pub(super) fn constant(&self, value: &Expr) -> Resolved<Type> {
        match &value.kind {
            ExprKind::Integer(number) => Ok(Type::Const(number.to_smolstr())),
            ExprKind::Bool(flag) => Ok(Type::Const(flag.to_smolstr())),
            ExprKind::Path(path) => self.descend(1, value.span)?.named_constant(path),
            _ => self.unsupported(value.span, "the value of this constant"),
        }
    }

    fn named_constant(&self, path: &Path) -> Resolved<Type> {
        if let Some(parameter) = path
            .as_ident()
            .and_then(|name| self.parameter(name, path.span))
        {
            return parameter;
        }
        let program = self.program;
        if let Ok(Target::Item(item)) = program.written_path(self.module, path, Namespace::Value)
            && let ItemKind::Const { value, .. } = &program.item(item).kind
        {
            return Context {
                depth: self.depth,
                ..Context::new(program, self.size, item, &[], None)
            }
            .constant(value);
        }
        self.unsupported(path.span, &format!("the value of `{path}`"))
    }
}

/// Pairs parameters with arguments. Lifetimes are listed too, so that a signature knows them.
fn substitution(item: &Item, arguments: &[Type]) -> Vec<(SmolStr, Type)> {
    let lifetimes = lifetime_parameters(item).map(|parameter| (parameter, Type::unit()));
    let pairs = value_parameters(item)
        .zip(arguments.iter().cloned())
        .chain(lifetimes);
    pairs
        .map(|(parameter, ty)| (parameter.name.text.clone(), ty))
        .collect()
}

impl Program {
    fn unknown_default(
        &self,
        module: crate::ModuleId,
        item: &Item,
        parameter: &GenericParameter,
        earlier: &[Type],
    ) -> Type {
        let path = format!(
            "{}::{}::{{default {}}}",
            self.module_path(module),
            item.name,
            parameter.name
        );
        let package = self.graph().get(self.crate_of(module)).package.clone();
        Type::Named {
            definition: Definition::new(path, Some(package), false, true),
            arguments: earlier.into(),
        }
    }

    /// How many lifetimes the outermost part of a type takes.
    pub(crate) fn lifetime_count(&self, ty: &Type) -> usize {
        match ty {
            Type::Reference { .. } => 1,
            Type::Named { definition, .. } => self.definition_lifetimes(definition),
            _ => 0,
        }
    }

    pub(crate) fn definition_lifetimes(&self, definition: &Definition) -> usize {
        let item = self
            .origin(definition)
            .and_then(|target| self.generic_item(&target));
        item.map_or(0, |item| lifetime_parameters(item).count())
    }

    /// The arguments that must be written: all but the defaults at the end.
    pub(crate) fn without_defaults<'a>(
        &self,
        definition: &Definition,
        arguments: &'a [Type],
        from: CrateId,
    ) -> &'a [Type] {
        if arguments.is_empty() {
            return arguments;
        }
        let Some((target, item)) = self
            .origin(definition)
            .and_then(|target| self.generic_item(&target).map(|item| (target, item)))
        else {
            return arguments;
        };
        let required = value_parameters(item)
            .take_while(|parameter| parameter.default.is_none())
            .count();
        let path = Path {
            global: false,
            segments: Vec::new(),
            span: Span::default(),
        };
        let gives_the_rest = |&count: &usize| {
            self.resolver.begin();
            let (size, root) = (Cell::new(0), self.root(from));
            let context = Context {
                program: self,
                size: &size,
                depth: 0,
                module: root,
                file: self.module(root).file,
                parameters: &[],
                owner: None,
                standard: None,
                expansion: None,
                in_signature: false,
                parameters_in_signature: false,
            };
            let mut written = Written {
                arguments: arguments[..count].to_vec(),
                bindings: Vec::new(),
                is_static: true,
            };
            context.complete(&target, item, &mut written, &path).is_ok()
                && written.arguments == arguments
        };
        &arguments[..(required..arguments.len())
            .find(gives_the_rest)
            .unwrap_or(arguments.len())]
    }
}
