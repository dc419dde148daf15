//! Checks that a handler's `Path` fits the parameters of its route's path.
//!
//! A type whose decoding cannot be told from its source, such as one with a handwritten
//! `Deserialize`, is taken to fit.

use heck::{ToKebabCase, ToLowerCamelCase, ToShoutyKebabCase, ToShoutySnakeCase, ToUpperCamelCase};
use spicekit_source::{
    ItemId, Type,
    syntax::{Attribute, ExprKind, FieldStyle, ItemKind},
};

use super::{
    Catalog,
    extractors::{Extractor, is_built_in, payload},
};
use crate::{codes::Code, diagnostic::Diagnostic, known, phrases, site::Site};

pub(super) const MISMATCH: Code = Code {
    id: "spice.route.parameters",
    explanation: "`Path<T>` takes the parameters of a route's path: one as a single value, all of \
        them in order as a tuple, or by name as a struct's fields. Anything else would fail for \
        every request.",
};

/// Extractors through which a handler can read the parameters without `Path`.
const RAW: [&str; 6] = [
    "RawPathParams",
    "Request",
    "Parts",
    "Uri",
    "OriginalUri",
    "Valid",
];

/// What a payload takes.
enum Takes {
    Count(usize),
    /// The parameters that its fields need.
    Names(Vec<String>),
}

impl Catalog<'_> {
    pub(super) fn check_path_parameters(
        &mut self,
        path: &str,
        annotation: &Site,
        handler: ItemId,
        extractors: &[Extractor<'_>],
    ) {
        let unescaped = path.replace("{{", "");
        let names = unescaped
            .split('{')
            .skip(1)
            .filter_map(|rest| Some(rest.split_once('}')?.0.trim_start_matches('*')));
        let names: Vec<&str> = names.collect();
        let mut is_read = false;
        for extractor in extractors {
            let ty = &extractor.ty;
            is_read |= !is_built_in(ty)
                || known::head(ty)
                    .is_none_or(|head| head.name() == "Path" || RAW.contains(&head.name()));
            // An optional `Path` serves a handler that is mounted with and without parameters.
            let is_optional = names.is_empty() && extractor.site.text().starts_with("Option");
            if let Some(fault) = payload(ty, "Path")
                .filter(|_| !is_optional)
                .and_then(|payload| self.mismatch(&names, payload, extractor))
            {
                self.context
                    .report(fault.related(annotation, format!("the path is `{path}`")));
            }
        }
        if !is_read && !names.is_empty() {
            self.unread_parameters.push(
                MISMATCH
                    .warning(
                        &self.context.name_site(handler),
                        format!(
                            "the handler does not read {} of `{path}`",
                            phrases::quoted_list(&names, "and")
                        ),
                    )
                    .help("take a `Path<T>`; write `_: Path<T>` to ignore the value"),
            );
        }
    }

    fn mismatch(
        &self,
        names: &[&str],
        payload: &Type,
        extractor: &Extractor<'_>,
    ) -> Option<Diagnostic> {
        let error = |message: String| MISMATCH.error(&extractor.site, message);
        if names.is_empty() {
            return Some(
                error("this route's path has no parameter".to_owned())
                    .help("add one, as in `/{id}`, or remove the `Path`"),
            );
        }
        let has = phrases::quoted_list(names, "and");
        match self.takes(payload)? {
            Takes::Count(count) if count != names.len() => Some(
                error(format!(
                    "this takes {count} of the path's parameters, but it has {}",
                    names.len()
                ))
                .help(format!(
                    "take {has}, in that order, or use a struct with fields of those names"
                )),
            ),
            Takes::Count(count) => {
                let bound: Vec<&str> = extractor
                    .parameter
                    .bindings
                    .iter()
                    .map(|name| name.text.as_str())
                    .collect();
                let is_shuffled = bound.len() == count
                    && bound != names
                    && bound.iter().all(|name| names.contains(name));
                is_shuffled.then(|| {
                    error("these are not in the order of the path's parameters".to_owned())
                        .help(format!("a tuple gets {has}, in that order"))
                })
            }
            Takes::Names(fields) => {
                let lacking = fields.iter().find(|name| !names.contains(&name.as_str()))?;
                Some(
                    error(format!(
                        "the path has no parameter `{}`",
                        lacking.escape_debug()
                    ))
                    .help(format!(
                        "name the field or the parameter after the other; the path has {has}"
                    )),
                )
            }
        }
    }

    fn takes(&self, payload: &Type) -> Option<Takes> {
        match payload {
            Type::Tuple(members) => return Some(Takes::Count(members.len())),
            Type::Primitive(_) => return Some(Takes::Count(1)),
            _ if known::standard(payload, "String")
                .or(known::foreign(payload, "uuid", "Uuid"))
                .is_some() =>
            {
                return Some(Takes::Count(1));
            }
            _ => {}
        }
        let (id, _) = self.derived(payload, "Deserialize")?;
        let item = self.context.program.item(id);
        let has = |attributes, name| serde_option(attributes, name).is_some();
        if ["from", "try_from", "transparent", "untagged"]
            .into_iter()
            .any(|name| has(&item.attributes, name))
        {
            return None;
        }
        let ItemKind::Struct(declared) = &item.kind else {
            return Some(Takes::Count(1));
        };
        if declared.style != FieldStyle::Named {
            // A newtype takes whatever its field does.
            let read = declared.fields.iter().filter(|field| {
                !has(&field.attributes, "skip") && !has(&field.attributes, "skip_deserializing")
            });
            let count = read.count();
            return (count > 1).then_some(Takes::Count(count));
        }
        let style = serde_option(&item.attributes, "rename_all");
        let mut required = Vec::new();
        for field in declared
            .fields
            .iter()
            .filter(|_| !has(&item.attributes, "default"))
        {
            let is_optional = self
                .context
                .program
                .resolve_type(id, &field.ty)
                .map_or(true, |ty| known::standard(&ty, "Option").is_some());
            if is_optional
                || ["default", "skip", "skip_deserializing", "flatten", "alias"]
                    .into_iter()
                    .any(|name| has(&field.attributes, name))
            {
                continue;
            }
            required.push(match serde_option(&field.attributes, "rename") {
                Some(name) => name?.to_owned(),
                None => renamed(&field.name.as_ref()?.text, style.unwrap_or(Some(""))?),
            });
        }
        Some(Takes::Names(required))
    }
}

/// Whether `#[serde(…)]` has an option, and its value if that is one string.
fn serde_option<'a>(attributes: &'a [Attribute], option: &str) -> Option<Option<&'a str>> {
    let serde = attributes
        .iter()
        .filter(|attribute| attribute.path.as_ident() == Some("serde"));
    serde
        .flat_map(|attribute| &attribute.arguments)
        .find_map(|argument| match &argument.kind {
            ExprKind::Assign { name, value } if name.text == option => Some(match &value.kind {
                ExprKind::Text(text) => Some(text.as_str()),
                _ => None,
            }),
            ExprKind::Path(path) | ExprKind::Call { path, .. }
                if path.as_ident() == Some(option) =>
            {
                Some(None)
            }
            _ => None,
        })
}

fn renamed(field: &str, style: &str) -> String {
    match style {
        "camelCase" => field.to_lower_camel_case(),
        "PascalCase" => field.to_upper_camel_case(),
        "kebab-case" => field.to_kebab_case(),
        "SCREAMING-KEBAB-CASE" => field.to_shouty_kebab_case(),
        "UPPERCASE" | "SCREAMING_SNAKE_CASE" => field.to_shouty_snake_case(),
        _ => field.to_owned(),
    }
}
