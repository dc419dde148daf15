//! What an application knows of its modules when it runs.

use serde::Serialize;

/// A module, as its declarations describe it. Generated code makes one for each `module!`.
///
/// What a module really uses is left out, so that editing a function's body never makes the
/// generated code stale.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct DeclaredModule {
    /// The root's path, such as `shop::orders`.
    pub id: &'static str,
    /// The names of its named interfaces.
    pub interfaces: &'static [&'static str],
    /// What it may use, each as `module` or `module::interface`.
    pub allowed_dependencies: &'static [&'static str],
    /// The names of its beans.
    pub beans: &'static [&'static str],
    /// Makes every literal end in `..DeclaredModule::DEFAULT`, so that fields can be added.
    #[doc(hidden)]
    #[serde(skip)]
    pub __non_exhaustive: (),
}

impl DeclaredModule {
    /// The rest of a literal: `..DeclaredModule::DEFAULT`.
    pub const DEFAULT: Self = Self {
        id: "",
        interfaces: &[],
        allowed_dependencies: &[],
        beans: &[],
        __non_exhaustive: (),
    };
}
