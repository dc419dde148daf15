//! What `schema` annotations say about types and fields.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Map, Value};
use spicekit_sdk::Kind;
use spicekit_source::{
    ItemId, Type,
    syntax::{Fields, ItemKind},
};

use super::{
    shape::{Direction, Shape},
    types::{Types, Use},
};
use crate::{
    annotations::{self, Contribution, REPEATED},
    codes::Code,
    context::Context,
    known,
    membership::Members,
    phrases,
    site::Site,
};

pub(super) const INVALID: Code = Code {
    id: "spice.openapi.invalid-schema",
    explanation: "A `schema` annotation needs `like`, another type with the same form in JSON, or \
        `json`, a JSON Schema object without `$ref`. Its `field` has the name that the field has \
        in Rust. On a function, it needs `of` to say which type it describes.",
};

#[derive(PartialEq, Eq, Hash)]
enum Subject {
    /// The annotated type, with any arguments.
    Item(ItemId),
    Type(Type),
}

#[derive(Clone)]
pub(super) struct Description {
    site: Site,
    /// Where `like` is written.
    at: Use,
    field: Option<String>,
    only: Option<Direction>,
    like: Option<Type>,
    keywords: Map<String, Value>,
}

pub(super) struct Descriptions<'a> {
    context: &'a Context<'a>,
    members: &'a Members<'a>,
    by_subject: FxHashMap<Subject, Vec<Description>>,
    /// The types of other crates whose annotations have been read.
    visited: FxHashSet<ItemId>,
}

impl<'a> Descriptions<'a> {
    pub(super) fn read(context: &'a Context<'a>, members: &'a Members<'a>) -> Self {
        let mut descriptions = Self {
            context,
            members,
            by_subject: FxHashMap::default(),
            visited: FxHashSet::default(),
        };
        for found in &members.annotations.contributions {
            descriptions.visited.insert(found.item);
            descriptions.add(found);
        }
        descriptions
    }

    /// The description of a type, which `item` defines, or of one of its parts.
    pub(super) fn find(
        &mut self,
        ty: &Type,
        item: Option<ItemId>,
        field: Option<&str>,
        direction: Direction,
    ) -> Option<&Description> {
        item.into_iter().for_each(|item| self.visit(item));
        if self.by_subject.is_empty() {
            return None;
        }
        let subjects = [Some(Subject::Type(ty.clone())), item.map(Subject::Item)];
        let lists = subjects
            .into_iter()
            .filter_map(|subject| self.by_subject.get(&subject?));
        lists.flatten().find(|description| {
            description.field.as_deref() == field
                && description.only.is_none_or(|only| only == direction)
        })
    }

    /// A library's type brings its description along, whether or not the library is installed.
    fn visit(&mut self, item: ItemId) {
        let context = self.context;
        if !self
            .members
            .modules
            .contains(&context.program.module_of(item))
            && self.visited.insert(item)
            && context.facade(context.crate_of(item)).is_some()
        {
            for found in &annotations::collect(context, &[], &[item]).contributions {
                self.add(found);
            }
        }
    }

    fn add(&mut self, found: &Contribution) {
        if found.kind != Kind::Schema {
            return;
        }
        let Some((subject, new)) = describe(self.context, found) else {
            return;
        };
        let list = self.by_subject.entry(subject).or_default();
        let overlaps = |old: &&Description| {
            old.field == new.field && old.only.zip(new.only).is_none_or(|(old, new)| old == new)
        };
        match list.iter().find(overlaps) {
            Some(old) => self.context.report(
                REPEATED
                    .error(&new.site, "the same thing is described twice")
                    .related(&old.site, "it is first described here")
                    .help("keep one, or limit them with `only = input` and `only = output`"),
            ),
            None => list.push(new),
        }
    }
}

fn describe(context: &Context<'_>, found: &Contribution) -> Option<(Subject, Description)> {
    let (program, values) = (context.program, &found.values);
    let refuse = |field: &str, message: String, help: &str| {
        context.reject::<()>(INVALID.error(&found.site_of(field), message).help(help))
    };
    let resolve = |field: &str| match values.paths(field).next() {
        Some((path, _)) => context.resolve(found.item, &path.clone().into()).map(Some),
        None => Some(None),
    };
    let (of, like) = (resolve("of")?, resolve("like")?);
    let item_of = |ty: &Type| program.definition_item(known::head(ty)?);
    let item = of.as_ref().map_or(Some(found.item), item_of);
    let (name, field) = (&found.written, values.text("field"));

    if of.is_none() && matches!(program.item(found.item).kind, ItemKind::Function(_)) {
        let message = format!("`{name}` on a function does not say which type it describes");
        refuse("of", message, "add `of = Type`, or move it to the type")?;
    }
    if like.is_none() && values.text("json").is_none() {
        let help = "add `like = Type`, or `json = \"…\"` with a JSON Schema";
        refuse(
            "like",
            format!("`{name}` does not say how the type looks"),
            help,
        )?;
    }
    let is_itself = |like: &Type| match &of {
        Some(of) => of == like,
        None => item_of(like) == item,
    };
    if field.is_none() && like.as_ref().is_some_and(is_itself) {
        let message = "a type cannot be described by itself".to_owned();
        refuse(
            "like",
            message,
            "name another type that has the same form in JSON",
        )?;
    }
    if let Some(field) = field {
        let parts = item.map(|item| parts(&program.item(item).kind));
        let parts = parts.unwrap_or_default();
        if !parts.iter().any(|part| part == field) {
            let help = match parts.is_empty() {
                true => "leave `field` out, and describe the whole type".to_owned(),
                false => format!("it has {}", phrases::quoted_list(&parts, "and")),
            };
            let message = format!("the type has no field `{}`", field.escape_debug());
            refuse("field", message, &help)?;
        }
    }
    let keywords = match serde_json::from_str::<Map<_, _>>(values.text("json").unwrap_or("{}")) {
        Ok(keywords) => keywords,
        Err(error) => {
            let invalid = INVALID.error(&found.site_of("json"), "`json` is not a JSON object");
            let help = "write a JSON Schema, such as `r#\"{\"type\": \"string\"}\"#`";
            return context.reject(invalid.label(error.to_string()).help(help));
        }
    };
    if has_reference(&keywords) {
        let message = "`json` cannot hold a `$ref`".to_owned();
        refuse("json", message, "name the other type with `like`")?;
    }
    let description = Description {
        site: found.site.clone(),
        at: Use {
            item: found.item,
            span: found.site_of("like").span,
        },
        field: field.map(str::to_owned),
        only: values.text("only").map(|only| match only {
            "input" => Direction::Input,
            _ => Direction::Output,
        }),
        like,
        keywords,
    };
    Some((
        of.map_or(Subject::Item(found.item), Subject::Type),
        description,
    ))
}

/// What `field` can name in a type.
fn parts(kind: &ItemKind) -> Vec<String> {
    let names = |prefix: &str, fields: &Fields| -> Vec<String> {
        let fields = fields.fields.iter().enumerate();
        let names = fields.map(|(index, field)| match &field.name {
            Some(name) => format!("{prefix}{name}"),
            None => format!("{prefix}{index}"),
        });
        names.collect()
    };
    match kind {
        ItemKind::Struct(fields) => names("", fields),
        ItemKind::Enum(variants) => Vec::from_iter(variants.iter().flat_map(|variant| {
            let fields = names(&format!("{}.", variant.name), &variant.fields);
            [variant.name.to_string()].into_iter().chain(fields)
        })),
        _ => Vec::new(),
    }
}

fn has_reference(members: &Map<String, Value>) -> bool {
    fn holds_one(value: &Value) -> bool {
        match value {
            Value::Object(members) => has_reference(members),
            Value::Array(elements) => elements.iter().any(holds_one),
            _ => false,
        }
    }
    members.contains_key("$ref") || members.values().any(holds_one)
}

impl Types<'_> {
    /// The shape that an annotation gives a type, or one of its parts.
    pub(super) fn described(
        &mut self,
        ty: &Type,
        part: Option<&str>,
        direction: Direction,
        at: Use,
    ) -> Option<Shape> {
        let item = self.item_of(ty);
        let description = self.descriptions.find(ty, item, part, direction)?.clone();
        let annotated = description.at.item;
        let at = if self.is_editable(annotated) {
            description.at
        } else {
            at
        };
        let like = match description.like {
            Some(like) if item == Some(annotated) => {
                self.shape(&self.instantiate(&like, annotated, ty), direction, at)
            }
            Some(like) => self.shape(&like, direction, at),
            None => Shape::Fixed("{}"),
        };
        Some(Shape::Described(like.into(), description.keywords))
    }
}
