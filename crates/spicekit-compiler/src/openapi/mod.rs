//! The OpenAPI document of an application.
//!
//! It is made in two steps, so that verifying pays only for the first.
//!
//! 1. **Reading** follows each route's signature ([`requests`], [`replies`]) into the types that it
//!    names ([`types`]), and gives each a [`shape`] for each direction in which it travels. A type
//!    is what a `schema` annotation says ([`descriptions`]), or else a well-known one
//!    ([`well_known`]), or else what serde's derive makes of it ([`derived`]). Anything else gets a
//!    warning and allows any value.
//! 2. **Writing** turns shapes into JSON Schema ([`schemas`], [`objects`], [`enums`]), narrowed by
//!    the validation [`rules`] that a request really passes through ([`constraints`]). The forms of
//!    a type that come out equal share one name ([`components`]). [`document`] puts it together.
//!
//! Where JSON Schema cannot say what the code checks, the schema is the looser of the two.

mod components;
mod constraints;
mod derived;
mod descriptions;
mod document;
mod enums;
mod flattened;
mod objects;
mod parameters;
mod patterns;
mod replies;
mod requests;
mod responses;
mod rules;
mod schemas;
mod shape;
mod types;
mod well_known;

use rustc_hash::FxHashMap;
use spicekit_sdk::Kind;
use spicekit_source::{Package, syntax::ItemKind};

use crate::{
    codes::Code,
    context::Context,
    manifest::{self, OwnedFile},
    membership::Members,
    model::{Model, Route},
    plan::{File, Plan},
    target::Target,
};

pub(crate) const CODES: &[&Code] = &[
    &descriptions::INVALID,
    &flattened::FLATTENED,
    &types::UNDESCRIBED,
];

/// The document's path in the generated folder.
const PATH: &str = "artifacts/openapi.json";

/// What the routes of a model take and give.
pub(crate) struct Api<'a> {
    model: &'a Model,
    operations: Vec<Operation<'a>>,
    types: Vec<shape::NamedType>,
}

struct Operation<'a> {
    route: &'a Route,
    inputs: Vec<requests::Input>,
    replies: Vec<replies::Reply>,
}

/// Reads the routes' types, and warns of those that cannot be described. Names and validation rules
/// cause no warning, so they are read only if a document `is_wanted`.
pub(crate) fn read<'a>(
    context: &Context<'_>,
    members: &Members<'_>,
    model: &'a Model,
    is_wanted: bool,
) -> Api<'a> {
    let program = context.program;
    let contributions = members.annotations.contributions.iter();
    let handlers: FxHashMap<_, _> = contributions
        .filter(|found| found.kind == Kind::Route)
        .map(|found| {
            let span = program.item(found.item).name.span;
            ((program.symbol(found.item), span), found.item)
        })
        .collect();
    let mut types = types::Types::new(context, members, is_wanted);
    let operations = model.routes.iter().filter_map(|route| {
        let declaration = &route.declaration;
        let handler = *handlers.get(&(declaration.symbol.clone(), declaration.site.span))?;
        let ItemKind::Function(signature) = &program.item(handler).kind else {
            return None;
        };
        Some(Operation {
            route,
            inputs: requests::read(&mut types, route, handler, signature),
            replies: replies::read(&mut types, handler, signature),
        })
    });
    let operations = Vec::from_iter(operations);
    let types = types.finish();
    for input in operations.iter().flat_map(|operation| &operation.inputs) {
        flattened::check(context, &types, input);
    }
    Api {
        model,
        operations,
        types,
    }
}

impl Api<'_> {
    /// The plan with the document among its files, if the application has routes.
    pub(crate) fn add_document(&self, mut plan: Plan, package: &Package, target: &Target) -> Plan {
        if self.operations.is_empty() {
            return plan;
        }
        let title = &plan.manifest.target.binary;
        let content = document::write(self, title, &package.version, &target.entry.docs);
        let place = plan.files.partition_point(|file| file.path.as_str() < PATH);
        let owned = OwnedFile {
            path: PATH.to_owned(),
            role: "openapi".to_owned(),
            sha256: manifest::digest(&content),
            origins: Vec::new(),
        };
        plan.manifest.files.insert(place, owned);
        let path = PATH.to_owned();
        plan.files.insert(place, File { path, content });
        plan
    }
}
