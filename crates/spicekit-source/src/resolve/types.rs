//! Builds the key of a written type.
//!
//! Lifetimes are dropped, as a bean's can only be `'static`. Signatures are the exception:
//! `fn(&str)` and `fn(&'static str)` are two types. So inside one, `'static` is kept as
//! [`Type::Static`], and a named lifetime is refused.

use std::cell::Cell;
use std::sync::Arc;

use smol_str::SmolStr;

use super::IMPORT_DEPTH_LIMIT;
use crate::ResolveErrorKind::{self, Limit, Unsupported};
use crate::syntax::{GenericKind, ItemKind, Path, Span, TypeSyntax, TypeSyntaxKind};
use crate::{Bound, FileId, ItemId, Location, ModuleId, Program, ResolveError, Type};

/// How deep a type may nest, counting each alias that it passes through.
const DEPTH_LIMIT: usize = 128;
/// How many parts may be built on the way to one key.
const SIZE_LIMIT: usize = 20_000;

pub(super) type Resolved<T> = Result<T, ResolveError>;

/// Where a type is written.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub(super) program: &'a Program,
    pub(super) size: &'a Cell<usize>,
    pub(super) depth: usize,
    pub(super) module: ModuleId,
    pub(super) file: FileId,
    pub(super) parameters: &'a [(SmolStr, Type)],
    /// The impl block, trait or type that `Self` stands for.
    pub(super) owner: Option<ItemId>,
    /// Set for text from the standard library's table, to the span of the path that led there.
    pub(super) standard: Option<Span>,
    /// Set inside an alias or a default, to whether its lifetime arguments are all `'static`.
    pub(super) expansion: Option<bool>,
    pub(super) in_signature: bool,
    /// Whether `parameters` were resolved inside a signature.
    pub(super) parameters_in_signature: bool,
}

impl Program {
    /// The key of a type that is written in `context`, which gives the module, the generic
    /// parameters and `Self`.
    pub fn resolve_type(&self, context: ItemId, ty: &TypeSyntax) -> Result<Type, ResolveError> {
        let resolve = || self.in_item(context, ty.span, |context| context.ty(ty));
        (self.known_keys(context)).get_or_resolve(self.item(context), ty, resolve)
    }

    /// The key of `dyn Path`.
    pub fn resolve_trait(&self, context: ItemId, path: &Path) -> Result<Type, ResolveError> {
        self.in_item(context, path.span, |context| {
            Ok(Type::Dyn([context.bound(path)?].into()))
        })
    }

    /// What an alias stands for, in terms of its own parameters.
    pub(crate) fn expand_alias(&self, alias: ItemId) -> Option<Type> {
        let ItemKind::Alias(target) = &self.item(alias).kind else {
            return None;
        };
        self.in_item(alias, target.span, |context| {
            Context {
                expansion: Some(true),
                ..context
            }
            .ty(target)
        })
        .ok()
    }

    fn in_item(
        &self,
        item: ItemId,
        span: Span,
        resolve: impl FnOnce(Context<'_>) -> Resolved<Type>,
    ) -> Resolved<Type> {
        self.resolver.begin();
        let generics = [Some(item), self.parent(item)]
            .into_iter()
            .flatten()
            .flat_map(|item| &self.item(item).generics.parameters);
        let names = generics
            .filter(|parameter| parameter.kind != GenericKind::Lifetime)
            .map(|parameter| &parameter.name.text);
        let parameters: Vec<_> = names
            .map(|name| (name.clone(), Type::Parameter(name.clone())))
            .collect();
        let (size, owner) = (Cell::new(0), Some(self.parent(item).unwrap_or(item)));
        let context = Context::new(self, &size, item, &parameters, owner);
        let result = resolve(context);
        if self.resolver.exhausted.get() {
            let message = format!(
                "a name in this type passes through more than {IMPORT_DEPTH_LIMIT} imports"
            );
            return context.fail(Limit, span, message, "import it from where it is defined");
        }
        // Where the limit is met is arbitrary, so the error goes where the type is used.
        result.map_err(|error| {
            if error.kind == Limit {
                ResolveError {
                    location: Location {
                        file: context.file,
                        span,
                    },
                    ..error
                }
            } else {
                error
            }
        })
    }
}

impl<'a> Context<'a> {
    pub(super) fn new(
        program: &'a Program,
        size: &'a Cell<usize>,
        item: ItemId,
        parameters: &'a [(SmolStr, Type)],
        owner: Option<ItemId>,
    ) -> Self {
        let (module, file) = (program.module_of(item), program.file_of(item));
        Context {
            program,
            size,
            depth: 0,
            module,
            file,
            parameters,
            owner,
            standard: None,
            expansion: None,
            in_signature: false,
            parameters_in_signature: false,
        }
    }

    pub(super) fn fail<T>(
        &self,
        kind: ResolveErrorKind,
        span: Span,
        message: String,
        help: &str,
    ) -> Resolved<T> {
        let location = Location {
            file: self.file,
            span: self.standard.unwrap_or(span),
        };
        Err(ResolveError {
            kind,
            message,
            help: Some(help.to_owned()),
            location,
        })
    }

    pub(super) fn unsupported<T>(&self, span: Span, what: &str) -> Resolved<T> {
        self.fail(
            Unsupported,
            span,
            format!("only rustc can tell {what}"),
            "write the type out, or name it with a type alias",
        )
    }

    /// Counts `parts` against the limits, and gives the context one level down.
    pub(super) fn descend(&self, parts: usize, span: Span) -> Resolved<Self> {
        self.size.set(self.size.get() + parts);
        let message = match () {
            () if self.depth >= DEPTH_LIMIT => {
                format!("this type nests more than {DEPTH_LIMIT} levels deep, counting aliases")
            }
            () if self.size.get() > SIZE_LIMIT => {
                format!("this type expands to more than {SIZE_LIMIT} parts")
            }
            () => {
                return Ok(Context {
                    depth: self.depth + 1,
                    ..*self
                });
            }
        };
        self.fail(
            Limit,
            span,
            message,
            "check for an alias that refers to itself, or wrap part of the type in a struct",
        )
    }

    pub(super) fn ty(&self, ty: &TypeSyntax) -> Resolved<Type> {
        let inner = self.descend(1, ty.span)?;
        match &ty.kind {
            TypeSyntaxKind::Path(path) => inner.path(path),
            _ => inner.structural(ty),
        }
    }

    fn structural(&self, ty: &TypeSyntax) -> Resolved<Type> {
        let shared = |ty| self.ty(ty).map(Arc::new);
        Ok(match &ty.kind {
            TypeSyntaxKind::Reference {
                mutable,
                inner,
                lifetime,
            } => {
                let is_static = self.is_static(lifetime.as_ref(), ty.span)?;
                self.marked(
                    Type::Reference {
                        mutable: *mutable,
                        inner: shared(inner)?,
                    },
                    is_static,
                )
            }
            TypeSyntaxKind::Pointer { mutable, inner } => Type::Pointer {
                mutable: *mutable,
                inner: shared(inner)?,
            },
            TypeSyntaxKind::Tuple(elements) => Type::Tuple(self.list(elements)?),
            TypeSyntaxKind::Slice(element) => Type::Slice(shared(element)?),
            TypeSyntaxKind::Array { element, length } => Type::Array {
                element: shared(element)?,
                length: Arc::new(self.constant(length)?),
            },
            TypeSyntaxKind::Dyn {
                bounds,
                lifetime,
                higher_ranked: false,
            } if lifetime.is_none() || self.is_static(lifetime.as_ref(), ty.span)? => {
                self.trait_object(bounds)?
            }
            TypeSyntaxKind::Function {
                qualifiers,
                inputs,
                output,
            } => {
                let (inputs, output) = self.signature(inputs, output.as_deref())?;
                Type::Function {
                    qualifiers: qualifiers.clone(),
                    inputs,
                    output: Arc::new(output),
                }
            }
            TypeSyntaxKind::Projection {
                base,
                trait_path,
                segments,
            } => {
                let bound = trait_path
                    .as_deref()
                    .map(|path| self.bound(path).map(Arc::new))
                    .transpose()?;
                self.projection(self.ty(base)?, bound, segments)?
            }
            TypeSyntaxKind::Never => Type::Primitive("!".into()),
            TypeSyntaxKind::ImplTrait(_) => {
                return self.fail(
                    Unsupported,
                    ty.span,
                    format!("only rustc can tell which type `{ty}` is"),
                    "name the concrete type, or use `Arc<dyn Trait>`",
                );
            }
            TypeSyntaxKind::Dyn { .. } => {
                return self.unsupported(ty.span, "the lifetimes of this trait object");
            }
            _ => return self.unsupported(ty.span, &format!("which type `{ty}` is")),
        })
    }

    fn list(&self, types: &[TypeSyntax]) -> Resolved<Arc<[Type]>> {
        types.iter().map(|ty| self.ty(ty)).collect()
    }

    pub(super) fn signature(
        &self,
        inputs: &[TypeSyntax],
        output: Option<&TypeSyntax>,
    ) -> Resolved<(Arc<[Type]>, Type)> {
        let inside = Context {
            in_signature: true,
            ..*self
        };
        Ok((
            inside.list(inputs)?,
            output.map_or(Ok(Type::unit()), |output| inside.ty(output))?,
        ))
    }

    /// Whether a lifetime, written or elided, is `'static` to us.
    pub(super) fn is_static(&self, lifetime: Option<&SmolStr>, span: Span) -> Resolved<bool> {
        match lifetime.map(SmolStr::as_str) {
            _ if !self.in_signature => Ok(true),
            Some("'static") => Ok(true),
            None | Some("'_") => Ok(false),
            Some(name) => match (
                self.expansion,
                self.parameters
                    .iter()
                    .any(|(parameter, _)| parameter == name),
            ) {
                (Some(is_static), true) if is_static || self.parameters_in_signature => {
                    Ok(is_static)
                }
                _ => self.unsupported(span, "what a named lifetime in a signature stands for"),
            },
        }
    }

    pub(super) fn marked(&self, ty: Type, is_static: bool) -> Type {
        if is_static && self.in_signature {
            Type::Static(Arc::new(ty))
        } else {
            ty
        }
    }

    pub(super) fn trait_object(&self, paths: &[Path]) -> Resolved<Type> {
        let mut bounds = paths
            .iter()
            .map(|path| self.bound(path))
            .collect::<Resolved<Vec<Bound>>>()?;
        let is_auto = |bound: &Bound| {
            bound.definition.package().is_none()
                && matches!(
                    bound.definition.name(),
                    "Send" | "Sync" | "Unpin" | "UnwindSafe" | "RefUnwindSafe"
                )
        };
        bounds.sort_by(|left, right| (is_auto(left), left).cmp(&(is_auto(right), right)));
        bounds.dedup();
        Ok(Type::Dyn(bounds.into()))
    }
}
