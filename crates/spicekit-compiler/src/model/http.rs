//! The routes of an application.

use serde::Serialize;

use super::{BeanId, Call, Declaration, Dependency, Provenance, TypeName};
use crate::site::Site;

/// An HTTP route.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Route {
    /// The method, in upper case.
    pub method: String,
    /// The whole path.
    pub path: String,
    /// The handler.
    pub declaration: Declaration,
    /// Where the annotation gives the path.
    #[serde(skip)]
    pub annotation: Site,
    /// The call.
    pub call: Call,
    /// What the handler takes, its receiver first.
    pub arguments: Vec<RouteArgument>,
    /// The bean that its extractors get as their state.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<Dependency>,
    /// The cache of its responses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache: Option<Dependency>,
    /// Who may call it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy: Option<Policy>,
    /// The controller whose method the handler is.
    #[serde(skip)]
    pub controller: Option<BeanId>,
    /// Its installation, if it is a package's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provenance: Option<Provenance>,
}

/// A parameter of a route's handler.
#[derive(Debug, Serialize)]
pub enum RouteArgument {
    /// It comes from the graph.
    Bean(Box<Dependency>),
    /// It comes from the graph, in axum's `State`.
    State(Box<Dependency>),
    /// It is the transaction that the route runs in.
    Transaction {
        /// The `Transactions` bean that begins it.
        source: Box<Dependency>,
        /// Its isolation level, as annotations write it.
        isolation: Option<String>,
        /// Whether it cannot write.
        read_only: bool,
    },
    /// It is the request's scope.
    Scope,
    /// It comes from the request.
    Extractor {
        /// A name for it.
        name: String,
        /// Whether it takes the body, and so must be extracted last.
        reads_body: bool,
        /// Its type, if it holds a payload that may have validation rules.
        validated: Option<TypeName>,
        /// Whether that payload has rules that are not checked.
        #[serde(skip)]
        skips_rules: bool,
        /// What of it goes into the key of the route's cache.
        #[serde(skip_serializing_if = "Option::is_none")]
        key_part: Option<KeyPart>,
    },
}

/// What an extractor adds to a cache's key.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum KeyPart {
    /// The value inside it.
    Payload,
    /// Itself.
    Whole,
}

/// What a route requires of its caller. Unless it is public, that includes authentication.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Policy {
    /// Whether anyone may call the route. It then has no other requirement.
    pub public: bool,
    /// Roles of which the caller needs one, if there are any.
    pub any_roles: Vec<String>,
    /// Roles that the caller needs.
    pub all_roles: Vec<String>,
    /// Scopes of which the caller needs one, if there are any.
    pub any_scopes: Vec<String>,
    /// Scopes that the caller needs.
    pub all_scopes: Vec<String>,
}

impl Route {
    /// What the adapter takes from the graph for each request.
    pub fn injected(&self) -> impl Iterator<Item = &Dependency> {
        self.arguments
            .iter()
            .filter_map(|argument| match argument {
                RouteArgument::Bean(dependency)
                | RouteArgument::State(dependency)
                | RouteArgument::Transaction {
                    source: dependency, ..
                } => Some(&**dependency),
                _ => None,
            })
            .chain(&self.cache)
    }

    /// All that the route takes from the graph.
    pub fn dependencies(&self) -> impl Iterator<Item = &Dependency> {
        self.injected().chain(&self.state)
    }

    pub(super) fn dependencies_mut(&mut self) -> impl Iterator<Item = &mut Dependency> {
        let injected = self
            .arguments
            .iter_mut()
            .filter_map(|argument| match argument {
                RouteArgument::Bean(dependency)
                | RouteArgument::State(dependency)
                | RouteArgument::Transaction {
                    source: dependency, ..
                } => Some(&mut **dependency),
                _ => None,
            });
        injected.chain(&mut self.cache).chain(&mut self.state)
    }

    /// Its policy, unless anyone may call it.
    pub fn restriction(&self) -> Option<&Policy> {
        self.policy.as_ref().filter(|policy| !policy.public)
    }
}
