//! The manifest in owned form, whether it comes from a constant or from source.

use serde::{Deserialize, Deserializer};
use spicekit_sdk::{Argument, HandlerId, ValueKind};

use crate::{
    Dependency, Form, FormSettings, Package, Provides, Reference, Value, value::OwnedLiteral,
};

/// An owned [`Package`], whose documentation describes the fields.
///
/// It deserializes from serde's shape of a `Package`. Absent fields are those of
/// [`Package::DEFAULT`].
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Manifest {
    pub id: String,
    pub version: String,
    pub contract: u32,
    pub spicekit: String,
    pub provides: Vec<Provides<String>>,
    pub requires: Vec<Dependency<String>>,
    pub conflicts: Vec<Dependency<String>>,
    pub operations: Vec<String>,
    pub actions: Vec<String>,
    pub resources: Vec<String>,
    pub agent_extensions: Vec<String>,
    pub forms: Vec<ManifestForm>,
    pub handler: Option<HandlerId>,
    #[serde(deserialize_with = "metadata")]
    pub metadata: Vec<(String, Value)>,
}

/// An owned [`Form`].
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct ManifestForm {
    pub name: String,
    pub about: String,
    pub named: bool,
    pub repeatable: bool,
    pub required: bool,
    pub arguments: Vec<ManifestArgument>,
    pub references: Vec<Reference<String>>,
    pub settings: FormSettings<String>,
}

/// An owned [`Argument`].
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct ManifestArgument {
    pub name: String,
    pub about: String,
    pub kind: ValueKind,
    pub many: bool,
    pub required: bool,
    pub positional: bool,
    pub allowed: Vec<String>,
}

impl Default for Manifest {
    fn default() -> Self {
        Self::from(&Package::DEFAULT)
    }
}

impl From<&Package> for Manifest {
    fn from(package: &Package) -> Self {
        Self {
            id: package.id.into(),
            version: package.version.into(),
            contract: package.contract,
            spicekit: package.spicekit.into(),
            provides: package.provides.iter().map(Provides::owned).collect(),
            requires: package.requires.iter().map(Dependency::owned).collect(),
            conflicts: package.conflicts.iter().map(Dependency::owned).collect(),
            operations: owned(package.operations),
            actions: owned(package.actions),
            resources: owned(package.resources),
            agent_extensions: owned(package.agent_extensions),
            forms: package.forms.iter().map(ManifestForm::from).collect(),
            handler: package.handler.map(HandlerId::from),
            metadata: crate::value::members(package.metadata),
        }
    }
}

impl From<&Form> for ManifestForm {
    fn from(form: &Form) -> Self {
        let references = form.references.iter().map(|reference| Reference {
            argument: reference.argument.into(),
            form: reference.form.into(),
        });
        Self {
            name: form.name.into(),
            about: form.about.into(),
            named: form.named,
            repeatable: form.repeatable,
            required: form.required,
            arguments: form.arguments.iter().map(ManifestArgument::from).collect(),
            references: references.collect(),
            settings: match form.settings {
                FormSettings::Package => FormSettings::Package,
                FormSettings::Under(prefix) => FormSettings::Under(prefix.into()),
                FormSettings::Nowhere => FormSettings::Nowhere,
            },
        }
    }
}

impl From<&Argument> for ManifestArgument {
    fn from(argument: &Argument) -> Self {
        Self {
            name: argument.name.into(),
            about: argument.about.into(),
            kind: argument.kind,
            many: argument.many,
            required: argument.required,
            positional: argument.positional,
            allowed: owned(argument.allowed),
        }
    }
}

impl Provides {
    fn owned(&self) -> Provides<String> {
        match *self {
            Self::Contract(id, version) => Provides::Contract(id.into(), version.into()),
            Self::Service(id) => Provides::Service(id.into()),
        }
    }
}

impl Dependency {
    fn owned(&self) -> Dependency<String> {
        match *self {
            Self::Package(id, versions) => Dependency::Package(id.into(), versions.into()),
            Self::Contract(id, versions) => Dependency::Contract(id.into(), versions.into()),
            Self::Service(id) => Dependency::Service(id.into()),
        }
    }
}

pub(crate) fn owned(texts: &[&str]) -> Vec<String> {
    texts.iter().copied().map(String::from).collect()
}

fn metadata<'de, D: Deserializer<'de>>(source: D) -> Result<Vec<(String, Value)>, D::Error> {
    let pairs = Vec::<(String, OwnedLiteral)>::deserialize(source)?.into_iter();
    Ok(pairs.map(|(key, value)| (key, value.into())).collect())
}
