//! Admits a compile handler's result only if it is portable data.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use crate::{Fault, FaultKind, Part, Value};

const MAX_DEPTH: usize = 32;
const MAX_VALUES: usize = 10_000;

pub(super) fn check(
    install: usize,
    package: &str,
    result: Option<Json>,
) -> Result<BTreeMap<String, Value>, Box<Fault>> {
    let place = Part::Install.of(install);
    let Some(result) = result else {
        let message = format!("the compile handler of `{package}` gave no result");
        let help = "correct what the handler reported";
        return Err(Fault::new(FaultKind::HandlerFailed, place, message, help).into());
    };
    let problem = match convert(result, "", 0, &mut 0) {
        Ok(Value::Map(members)) => return Ok(members),
        Ok(_) => "is not a map".into(),
        Err(problem) => problem,
    };
    let message = format!("the result of the compile handler of `{package}` {problem}");
    let help = "return a map of strings, flags, whole numbers, lists and maps; write a fraction as a string";
    Err(Fault::new(FaultKind::NotPortable, place, message, help).into())
}

fn convert(json: Json, path: &str, depth: usize, count: &mut usize) -> Result<Value, String> {
    *count += 1;
    if depth > MAX_DEPTH {
        return Err(format!("nests deeper than {MAX_DEPTH}"));
    }
    if *count > MAX_VALUES {
        return Err(format!("holds over {MAX_VALUES} values"));
    }
    let mut inner = |json, step: &dyn std::fmt::Display| {
        convert(json, &format!("{path}/{step}"), depth + 1, count)
    };
    Ok(match json {
        Json::Null => Value::Null,
        Json::Bool(flag) => Value::Flag(flag),
        Json::String(text) => Value::Text(text),
        Json::Number(number) => Value::Integer(number.as_i64().ok_or_else(|| {
            format!("holds {number} at `{path}`, which is not a 64-bit whole number")
        })?),
        Json::Array(elements) => {
            let elements = elements.into_iter().enumerate();
            Value::List(
                elements
                    .map(|(index, json)| inner(json, &index))
                    .collect::<Result<_, _>>()?,
            )
        }
        Json::Object(members) => {
            let mut converted = BTreeMap::new();
            for (name, json) in members {
                let value = inner(json, &name.escape_debug())?;
                converted.insert(name, value);
            }
            Value::Map(converted)
        }
    })
}
