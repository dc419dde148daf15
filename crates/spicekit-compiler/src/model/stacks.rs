//! An application's Stacks, and the beans that the compiler adds for them.

use serde::Serialize;
use spicekit_stack::Definition;

use super::{Bean, BeanId, Declaration, Model};
use crate::site::Site;

/// A compiled Stack.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Stack {
    /// Its marker type.
    pub declaration: Declaration,
    /// Whether its beans are offered to the whole application.
    pub is_main: bool,
    /// Its installations and digests.
    pub definition: Definition,
    /// What generated code calls it, in snake case. No other Stack of the application has it.
    pub identifier: String,
    /// One for each of the definition's installations.
    pub sources: Vec<InstallationSource>,
    /// The beans that stand for it at run time. There are none unless something needs them.
    pub handles: Vec<(BeanId, StackHandle)>,
}

/// Where an installation comes from.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct InstallationSource {
    /// The path after `install`.
    #[serde(skip)]
    pub site: Site,
    /// How generated code names its `PACKAGE`, if it has one and can.
    pub manifest: Option<String>,
    /// Whether its manifest may grow under wiring that was generated earlier.
    #[serde(skip)]
    pub has_stable_wiring: bool,
}

/// What a bean that the compiler adds is to its Stack.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub enum StackHandle {
    /// The `Definition`.
    Definition,
    /// The `Address` of its runtime.
    Address,
    /// The `Installed` of the package with this id.
    Installed(String),
    /// The `Runtime`. After the definition and the address, it takes the resources of these names.
    Runtime(Vec<String>),
    /// The `Stack<S>`.
    Stack {
        /// How generated code writes `S`.
        marker: String,
        /// What it takes after the definition and the address.
        members: Vec<StackMember>,
    },
}

/// A bean, under one of its types, that is reached through `Stack<S>`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct StackMember {
    /// The bean's name.
    pub name: String,
    /// The id of the package whose agent extension it is, if it is one.
    pub extension_of: Option<String>,
}

impl Model {
    /// What a bean is to a Stack, if the compiler added it for one.
    pub fn stack_handle(&self, bean: &Bean) -> Option<&StackHandle> {
        let mut handles = self.stacks.iter().flat_map(|stack| &stack.handles);
        handles.find_map(|(id, handle)| std::ptr::eq(&self.beans[*id], bean).then_some(handle))
    }
}
