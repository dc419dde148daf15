//! Puts the document together.

use std::collections::{BTreeMap, BTreeSet};

use heck::ToSnakeCase;
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    Api, Operation, components,
    parameters::{self, Template},
    requests::{Input, Source},
    responses::{self, SharedResponses},
    schemas::{Schemas, add_description, without_nulls},
};
use crate::{
    model::{BeanId, Route},
    phrases,
};

/// The name of the one security scheme.
const BEARER: &str = "bearer";

/// Its fields are in the order in which people read them. Everything inside them is sorted.
#[derive(Serialize)]
struct Document {
    openapi: &'static str,
    info: Value,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tags: Vec<Value>,
    paths: Value,
    components: Value,
}

pub(super) fn write(api: &Api<'_>, title: &str, version: &str, docs: &str) -> String {
    let (mut schemas, mut shared) = (Schemas::new(&api.types), SharedResponses::default());
    let (tags, mut paths, mut has_security) = (tags(api), json!({}), false);
    for (operation, id) in api.operations.iter().zip(operation_ids(&api.operations)) {
        let (route, template) = (operation.route, Template::new(&operation.route.path));
        let docs = route.declaration.docs.trim();
        let (summary, description) = docs.split_once("\n\n").unwrap_or((docs, ""));
        let summary = Vec::from_iter(summary.split_whitespace()).join(" ");
        let parameters = parameters::parameters(&mut schemas, &template, &operation.inputs);
        let mut written = without_nulls(json!({
            "operationId": id,
            "summary": (!summary.is_empty()).then_some(summary),
            "tags": route.controller.map(|controller| [&tags[&controller]]),
            "parameters": (!parameters.is_empty()).then_some(parameters),
            "requestBody": parameters::body(&mut schemas, &operation.inputs),
        }));
        add_description(&mut written, description);
        has_security |= add_security(&mut written, route, &operation.inputs);
        written["responses"] = responses::write(&mut schemas, &mut shared, operation);
        paths[template.path][route.method.to_lowercase()] = written;
    }

    let mut named = components::finish(schemas, &mut paths);
    named.insert(components::PROBLEM.to_owned(), responses::problem_schema());
    let mut info = json!({ "title": title, "version": version });
    add_description(&mut info, docs);
    let by_name = BTreeMap::from_iter(tags.iter().map(|(controller, name)| (name, controller)));
    let tags = by_name.into_iter().map(|(name, &controller)| {
        let mut tag = json!({ "name": name });
        add_description(&mut tag, &api.model.beans[controller].declaration.docs);
        tag
    });
    let mut document = Document {
        openapi: "3.1.0",
        info,
        tags: tags.collect(),
        paths,
        components: without_nulls(json!({
            "schemas": named,
            "responses": shared.0,
            "securitySchemes": has_security.then(|| json!({ BEARER: { "type": "http", "scheme": "bearer" } })),
        })),
    };
    // Another crate in the build may turn on serde_json's `preserve_order`.
    let parts = [
        &mut document.info,
        &mut document.paths,
        &mut document.components,
    ];
    parts
        .into_iter()
        .chain(&mut document.tags)
        .for_each(Value::sort_all_objects);
    serde_json::to_string_pretty(&document).expect("a document has only string keys") + "\n"
}

/// Says who may call an operation, and returns whether a bearer token plays a part in that.
fn add_security(operation: &mut Value, route: &Route, inputs: &[Input]) -> bool {
    let Some(policy) = route.restriction() else {
        // Without a policy, the extractor `Principal` refuses an unknown caller by itself.
        let principals = inputs
            .iter()
            .filter(|input| input.source == Source::Principal);
        let is_optional = principals.map(|input| input.is_optional).min();
        operation["security"] = match is_optional {
            Some(true) => json!([{}, { BEARER: [] }]),
            Some(false) => json!([{ BEARER: [] }]),
            None if route.policy.is_some() => json!([]),
            None => return false,
        };
        return is_optional.is_some();
    };
    // Requirements are alternatives, and each needs all of its scopes.
    let all = &policy.all_scopes;
    operation["security"] = match policy.any_scopes.iter().any(|scope| all.contains(scope))
        || policy.any_scopes.is_empty()
    {
        true => json!([{ BEARER: all }]),
        false => Value::from_iter(
            policy
                .any_scopes
                .iter()
                .map(|one| json!({ BEARER: Vec::from_iter(all.iter().chain([one])) })),
        ),
    };
    for (roles, word) in [(&policy.all_roles, "and"), (&policy.any_roles, "or")] {
        if !roles.is_empty() {
            let roles = phrases::quoted_list(roles, word);
            add_description(operation, &format!("The caller needs the role {roles}."));
        }
    }
    true
}

/// The tag of each controller: its type's name, with its module if another has that name too.
fn tags(api: &Api<'_>) -> BTreeMap<BeanId, String> {
    let routes = api.operations.iter().map(|operation| operation.route);
    let symbols = BTreeMap::from_iter(
        routes.filter_map(|route| Some((route.controller?, &route.declaration.symbol))),
    );
    let names = shortest_unique(symbols.values().map(|symbol| {
        vec![
            symbol.receiver.clone(),
            format!("{}::{}", symbol.module, symbol.receiver),
        ]
    }));
    symbols.into_keys().zip(names).collect()
}

/// `orders_find` for `Orders::find`. An id grows only where it would clash: by the method and the
/// path for a handler of several routes, and by the module for two handlers of one name.
fn operation_ids(operations: &[Operation<'_>]) -> Vec<String> {
    shortest_unique(operations.iter().map(|operation| {
        let (route, symbol) = (operation.route, &operation.route.declaration.symbol);
        let short = format!("{} {}", symbol.receiver, symbol.name);
        let candidates = [
            short.clone(),
            format!("{} {short}", symbol.module),
            format!("{short} {}", route.method),
            format!("{short} {} {}", route.method, route.path),
        ];
        candidates.map(|words| words.to_snake_case()).into()
    }))
}

/// For each list of candidates, the first that no other list has. It does not depend on the order
/// of the lists, unless two have no such candidate and are numbered.
fn shortest_unique(lists: impl Iterator<Item = Vec<String>>) -> Vec<String> {
    let lists = Vec::from_iter(lists);
    let mut counts: BTreeMap<&String, usize> = BTreeMap::new();
    for candidate in lists.iter().flat_map(BTreeSet::from_iter) {
        *counts.entry(candidate).or_default() += 1;
    }
    let mut taken = BTreeSet::new();
    let chosen = lists.iter().map(|candidates| {
        let free = candidates.iter().find(|candidate| counts[candidate] == 1);
        components::unique(
            &mut taken,
            free.or(candidates.last()).cloned().unwrap_or_default(),
        )
    });
    chosen.collect()
}
