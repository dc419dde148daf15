//! What to do about a model that gave no answer.

use spicekit::agent::{Failure, ModelErrorKind};

use crate::settings::Api;

/// Lines to show under the error, if a setting or a server that is not running may be the cause.
pub(crate) fn advise(failure: Failure, api: Api) -> Option<String> {
    let Failure::Model(kind) = failure else {
        return None;
    };
    let (prefix, hosted, other) = match api {
        Api::OpenAi => ("SPICE_OPENAI", "https://api.openai.com/v1", "anthropic"),
        Api::Anthropic => ("SPICE_ANTHROPIC", "https://api.anthropic.com", "openai"),
    };
    Some(match kind {
        ModelErrorKind::Unreachable => format!(
            "Start a local model with llama.cpp, where the assistant looks by default:
    llama-server --jinja --port 8081 --model <a GGUF file of a model that calls tools>
Or configure another server:
    {prefix}_BASE_URL={hosted}
    {prefix}_MODEL=<the model's id>
    {prefix}_API_KEY=<your key>
SPICE_ASSISTANT_PROVIDER={other} chooses the other API."
        ),
        ModelErrorKind::Unauthorized => format!("Check {prefix}_API_KEY."),
        ModelErrorKind::InvalidRequest => format!("Check {prefix}_BASE_URL and {prefix}_MODEL."),
        _ => return None,
    })
}
