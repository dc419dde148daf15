//! A compiled Stack.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Digest, RefKind, Value};

/// A Stack that passed every rule. It is data: it holds no client, connection or secret.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Definition {
    /// The Stack's name.
    pub id: String,
    /// The path of the module that declares it.
    pub owner: String,
    /// The digest of the id, the owner and the installations.
    pub digest: Digest,
    /// Each after those that it requires, and otherwise by id.
    pub installations: Vec<Installation>,
}

/// One package of a Stack, with what its block says.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Installation {
    /// The package's id.
    pub id: String,
    /// The package's version.
    pub version: String,
    /// Whether it stands for a crate without a manifest, or a single provider.
    pub legacy: bool,
    /// The digest of the manifest.
    pub package_digest: Digest,
    /// The digest of the manifest, the forms and the compiled result.
    pub digest: Digest,
    /// The ids of the installations that meet its requirements, sorted.
    pub depends_on: Vec<String>,
    /// The versions of the contracts that it fulfils, by id.
    pub contracts: BTreeMap<String, String>,
    /// The services that it owns, sorted.
    pub services: Vec<String>,
    /// The operations that it owns, sorted.
    pub operations: Vec<String>,
    /// The actions that it owns, sorted.
    pub actions: Vec<String>,
    /// The resources that it owns, in the order in which they start.
    pub resources: Vec<String>,
    /// The names of the beans that it gives to agents, in the manifest's order.
    pub agent_extensions: Vec<String>,
    /// The manifest's metadata.
    pub metadata: BTreeMap<String, Value>,
    /// Its block's forms, sorted.
    pub forms: Vec<FormValues>,
    /// What its compile handler made of the forms. Empty if it has none.
    pub compiled: BTreeMap<String, Value>,
}

/// One checked form.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FormValues {
    /// Which form it is.
    pub form: String,
    /// Its name, if the form is a named one.
    pub name: Option<String>,
    /// The arguments that were given. One that takes several values is always a list.
    pub arguments: BTreeMap<String, Value>,
}

/// What a journal records of a Stack: no form, setting or handle.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Identity {
    /// The Stack's name.
    pub id: String,
    /// The path of the module that declares it.
    pub owner: String,
    /// The Stack's digest.
    pub digest: Digest,
    /// Its installations, in dependency order.
    pub installations: Vec<InstallationIdentity>,
}

/// What a journal records of an installation.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct InstallationIdentity {
    /// The package's id.
    pub id: String,
    /// The package's version.
    pub version: String,
    /// The installation's digest.
    pub digest: Digest,
}

impl Definition {
    /// The installation of the package with this id.
    pub fn installation(&self, id: &str) -> Option<&Installation> {
        self.installations
            .iter()
            .find(|installation| installation.id == id)
    }

    /// What identifies the Stack and its installations.
    pub fn identity(&self) -> Identity {
        let installations = self
            .installations
            .iter()
            .map(|installation| InstallationIdentity {
                id: installation.id.clone(),
                version: installation.version.clone(),
                digest: installation.digest,
            });
        Identity {
            id: self.id.clone(),
            owner: self.owner.clone(),
            digest: self.digest,
            installations: installations.collect(),
        }
    }
}

impl Installation {
    /// The uses of one form.
    pub fn forms_of<'a>(&'a self, form: &'a str) -> impl Iterator<Item = &'a FormValues> {
        self.forms.iter().filter(move |values| values.form == form)
    }

    /// The ids of what it offers of one kind.
    pub fn offers(&self, kind: RefKind) -> Vec<&str> {
        let ids = match kind {
            RefKind::Package => std::slice::from_ref(&self.id),
            RefKind::Contract => return self.contracts.keys().map(String::as_str).collect(),
            RefKind::Service => &self.services,
            RefKind::Operation => &self.operations,
            RefKind::Action => &self.actions,
            RefKind::Resource => &self.resources,
        };
        ids.iter().map(String::as_str).collect()
    }
}

impl FormValues {
    /// The value of an argument, if it was given.
    pub fn get(&self, argument: &str) -> Option<&Value> {
        self.arguments.get(argument)
    }

    /// The value of an argument that is a string, a bare name or a duration, if it was given.
    pub fn text(&self, argument: &str) -> Option<&str> {
        self.get(argument)?.as_text()
    }
}
