//! The immutable description of a tool that models and guards see.

use std::{fmt, ops::Deref, sync::Arc};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Capability, Effect, ReplaySafety, ToolDeclaration};

/// A definition breaks a rule.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the tool {name:?} is not well defined: {rule}")]
pub struct DefinitionError {
    name: String,
    rule: &'static str,
}

/// A digest of everything in a definition. Any change to the definition changes it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fingerprint([u8; 32]);

impl fmt::Display for Fingerprint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&hex::encode(self.0))
    }
}

impl fmt::Debug for Fingerprint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl Serialize for Fingerprint {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Fingerprint {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut bytes = [0; 32];
        hex::decode_to_slice(String::deserialize(deserializer)?, &mut bytes)
            .map_err(D::Error::custom)?;
        Ok(Self(bytes))
    }
}

#[derive(Debug, Serialize, Deserialize)]
struct Parts {
    name: String,
    description: String,
    schema: Value,
    effect: Effect,
    replay_safety: ReplaySafety,
    capabilities: Vec<Capability>,
}

/// What a tool is called, takes and does. It is valid, immutable and cheap to clone.
#[derive(Clone, Debug)]
pub struct ToolDefinition {
    parts: Arc<Parts>,
    fingerprint: Fingerprint,
}

impl ToolDefinition {
    /// Checks the metadata, and sorts the capabilities. `schema` is the JSON schema of an object.
    pub fn new(
        name: impl Into<String>,
        description: impl Into<String>,
        schema: Value,
        effect: Effect,
        replay_safety: ReplaySafety,
        capabilities: impl IntoIterator<Item = Capability>,
    ) -> Result<Self, DefinitionError> {
        Self::from_parts(Parts {
            name: name.into(),
            description: description.into(),
            schema,
            effect,
            replay_safety,
            capabilities: capabilities.into_iter().collect(),
        })
    }

    fn from_parts(mut parts: Parts) -> Result<Self, DefinitionError> {
        parts.capabilities.sort_unstable();
        parts.capabilities.dedup();
        let declaration = ToolDeclaration {
            name: &parts.name,
            description: &parts.description,
            effect: parts.effect,
            replay_safety: parts.replay_safety,
            capabilities: &parts.capabilities,
        };
        // The model APIs refuse a schema that does not say that it is an object's.
        let takes_object = (parts.schema.as_object_mut())
            .is_some_and(|schema| *schema.entry("type").or_insert("object".into()) == "object");
        let schema_fault = (!takes_object)
            .then_some("a tool's arguments are an object, such as a struct with named fields");
        if let Some(rule) = declaration.fault().or(schema_fault) {
            let name = parts.name;
            return Err(DefinitionError { name, rule });
        }
        // The order of keys depends on the features of serde_json, and a fingerprint must not.
        let mut canonical = json!(parts);
        canonical.sort_all_objects();
        Ok(Self {
            parts: Arc::new(parts),
            fingerprint: Fingerprint(Sha256::digest(canonical.to_string()).into()),
        })
    }

    /// The name by which a model calls it.
    pub fn name(&self) -> &str {
        &self.parts.name
    }

    /// Tells the model when and how to use it.
    pub fn description(&self) -> &str {
        &self.parts.description
    }

    /// The JSON schema of its arguments.
    pub fn schema(&self) -> &Value {
        &self.parts.schema
    }

    /// Whether it changes anything.
    pub fn effect(&self) -> Effect {
        self.parts.effect
    }

    /// Whether a call may run twice.
    pub fn replay_safety(&self) -> ReplaySafety {
        self.parts.replay_safety
    }

    /// What it touches, in lexical order and without repeats.
    pub fn capabilities(&self) -> &[Capability] {
        &self.parts.capabilities
    }

    /// A digest of all the above.
    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    pub(crate) fn is_mutating(&self) -> bool {
        self.effect() == Effect::Mutating
    }
}

impl PartialEq for ToolDefinition {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint == other.fingerprint
    }
}

impl Eq for ToolDefinition {}

impl Serialize for ToolDefinition {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.parts.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for ToolDefinition {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_parts(Parts::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

/// A snapshot of definitions, sorted by name. It is immutable and cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Definitions(Arc<[ToolDefinition]>);

impl Definitions {
    /// The definition of the tool `name`.
    pub fn get(&self, name: &str) -> Option<&ToolDefinition> {
        self.position(name).map(|index| &self.0[index])
    }

    /// A digest of all the definitions.
    pub fn fingerprint(&self) -> Fingerprint {
        let mut digest = Sha256::new();
        for definition in self.iter() {
            digest.update(definition.fingerprint.0);
        }
        Fingerprint(digest.finalize().into())
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.binary_search_by(|each| each.name().cmp(name)).ok()
    }
}

impl Deref for Definitions {
    type Target = [ToolDefinition];

    fn deref(&self) -> &[ToolDefinition] {
        &self.0
    }
}

impl FromIterator<ToolDefinition> for Definitions {
    fn from_iter<I: IntoIterator<Item = ToolDefinition>>(definitions: I) -> Self {
        let mut sorted = Vec::from_iter(definitions);
        sorted.sort_by(|left, right| left.name().cmp(right.name()));
        Self(sorted.into())
    }
}
