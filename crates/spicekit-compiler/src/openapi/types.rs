//! Gives each type that a route reaches its shape.
//!
//! A struct or an enum is given a place in a list when it is first met, and is read later, so
//! neither recursion nor a long chain of types uses the stack.

use std::{collections::BTreeSet, rc::Rc};

use rustc_hash::{FxHashMap, FxHashSet};
use spicekit_source::{
    ItemId, SerdeType, Type,
    syntax::{GenericArgument, GenericKind, Span, TypeSyntax, TypeSyntaxKind},
};

use super::{
    descriptions::Descriptions,
    shape::{Direction, Member, NamedType, Shape},
};
use crate::{
    codes::Code,
    context::Context,
    known,
    membership::{self, Members},
};

pub(super) const UNDESCRIBED: Code = Code {
    id: "spice.openapi.undescribed",
    explanation: "The source does not show how a type or a field of a request or response looks \
        in JSON: its `Serialize` or `Deserialize` is written by hand, a function stands in for it, \
        or a macro makes the type. The OpenAPI document allows any value there. Describe it with \
        `#[spicekit::schema(like = String)]` or `json = \"…\"`; add `field = \"name\"` for a \
        field, and `of = Type` for another crate's type. `json = \"{}\"` says that any value is right.",
};

/// How often a generic type may contain a larger form of itself.
const GROWTH_LIMIT: usize = 4;

/// The last place on the way to a type that the user can edit.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Use {
    pub(super) item: ItemId,
    pub(super) span: Span,
}

pub(super) struct Types<'a> {
    pub(super) context: &'a Context<'a>,
    pub(super) descriptions: Descriptions<'a>,
    /// Whether a document will be written. If not, shapes need only reach the right types.
    pub(super) is_wanted: bool,
    pub(super) serde_types: FxHashMap<(ItemId, Direction), Result<Rc<SerdeType>, String>>,
    named: Vec<NamedType>,
    /// For each named type, where it was first met, and inside which other.
    origins: Vec<(Use, Option<usize>)>,
    places: FxHashMap<(Type, Direction), usize>,
    /// The named type that is being read.
    current: Option<usize>,
    warned: FxHashSet<(Use, String)>,
}

impl<'a> Types<'a> {
    pub(super) fn new(context: &'a Context<'a>, members: &'a Members<'a>, is_wanted: bool) -> Self {
        Self {
            context,
            descriptions: Descriptions::read(context, members),
            is_wanted,
            serde_types: FxHashMap::default(),
            named: Vec::new(),
            origins: Vec::new(),
            places: FxHashMap::default(),
            current: None,
            warned: FxHashSet::default(),
        }
    }

    /// Reads every type that has been met, and those that they lead to.
    pub(super) fn finish(mut self) -> Vec<NamedType> {
        let mut next = 0;
        while let Some(named) = self.named.get(next) {
            let (ty, direction) = (named.ty.clone(), named.direction);
            let at = self.origins[next].0;
            self.current = Some(next);
            self.named[next].shape = match self.described(&ty, None, direction, at) {
                Some(described) => described,
                None => self.derived(&ty, direction, at),
            };
            next += 1;
        }
        self.named
    }

    pub(super) fn shape(&mut self, ty: &Type, direction: Direction, at: Use) -> Shape {
        let item = self.item_of(ty);
        if self.descriptions.find(ty, item, None, direction).is_some() {
            return self.named(ty, direction, at);
        }
        if let Some(shape) = self.well_known(ty, direction, at) {
            return shape;
        }
        match ty {
            Type::Reference { inner, .. } => self.shape(inner, direction, at),
            Type::Slice(element) => Shape::List(self.shape(element, direction, at).into()),
            Type::Array { element, length } => {
                let length = match &**length {
                    Type::Const(length) => length.parse().ok(),
                    _ => None,
                };
                Shape::Array(self.shape(element, direction, at).into(), length)
            }
            Type::Tuple(parts) if parts.is_empty() => Shape::Unit,
            Type::Tuple(parts) => {
                let member = |part| Member::plain("", self.shape(part, direction, at));
                Shape::Tuple(parts.iter().map(member).collect())
            }
            Type::Named { definition, .. } if definition.is_opaque() => {
                self.undescribed_type(ty, at, "a macro makes it, so its definition cannot be read")
            }
            Type::Named { .. } if item.is_some() => match self.derives_serde(ty, direction, at) {
                true => self.named(ty, direction, at),
                false => Shape::Unknown,
            },
            Type::Named { .. } => self.undescribed_type(ty, at, "its form in JSON is not known"),
            _ => self.undescribed(
                at,
                "this type".to_owned(),
                "only rustc can tell which type it is",
                "name the type, or describe the field that has it with \
                 `#[spicekit::schema(field = \"…\", like = …)]`"
                    .to_owned(),
            ),
        }
    }

    fn named(&mut self, ty: &Type, direction: Direction, at: Use) -> Shape {
        let key = (ty.clone(), direction);
        if let Some(&place) = self.places.get(&key) {
            return Shape::Named(place);
        }
        if self.keeps_growing(ty) {
            let name = known::head(ty).map_or("", |definition| definition.name());
            return self.undescribed(
                at,
                format!("`{name}`"),
                "it contains ever larger forms of itself",
                "describe this field with `#[spicekit::schema(field = \"…\", like = …)]`"
                    .to_owned(),
            );
        }
        let item = self.item_of(ty).map(|item| self.context.program.item(item));
        self.places.insert(key, self.named.len());
        self.origins.push((at, self.current));
        self.named.push(NamedType {
            ty: ty.clone(),
            direction,
            docs: item.map(|item| item.docs.clone()).unwrap_or_default(),
            shape: Shape::Unknown,
        });
        Shape::Named(self.named.len() - 1)
    }

    /// Whether a type is like `Nest<Vec<Vec<T>>>` in `Nest<Vec<T>>` in `Nest<T>`, which has no end.
    fn keeps_growing(&self, ty: &Type) -> bool {
        let size = |ty: &Type| {
            let mut size = 0;
            ty.walk(&mut |_| size += 1);
            size
        };
        let own = size(ty);
        own > GROWTH_LIMIT && {
            let around = std::iter::successors(self.current, |&place| self.origins[place].1);
            let sizes = around
                .map(|place| &self.named[place].ty)
                .filter(|outer| known::head(outer) == known::head(ty))
                .map(size);
            BTreeSet::from_iter(sizes).range(..own).count() >= GROWTH_LIMIT
        }
    }

    pub(super) fn item_of(&self, ty: &Type) -> Option<ItemId> {
        match ty {
            Type::Named { definition, .. } => self.context.program.definition_item(definition),
            _ => None,
        }
    }

    pub(super) fn is_editable(&self, item: ItemId) -> bool {
        membership::is_editable(self.context.program, self.context.crate_of(item))
    }

    /// The key of a written type, with `!` for each part that only rustc can tell.
    pub(super) fn resolve(&self, item: ItemId, written: &TypeSyntax) -> Type {
        let program = self.context.program;
        let resolved = program.resolve_type(item, written).or_else(|_| {
            let mut written = written.clone();
            self.blank_unknown_parts(item, &mut written);
            program.resolve_type(item, &written)
        });
        resolved.unwrap_or_else(|_| Type::Primitive("!".into()))
    }

    fn blank_unknown_parts(&self, item: ItemId, written: &mut TypeSyntax) {
        let parts = match &mut written.kind {
            TypeSyntaxKind::Tuple(parts) => parts.iter_mut().collect(),
            TypeSyntaxKind::Array { element, .. } => vec![&mut **element],
            TypeSyntaxKind::Path(path) => {
                let segments = path.segments.iter_mut();
                let arguments = segments.flat_map(|segment| &mut segment.arguments);
                Vec::from_iter(arguments.filter_map(|argument| match argument {
                    GenericArgument::Type(part) => Some(part),
                    _ => None,
                }))
            }
            _ => Vec::new(),
        };
        let resolves = |part: &TypeSyntax| self.context.program.resolve_type(item, part).is_ok();
        for part in parts.into_iter().filter(|part| !resolves(part)) {
            self.blank_unknown_parts(item, part);
        }
        if !resolves(written) {
            written.kind = TypeSyntaxKind::Never;
        }
    }

    /// A type that is written inside a generic item, with the arguments that `owner` gives it.
    pub(super) fn instantiate(&self, inner: &Type, item: ItemId, owner: &Type) -> Type {
        let arguments = match owner {
            Type::Named { arguments, .. } if !arguments.is_empty() => arguments,
            _ => return inner.clone(),
        };
        let parameters = self.context.program.item(item).generics.parameters.iter();
        let names = parameters
            .filter(|parameter| parameter.kind != GenericKind::Lifetime)
            .map(|parameter| parameter.name.text.as_str());
        substitute(inner, &Vec::from_iter(names.zip(arguments.iter())))
    }

    /// Warns of a whole type: where it is defined if the user can annotate that, or else at `at`.
    pub(super) fn undescribed_type(&mut self, ty: &Type, at: Use, reason: &str) -> Shape {
        let (program, definition) = (self.context.program, known::head(ty));
        let own = self.item_of(ty).filter(|&item| {
            self.is_editable(item) && definition.is_some_and(|definition| !definition.is_opaque())
        });
        let (at, name, help) = match own {
            Some(item) => {
                let name = &program.item(item).name;
                let help = "say how it looks in JSON: `#[spicekit::schema(like = String)]`, or \
                    `json = \"…\"` with a JSON Schema";
                let span = name.span;
                (Use { item, span }, name.to_string(), help.to_owned())
            }
            None => {
                let name = self.spelling(ty, at);
                let help = format!(
                    "say how it looks in JSON, on `main` or on a type of yours: \
                     `#[spicekit::schema(of = {name}, like = String)]`, or `json = \"…\"` with a \
                     JSON Schema"
                );
                (at, name, help)
            }
        };
        self.undescribed(at, format!("`{name}`"), reason, help)
    }

    /// A type as the user could write it in an annotation.
    pub(super) fn spelling(&self, ty: &Type, at: Use) -> String {
        let program = self.context.program;
        let spelled = program.spell(ty, self.context.crate_of(at.item));
        spelled.unwrap_or_else(|_| program.display(ty))
    }

    /// Warns once for a place, although a type is read for each direction and each set of arguments.
    pub(super) fn undescribed(
        &mut self,
        at: Use,
        what: String,
        reason: &str,
        help: String,
    ) -> Shape {
        if self.warned.insert((at, what.clone())) {
            let site = self.context.site(at.item, at.span);
            let message = format!("the OpenAPI document cannot describe {what}");
            let warning = UNDESCRIBED.warning(&site, message).label(reason);
            let warning = warning.note("its schema allows any value");
            self.context.report(warning.help(help));
        }
        Shape::Unknown
    }
}

fn substitute(ty: &Type, arguments: &[(&str, &Type)]) -> Type {
    let one = |part: &Type| substitute(part, arguments);
    match ty {
        Type::Parameter(name) => {
            let given = arguments.iter().find(|(parameter, _)| name == *parameter);
            given.map_or(ty, |(_, argument)| argument).clone()
        }
        Type::Named {
            definition,
            arguments,
        } => Type::Named {
            definition: definition.clone(),
            arguments: arguments.iter().map(one).collect(),
        },
        Type::Tuple(parts) => Type::Tuple(parts.iter().map(one).collect()),
        Type::Slice(element) => Type::Slice(one(element).into()),
        Type::Reference { mutable, inner } => Type::Reference {
            mutable: *mutable,
            inner: one(inner).into(),
        },
        Type::Array { element, length } => Type::Array {
            element: one(element).into(),
            length: one(length).into(),
        },
        _ => ty.clone(),
    }
}
