//! The authenticated caller.

use std::{
    collections::BTreeSet,
    convert::Infallible,
    fmt,
    hash::{Hash, Hasher},
    sync::Arc,
};

use axum::{
    extract::{FromRequestParts, OptionalFromRequestParts},
    http::request::Parts,
};
use serde_json::{Map, Value};

use super::policy::unauthenticated;
use crate::{Problem, TestRequest};

/// Who is calling, as authentication found it. Cloning is cheap.
///
/// Middleware supplies one by inserting it into the request's extensions. As an extractor it
/// answers 401 if there is none, and `Option<Principal>` also admits anonymous callers.
///
/// Two principals are equal if their issuer, subject, roles and scopes are, so a cache never gives
/// a weaker token what a stronger one saw. `Debug` shows no claim's value, not even the subject.
///
/// ```
/// use spicekit_web::{Principal, TestClient, axum::{Router, routing::get}};
///
/// async fn whoami(caller: Principal) -> String {
///     caller.subject().to_owned()
/// }
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() {
/// let client = TestClient::new(Router::new().route("/me", get(whoami)));
/// let caller = Principal::new("user-7").with_scopes(["orders:read"]);
/// assert_eq!(client.get("/me").principal(caller).await.text(), "user-7");
/// assert_eq!(client.get("/me").await.status(), 401);
/// # }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Principal(Arc<Attributes>);

#[derive(Clone, Default)]
struct Attributes {
    subject: String,
    issuer: Option<String>,
    roles: BTreeSet<String>,
    scopes: BTreeSet<String>,
    claims: Map<String, Value>,
}

impl Principal {
    /// A caller with no issuer, roles, scopes or further claims.
    pub fn new(subject: impl Into<String>) -> Self {
        Self(Arc::new(Attributes {
            subject: subject.into(),
            ..Attributes::default()
        }))
    }

    /// Sets who vouches for the subject. A subject is unique only within its issuer.
    pub fn with_issuer(self, issuer: impl Into<String>) -> Self {
        self.change(|attributes| attributes.issuer = Some(issuer.into()))
    }

    /// Adds roles.
    pub fn with_roles(self, roles: impl IntoIterator<Item: Into<String>>) -> Self {
        self.change(|attributes| attributes.roles.extend(roles.into_iter().map(Into::into)))
    }

    /// Adds scopes.
    pub fn with_scopes(self, scopes: impl IntoIterator<Item: Into<String>>) -> Self {
        self.change(|attributes| attributes.scopes.extend(scopes.into_iter().map(Into::into)))
    }

    /// Sets a further claim, such as a tenant.
    pub fn with_claim(self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.with_claims([(name.into(), value.into())])
    }

    /// Sets several further claims.
    pub fn with_claims(self, claims: impl IntoIterator<Item = (String, Value)>) -> Self {
        self.change(|attributes| attributes.claims.extend(claims))
    }

    fn change(mut self, change: impl FnOnce(&mut Attributes)) -> Self {
        change(Arc::make_mut(&mut self.0));
        self
    }

    /// The caller's id.
    pub fn subject(&self) -> &str {
        &self.0.subject
    }

    /// Who vouches for the subject.
    pub fn issuer(&self) -> Option<&str> {
        self.0.issuer.as_deref()
    }

    /// The roles, sorted.
    pub fn roles(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.roles.iter().map(String::as_str)
    }

    /// The scopes, sorted.
    pub fn scopes(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.scopes.iter().map(String::as_str)
    }

    /// Whether the caller has this role. Case matters.
    pub fn has_role(&self, role: &str) -> bool {
        self.0.roles.contains(role)
    }

    /// Whether the caller has this scope. Case matters.
    pub fn has_scope(&self, scope: &str) -> bool {
        self.0.scopes.contains(scope)
    }

    /// The further claim of this name.
    pub fn claim(&self, name: &str) -> Option<&Value> {
        self.0.claims.get(name)
    }

    /// All further claims.
    pub fn claims(&self) -> &Map<String, Value> {
        &self.0.claims
    }

    fn identity(&self) -> (Option<&str>, &str, &BTreeSet<String>, &BTreeSet<String>) {
        (self.issuer(), self.subject(), &self.0.roles, &self.0.scopes)
    }
}

impl PartialEq for Principal {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Principal {}

impl Hash for Principal {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl fmt::Debug for Principal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Principal")
            .field("roles", &self.0.roles.len())
            .field("scopes", &self.0.scopes.len())
            .field("claims", &self.0.claims.len())
            .finish_non_exhaustive()
    }
}

impl<S: Sync> FromRequestParts<S> for Principal {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _state: &S) -> Result<Self, Problem> {
        parts.extensions.get().cloned().ok_or_else(unauthenticated)
    }
}

impl<S: Sync> OptionalFromRequestParts<S> for Principal {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _state: &S) -> Result<Option<Self>, Infallible> {
        Ok(parts.extensions.get().cloned())
    }
}

impl TestRequest {
    /// Sends the request as this caller, with no token.
    pub fn principal(self, principal: Principal) -> Self {
        self.extension(principal)
    }
}
