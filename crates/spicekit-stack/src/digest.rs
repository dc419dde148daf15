//! The digests of packages, installations and Stacks.
//!
//! Each is the SHA-256 of a line that names its kind, and then a JSON object in canonical form.
//! Whatever is a set is sorted first, and members that are empty or false are left out, so that a
//! field added later changes no digest of a package that does not use it. `docs/stack.md` gives
//! the members. Changing any byte here makes every stored Ref stale.

use std::{collections::BTreeMap, fmt, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest as _, Sha256};

use crate::{
    Dependency, FormSettings, FormValues, Installation, Manifest, ManifestArgument, ManifestForm,
    Provides, Value,
};

/// A SHA-256 digest. It displays and serializes as 64 hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest([u8; 32]);

impl Digest {
    pub(crate) const ZERO: Self = Self([0; 32]);

    /// Reads a digest in a constant. Use `str::parse` for text that may be malformed.
    ///
    /// # Panics
    ///
    /// Unless the text is 64 hexadecimal digits.
    #[doc(hidden)]
    pub const fn literal(text: &str) -> Self {
        const fn digit(byte: u8) -> u8 {
            (byte as char)
                .to_digit(16)
                .expect("a digest is hexadecimal") as u8
        }
        let text = text.as_bytes();
        assert!(text.len() == 64, "a digest has 64 digits");
        let (mut bytes, mut index) = ([0; 32], 0);
        while index < bytes.len() {
            bytes[index] = digit(text[2 * index]) << 4 | digit(text[2 * index + 1]);
            index += 1;
        }
        Self(bytes)
    }

    /// The digest's bytes.
    pub const fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }

    fn of(kind: &str, value: &Value) -> Self {
        Self(Sha256::digest(format!("spicekit-stack/1 {kind}\n{value}")).into())
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&hex::encode(self.0))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

/// The text is not a digest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("a digest is 64 hexadecimal digits")]
pub struct InvalidDigest;

impl FromStr for Digest {
    type Err = InvalidDigest;

    fn from_str(text: &str) -> Result<Self, InvalidDigest> {
        hex::FromHex::from_hex(text)
            .map(Self)
            .map_err(|_| InvalidDigest)
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        String::deserialize(source)?
            .parse()
            .map_err(serde::de::Error::custom)
    }
}

impl Manifest {
    /// The package's digest. Documentation and the order of sets are no part of it.
    pub fn digest(&self) -> Digest {
        let provides = self.provides.iter().map(|provided| match provided {
            Provides::Contract(id, version) => format!("contract {id} {version}"),
            Provides::Service(id) => format!("service {id}"),
        });
        let forms = self
            .forms
            .iter()
            .map(|form| (form.name.clone(), declared_form(form)));
        let handler = self
            .handler
            .iter()
            .flat_map(|handler| [&handler.tool, &handler.name]);
        let members = object([
            ("actions", set(&self.actions)),
            ("agent_extensions", list(&self.agent_extensions)),
            ("conflicts", set(self.conflicts.iter().map(dependency))),
            ("contract", Value::Integer(self.contract.into())),
            ("forms", Value::Map(forms.collect())),
            ("handler", list(handler)),
            ("id", Value::from(&self.id)),
            (
                "metadata",
                Value::Map(self.metadata.iter().cloned().collect()),
            ),
            ("operations", set(&self.operations)),
            ("provides", set(provides)),
            ("requires", set(self.requires.iter().map(dependency))),
            ("resources", list(&self.resources)),
            ("spicekit", Value::Text(requirement(&self.spicekit))),
            ("version", Value::from(&self.version)),
        ]);
        Digest::of("package", &members)
    }
}

pub(crate) fn of_installation(
    package: Digest,
    legacy: bool,
    forms: &[FormValues],
    compiled: &BTreeMap<String, Value>,
) -> Digest {
    let forms = forms.iter().map(|values| {
        let form = object([
            ("arguments", Value::Map(values.arguments.clone())),
            ("form", Value::from(&values.form)),
            (
                "name",
                values.name.as_ref().map_or(Value::Null, Value::from),
            ),
        ]);
        (form.to_string(), form)
    });
    let mut forms: Vec<_> = forms.collect();
    forms.sort();
    let members = object([
        ("compiled", Value::Map(compiled.clone())),
        (
            "forms",
            Value::List(forms.into_iter().map(|(_, form)| form).collect()),
        ),
        ("legacy", Value::Flag(legacy)),
        ("package", Value::Text(package.to_string())),
    ]);
    Digest::of("installation", &members)
}

pub(crate) fn of_stack(id: &str, owner: &str, installations: &[Installation]) -> Digest {
    let installations = installations.iter().map(|installation| {
        (
            installation.id.clone(),
            Value::Text(installation.digest.to_string()),
        )
    });
    let members = object([
        ("id", id.into()),
        ("installations", Value::Map(installations.collect())),
        ("owner", owner.into()),
    ]);
    Digest::of("stack", &members)
}

fn declared_form(form: &ManifestForm) -> Value {
    let arguments = form.arguments.iter();
    let positional = arguments.clone().filter(|argument| argument.positional);
    let declared = arguments.map(|argument| (argument.name.clone(), declared_argument(argument)));
    let references = form.references.iter();
    let references = references.map(|link| (link.argument.clone(), Value::from(&link.form)));
    let settings = match &form.settings {
        FormSettings::Package => Value::Null,
        FormSettings::Under(prefix) => Value::Text(format!("under {prefix}")),
        FormSettings::Nowhere => "nowhere".into(),
    };
    object([
        ("arguments", Value::Map(declared.collect())),
        ("named", Value::Flag(form.named)),
        (
            "positional",
            list(positional.map(|argument| &argument.name)),
        ),
        ("references", Value::Map(references.collect())),
        ("repeatable", Value::Flag(form.repeatable)),
        ("required", Value::Flag(form.required)),
        ("settings", settings),
    ])
}

fn declared_argument(argument: &ManifestArgument) -> Value {
    object([
        ("allowed", set(&argument.allowed)),
        ("kind", Value::Text(format!("{:?}", argument.kind))),
        ("many", Value::Flag(argument.many)),
        ("required", Value::Flag(argument.required)),
    ])
}

fn dependency(dependency: &Dependency<String>) -> String {
    match dependency {
        Dependency::Package(id, versions) => format!("package {id} {}", requirement(versions)),
        Dependency::Contract(id, versions) => format!("contract {id} {}", requirement(versions)),
        Dependency::Service(id) => format!("service {id}"),
    }
}

fn requirement(text: &str) -> String {
    text.replace(' ', "")
}

fn object<const N: usize>(members: [(&str, Value); N]) -> Value {
    let kept = members.into_iter().filter(|(_, value)| match value {
        Value::Null | Value::Flag(false) => false,
        Value::List(elements) => !elements.is_empty(),
        Value::Map(members) => !members.is_empty(),
        _ => true,
    });
    Value::Map(kept.map(|(name, value)| (name.into(), value)).collect())
}

fn list(texts: impl IntoIterator<Item = impl Into<String>>) -> Value {
    Value::List(
        texts
            .into_iter()
            .map(|text| Value::Text(text.into()))
            .collect(),
    )
}

fn set(texts: impl IntoIterator<Item = impl Into<String>>) -> Value {
    let sorted: std::collections::BTreeSet<String> = texts.into_iter().map(Into::into).collect();
    list(sorted)
}
