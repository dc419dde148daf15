//! One application, checked and with every dependency chosen.
//!
//! Generation, `spice explain` and editors read this, and never the source again. Its serialized
//! form holds what generated code depends on, so positions and documentation are left out.

mod features;
mod http;
mod methods;
mod provenance;
mod stacks;

use std::sync::Arc;

pub use features::{Features, Purpose, Requirement};
pub use http::{KeyPart, Policy, Route, RouteArgument};
pub(crate) use methods::cache_keys;
pub use methods::{Duty, Facility, Input, Job, Method, Schedule, Trigger};
pub use provenance::{Omission, Provenance, Reason, Rival, StackId};
use serde::{Serialize, Serializer};
use spicekit_source::{Symbol, Type};
pub use stacks::{InstallationSource, Stack, StackHandle, StackMember};

use crate::{modules::ModuleGraph, site::Site};

/// An application.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Model {
    /// Its beans, by symbol. A [`BeanId`] is a place in this list.
    pub beans: Vec<Bean>,
    /// Every bean, dependencies first.
    pub order: Vec<BeanId>,
    /// Its settings, the built-in ones too.
    pub settings: Vec<Setting>,
    /// Its routes, by path and method.
    pub routes: Vec<Route>,
    /// The features that it turns on.
    pub features: Features,
    /// The beans that Spicekit's own features take.
    pub requirements: Vec<Requirement>,
    /// What its packages offer and it does not get.
    #[serde(skip)]
    pub omissions: Vec<Omission>,
    /// Its Stacks. A [`StackId`] is a place in this list.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stacks: Vec<Stack>,
    /// The modules that it declares.
    #[serde(skip)]
    pub modules: ModuleGraph,
}

/// A place in [`Model::beans`].
pub type BeanId = usize;

/// A place in [`Model::settings`].
pub type SettingId = usize;

/// An item of the user's source.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Declaration {
    /// Its stable identity.
    #[serde(serialize_with = "symbol_id")]
    pub symbol: Symbol,
    /// Where its name is written.
    #[serde(skip)]
    pub site: Site,
    /// Its doc comment.
    #[serde(skip)]
    pub docs: String,
}

/// A type's names, which every bean and dependency of that type shares.
pub type TypeName = Arc<NamedType>;

/// A type, with the two ways to write it.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct NamedType {
    /// What decides whether two types are one.
    #[serde(skip)]
    pub key: Type,
    /// How generated code writes it.
    pub spelling: String,
    /// How messages write it.
    #[serde(skip)]
    pub display: String,
}

/// A node of the graph.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Bean {
    /// Its name, which need not be unique.
    pub name: String,
    /// The provider.
    pub declaration: Declaration,
    /// The annotation that makes it a bean.
    #[serde(skip)]
    pub annotation: Site,
    /// What selection and collections go by.
    pub options: Options,
    /// The type that it provides, then the traits that it `implements`.
    pub exposures: Vec<Exposure>,
    /// How it is built.
    pub recipe: Recipe,
    /// What its recipe takes, in order.
    pub dependencies: Vec<Dependency>,
    /// Whether it is a singleton that is built on first use.
    pub deferred: bool,
    /// Its start hook.
    pub on_start: Option<Method>,
    /// Its stop hook.
    pub on_stop: Option<Method>,
    /// The application's runner, if this bean has it.
    pub runner: Option<Method>,
    /// Its jobs, workers and listeners.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub duties: Vec<Duty>,
    /// What it is, if the compiler added it for an annotation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub facility: Option<Facility>,
    /// Its installation, if it is a default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provenance: Option<Provenance>,
}

/// The options of a provider's annotation.
#[derive(Debug, Default, Clone, Serialize)]
#[non_exhaustive]
pub struct Options {
    /// Further names.
    pub aliases: Vec<String>,
    /// Labels that a dependency can require.
    pub qualifiers: Vec<String>,
    /// Whether it wins where several fit.
    pub primary: bool,
    /// Whether it is used only where no other fits.
    pub fallback: bool,
    /// Its place in collections.
    pub order: i64,
    /// How long an instance lives.
    pub scope: Scope,
    /// Whether it can be injected by value.
    pub clone: bool,
}

/// How long an instance of a bean lives.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Scope {
    #[default]
    Singleton,
    Prototype,
    Request,
    Session,
}

/// A type under which a bean is offered.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Exposure {
    /// The type.
    pub ty: TypeName,
    /// Its field in the generated `Components`.
    pub slot: String,
}

/// How a bean is built.
#[derive(Debug, Serialize)]
pub enum Recipe {
    /// By calling a function with the dependencies.
    Call(Constructor),
    /// By calling a struct's field constructor with settings.
    Settings {
        /// The constructor's path.
        constructor: String,
        /// One setting for each field.
        fields: Vec<SettingId>,
    },
    /// It is the value of one setting, for the parameters that name it.
    Setting(SettingId),
}

/// A function that builds a bean.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Constructor {
    /// The call.
    pub call: Call,
    /// Whether it returns the bean in an `Arc`.
    pub returns_arc: bool,
    /// Whether it returns a `Cleanup` too.
    pub returns_cleanup: bool,
}

/// A function that generated code calls.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Call {
    /// How generated code names it.
    pub path: String,
    /// Whether it is `async`.
    pub is_async: bool,
    /// Whether it returns a `Result`.
    pub fallible: bool,
}

/// A parameter, field or receiver that is injected.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Dependency {
    /// Its name, if it has one.
    pub name: Option<String>,
    /// Where its type is written.
    #[serde(skip)]
    pub site: Site,
    /// The whole parameter or field.
    #[serde(skip)]
    pub parameter: Site,
    /// Whether a parameter or field stands there. A route's state, for one, is only implied.
    #[serde(skip)]
    pub is_written: bool,
    /// Where the type that it takes is spelled, if anywhere: in `State<T>`, only the `T`.
    #[serde(skip)]
    pub taken_type: Option<Site>,
    /// The bean type that it asks for, without the wrappers.
    pub ty: TypeName,
    /// How many beans it takes.
    pub shape: Shape,
    /// How it takes each.
    pub access: Access,
    /// The labels that a candidate needs, all of them.
    pub qualifiers: Vec<String>,
    /// Whether it is tied to one bean, as a receiver is, and so skips selection.
    pub fixed: bool,
    /// The further Stack whose beans it sees before the application's.
    #[serde(skip)]
    pub within: Option<StackId>,
    /// Whether an installed package wrote it, and so chose its name without knowing the application.
    #[serde(skip)]
    pub is_installed: bool,
    /// What it gets.
    pub chosen: Vec<Offer>,
}

/// How many beans a dependency takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum Shape {
    /// Exactly one.
    Single,
    /// One or none: `Option`.
    Optional,
    /// All: `Vec`.
    List,
    /// All, by name: `BTreeMap`.
    Map,
}

/// How a dependency takes a bean.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum Access {
    /// `Arc<T>`.
    Shared,
    /// `&T`.
    Borrowed,
    /// `T`.
    Cloned,
    /// `Lazy<T>`.
    Lazy,
    /// `Provider<T>`.
    Provider,
}

/// One bean under one of its types.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
pub struct Offer {
    /// The bean.
    pub bean: BeanId,
    /// A place in its [`Bean::exposures`].
    pub exposure: usize,
}

/// A setting.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Setting {
    /// Its key in files and in `--set`.
    pub key: String,
    /// Its environment variable.
    pub variable: String,
    /// Its type, for people.
    pub type_name: String,
    /// What it is when no source sets it.
    pub absent: Absent,
    /// Whether its value must never be shown.
    pub secret: bool,
    /// The first paragraph of its doc comment.
    pub about: String,
    /// Whether the compiler made it for a job, a worker or a cache, and so no bean binds it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_generated: bool,
    /// The field or parameter. A built-in setting has none.
    #[serde(skip)]
    pub site: Option<Site>,
    /// Its installation, if it is a package's.
    #[serde(skip)]
    pub provenance: Option<Provenance>,
}

/// What a setting is when no source sets it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub enum Absent {
    /// An error.
    Required,
    /// `None`.
    Optional,
    /// This text.
    Text(String),
    /// The type's `Default`.
    TypeDefault,
}

/// Something that has dependencies.
#[derive(Debug, Clone, Copy)]
pub enum Consumer<'a> {
    /// A bean.
    Bean(BeanId, &'a Bean),
    /// A route's handler.
    Route(&'a Route),
    /// One of Spicekit's features.
    Feature(Purpose),
}

impl Model {
    /// Every dependency, with what has it.
    pub fn dependencies(&self) -> impl Iterator<Item = (Consumer<'_>, &Dependency)> {
        let beans = self.beans.iter().enumerate().flat_map(|(id, bean)| {
            bean.dependencies
                .iter()
                .map(move |dependency| (Consumer::Bean(id, bean), dependency))
        });
        let routes = self.routes.iter().flat_map(|route| {
            route
                .dependencies()
                .map(move |dependency| (Consumer::Route(route), dependency))
        });
        let features = self
            .requirements
            .iter()
            .map(|need| (Consumer::Feature(need.purpose), &need.dependency));
        beans.chain(routes).chain(features)
    }

    /// The same dependencies, in the same order.
    pub(crate) fn dependencies_mut(&mut self) -> impl Iterator<Item = &mut Dependency> {
        let beans = self
            .beans
            .iter_mut()
            .flat_map(|bean| &mut bean.dependencies);
        let routes = self.routes.iter_mut().flat_map(Route::dependencies_mut);
        beans.chain(routes).chain(
            self.requirements
                .iter_mut()
                .map(|need| &mut need.dependency),
        )
    }

    /// Every annotated item that generated code calls.
    pub fn declarations(&self) -> impl Iterator<Item = &Declaration> {
        let methods = self.beans.iter().flat_map(|bean| {
            let hooks = [&bean.on_start, &bean.on_stop, &bean.runner]
                .into_iter()
                .flatten();
            hooks.chain(bean.duties.iter().map(|duty| &duty.method))
        });
        let beans = self.beans.iter().map(|bean| &bean.declaration);
        beans
            .chain(methods.map(|method| &method.declaration))
            .chain(self.routes.iter().map(|route| &route.declaration))
    }

    /// The type and slot of an offer.
    pub fn exposure(&self, offer: Offer) -> &Exposure {
        &self.beans[offer.bean].exposures[offer.exposure]
    }
}

impl Bean {
    /// The type that its provider returns.
    pub fn ty(&self) -> &TypeName {
        &self.exposures[0].ty
    }

    /// Its field in the generated `Components`.
    pub fn slot(&self) -> &str {
        &self.exposures[0].slot
    }

    /// The further Stack that it belongs to. Only that Stack's beans and handle see it.
    pub fn further_stack(&self) -> Option<StackId> {
        self.provenance.as_ref()?.further_stack()
    }

    /// Whether it has something to run, even if no other bean uses it.
    pub fn acts(&self) -> bool {
        self.on_start.is_some() || self.runner.is_some() || !self.duties.is_empty()
    }

    /// Whether this is its name or one of its aliases.
    pub fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.options.aliases.iter().any(|alias| alias == name)
    }

    /// The beans that its dependencies get.
    pub fn needs(&self) -> impl Iterator<Item = Offer> {
        self.dependencies
            .iter()
            .flat_map(|dependency| dependency.chosen.iter().copied())
    }
}

impl Scope {
    /// The word that annotations use for it.
    pub fn word(self) -> &'static str {
        match self {
            Self::Singleton => "singleton",
            Self::Prototype => "prototype",
            Self::Request => "request",
            Self::Session => "session",
        }
    }
}

impl std::fmt::Display for Consumer<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Bean(_, bean) => write!(formatter, "`{}`", bean.name),
            Self::Route(route) => write!(formatter, "`{} {}`", route.method, route.path),
            Self::Feature(purpose) => formatter.write_str(purpose.description()),
        }
    }
}

fn symbol_id<S: Serializer>(symbol: &Symbol, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&symbol.id())
}
