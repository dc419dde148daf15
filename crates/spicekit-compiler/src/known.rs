//! Recognises the types that have a meaning in signatures, by where they are defined.

use spicekit_source::{Definition, Type};

/// The generic arguments of `ty`, if it is the standard library's type of this name.
pub(crate) fn standard<'a>(ty: &'a Type, name: &str) -> Option<&'a [Type]> {
    named(ty, |definition| {
        definition.package().is_none() && definition.name() == name
    })
}

/// The generic arguments of `ty`, if it is Spicekit's type of this name.
pub(crate) fn framework<'a>(ty: &'a Type, name: &str) -> Option<&'a [Type]> {
    named(ty, |definition| is_framework(definition, name))
}

/// The generic arguments of `ty`, if a package defines it under this name.
pub(crate) fn foreign<'a>(ty: &'a Type, package: &str, name: &str) -> Option<&'a [Type]> {
    named(ty, |definition| {
        definition.name() == name
            && definition
                .package()
                .is_some_and(|owner| owner.name == package)
    })
}

/// Whether `ty` is `dyn` of Spicekit's trait of this name.
pub(crate) fn is_framework_trait(ty: &Type, name: &str) -> bool {
    matches!(ty, Type::Dyn(bounds) if matches!(&**bounds, [bound] if is_framework(&bound.definition, name)))
}

/// The `T` of `Arc<T>`.
pub(crate) fn arc(ty: &Type) -> Option<&Type> {
    standard(ty, "Arc")?.first()
}

/// The `T` of `Result<T, E>` and `true`, or any other type and `false`.
pub(crate) fn peel_result(ty: &Type) -> (&Type, bool) {
    match standard(ty, "Result") {
        Some([success, _]) => (success, true),
        _ => (ty, false),
    }
}

/// The `T` of `(T, Cleanup)` and `true`, or any other type and `false`.
pub(crate) fn peel_cleanup(ty: &Type) -> (&Type, bool) {
    match ty {
        Type::Tuple(parts) if parts.len() == 2 && framework(&parts[1], "Cleanup").is_some() => {
            (&parts[0], true)
        }
        _ => (ty, false),
    }
}

pub(crate) fn is_unit(ty: &Type) -> bool {
    matches!(ty, Type::Tuple(parts) if parts.is_empty())
}

/// The struct, enum or main trait that a type is named after.
pub(crate) fn head(ty: &Type) -> Option<&Definition> {
    match ty {
        Type::Named { definition, .. } => Some(definition),
        Type::Dyn(bounds) => bounds
            .iter()
            .map(|bound| &bound.definition)
            .min_by_key(|bound| is_auto_trait(bound)),
        _ => None,
    }
}

pub(crate) fn is_auto_trait(definition: &Definition) -> bool {
    definition.package().is_none()
        && matches!(
            definition.name(),
            "Send" | "Sync" | "Unpin" | "UnwindSafe" | "RefUnwindSafe"
        )
}

fn is_framework(definition: &Definition, name: &str) -> bool {
    definition.name() == name
        && definition
            .package()
            .is_some_and(|package| package.framework)
}

fn named(ty: &Type, test: impl FnOnce(&Definition) -> bool) -> Option<&[Type]> {
    match ty {
        Type::Named {
            definition,
            arguments,
        } if test(definition) => Some(arguments),
        _ => None,
    }
}
