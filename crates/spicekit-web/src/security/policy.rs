//! What a route requires of its caller, and the refusals of RFC 6750.

use axum::http::{HeaderValue, header::WWW_AUTHENTICATE};

use crate::{Principal, Problem, Route};

/// What `#[authorize]` requires: a [`Principal`] that meets every list. An empty list asks nothing.
///
/// ```
/// use spicekit_web::{Policy, Principal};
///
/// const REFUNDS: Policy = Policy {
///     any_roles: &["support", "admin"],
///     all_scopes: &["orders:write"],
///     ..Policy::AUTHENTICATED
/// };
///
/// let caller = Principal::new("user-7").with_roles(["support"]);
/// assert_eq!(REFUNDS.check(None).unwrap_err().status(), 401);
/// assert_eq!(REFUNDS.check(Some(&caller)).unwrap_err().status(), 403);
/// assert_eq!(REFUNDS.check(Some(&caller.with_scopes(["orders:write"]))), Ok(()));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Policy {
    /// The caller needs one of these roles.
    pub any_roles: &'static [&'static str],
    /// The caller needs each of these roles.
    pub all_roles: &'static [&'static str],
    /// The caller needs one of these scopes.
    pub any_scopes: &'static [&'static str],
    /// The caller needs each of these scopes.
    pub all_scopes: &'static [&'static str],
    /// Makes every literal end in `..Policy::AUTHENTICATED`, so that fields can be added.
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

impl Policy {
    /// Admits every caller who has a principal.
    pub const AUTHENTICATED: Self = Self {
        any_roles: &[],
        all_roles: &[],
        any_scopes: &[],
        all_scopes: &[],
        __non_exhaustive: (),
    };

    /// Decides on a caller.
    ///
    /// # Errors
    ///
    /// 401 without a principal, and 403 if it lacks a role or a scope.
    pub fn check(&self, principal: Option<&Principal>) -> Result<(), Problem> {
        let principal = principal.ok_or_else(unauthenticated)?;
        // Roles come first, because asking for more scopes would not help a caller who lacks one.
        let has_role = |role: &&str| principal.has_role(role);
        if !(has_any(self.any_roles, has_role) && self.all_roles.iter().all(has_role)) {
            let detail = "the caller lacks a role that this route requires";
            return Err(Problem::forbidden(detail));
        }
        let has_scope = |scope: &&str| principal.has_scope(scope);
        if !(has_any(self.any_scopes, has_scope) && self.all_scopes.iter().all(has_scope)) {
            return Err(self.insufficient_scope(principal));
        }
        Ok(())
    }

    /// The challenge names a set of scopes that suffices, since a client asks for all that it names.
    fn insufficient_scope(&self, principal: &Principal) -> Problem {
        let alternatives = self.any_scopes.iter();
        let alternative = (alternatives.clone())
            .find(|scope| self.all_scopes.contains(scope))
            .or_else(|| alternatives.clone().find(|it| principal.has_scope(it)))
            .or(self.any_scopes.first());
        let mut scopes = self.all_scopes.to_vec();
        scopes.extend(alternative.filter(|scope| !self.all_scopes.contains(scope)));

        let mut challenge = r#"Bearer error="insufficient_scope""#.to_owned();
        if scopes.iter().all(|scope| is_scope_token(scope)) {
            challenge += &format!(r#", scope="{}""#, scopes.join(" "));
        }
        let challenge = HeaderValue::try_from(challenge).expect("scope tokens are visible ASCII");
        Problem::forbidden("the caller lacks a scope that this route requires")
            .with_header(WWW_AUTHENTICATE, challenge)
    }
}

fn has_any(names: &[&str], has: impl Fn(&&str) -> bool) -> bool {
    names.is_empty() || names.iter().any(has)
}

fn is_scope_token(scope: &str) -> bool {
    (scope.bytes()).all(|byte| byte.is_ascii_graphic() && !matches!(byte, b'"' | b'\\'))
}

pub(super) fn unauthenticated() -> Problem {
    Problem::unauthorized("this route requires authentication")
        .with_header(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))
}

impl Route {
    /// Refuses the callers whom `policy` does not admit, before the body is read.
    pub fn authorize(self, policy: Policy) -> Self {
        self.guard(move |parts| policy.check(parts.extensions.get()))
    }
}
