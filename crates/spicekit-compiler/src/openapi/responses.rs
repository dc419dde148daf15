//! Writes an operation's responses: the handler's own, and the problems around it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

use super::{
    Operation, components::PROBLEM, requests::Source, rules::Rule, schemas::Schemas, shape::Shape,
};

/// The problems that operations share: the status, the component's name, and when it is sent.
const PROBLEMS: [(&str, &str, &str); 7] = [
    ("400", "BadRequest", "The request is malformed."),
    ("401", "Unauthorized", "Credentials are missing or wrong."),
    ("403", "Forbidden", "The caller may not do this."),
    ("413", "ContentTooLarge", "The body is too large."),
    (
        "415",
        "UnsupportedMediaType",
        "The body has another media type.",
    ),
    (
        "422",
        "UnprocessableContent",
        "The request's content is not valid.",
    ),
    ("default", "Failure", "Any other failure."),
];

/// The responses that operations refer to, by name.
#[derive(Default)]
pub(super) struct SharedResponses(pub(super) Map<String, Value>);

pub(super) fn write(
    schemas: &mut Schemas<'_>,
    shared: &mut SharedResponses,
    operation: &Operation<'_>,
    is_protected: bool,
) -> Value {
    let mut by_status: BTreeMap<Option<&str>, Map<String, Value>> = BTreeMap::new();
    for reply in &operation.replies {
        let content = by_status.entry(reply.status).or_default();
        if let Some((media, shape)) = &reply.body {
            let new = match shape {
                Some(shape) => json!({ "schema": schemas.schema(shape, &[]) }),
                None => json!({}),
            };
            let old = content.entry(*media).or_insert_with(|| new.clone());
            if *old != new {
                *old = json!({ "schema": { "anyOf": [old["schema"], new["schema"]] } });
            }
        }
    }
    // A reply whose status the handler chooses may come with any status that is listed.
    let chosen = by_status.remove(&None);
    let mut responses = Map::new();
    for (status, mut content) in by_status {
        for (media, other) in chosen.iter().flatten() {
            let own = content.entry(media).or_insert_with(|| other.clone());
            if own != other {
                *own = json!({ "schema": { "anyOf": [own["schema"], other["schema"]] } });
            }
        }
        let status = status.unwrap_or_default();
        responses.insert(status.to_owned(), success(status, content));
    }
    let statuses = problem_statuses(schemas, operation, is_protected);
    for (status, name, description) in PROBLEMS {
        if !statuses.contains(status) {
            continue;
        }
        let response = match &chosen {
            Some(content) if status == "default" => problem(
                "The handler chooses the status. A failure may be a problem.",
                content.clone(),
            ),
            Some(content) if !content.is_empty() => problem(description, content.clone()),
            _ => {
                shared
                    .0
                    .entry(name)
                    .or_insert_with(|| problem(description, Map::new()));
                json!({ "$ref": format!("#/components/responses/{name}") })
            }
        };
        responses.insert(status.to_owned(), response);
    }
    responses.into()
}

fn problem_statuses(
    schemas: &Schemas<'_>,
    operation: &Operation<'_>,
    is_protected: bool,
) -> BTreeSet<&'static str> {
    let mut statuses = BTreeSet::from(["default"]);
    for input in &operation.inputs {
        statuses.extend::<&[&str]>(match input.source {
            Source::Path | Source::Query if has_rules(schemas, &input.shape, input.rules()) => {
                &["400", "422"]
            }
            Source::Path | Source::Query => &["400"],
            Source::Json | Source::Form => &["400", "413", "415", "422"],
            Source::Multipart | Source::Raw => &["400", "413"],
        });
    }
    if is_protected {
        statuses.extend(["401", "403"]);
    }
    statuses
}

/// Whether validation can refuse the parameters of a path or a query.
fn has_rules(schemas: &Schemas<'_>, shape: &Shape, rules: &[Rule]) -> bool {
    match schemas.unwrapped(shape, rules) {
        (Shape::Struct(own), rules) => own
            .members
            .iter()
            .any(|member| !member.rules_under(rules).is_empty()),
        (Shape::Tuple(members), rules) => members.iter().any(|member| {
            let (_, rules) = schemas.unwrapped(&member.shape, member.rules_under(rules));
            rules.iter().any(|rule| *rule != Rule::Dive)
        }),
        (_, rules) => rules.iter().any(|rule| *rule != Rule::Dive),
    }
}

fn success(status: &str, content: Map<String, Value>) -> Value {
    let description = match status {
        "201" => "Created",
        "204" => "No Content",
        "3XX" => "A redirection",
        _ => "OK",
    };
    let mut response = json!({ "description": description });
    if matches!(status, "201" | "3XX") {
        let schema = json!({ "type": "string", "format": "uri-reference" });
        response["headers"] = json!({ "Location": { "schema": schema } });
    }
    if !content.is_empty() {
        response["content"] = content.into();
    }
    response
}

fn problem(description: &str, mut content: Map<String, Value>) -> Value {
    let schema = json!({ "$ref": format!("#/components/schemas/{PROBLEM}") });
    content.insert(
        "application/problem+json".to_owned(),
        json!({ "schema": schema }),
    );
    json!({ "description": description, "content": content })
}

/// A handler may add any member to a problem, `errors` too, so that one is only described in words.
pub(super) fn problem_schema() -> Value {
    let text = |description: &str| json!({ "type": "string", "description": description });
    json!({
        "type": "object",
        "description": "A failure, as RFC 9457 describes it. It may have further members.",
        "required": ["type", "title", "status"],
        "properties": {
            "type": text("A URI for this kind of problem."),
            "title": text("A short summary of this kind of problem."),
            "status": { "type": "integer", "minimum": 100, "maximum": 999 },
            "detail": text("What went wrong this time."),
            "instance": text("A URI for this occurrence."),
            "errors": {
                "description": "For a request that is not valid, a list of its faults. Each has a \
                    `detail`, and a `pointer` into the body or the name of a `parameter`.",
            },
        },
    })
}
