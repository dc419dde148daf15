//! The shapes that serde's derives give structs and enums.

use std::rc::Rc;

use spicekit_source::{
    ItemId, MacroResolution, SerdeField, SerdeTagging, SerdeType, SerdeVariant, Type,
    syntax::{self, Attribute, ExprKind, Field, FieldStyle, Fields, ItemKind, Path, Span},
};

use super::{
    rules,
    shape::{Direction, Enum, Member, Presence, Shape, Struct, Variant},
    types::{Types, Use},
    well_known,
};
use crate::known;

/// The attribute macros of serde_with whose effect is known.
const SERDE_AS: &str = "serde_as";
const SKIP_NONE: &str = "skip_serializing_none";

/// The struct or enum that is being read.
#[derive(Clone, Copy)]
struct Owner<'a> {
    ty: &'a Type,
    item: ItemId,
    serde: &'a SerdeType,
    direction: Direction,
    at: Use,
    /// Whether `skip_serializing_none` is on it.
    skips_none: bool,
}

impl Types<'_> {
    /// Whether serde's derive alone decides how a type looks. It warns if not.
    pub(super) fn derives_serde(&mut self, ty: &Type, direction: Direction, at: Use) -> bool {
        let outcome = self
            .item_of(ty)
            .map(|item| self.serde_type(item, direction));
        if let Some(Err(reason)) = &outcome {
            self.undescribed_type(ty, at, reason);
        }
        matches!(outcome, Some(Ok(_)))
    }

    fn serde_type(&mut self, item: ItemId, direction: Direction) -> Result<Rc<SerdeType>, String> {
        if let Some(known) = self.serde_types.get(&(item, direction)) {
            return known.clone();
        }
        let read = self.read_serde_type(item, direction).map(Rc::new);
        self.serde_types.insert((item, direction), read.clone());
        read
    }

    fn read_serde_type(&self, item: ItemId, direction: Direction) -> Result<SerdeType, String> {
        let (program, (derived, name)) = (self.context.program, direction.serde_trait());
        let not_derived = || format!("its `{name}` does not come from serde's derive");
        if !self.has_derive(item, name) {
            return Err(not_derived());
        }
        for attribute in &program.item(item).attributes {
            if self
                .macro_at(item, &attribute.path)
                .is_some_and(|(package, found)| {
                    package.contains("serde")
                        && ![SERDE_AS, SKIP_NONE].contains(&found.name.as_str())
                })
            {
                return Err(format!("`{}` changes what serde derives", attribute.path));
            }
        }
        let read = match self.is_wanted {
            true => program.serde_type(item, derived),
            false => program.serde_type_uses(item, derived),
        };
        match read {
            Ok(serde) if serde.is_remote => Err(not_derived()),
            Ok(serde) => Ok(serde),
            Err(error) => Err(format!("serde refuses its attributes: {error}")),
        }
    }

    /// The macro that a path names at an item, and the name of its package.
    fn macro_at(&self, item: ItemId, path: &Path) -> Option<(&str, MacroResolution)> {
        let program = self.context.program;
        let found = program.resolve_macro(program.module_of(item), path)?;
        Some((&program.graph().get(found.krate).package.name, found))
    }

    fn has_derive(&self, item: ItemId, name: &str) -> bool {
        let attributes = &self.context.program.item(item).attributes;
        let derives = named(attributes, "derive").flat_map(|attribute| &attribute.arguments);
        let mut paths = Vec::from_iter(derives.filter_map(|derive| match &derive.kind {
            ExprKind::Path(path) => Some(path),
            _ => None,
        }));
        // Following a name reads its crate, so the likely one goes first.
        paths.sort_by_key(|path| path.last_name() != name);
        paths.iter().any(|path| match self.macro_at(item, path) {
            Some((package, found)) => package == "serde_derive" && found.name == name,
            None => path.last_name() == name,
        })
    }

    /// The shape of a type for which [`Self::derives_serde`] holds.
    pub(super) fn derived(&mut self, ty: &Type, direction: Direction, at: Use) -> Shape {
        let Some(item) = self.item_of(ty) else {
            return Shape::Unknown;
        };
        let Ok(serde) = self.serde_type(item, direction) else {
            return Shape::Unknown;
        };
        let written = self.context.program.item(item);
        let owner = Owner {
            ty,
            item,
            serde: &serde,
            direction,
            at,
            skips_none: named(&written.attributes, SKIP_NONE).next().is_some(),
        };
        if let Some(proxy) = &serde.proxy {
            let proxy = self.instantiate(&self.resolve(item, proxy), item, ty);
            let at = self.place(owner, written.name.span);
            return Shape::converted(self.shape(&proxy, direction, at));
        }
        match &written.kind {
            ItemKind::Struct(fields) => self.structure(owner, fields),
            ItemKind::Enum(variants) => {
                let kept = variants.iter().zip(&serde.variants);
                let variants = kept
                    .filter(|(_, serde)| !serde.is_skipped)
                    .map(|(variant, serde)| self.variant(owner, variant, serde));
                Shape::Enum(Enum {
                    variants: variants.collect(),
                    tagging: serde.tagging.clone(),
                    direction,
                    is_closed: serde.denies_unknown_fields,
                })
            }
            _ => Shape::Unknown,
        }
    }

    fn structure(&mut self, owner: Owner<'_>, fields: &Fields) -> Shape {
        let serde = owner.serde;
        let transparent = serde.fields.iter().position(|field| field.is_transparent);
        if let Some(index) = transparent {
            let member = self.member(
                owner,
                "",
                index,
                &fields.fields[index],
                &serde.fields[index],
            );
            return Shape::Wrapper {
                member: member.into(),
                is_transparent: true,
            };
        }
        let content = self.content(owner, "", fields, &serde.fields);
        let mut shape = content.unwrap_or(Shape::Unit);
        // A struct's tag is written, but never read.
        if let (Shape::Struct(own), SerdeTagging::Internal(tag)) = (&mut shape, &serde.tagging)
            && owner.direction == Direction::Output
        {
            let keywords = [("const".to_owned(), serde.name.as_str().into())];
            let name = Shape::Described(Shape::Text.into(), keywords.into_iter().collect());
            own.members.insert(0, Member::plain(tag, name));
        }
        shape
    }

    fn variant(
        &mut self,
        owner: Owner<'_>,
        variant: &syntax::Variant,
        serde: &SerdeVariant,
    ) -> Variant {
        let (name, at) = (&variant.name.text, self.place(owner, variant.name.span));
        let described = self.described(owner.ty, Some(name), owner.direction, at);
        let content = described.or_else(|| match &serde.with {
            Some(function) => Some(self.undescribed_part(owner, name, at, &handles(function))),
            None => self.content(owner, &format!("{name}."), &variant.fields, &serde.fields),
        });
        Variant {
            names: serde.names.clone(),
            docs: variant.docs.clone(),
            content,
            is_untagged: serde.is_untagged || owner.serde.tagging == SerdeTagging::Untagged,
            is_other: serde.is_other,
        }
    }

    /// The fields of a struct, or of the variant that `prefix` names. A unit has none.
    fn content(
        &mut self,
        owner: Owner<'_>,
        prefix: &str,
        fields: &Fields,
        serde: &[SerdeField],
    ) -> Option<Shape> {
        // A newtype struct ignores `skip`, and a newtype variant becomes a unit by it.
        let is_newtype = fields.style == FieldStyle::Tuple && fields.fields.len() == 1;
        let ignores_skip = is_newtype && prefix.is_empty();
        let all = fields.fields.iter().zip(serde).enumerate();
        let mut members = Vec::from_iter(
            all.filter(|(_, (_, serde))| !serde.is_skipped || ignores_skip)
                .map(|(index, (field, serde))| self.member(owner, prefix, index, field, serde)),
        );
        match fields.style {
            FieldStyle::Unit => None,
            FieldStyle::Tuple if is_newtype => Some(Shape::Wrapper {
                member: members.pop()?.into(),
                is_transparent: !prefix.is_empty(),
            }),
            FieldStyle::Tuple => {
                let mut before_last = members.iter().rev().skip(1);
                // An element that is not written moves those after it.
                let shifts = owner.direction == Direction::Output
                    && before_last.any(|member| member.presence == Presence::Optional);
                Some(match shifts {
                    true => Shape::List(Shape::Unknown.into()),
                    false => Shape::Tuple(members),
                })
            }
            FieldStyle::Named => Some(Shape::Struct(Struct {
                members,
                direction: owner.direction,
                is_closed: owner.serde.denies_unknown_fields,
            })),
        }
    }

    fn member(
        &mut self,
        owner: Owner<'_>,
        prefix: &str,
        index: usize,
        field: &Field,
        serde: &SerdeField,
    ) -> Member {
        let (item, direction) = (owner.item, owner.direction);
        let part = match &field.name {
            Some(name) => format!("{prefix}{name}"),
            None => format!("{prefix}{index}"),
        };
        let at = self.place(owner, field.ty.span);
        let written = self.resolve(item, &field.ty);
        let ty = self.instantiate(&written, item, owner.ty);
        let has_serde_as = named(&field.attributes, SERDE_AS).next().is_some();

        let described = self.described(owner.ty, Some(&part), direction, at);
        let replaced = described.or_else(|| match &serde.with {
            Some(function) => Some(
                well_known::function(self.context.program, item, function, &ty, direction)
                    .unwrap_or_else(|| self.undescribed_part(owner, &part, at, &handles(function))),
            ),
            None if has_serde_as => {
                Some(self.undescribed_part(owner, &part, at, "`serde_as` decides how it looks"))
            }
            None => None,
        });
        let rules = match replaced.is_none() && self.is_wanted && direction == Direction::Input {
            true => rules::read(self.context.program, item, field),
            false => Vec::new(),
        };
        let shape = replaced.unwrap_or_else(|| self.shape(&ty, direction, at));

        let skips_none = match &serde.skipped_if {
            Some(function) => function.to_string().ends_with("Option::is_none"),
            None => {
                direction == Direction::Output
                    && owner.skips_none
                    && known::standard(&written, "Option").is_some()
                    && named(&field.attributes, "serialize_always")
                        .next()
                        .is_none()
            }
        };
        // `skip_serializing_none` goes by how the type is written, and so misses an alias.
        let is_never_null =
            skips_none && (serde.skipped_if.is_some() || field.ty.to_string().contains("Option<"));
        let presence = match direction {
            _ if serde.has_plain_default => Presence::Defaulted,
            _ if serde.may_be_absent || skips_none => Presence::Optional,
            Direction::Output => Presence::Required,
            // Such a function is not asked about a missing field, even for an `Option`.
            Direction::Input if serde.with.is_some() => Presence::Required,
            Direction::Input if has_serde_as => match known::standard(&ty, "Option") {
                Some(_) => Presence::Optional,
                None => Presence::Required,
            },
            Direction::Input => Presence::ByType,
        };
        Member {
            names: serde.names.clone(),
            docs: field.docs.clone(),
            shape: match shape {
                Shape::Option(inner) if is_never_null && !serde.is_flattened => *inner,
                shape => shape,
            },
            rules,
            presence,
            is_flattened: serde.is_flattened,
        }
    }

    fn place(&self, owner: Owner<'_>, span: Span) -> Use {
        let item = owner.item;
        match self.is_editable(item) {
            true => Use { item, span },
            false => owner.at,
        }
    }

    fn undescribed_part(&mut self, owner: Owner<'_>, part: &str, at: Use, reason: &str) -> Shape {
        let name = &self.context.program.item(owner.item).name;
        let (place, of) = match self.is_editable(owner.item) {
            true => (format!("`{name}`"), String::new()),
            false => (
                "`main` or on a type of yours".to_owned(),
                format!("of = {}, ", self.spelling(owner.ty, at)),
            ),
        };
        let help = format!(
            "say how it looks in JSON, on {place}: \
             `#[spicekit::schema({of}field = \"{part}\", like = String)]`, or `json = \"…\"` with \
             a JSON Schema"
        );
        self.undescribed(at, format!("`{part}` of `{name}`"), reason, help)
    }
}

fn handles(function: &Path) -> String {
    format!(
        "`{}` decides how it looks",
        well_known::without_method(function)
    )
}

fn named<'a>(attributes: &'a [Attribute], name: &'a str) -> impl Iterator<Item = &'a Attribute> {
    attributes
        .iter()
        .filter(move |attribute| attribute.path.last_name() == name)
}
