//! The members of a request that settings give: sampling, and whatever else a server takes.

use serde_json::{Map, Value};

use crate::{Api, ModelSettings, Selection, SetupError};

/// Those that the packages write themselves, or whose answers they could not read.
const RESERVED: [&str; 12] = [
    "max_completion_tokens",
    "max_tokens",
    "messages",
    "model",
    "n",
    "response_format",
    "stream",
    "stream_options",
    "system",
    "temperature",
    "tools",
    "top_p",
];

/// What every request to this model starts from. Its own settings win over the package's.
pub(crate) fn members(
    package: &Selection<'_>,
    model: &ModelSettings,
) -> Result<Map<String, Value>, SetupError> {
    let mut members = checked(
        package.api,
        None,
        (package.temperature, package.top_p),
        package.extra_body,
    )?;
    members.extend(checked(
        package.api,
        Some("models"),
        (model.temperature, model.top_p),
        &model.extra_body,
    )?);
    Ok(members)
}

/// `table` is the setting that the values are in, unless they are settings themselves.
fn checked(
    api: &Api,
    table: Option<&str>,
    (temperature, top_p): (Option<f64>, Option<f64>),
    extra_body: &Map<String, Value>,
) -> Result<Map<String, Value>, SetupError> {
    let fault = |key: &str, fault: &str| match table {
        Some(table) => api.fault(table, &format!("has a model whose `{key}` {fault}")),
        None => api.fault(key, fault),
    };
    if temperature.is_some_and(|value| !value.is_finite() || value < 0.0) {
        return Err(fault("temperature", "must be a number from 0 up"));
    }
    if top_p.is_some_and(|value| !(0.0..=1.0).contains(&value)) {
        return Err(fault("top-p", "must be a number from 0 to 1"));
    }
    if let Some(name) = RESERVED.iter().find(|name| extra_body.contains_key(**name)) {
        let reason = format!("cannot hold `{name}`, which is the package's to set");
        return Err(fault("extra-body", &reason));
    }
    // The answer's schema goes into this one, beside what the user has there.
    if let Some(shared) = extra_body.get("output_config")
        && (!shared.is_object() || shared.get("format").is_some())
    {
        let reason = "can hold `output_config` only as a table without `format`";
        return Err(fault("extra-body", reason));
    }
    let mut members = extra_body.clone();
    members.extend(temperature.map(|value| ("temperature".to_owned(), value.into())));
    members.extend(top_p.map(|value| ("top_p".to_owned(), value.into())));
    Ok(members)
}
