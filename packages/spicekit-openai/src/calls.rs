//! Puts tool calls together from their fragments.
//!
//! OpenAI gives each call an `index`, and its id and name in the first fragment alone. Other servers
//! give all calls one index or none, repeat the id and name in each fragment, or send no id. So a
//! fragment continues the latest call that its id and index do not contradict, unless it plainly
//! opens another: it names a different tool, or starts an object after a whole one.

use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;
use spicekit::agent::{ModelError, Part, ToolCall};
use spicekit_model_http::{MOST_PIECES, too_many_pieces};

#[derive(Deserialize)]
pub(crate) struct Fragment {
    index: Option<i64>,
    id: Option<String>,
    function: Option<Function>,
}

#[derive(Default, Deserialize)]
struct Function {
    name: Option<String>,
    arguments: Option<Value>,
}

/// A call so far, or one fragment of it. What is absent is empty.
struct Call {
    index: Option<i64>,
    id: String,
    name: String,
    arguments: String,
}

impl From<Fragment> for Call {
    fn from(fragment: Fragment) -> Self {
        let function = fragment.function.unwrap_or_default();
        Self {
            index: fragment.index,
            id: fragment.id.unwrap_or_default(),
            name: function.name.unwrap_or_default(),
            arguments: match function.arguments {
                None => String::new(),
                Some(Value::String(text)) => text,
                Some(whole) => whole.to_string(),
            },
        }
    }
}

impl Call {
    fn may_own(&self, fragment: &Self) -> bool {
        let indexes = self.index.zip(fragment.index);
        indexes.is_none_or(|(own, other)| own == other) && !differ(&self.id, &fragment.id)
    }

    fn ends_before(&self, fragment: &Self) -> bool {
        let starts_again = !fragment.name.is_empty()
            && fragment.arguments.starts_with('{')
            && self.arguments.trim_end().ends_with('}')
            && serde_json::from_str::<IgnoredAny>(&self.arguments).is_ok();
        starts_again || differ(&self.name, &fragment.name)
    }
}

fn differ(one: &str, other: &str) -> bool {
    !one.is_empty() && !other.is_empty() && one != other
}

#[derive(Default)]
pub(crate) struct Calls(Vec<Call>);

impl Calls {
    pub(crate) fn push(&mut self, fragment: Fragment) -> Result<(), ModelError> {
        let fragment = Call::from(fragment);
        let owner = self.0.iter_mut().rfind(|call| call.may_own(&fragment));
        if let Some(call) = owner.filter(|call| !call.ends_before(&fragment)) {
            call.arguments.push_str(&fragment.arguments);
            if call.id.is_empty() {
                call.id = fragment.id;
            }
            if call.name.is_empty() {
                call.name = fragment.name;
            }
        } else if self.0.len() == MOST_PIECES {
            return Err(too_many_pieces());
        } else if [&fragment.id, &fragment.name, &fragment.arguments] != [""; 3] {
            self.0.push(fragment);
        }
        Ok(())
    }

    pub(crate) fn into_parts(self) -> impl Iterator<Item = Part> {
        let calls = self.0.into_iter();
        calls.map(|call| Part::Call(ToolCall::new(call.id, call.name, call.arguments)))
    }
}
