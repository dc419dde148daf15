//! A [`Definition`] as a constant.

use std::sync::Arc;

use crate::{
    Definition, Digest, FormValues, Installation, Literal, Manifest, Package, manifest::owned,
    value::members,
};

/// The constant form of a [`Definition`], whose documentation describes the fields.
#[derive(Debug, Clone, Copy)]
#[allow(missing_docs)]
pub struct StackLiteral {
    pub id: &'static str,
    pub owner: &'static str,
    pub digest: Digest,
    pub installations: &'static [InstallationLiteral],
    /// Makes every literal end in `..StackLiteral::DEFAULT`, so that fields can be added.
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

/// The constant form of an [`Installation`].
#[derive(Debug, Clone, Copy)]
#[allow(missing_docs)]
pub struct InstallationLiteral {
    pub id: &'static str,
    pub version: &'static str,
    pub legacy: bool,
    pub package_digest: Digest,
    pub digest: Digest,
    pub depends_on: &'static [&'static str],
    pub contracts: &'static [(&'static str, &'static str)],
    pub services: &'static [&'static str],
    pub operations: &'static [&'static str],
    pub actions: &'static [&'static str],
    pub resources: &'static [&'static str],
    pub agent_extensions: &'static [&'static str],
    pub metadata: &'static [(&'static str, Literal)],
    pub forms: &'static [FormLiteral],
    pub compiled: &'static [(&'static str, Literal)],
    /// Makes every literal end in `..InstallationLiteral::DEFAULT`, so that fields can be added.
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

/// The constant form of [`FormValues`].
#[derive(Debug, Clone, Copy)]
#[allow(missing_docs)]
pub struct FormLiteral {
    pub form: &'static str,
    pub name: Option<&'static str>,
    pub arguments: &'static [(&'static str, Literal)],
    /// Makes every literal end in `..FormLiteral::DEFAULT`, so that fields can be added.
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

/// A package's manifest is not the one that the Stack was compiled from.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error(
    "the manifest of `{package}` has changed since `{stack}` was compiled; run `spice generate`"
)]
pub struct OutOfDate {
    stack: &'static str,
    package: &'static str,
}

impl StackLiteral {
    /// A Stack that installs nothing.
    pub const DEFAULT: Self = Self {
        id: "",
        owner: "",
        digest: Digest::ZERO,
        installations: &[],
        __non_exhaustive: (),
    };

    /// The definition that this spells out.
    pub fn definition(&self) -> Arc<Definition> {
        Arc::new(Definition {
            id: self.id.into(),
            owner: self.owner.into(),
            digest: self.digest,
            installations: self
                .installations
                .iter()
                .map(InstallationLiteral::installation)
                .collect(),
        })
    }

    /// Checks that a package is still what the compiler read.
    pub fn check(&self, package: &Package) -> Result<(), OutOfDate> {
        let digest = Manifest::from(package).digest();
        match self
            .installations
            .iter()
            .any(|installation| installation.package_digest == digest)
        {
            true => Ok(()),
            false => Err(OutOfDate {
                stack: self.id,
                package: package.id,
            }),
        }
    }
}

impl InstallationLiteral {
    /// An installation that offers nothing.
    pub const DEFAULT: Self = Self {
        id: "",
        version: "",
        legacy: false,
        package_digest: Digest::ZERO,
        digest: Digest::ZERO,
        depends_on: &[],
        contracts: &[],
        services: &[],
        operations: &[],
        actions: &[],
        resources: &[],
        agent_extensions: &[],
        metadata: &[],
        forms: &[],
        compiled: &[],
        __non_exhaustive: (),
    };

    fn installation(&self) -> Installation {
        let forms = self.forms.iter().map(|form| FormValues {
            form: form.form.into(),
            name: form.name.map(String::from),
            arguments: members(form.arguments),
        });
        Installation {
            id: self.id.into(),
            version: self.version.into(),
            legacy: self.legacy,
            package_digest: self.package_digest,
            digest: self.digest,
            depends_on: owned(self.depends_on),
            contracts: self
                .contracts
                .iter()
                .map(|&(id, version)| (id.into(), version.into()))
                .collect(),
            services: owned(self.services),
            operations: owned(self.operations),
            actions: owned(self.actions),
            resources: owned(self.resources),
            agent_extensions: owned(self.agent_extensions),
            metadata: members(self.metadata),
            forms: forms.collect(),
            compiled: members(self.compiled),
        }
    }
}

impl FormLiteral {
    /// A form without a name or arguments.
    pub const DEFAULT: Self = Self {
        form: "",
        name: None,
        arguments: &[],
        __non_exhaustive: (),
    };
}
