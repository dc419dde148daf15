//! From a verified token's claims to a principal.

use serde_json::{Map, Value};
use spicekit::web::Principal;

use crate::TokenError;

/// The paths of the claims that hold roles and scopes.
pub(crate) struct ClaimPaths {
    pub(crate) roles: Vec<String>,
    pub(crate) scopes: Vec<String>,
}

impl ClaimPaths {
    pub(crate) fn principal(
        &self,
        mut claims: Map<String, Value>,
    ) -> Result<Principal, TokenError> {
        let identifier = |name| match claims.get(name) {
            Some(Value::String(text)) if !text.is_empty() => Ok(text),
            _ => Err(TokenError::Claim(name)),
        };
        // Only scopes are split at spaces: the role `former admin` is not the role `admin`.
        let scopes = texts(&claims, &self.scopes).flat_map(str::split_ascii_whitespace);
        let principal = Principal::new(identifier("sub")?)
            .with_issuer(identifier("iss")?)
            .with_roles(texts(&claims, &self.roles))
            .with_scopes(scopes);
        claims.remove("sub");
        claims.remove("iss");
        Ok(principal.with_claims(claims))
    }
}

/// The strings at these paths, alone or in a list. A value of any other type grants nothing.
fn texts<'a>(claims: &'a Map<String, Value>, paths: &'a [String]) -> impl Iterator<Item = &'a str> {
    let found = paths.iter().filter_map(|path| find(claims, path));
    let values = found.flat_map(|value| match value {
        Value::Array(values) => values.as_slice(),
        single => std::slice::from_ref(single),
    });
    values.filter_map(Value::as_str)
}

/// A name may itself hold dots, as `https://shop.example/roles` does, so each split is tried.
fn find<'a>(object: &'a Map<String, Value>, path: &str) -> Option<&'a Value> {
    object.get(path).or_else(|| {
        path.rmatch_indices('.')
            .find_map(|(dot, _)| find(object.get(&path[..dot])?.as_object()?, &path[dot + 1..]))
    })
}
