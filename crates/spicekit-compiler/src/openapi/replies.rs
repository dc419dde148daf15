//! Reads what a handler can answer from its return type.

use spicekit_source::{ItemId, Type, syntax::Signature};

use super::{
    requests::web_type,
    shape::{Direction, Shape},
    types::{Types, Use},
};
use crate::known;

pub(super) const ANY_MEDIA: &str = "*/*";
pub(super) const JSON: &str = "application/json";
pub(super) const FORM: &str = "application/x-www-form-urlencoded";
const TEXT: &str = "text/plain";
const BINARY: &str = "application/octet-stream";

/// One kind of answer, other than a problem.
pub(super) struct Reply {
    /// None if the handler chooses it.
    pub(super) status: Option<&'static str>,
    /// Its media type, and its shape if anything is known of that.
    pub(super) body: Option<(&'static str, Option<Shape>)>,
    /// Whether it is the `Err` of a `Result`.
    pub(super) is_failure: bool,
}

pub(super) fn read(types: &mut Types<'_>, item: ItemId, signature: &Signature) -> Vec<Reply> {
    let (ty, span) = match &signature.output {
        Some(output) => (types.resolve(item, output), output.span),
        None => (Type::unit(), Default::default()),
    };
    replies(types, &ty, Use { item, span })
}

fn replies(types: &mut Types<'_>, ty: &Type, at: Use) -> Vec<Reply> {
    if let Some([success, failure]) = known::standard(ty, "Result") {
        let mut all = replies(types, success, at);
        all.extend(replies(types, failure, at).into_iter().map(|reply| Reply {
            is_failure: true,
            ..reply
        }));
        return all;
    }
    if let Type::Tuple(parts) = ty
        && let Some((last, before)) = parts.split_last()
    {
        let mut replies = replies(types, last, at);
        for reply in &mut replies {
            before.iter().for_each(|part| adjust(reply, part));
        }
        return replies;
    }
    let mut typed =
        |media, payload| Some((media, Some(types.shape(payload, Direction::Output, at))));
    let (status, body) = match web_type(ty) {
        Some(("Problem", _)) => return Vec::new(),
        Some(("Json", [payload])) => (Some("200"), typed(JSON, payload)),
        Some(("Created", [payload])) => (Some("201"), typed(JSON, payload)),
        Some(("Form", [payload])) => (Some("200"), typed(FORM, payload)),
        Some(("NoContent", _)) => (Some("204"), None),
        Some(("Html", _)) => (Some("200"), Some(("text/html", Some(Shape::Text)))),
        Some(("Sse", _)) => (Some("200"), Some(("text/event-stream", None))),
        Some(("Bytes" | "BytesMut", _)) => (Some("200"), Some((BINARY, None))),
        Some(("Body", _)) => (Some("200"), Some((ANY_MEDIA, None))),
        Some(("Redirect", _)) => (Some("3XX"), None),
        Some(("StatusCode", _)) => (None, None),
        _ if known::standard(ty, "Infallible").is_some() => return Vec::new(),
        _ if known::is_unit(ty) || sets_headers(ty) => (Some("200"), None),
        _ => match plain_media(ty) {
            Some(media) => (
                Some("200"),
                Some((media, (media == TEXT).then_some(Shape::Text))),
            ),
            None => (None, Some((ANY_MEDIA, None))),
        },
    };
    vec![Reply {
        status,
        body,
        is_failure: false,
    }]
}

/// Applies what stands before the body in a tuple.
fn adjust(reply: &mut Reply, part: &Type) {
    let is_status = matches!(web_type(part), Some(("StatusCode", _)));
    if !sets_headers(part) {
        reply.status = None;
    }
    // Text and bytes are what handlers give another `Content-Type`.
    if !is_status && matches!(reply.body, Some((TEXT | BINARY, _))) {
        reply.body = Some((ANY_MEDIA, None));
    }
}

/// Whether a type is known to set only headers or extensions, and so to leave the status alone.
fn sets_headers(ty: &Type) -> bool {
    match (ty, web_type(ty)) {
        (Type::Array { element, .. }, _) => matches!(**element, Type::Tuple(_)),
        (_, Some((name, _))) => {
            ["HeaderMap", "AppendHeaders", "TypedHeader", "Extension"].contains(&name)
                || name.ends_with("CookieJar")
        }
        _ => false,
    }
}

/// The media type that axum gives the standard library's text and bytes.
fn plain_media(ty: &Type) -> Option<&'static str> {
    let bytes =
        |element: &Type| matches!(element, Type::Primitive(name) if name == "u8").then_some(BINARY);
    match ty {
        Type::Primitive(name) => (name == "str").then_some(TEXT),
        Type::Reference { inner, .. } => plain_media(inner),
        Type::Slice(element) | Type::Array { element, .. } => bytes(element),
        Type::Named {
            definition,
            arguments,
        } if definition.package().is_none() => match definition.name() {
            "String" => Some(TEXT),
            "Vec" => bytes(arguments.first()?),
            "Box" | "Cow" => plain_media(arguments.first()?),
            _ => None,
        },
        _ => None,
    }
}
