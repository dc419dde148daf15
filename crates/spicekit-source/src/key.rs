//! Type keys: values that are equal when rustc takes two types as one.

use std::cmp::Ordering;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use smol_str::SmolStr;

use crate::Package;

/// A type with aliases expanded, default arguments filled in, bounds sorted and lifetimes dropped.
///
/// Equal keys are one type. Different keys are different types, unless one
/// [is opaque](Type::is_opaque).
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Type {
    /// A struct, an enum, a union or an opaque name.
    Named {
        /// Where it is defined.
        definition: Definition,
        /// Its type and const arguments.
        arguments: Arc<[Type]>,
    },
    /// A trait object. The principal trait comes first, then the auto traits by path.
    Dyn(Arc<[Bound]>),
    /// `&T` or `&mut T`.
    Reference {
        /// Whether it is `&mut`.
        mutable: bool,
        /// The referent.
        inner: Arc<Type>,
    },
    /// `(A, B)` or `()`.
    Tuple(Arc<[Type]>),
    /// `[T]`.
    Slice(Arc<Type>),
    /// `u64`, `str`, `!` and the like.
    Primitive(SmolStr),
    /// A generic parameter, or `Self` in a trait.
    Parameter(SmolStr),
    /// `[T; N]`.
    Array {
        /// The element type.
        element: Arc<Type>,
        /// The length: a `Const` or a `Parameter`.
        length: Arc<Type>,
    },
    /// The value of a const argument, as Rust source.
    Const(SmolStr),
    /// `*const T` or `*mut T`.
    Pointer {
        /// Whether it is `*mut`.
        mutable: bool,
        /// The pointee.
        inner: Arc<Type>,
    },
    /// A function pointer.
    Function {
        /// What precedes `fn`, with a space after each word.
        qualifiers: SmolStr,
        /// The parameter types.
        inputs: Arc<[Type]>,
        /// The return type.
        output: Arc<Type>,
    },
    /// A type whose lifetimes are `'static` inside a function pointer or an `Fn`
    /// bound, the one place where that makes another type.
    Static(Arc<Type>),
    /// An associated type, which is opaque.
    Projection {
        /// The type that it belongs to.
        base: Arc<Type>,
        /// The trait, if one is written.
        bound: Option<Arc<Bound>>,
        /// The associated type.
        name: SmolStr,
    },
}

/// One trait of a trait object. `Fn(A) -> B` has the argument `(A,)` and the binding `Output = B`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Bound {
    /// The trait.
    pub definition: Definition,
    /// Its type and const arguments.
    pub arguments: Arc<[Type]>,
    /// Its associated types, by name.
    pub bindings: Arc<[(SmolStr, Type)]>,
}

impl Bound {
    fn types(&self) -> impl Iterator<Item = &Type> {
        self.arguments
            .iter()
            .chain(self.bindings.iter().map(|(_, ty)| ty))
    }
}

impl Type {
    /// The type `()`.
    pub fn unit() -> Type {
        Type::Tuple(Arc::default())
    }

    /// Whether any part is known only by name, so that a different key may be the same type.
    pub fn is_opaque(&self) -> bool {
        let mut opaque = false;
        self.walk(&mut |ty| {
            opaque |= match ty {
                Type::Named { definition, .. } => definition.is_opaque(),
                Type::Dyn(bounds) => bounds.iter().any(|bound| bound.definition.is_opaque()),
                _ => matches!(ty, Type::Projection { .. }),
            }
        });
        opaque
    }

    /// Whether any part is a generic parameter.
    pub fn has_parameters(&self) -> bool {
        let mut found = false;
        self.walk(&mut |ty| found |= matches!(ty, Type::Parameter(_)));
        found
    }

    /// Every type and trait that this one mentions, once each, outermost first.
    pub fn definitions(&self) -> Vec<Definition> {
        let mut definitions = Vec::new();
        let mut add = |definition: &Definition| {
            if !definitions.contains(definition) {
                definitions.push(definition.clone());
            }
        };
        self.walk(&mut |ty| match ty {
            Type::Named { definition, .. } => add(definition),
            Type::Dyn(bounds) => bounds.iter().for_each(|bound| add(&bound.definition)),
            Type::Projection {
                bound: Some(bound), ..
            } => add(&bound.definition),
            _ => {}
        });
        definitions
    }

    /// Calls `visit` on this type and on every type inside it.
    pub fn walk(&self, visit: &mut dyn FnMut(&Type)) {
        visit(self);
        self.parts().into_iter().for_each(|part| part.walk(visit));
    }

    /// The types directly inside this one.
    pub(crate) fn parts(&self) -> Vec<&Type> {
        match self {
            Type::Named {
                arguments: list, ..
            }
            | Type::Tuple(list) => list.iter().collect(),
            Type::Dyn(bounds) => bounds.iter().flat_map(Bound::types).collect(),
            Type::Reference { inner, .. }
            | Type::Pointer { inner, .. }
            | Type::Slice(inner)
            | Type::Static(inner) => vec![inner],
            Type::Array { element, length } => vec![element, length],
            Type::Function { inputs, output, .. } => inputs.iter().chain([&**output]).collect(),
            Type::Projection { base, bound, .. } => bound
                .iter()
                .flat_map(|bound| bound.types())
                .chain([&**base])
                .collect(),
            Type::Primitive(_) | Type::Parameter(_) | Type::Const(_) => Vec::new(),
        }
    }
}

/// A type or a trait, identified by its package and the path where it is defined.
#[derive(Clone)]
pub struct Definition(Arc<DefinitionData>);

struct DefinitionData {
    path: String,
    /// Where the last segment starts.
    name_start: usize,
    /// Of the path. Keys are hashed and compared far more often than they are made.
    hash: u64,
    package: Option<Arc<Package>>,
    /// A package's library and its binary may share a name, and so every path.
    in_binary: bool,
    opaque: bool,
}

impl Definition {
    pub(crate) fn new(
        path: String,
        package: Option<Arc<Package>>,
        in_binary: bool,
        opaque: bool,
    ) -> Self {
        Definition(Arc::new(DefinitionData {
            name_start: path.rfind(':').map_or(0, |colon| colon + 1),
            hash: FxBuildHasher.hash_one(&path),
            path,
            package,
            in_binary,
            opaque,
        }))
    }

    /// The last segment of the path.
    pub fn name(&self) -> &str {
        &self.0.path[self.0.name_start..]
    }

    /// The path of the definition, which may be private: `shop::orders::Order`.
    pub fn path(&self) -> &str {
        &self.0.path
    }

    /// The package, or `None` for the standard library.
    pub fn package(&self) -> Option<&Arc<Package>> {
        self.0.package.as_ref()
    }

    /// Whether only the name is known, as for one that a macro makes.
    pub fn is_opaque(&self) -> bool {
        self.0.opaque
    }
}

impl Ord for Definition {
    fn cmp(&self, other: &Self) -> Ordering {
        // Cargo's id may hold a host path, so it only breaks the last ties.
        fn identity(data: &DefinitionData) -> impl Ord {
            let package = data
                .package
                .as_ref()
                .map(|package| (&package.name, &package.version, &package.id));
            (&data.path, package, data.in_binary, data.opaque)
        }
        if Arc::ptr_eq(&self.0, &other.0) {
            return Ordering::Equal;
        }
        identity(&self.0).cmp(&identity(&other.0))
    }
}

impl PartialOrd for Definition {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Definition {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || (self.0.hash == other.0.hash && self.cmp(other).is_eq())
    }
}

impl Eq for Definition {}

impl Hash for Definition {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl std::fmt::Debug for Definition {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0.path)
    }
}
