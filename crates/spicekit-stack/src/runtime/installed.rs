//! A package's view of its own installation.

use std::{fmt, ops::Deref, sync::Arc};

use spicekit_core::Cause;

use super::{Address, ResourceHandle};
use crate::{Definition, Installation, Ref, RefError, RefKind};

/// What a package's own beans inject. It dereferences to their [`Installation`], which has the
/// forms and what the compile handler made of them.
#[derive(Clone)]
pub struct Installed {
    definition: Arc<Definition>,
    index: usize,
    address: Address,
}

/// Makes the view of the package with this id.
pub fn installed(
    definition: &Arc<Definition>,
    package: &str,
    address: &Address,
) -> Result<Installed, Cause> {
    Ok(Installed::new(Arc::clone(definition), package, address)?)
}

impl Installed {
    /// The view of the package with this id, for a test that builds the package's beans itself.
    pub fn new(
        definition: impl Into<Arc<Definition>>,
        package: &str,
        address: &Address,
    ) -> Result<Self, RefError> {
        let definition = definition.into();
        definition.resolve(RefKind::Package, package)?;
        let before = definition
            .installations
            .iter()
            .take_while(|other| other.id != package);
        Ok(Self {
            index: before.count(),
            definition,
            address: address.clone(),
        })
    }

    /// The whole Stack.
    pub fn definition(&self) -> &Definition {
        &self.definition
    }

    /// Where the Stack's runtime runs.
    pub fn address(&self) -> &Address {
        &self.address
    }

    /// The Refs to what this package offers.
    pub fn refs(&self) -> Vec<Ref> {
        let mut refs = self.definition.refs();
        refs.retain(|reference| reference.package == self.id);
        refs
    }

    /// The Ref to something of this package or, failing that, of another in the Stack.
    pub fn resolve(&self, kind: RefKind, id: &str) -> Result<Ref, RefError> {
        let mut offered = self.definition.resolve_all(kind, id).into_iter();
        let own = offered.find(|reference| reference.package == self.id);
        own.map_or_else(|| self.definition.resolve(kind, id), Ok)
    }

    /// The handle to a resource of the Stack. Call it in a constructor, so that a wrong id stops
    /// start-up.
    pub fn resource<T: Send + Sync + 'static>(
        &self,
        id: &str,
    ) -> Result<ResourceHandle<T>, RefError> {
        Ok(self.address.handle(self.resolve(RefKind::Resource, id)?))
    }
}

impl Deref for Installed {
    type Target = Installation;

    fn deref(&self) -> &Installation {
        &self.definition.installations[self.index]
    }
}

impl fmt::Debug for Installed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Installed")
            .field("stack", &self.definition.id)
            .field("package", &self.id)
            .field("version", &self.version)
            .finish_non_exhaustive()
    }
}
