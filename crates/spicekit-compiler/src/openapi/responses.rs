//! Writes an operation's responses: the handler's own, and the problems around it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

use super::{
    Operation, components::PROBLEM, replies::Reply, requests::Source, rules::Rule,
    schemas::Schemas, shape::Shape,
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
) -> Value {
    let (replies, mut responses) = (&operation.replies, Map::new());
    // A reply whose status the handler chooses may come with any status that is listed, except that
    // a failure is not taken to pose as a success.
    for status in BTreeSet::from_iter(replies.iter().filter_map(|reply| reply.status)) {
        let fitting = replies
            .iter()
            .filter(|reply| reply.status.map_or(!reply.is_failure, |own| own == status));
        responses.insert(
            status.to_owned(),
            success(status, content(schemas, fitting)),
        );
    }
    let mut open = replies
        .iter()
        .filter(|reply| reply.status.is_none())
        .peekable();
    let chosen = open.peek().is_some().then(|| content(schemas, open));
    let statuses = problem_statuses(schemas, operation);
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

/// The bodies of some replies, by media type.
fn content<'a>(
    schemas: &mut Schemas<'_>,
    replies: impl Iterator<Item = &'a Reply>,
) -> Map<String, Value> {
    let mut by_media: BTreeMap<&str, Vec<Value>> = BTreeMap::new();
    for (media, shape) in replies.filter_map(|reply| reply.body.as_ref()) {
        let known = by_media.entry(media).or_default();
        let schema = shape.as_ref().map(|shape| schemas.schema(shape, &[]));
        known.extend(schema.filter(|schema| !known.contains(schema)));
    }
    let each = by_media.into_iter().map(|(media, known)| {
        let described = match &known[..] {
            [] => json!({}),
            [only] => json!({ "schema": only }),
            several => json!({ "schema": { "anyOf": several } }),
        };
        (media.to_owned(), described)
    });
    each.collect()
}

fn problem_statuses(schemas: &Schemas<'_>, operation: &Operation<'_>) -> BTreeSet<&'static str> {
    let mut statuses = BTreeSet::from(["default"]);
    for input in &operation.inputs {
        statuses.extend::<&[&str]>(match input.source {
            Source::Path | Source::Query if has_rules(schemas, &input.shape, input.rules()) => {
                &["400", "422"]
            }
            Source::Path | Source::Query => &["400"],
            Source::Json | Source::Form => &["400", "413", "415", "422"],
            Source::Principal if input.is_optional => &[],
            Source::Principal => &["401"],
            Source::Multipart | Source::Raw => &["400", "413"],
        });
    }
    if operation.route.restriction().is_some() {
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
