//! The model, and the beans that offer it.

use spicekit::{
    agent::{BoxFuture, Model, ModelError, ModelRequest, ModelResponse},
    bean,
};
use spicekit_model_http::{Client, Deltas, NamedModels, SetupError};

use crate::{OpenAiSettings, decoder::ChunkDecoder, request};

/// One model on one server. Clones share their connections.
///
/// ```
/// use spicekit_openai::{OpenAiModel, OpenAiSettings};
///
/// let mut settings = OpenAiSettings::default();
/// settings.base_url = Some("http://127.0.0.1:8081/v1".into());
/// settings.model = Some("small-model".into());
/// let model = OpenAiModel::new(&settings)?;
/// assert_eq!(model.id(), "small-model");
/// # Ok::<(), spicekit_openai::SetupError>(())
/// ```
#[derive(Clone, Debug)]
pub struct OpenAiModel(Client);

impl OpenAiModel {
    /// The default model of these settings. Nothing is sent yet.
    pub fn new(settings: &OpenAiSettings) -> Result<Self, SetupError> {
        settings.selection().default_model().map(Self)
    }

    /// What the server calls it.
    pub fn id(&self) -> &str {
        self.0.model()
    }
}

impl Model for OpenAiModel {
    fn complete<'a>(
        &'a self,
        request: ModelRequest<'a>,
        deltas: Deltas<'a>,
    ) -> BoxFuture<'a, Result<ModelResponse, ModelError>> {
        Box::pin(async move {
            let body = request::body(&self.0, &request).to_string();
            self.0
                .complete(
                    &request,
                    body,
                    || ChunkDecoder::new(request::provider(&self.0)),
                    deltas,
                )
                .await
        })
    }
}

/// The declared models, by name.
pub type OpenAiModels = NamedModels<OpenAiModel>;

/// The default model.
#[bean(implements(Model))]
pub fn openai_model(settings: &OpenAiSettings) -> Result<OpenAiModel, SetupError> {
    OpenAiModel::new(settings)
}

/// The declared models.
#[bean]
pub fn openai_models(settings: &OpenAiSettings) -> Result<OpenAiModels, SetupError> {
    settings.selection().named_models(OpenAiModel)
}
