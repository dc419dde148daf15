//! Names for what a Stack offers, which stop resolving when the Stack changes.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Definition, Digest, Installation, wording};

/// What a [`Ref`] stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RefKind {
    /// An installed package.
    Package,
    /// One package's fulfilment of a contract.
    Contract,
    /// A service.
    Service,
    /// An operation.
    Operation,
    /// An action.
    Action,
    /// A supervised resource.
    Resource,
}

impl RefKind {
    /// Every kind.
    pub const ALL: &[Self] = &[
        Self::Package,
        Self::Contract,
        Self::Service,
        Self::Operation,
        Self::Action,
        Self::Resource,
    ];
}

impl fmt::Display for RefKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Package => "package",
            Self::Contract => "contract",
            Self::Service => "service",
            Self::Operation => "operation",
            Self::Action => "action",
            Self::Resource => "resource",
        })
    }
}

/// Names something that one version of one Stack offers. It holds no handle, so it can be stored.
///
/// It is not a credential: anyone who knows the digests can write one.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Ref {
    /// What it stands for.
    pub kind: RefKind,
    /// The id of that.
    pub id: String,
    /// The Stack's name.
    pub stack: String,
    /// The module that declares the Stack.
    pub owner: String,
    /// The Stack's digest.
    pub stack_digest: Digest,
    /// The id of the package that offers it.
    pub package: String,
    /// That package's version.
    pub version: String,
    /// The digest of that package's manifest.
    pub package_digest: Digest,
    /// The digest of that package's installation.
    pub installation_digest: Digest,
}

impl fmt::Display for Ref {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} `{}`", self.kind, self.id.escape_debug())
    }
}

/// Why an id gives no [`Ref`], or a Ref does not resolve.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum RefError {
    /// Nothing of this kind has this id. `known` lists the ids that there are.
    #[error("the Stack `{stack}` has no {kind} `{}`; {}", id.escape_debug(), instead(id, known))]
    #[non_exhaustive]
    Unknown {
        stack: String,
        kind: RefKind,
        id: String,
        known: Vec<String>,
    },
    /// Several packages fulfil the contract.
    #[error(
        "the contract `{id}` is fulfilled by {}; choose among them with `resolve_all`",
        wording::list(packages, "and")
    )]
    #[non_exhaustive]
    Ambiguous { id: String, packages: Vec<String> },
    /// The Ref was made by another Stack.
    #[error(
        "the Ref to {reference} is foreign: it belongs to the Stack `{theirs}`, not to `{ours}`"
    )]
    #[non_exhaustive]
    Foreign {
        reference: String,
        theirs: String,
        ours: String,
    },
    /// The Ref has this Stack's digests, but no Stack made it.
    #[error("the Ref to {reference} was altered: `{package}` offers no such thing")]
    #[non_exhaustive]
    Altered { reference: String, package: String },
    /// The Ref was made by another version of this Stack.
    #[error("the Ref to {reference} is stale: {change}; resolve its id again")]
    #[non_exhaustive]
    Stale { reference: String, change: Change },
}

/// The most specific difference between a Stack and the one that made a stale [`Ref`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Change {
    /// The package is gone.
    #[error("`{}` is no longer installed", package.escape_debug())]
    #[non_exhaustive]
    Uninstalled { package: String },
    /// The package has another version.
    #[error("`{package}` was at version {} and is at {now}", was.escape_debug())]
    #[non_exhaustive]
    Version {
        package: String,
        was: String,
        now: String,
    },
    /// The package has the same version and another manifest.
    #[error("the manifest of `{package}` has changed")]
    #[non_exhaustive]
    Manifest { package: String },
    /// The package's block, or what its handler made of it, is different.
    #[error("the forms of `{package}` have changed")]
    #[non_exhaustive]
    Forms { package: String },
    /// Another installation was added, removed or changed.
    #[error("another installation of the Stack has changed")]
    Stack,
}

fn instead(id: &str, known: &[String]) -> String {
    match wording::nearest(id, known) {
        Some(name) => format!("did you mean `{name}`?"),
        None if known.is_empty() => "install a package that offers it".into(),
        None => format!("it has {}", wording::list(known, "and")),
    }
}

impl Definition {
    /// The Ref to the one thing of this kind and id.
    ///
    /// ```
    /// use spicekit_stack::{Package, RefKind, conformance};
    ///
    /// let stack = conformance([Package {
    ///     id: "inference",
    ///     version: "0.3.4",
    ///     operations: &["inference.complete"],
    ///     ..Package::DEFAULT
    /// }])?;
    /// let complete = stack.resolve(RefKind::Operation, "inference.complete")?;
    /// assert_eq!(complete.version, "0.3.4");
    /// assert_eq!(stack.verify(&complete)?.id, "inference");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn resolve(&self, kind: RefKind, id: &str) -> Result<Ref, RefError> {
        match <[Ref; 1]>::try_from(self.resolve_all(kind, id)) {
            Ok([reference]) => Ok(reference),
            Err(found) if found.is_empty() => Err(self.unknown(kind, id)),
            Err(found) => Err(RefError::Ambiguous {
                id: id.into(),
                packages: found
                    .into_iter()
                    .map(|reference| reference.package)
                    .collect(),
            }),
        }
    }

    /// A Ref for each package that offers this, in dependency order. Only a contract has several.
    pub fn resolve_all(&self, kind: RefKind, id: &str) -> Vec<Ref> {
        self.installations
            .iter()
            .filter(|installation| installation.offers(kind).contains(&id))
            .map(|installation| self.reference(installation, kind, id))
            .collect()
    }

    /// Every Ref, by installation and then by kind.
    pub fn refs(&self) -> Vec<Ref> {
        let mut refs = Vec::new();
        for installation in &self.installations {
            for &kind in RefKind::ALL {
                let ids = installation.offers(kind).into_iter();
                refs.extend(ids.map(|id| self.reference(installation, kind, id)));
            }
        }
        refs
    }

    /// Checks that this very Stack made a Ref, and gives the installation behind it.
    pub fn verify(&self, reference: &Ref) -> Result<&Installation, RefError> {
        if (&reference.stack, &reference.owner) != (&self.id, &self.owner) {
            let theirs = format!("{}::{}", reference.owner, reference.stack);
            return Err(RefError::Foreign {
                reference: reference.to_string(),
                theirs: theirs.escape_debug().to_string(),
                ours: format!("{}::{}", self.owner, self.id),
            });
        }
        let package = || reference.package.clone();
        let change = match self.installation(&reference.package) {
            None => Change::Uninstalled { package: package() },
            Some(now) if now.version != reference.version => Change::Version {
                package: package(),
                was: reference.version.clone(),
                now: now.version.clone(),
            },
            Some(now) if now.package_digest != reference.package_digest => {
                Change::Manifest { package: package() }
            }
            Some(now) if now.digest != reference.installation_digest => {
                Change::Forms { package: package() }
            }
            Some(_) if self.digest != reference.stack_digest => Change::Stack,
            Some(now) if now.offers(reference.kind).contains(&reference.id.as_str()) => {
                return Ok(now);
            }
            Some(_) => {
                return Err(RefError::Altered {
                    reference: reference.to_string(),
                    package: package(),
                });
            }
        };
        Err(RefError::Stale {
            reference: reference.to_string(),
            change,
        })
    }

    fn reference(&self, installation: &Installation, kind: RefKind, id: &str) -> Ref {
        Ref {
            kind,
            id: id.into(),
            stack: self.id.clone(),
            owner: self.owner.clone(),
            stack_digest: self.digest,
            package: installation.id.clone(),
            version: installation.version.clone(),
            package_digest: installation.package_digest,
            installation_digest: installation.digest,
        }
    }

    fn unknown(&self, kind: RefKind, id: &str) -> RefError {
        let offered = self
            .installations
            .iter()
            .flat_map(|installation| installation.offers(kind));
        let known: std::collections::BTreeSet<_> = offered.collect();
        RefError::Unknown {
            stack: self.id.clone(),
            kind,
            id: id.into(),
            known: known.into_iter().map(String::from).collect(),
        }
    }
}
