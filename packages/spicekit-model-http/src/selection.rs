//! From settings to a server, a key and a model's id.
//!
//! The default server is `base-url`, or else the only provider, or else the API's own. `api-key`
//! goes to that server alone, so a key never reaches a server that it was not meant for.

use std::{collections::BTreeMap, sync::Arc};

use serde_json::{Map, Value};
use spicekit::Secret;

use crate::{
    Api, Client, ModelSettings, ProviderSettings, SetupError, Transport,
    connection::{Connection, Server},
    tuning,
};

/// A package's settings, whose documentation describes the fields.
#[allow(missing_docs)]
#[derive(Debug)]
pub struct Selection<'a> {
    pub api: &'static Api,
    pub base_url: Option<&'a str>,
    pub model: Option<&'a str>,
    pub api_key: Option<&'a Secret<String>>,
    pub max_output_tokens: Option<u64>,
    pub temperature: Option<f64>,
    pub top_p: Option<f64>,
    pub extra_body: &'a Map<String, Value>,
    pub providers: &'a BTreeMap<String, ProviderSettings>,
    pub api_keys: &'a BTreeMap<String, Secret<String>>,
    pub models: &'a BTreeMap<String, ModelSettings>,
    pub transport: Transport,
}

impl Selection<'_> {
    /// The client of the model that `model` names, or of the only declared one.
    pub fn default_model(&self) -> Result<Client, SetupError> {
        let Some(name) = self.model.filter(|name| !name.is_empty()) else {
            let fault = match self.models.first_key_value() {
                Some((_, only)) if self.models.len() == 1 => return self.client(only),
                Some(_) => "is missing: give the name of one of the declared models",
                None => "is missing: give the id of a model",
            };
            return Err(self.api.fault("model", fault));
        };
        let undeclared = ModelSettings::new(name);
        self.client(self.models.get(name).unwrap_or(&undeclared))
    }

    /// Each declared model, as `model` makes it from its client.
    pub fn named_models<M>(&self, model: fn(Client) -> M) -> Result<NamedModels<M>, SetupError> {
        let mut models = BTreeMap::new();
        for (name, settings) in self.models {
            models.insert(name.clone(), Arc::new(model(self.client(settings)?)));
        }
        Ok(NamedModels(models))
    }

    fn client(&self, model: &ModelSettings) -> Result<Client, SetupError> {
        let max_output_tokens = model.max_output_tokens.or(self.max_output_tokens);
        let transport = self.transport;
        let zeros = [
            ("max-output-tokens", max_output_tokens == Some(0)),
            ("connect-timeout", transport.connect_timeout.is_zero()),
            ("idle-timeout", transport.idle_timeout.is_zero()),
            ("timeout", transport.timeout.is_zero()),
            ("max-response-bytes", transport.max_response_bytes == 0),
        ];
        if let Some((key, _)) = zeros.iter().find(|(_, is_zero)| *is_zero) {
            return Err(self.api.fault(key, "must be more than zero"));
        }
        for name in self.api_keys.keys() {
            if !self.providers.contains_key(name) {
                let fault = "has a key under a name that is no provider's";
                return Err(self.api.fault("api-keys", fault));
            }
        }
        let members = tuning::members(self, model)?;
        let server = match &model.provider {
            Some(name) => self.provider(name)?,
            None => self.default_server()?,
        };
        let connection = Connection::new(self.api, &server, transport)?;
        Ok(Client::new(
            connection,
            &model.id,
            max_output_tokens,
            members,
        ))
    }

    fn default_server(&self) -> Result<Server<'_>, SetupError> {
        if let Some(name) = self.default_provider() {
            return self.provider(name);
        }
        if self.base_url.is_none() && !self.providers.is_empty() {
            let fault = "is missing, and there are several providers: give the model one";
            return Err(self.api.fault("base-url", fault));
        }
        Ok(Server {
            base_url: self.base_url.unwrap_or(self.api.base_url),
            url_setting: "base-url",
            key: self.api_key,
            key_setting: "api-key",
        })
    }

    fn default_provider(&self) -> Option<&str> {
        let is_only = self.base_url.is_none() && self.providers.len() == 1;
        let first = self.providers.keys().next();
        first.filter(|_| is_only).map(String::as_str)
    }

    fn provider(&self, name: &str) -> Result<Server<'_>, SetupError> {
        let provider = self.providers.get(name).ok_or_else(|| {
            let fault = format!("lacks the provider `{name}`, which a model names");
            self.api.fault("providers", &fault)
        })?;
        let (key, key_setting) = match self.api_keys.get(name) {
            None if self.default_provider() == Some(name) => (self.api_key, "api-key"),
            own => (own, "api-keys"),
        };
        Ok(Server {
            base_url: &provider.base_url,
            url_setting: "providers",
            key,
            key_setting,
        })
    }
}

/// The models that the form `model`, or its setting, declares.
#[derive(Debug)]
pub struct NamedModels<M>(BTreeMap<String, Arc<M>>);

impl<M> NamedModels<M> {
    /// The model of this name. Call it in a constructor, so that a wrong name stops start-up.
    pub fn get(&self, name: &str) -> Result<Arc<M>, SetupError> {
        let unknown = || SetupError::UnknownModel {
            name: name.into(),
            declared: self.0.keys().cloned().collect(),
        };
        self.0.get(name).cloned().ok_or_else(unknown)
    }

    /// Their names, sorted.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}
