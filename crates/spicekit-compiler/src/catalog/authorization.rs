//! Reads the policies of routes.

use spicekit_sdk::Kind;
use spicekit_source::ItemId;

use super::Catalog;
use crate::{
    annotations::{Contribution, MISPLACED, REPEATED},
    codes::Code,
    model::Policy,
};

pub(super) const POLICY: Code = Code {
    id: "spice.security.policy",
    explanation: "A policy requires `authenticated`, some roles or some scopes, or else says that \
        the route is `public`. An empty policy, an empty list and a blank name are refused, since \
        each could be read as letting everyone or no one in.",
};
pub(super) const UNPROTECTED: Code = Code {
    id: "spice.security.unprotected",
    explanation: "The application protects some routes, and this one has no policy, so anyone can \
        call it. Give it one, or say that this is meant with `#[authorize(public)]`.",
};

const LISTS: [&str; 4] = ["any_roles", "all_roles", "any_scopes", "all_scopes"];

impl Catalog<'_> {
    /// The policy on a handler. A faulty one is reported.
    pub(super) fn policy(&self, handler: ItemId) -> Option<Policy> {
        let mut policies = self.on_item(handler, Kind::Authorization);
        let found = policies.next()?;
        for again in policies {
            let diagnostic = REPEATED.error(&again.site, "this route has two policies");
            self.context.report(
                diagnostic
                    .related(&found.site, "this is the other one")
                    .help("put all the requirements in one"),
            );
        }
        let [any_roles, all_roles, any_scopes, all_scopes] =
            LISTS.map(|field| self.names(found, field));
        let public = found.values.flag("public");
        let requires = found.values.flag("authenticated")
            || LISTS
                .iter()
                .any(|&field| found.values.0.contains_key(field));
        match (public, requires) {
            (true, true) => self.context.report(
                POLICY.error(&found.site_of("public"), "a public route can require nothing of its caller").help("remove `public`, or the requirements"),
            ),
            (false, false) => self.context.report(
                POLICY.error(&found.site, "this policy is empty").help("write `authenticated`, `any_roles = […]`, `all_scopes = […]` or the like, or `public`"),
            ),
            _ => {}
        }
        Some(Policy {
            public,
            any_roles,
            all_roles,
            any_scopes,
            all_scopes,
        })
    }

    fn names(&self, found: &Contribution, field: &str) -> Vec<String> {
        if found.values.0.get(field).is_some_and(Vec::is_empty) {
            self.context.report(
                POLICY
                    .error(&found.site, format!("`{field}` is empty"))
                    .help("list at least one, or remove it"),
            );
        }
        let is_scope = field.ends_with("scopes");
        for (name, entry) in found.values.texts(field).zip(found.values.entries(field)) {
            // A scope goes into a `WWW-Authenticate` header, in the grammar of RFC 6749.
            let (fits, help) = match is_scope {
                true => (
                    name.bytes()
                        .all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(&byte)),
                    "give each scope as a string of its own, in ASCII without spaces, quotes or backslashes",
                ),
                false => (
                    name.trim() == name && !name.contains(char::is_control),
                    "write the role's name, with no space around it",
                ),
            };
            if name.is_empty() || !fits {
                let message = format!(
                    "no caller can have the {} {name:?}",
                    if is_scope { "scope" } else { "role" }
                );
                self.context.report(
                    POLICY
                        .error(&found.site.with(entry.span), message)
                        .help(help),
                );
            }
        }
        let mut names: Vec<String> = found.values.texts(field).map(str::to_owned).collect();
        names.sort();
        names.dedup();
        names
    }

    pub(super) fn check_policies_are_on_routes(&self) {
        let policies = [
            (
                Kind::Authorization,
                "protects only",
                "take a `Principal` and check it here",
            ),
            (
                Kind::Transaction,
                "applies only to",
                "inject `Transactions<T>` and call its `run` here",
            ),
            (Kind::Cache, "applies only to", "remove it"),
        ];
        for (kind, verb, otherwise) in policies {
            for found in self.of_kind(kind) {
                if self.on_item(found.item, Kind::Route).next().is_none() {
                    self.context.report(
                        MISPLACED
                            .error(
                                &found.site,
                                format!("`{}` {verb} routes, and this is none", found.written),
                            )
                            .help(format!(
                                "move it to the route that calls this, or {otherwise}"
                            )),
                    );
                }
            }
        }
    }

    /// Warns of the application's own open routes, once it protects any.
    pub(super) fn check_unprotected(&self) {
        let own = self
            .model
            .routes
            .iter()
            .filter(|route| route.provenance.is_none());
        let Some(protected) = own.clone().find(|route| route.restriction().is_some()) else {
            return;
        };
        for route in own.filter(|route| route.policy.is_none()) {
            self.context.report(
                UNPROTECTED
                    .warning(&route.annotation, format!("anyone can call `{} {}`", route.method, route.path))
                    .note(format!("other routes have a policy, such as `{} {}`", protected.method, protected.path))
                    .help("add `#[authorize(authenticated)]` or a stricter policy, or `#[authorize(public)]` if that is meant"),
            );
        }
    }
}
