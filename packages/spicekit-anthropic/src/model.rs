//! The model, and the beans that offer it.

use spicekit::{
    agent::{BoxFuture, Model, ModelError, ModelRequest, ModelResponse},
    bean,
};
use spicekit_model_http::{Client, Deltas, NamedModels, SetupError};

use crate::{AnthropicSettings, decoder::EventDecoder, request};

/// One model on one server. Clones share their connections.
///
/// ```
/// use spicekit_anthropic::{AnthropicModel, AnthropicSettings};
///
/// let mut settings = AnthropicSettings::default();
/// settings.base_url = Some("http://127.0.0.1:8081".into());
/// settings.model = Some("small-model".into());
/// let model = AnthropicModel::new(&settings)?;
/// assert_eq!(model.id(), "small-model");
/// # Ok::<(), spicekit_anthropic::SetupError>(())
/// ```
#[derive(Clone, Debug)]
pub struct AnthropicModel(Client);

impl AnthropicModel {
    /// The default model of these settings. Nothing is sent yet.
    pub fn new(settings: &AnthropicSettings) -> Result<Self, SetupError> {
        settings.selection().default_model().map(Self)
    }

    /// What the server calls it.
    pub fn id(&self) -> &str {
        self.0.model()
    }
}

impl Model for AnthropicModel {
    fn complete<'a>(
        &'a self,
        request: ModelRequest<'a>,
        deltas: Deltas<'a>,
    ) -> BoxFuture<'a, Result<ModelResponse, ModelError>> {
        Box::pin(async move {
            let body = request::body(&self.0, &request).to_string();
            self.0
                .complete(&request, body, EventDecoder::default, deltas)
                .await
        })
    }
}

/// The declared models, by name.
pub type AnthropicModels = NamedModels<AnthropicModel>;

/// The default model.
#[bean(implements(Model))]
pub fn anthropic_model(settings: &AnthropicSettings) -> Result<AnthropicModel, SetupError> {
    AnthropicModel::new(settings)
}

/// The declared models.
#[bean]
pub fn anthropic_models(settings: &AnthropicSettings) -> Result<AnthropicModels, SetupError> {
    settings.selection().named_models(AnthropicModel)
}
