//! The caller's context, serialized only by a journal that needs it so.

use std::{any::Any, fmt, sync::Arc};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::DeserializeOwned, ser::Error};
use serde_json::Value;

/// The caller's context in a run's first record: the value itself in the process that started the
/// run, and JSON once a journal has stored it.
#[derive(Clone)]
pub struct RunContext(Arc<dyn Stored>);

trait Stored: Any + Send + Sync {
    fn to_json(&self) -> serde_json::Result<Value>;
}

impl<C: Serialize + Send + Sync + 'static> Stored for C {
    fn to_json(&self) -> serde_json::Result<Value> {
        serde_json::to_value(self)
    }
}

impl RunContext {
    /// Holds a context.
    pub fn new<C: Serialize + Send + Sync + 'static>(context: Arc<C>) -> Self {
        Self(context)
    }

    /// The context as a `C`.
    pub fn get<C: DeserializeOwned + Send + Sync + 'static>(&self) -> serde_json::Result<Arc<C>> {
        let any: Arc<dyn Any + Send + Sync> = self.0.clone();
        any.downcast()
            .or_else(|_| serde_json::from_value((*self.0).to_json()?).map(Arc::new))
    }
}

impl Serialize for RunContext {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let json = (*self.0).to_json().map_err(S::Error::custom)?;
        json.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for RunContext {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Arc::new(Value::deserialize(deserializer)?)))
    }
}

impl fmt::Debug for RunContext {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("RunContext").finish_non_exhaustive()
    }
}
