//! Reads what a handler's extractors take from a request.

use spicekit_source::{ItemId, Type, syntax::Signature};

use super::{
    rules::Rule,
    shape::{Direction, Shape},
    types::{Types, Use},
};
use crate::{
    known,
    model::{Route, RouteArgument},
};

/// What one extractor reads.
pub(super) struct Input {
    pub(super) source: Source,
    pub(super) at: Use,
    pub(super) shape: Shape,
    /// Whether the handler runs without it.
    pub(super) is_optional: bool,
    is_validated: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    Path,
    Query,
    Json,
    Form,
    Multipart,
    /// The body, whatever its type.
    Raw,
    /// Who is calling.
    Principal,
}

impl Input {
    pub(super) fn rules(&self) -> &'static [Rule] {
        if self.is_validated {
            &[Rule::Dive]
        } else {
            &[]
        }
    }
}

pub(super) fn read(
    types: &mut Types<'_>,
    route: &Route,
    item: ItemId,
    signature: &Signature,
) -> Vec<Input> {
    let mut inputs = Vec::new();
    let receivers = route
        .arguments
        .len()
        .saturating_sub(signature.parameters.len());
    for (parameter, argument) in signature
        .parameters
        .iter()
        .zip(&route.arguments[receivers..])
    {
        if let RouteArgument::Extractor { skips_rules, .. } = argument {
            let (ty, span) = (types.resolve(item, &parameter.ty), parameter.ty.span);
            let mut reader = Reader {
                types,
                route,
                at: Use { item, span },
                inputs: &mut inputs,
            };
            reader.extractor(&ty, false, !skips_rules);
        }
    }
    inputs
}

/// The name and the arguments of a type of Spicekit's, of axum's, or of the crates that axum shows.
pub(super) fn web_type(ty: &Type) -> Option<(&str, &[Type])> {
    let Type::Named {
        definition,
        arguments,
    } = ty
    else {
        return None;
    };
    let package = definition.package()?;
    let is_axums =
        ["axum", "axum-core", "axum-extra", "http", "bytes"].contains(&package.name.as_str());
    (package.framework || is_axums).then(|| (definition.name(), &**arguments))
}

struct Reader<'r, 'a> {
    types: &'r mut Types<'a>,
    route: &'r Route,
    at: Use,
    inputs: &'r mut Vec<Input>,
}

impl Reader<'_, '_> {
    /// Only Spicekit's own extractors are validated, alone or in an `Option`.
    fn extractor(&mut self, ty: &Type, is_optional: bool, may_be_validated: bool) {
        if let Some([inner]) = known::standard(ty, "Option") {
            return self.extractor(inner, true, may_be_validated);
        }
        if let Some([inner, _]) = known::standard(ty, "Result") {
            return self.extractor(inner, true, false);
        }
        if let Type::Tuple(parts) = ty {
            return parts
                .iter()
                .for_each(|part| self.extractor(part, is_optional, false));
        }
        let package = known::head(ty).and_then(|definition| definition.package());
        let is_ours = package.is_some_and(|package| package.framework);
        let (source, payload) = match web_type(ty) {
            Some(("Valid", [inner])) => return self.extractor(inner, is_optional, true),
            Some(("WithRejection", [inner, _])) => {
                return self.extractor(inner, is_optional, false);
            }
            Some(("Path", [payload])) => (Source::Path, Some(payload)),
            Some(("Query", [payload])) => (Source::Query, Some(payload)),
            Some(("Form", [payload])) if !is_ours && self.route.method == "GET" => {
                (Source::Query, Some(payload))
            }
            Some(("Form", [payload])) => (Source::Form, Some(payload)),
            Some(("Json", [payload])) => (Source::Json, Some(payload)),
            Some(("Principal", _)) => (Source::Principal, None),
            Some(("Multipart", _)) => (Source::Multipart, None),
            Some(("Bytes" | "BytesMut" | "Body", _)) => (Source::Raw, None),
            _ if known::standard(ty, "String").is_some() => (Source::Raw, None),
            _ => return,
        };
        self.inputs.push(Input {
            source,
            at: self.at,
            shape: payload.map_or(Shape::Unknown, |ty| {
                self.types.shape(ty, Direction::Input, self.at)
            }),
            is_optional: is_optional || source == Source::Raw,
            is_validated: may_be_validated && is_ours,
        });
    }
}
