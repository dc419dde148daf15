//! An identity provider on loopback, and keys that sign without the package's code.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicUsize, Ordering},
};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use ring::{
    rand::SystemRandom,
    signature::{ECDSA_P256_SHA256_FIXED_SIGNING as ES256, EcdsaKeyPair, KeyPair},
};
use serde_json::{Value, json};
use spicekit::web::{
    Json, StatusCode,
    axum::{self, Router, extract::State, routing::get},
};
use spicekit_oidc::OidcSettings;
use tokio::{net::TcpListener, sync::RwLock};

use crate::fixture;

pub(crate) fn encode(bytes: impl AsRef<[u8]>) -> String {
    URL_SAFE_NO_PAD.encode(bytes)
}

pub(crate) fn unsigned(header: &Value, claims: &Value) -> String {
    format!(
        "{}.{}",
        encode(header.to_string()),
        encode(claims.to_string())
    )
}

pub(crate) struct Key {
    id: &'static str,
    pair: EcdsaKeyPair,
}

impl Key {
    pub(crate) fn new(id: &'static str) -> Self {
        let random = SystemRandom::new();
        let document = EcdsaKeyPair::generate_pkcs8(&ES256, &random).unwrap();
        let pair = EcdsaKeyPair::from_pkcs8(&ES256, document.as_ref(), &random).unwrap();
        Self { id, pair }
    }

    pub(crate) fn public(&self) -> &[u8] {
        self.pair.public_key().as_ref()
    }

    pub(crate) fn jwk(&self) -> Value {
        let (x, y) = self.public()[1..].split_at(32);
        json!({"kty": "EC", "crv": "P-256", "kid": self.id, "x": encode(x), "y": encode(y)})
    }

    pub(crate) fn sign(&self, claims: &Value) -> String {
        self.sign_with(&json!({"alg": "ES256", "kid": self.id}), claims)
    }

    pub(crate) fn sign_with(&self, header: &Value, claims: &Value) -> String {
        let message = unsigned(header, claims);
        let signature = self.pair.sign(&SystemRandom::new(), message.as_bytes());
        format!("{message}.{}", encode(signature.unwrap()))
    }
}

#[derive(Default)]
pub(crate) struct Provider {
    pub(crate) issuer: String,
    pub(crate) discovery: Mutex<Value>,
    answer: Mutex<(StatusCode, String)>,
    fetches: AtomicUsize,
    /// Requests for the keys hang while a test holds this for writing.
    pub(crate) gate: RwLock<()>,
}

impl Provider {
    pub(crate) async fn start(keys: &[&Key]) -> Arc<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let issuer = format!("http://{}/realm", listener.local_addr().unwrap());
        let provider = Arc::new(Self {
            discovery: json!({"issuer": issuer, "jwks_uri": format!("{issuer}/keys")}).into(),
            issuer,
            ..Self::default()
        });
        provider.publish(keys);
        let discovery = async |State(provider): State<Arc<Self>>| {
            Json(provider.discovery.lock().unwrap().clone())
        };
        let keys = async |State(provider): State<Arc<Self>>| {
            provider.fetches.fetch_add(1, Ordering::SeqCst);
            drop(provider.gate.read().await);
            let (status, body) = provider.answer.lock().unwrap().clone();
            (status, [("location", "/realm/keys")], body)
        };
        let router = Router::new()
            .route("/realm/.well-known/openid-configuration", get(discovery))
            .route("/realm/keys", get(keys))
            .with_state(Arc::clone(&provider));
        tokio::spawn(axum::serve(listener, router).into_future());
        provider
    }

    pub(crate) fn publish(&self, keys: &[&Key]) {
        let keys: Vec<_> = keys.iter().map(|key| key.jwk()).collect();
        self.answer(200, json!({"keys": keys}));
    }

    pub(crate) fn answer(&self, status: u16, body: impl ToString) {
        *self.answer.lock().unwrap() = (status.try_into().unwrap(), body.to_string());
    }

    pub(crate) fn fetches(&self) -> usize {
        self.fetches.load(Ordering::SeqCst)
    }

    pub(crate) fn settings(&self) -> OidcSettings {
        let mut settings = fixture::settings();
        settings.issuer = Some(self.issuer.clone());
        settings
    }

    /// Valid claims, with some changed. A null takes one out.
    pub(crate) fn claims(&self, changes: Value) -> Value {
        let expiry = jsonwebtoken::get_current_timestamp() + 3600;
        let mut claims = json!({"iss": self.issuer, "aud": "shop", "sub": "user-7", "exp": expiry});
        let members = claims.as_object_mut().unwrap();
        members.extend(changes.as_object().unwrap().clone());
        members.retain(|_, value| !value.is_null());
        claims
    }
}
