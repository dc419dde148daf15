//! What serde's derives make of a type's attributes, according to serde's own parser.
//!
//! A summary keeps no syntax tree, so the type is written out again with only its `serde`
//! attributes, after `cfg` has been applied. A type that has none is answered without parsing.

use serde_derive_internals::{Ctxt, Derive, ast, attr, name::MultiName};

use super::{Lowerer, Outline, on_parser_thread};
use crate::syntax::{
    Attribute, Expr, ExprKind, FieldStyle, Fields, Item, ItemKind, Path, TypeSyntax,
};
use crate::{ItemId, Program};

/// One of serde's two traits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum SerdeTrait {
    /// `Serialize`.
    Serialize,
    /// `Deserialize`.
    Deserialize,
}

/// How one of serde's derives treats a struct or an enum. Its spans are zero.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct SerdeType {
    /// Its name, which is the tag of a struct that has one.
    pub name: String,
    /// How its variants are told apart.
    pub tagging: SerdeTagging,
    /// The type that it is converted from or into.
    pub proxy: Option<TypeSyntax>,
    /// Whether unknown fields are refused.
    pub denies_unknown_fields: bool,
    /// Whether the derive is for another type, and so implements nothing for this one.
    pub is_remote: bool,
    /// A struct's fields, in source order.
    pub fields: Vec<SerdeField>,
    /// An enum's variants, in source order.
    pub variants: Vec<SerdeVariant>,
}

/// The four representations of an enum.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum SerdeTagging {
    /// `{"Variant": content}`.
    #[default]
    External,
    /// The tag is this member of the content.
    Internal(String),
    /// The tag and the content are these two members.
    Adjacent(String, String),
    /// There is only the content.
    Untagged,
}

/// One variant of a [`SerdeType`].
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct SerdeVariant {
    /// Its name, then its aliases.
    pub names: Vec<String>,
    /// Whether it is never written or read.
    pub is_skipped: bool,
    /// Whether it has no tag, whatever the other variants have.
    pub is_untagged: bool,
    /// Whether it stands for every unknown tag.
    pub is_other: bool,
    /// The function that handles its content instead.
    pub with: Option<Path>,
    /// Its fields, in source order.
    pub fields: Vec<SerdeField>,
}

/// One field of a [`SerdeType`] or a [`SerdeVariant`].
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct SerdeField {
    /// Its name, then its aliases.
    pub names: Vec<String>,
    /// Whether it is never written or read.
    pub is_skipped: bool,
    /// Whether its members stand among those of its owner.
    pub is_flattened: bool,
    /// Whether its owner is represented as this field alone.
    pub is_transparent: bool,
    /// Whether it may be left out, through `default` or `skip_serializing_if`.
    pub may_be_absent: bool,
    /// Whether it is its own type's `Default` when it is left out of the input.
    pub has_plain_default: bool,
    /// The function of `skip_serializing_if`.
    pub skipped_if: Option<Path>,
    /// The function that handles it instead.
    pub with: Option<Path>,
}

impl Program {
    /// How deriving a trait would treat a struct or an enum, or why serde would refuse to.
    pub fn serde_type(&self, item: ItemId, derived: SerdeTrait) -> Result<SerdeType, String> {
        let (text, item) = (self.text(self.file_of(item)), self.item(item));
        if let Some(plain) = without_attributes(item, &[]) {
            return Ok(plain);
        }
        let source = restate(&text, item);
        let outline = Outline::of(&source).map_err(|fault| fault.message)?;
        let reader = Reader {
            lowerer: Lowerer {
                outline: &outline,
                base: None,
            },
            is_input: derived == SerdeTrait::Deserialize,
        };
        on_parser_thread(|| reader.parse(&source).map_err(|error| error.to_string()))
    }

    /// As [`Program::serde_type`], but right only about which types and functions the derive uses,
    /// and what it flattens. It is faster, since attributes that merely name or arrange things
    /// cause no parsing.
    pub fn serde_type_uses(&self, item: ItemId, derived: SerdeTrait) -> Result<SerdeType, String> {
        without_attributes(self.item(item), ARRANGING)
            .map_or_else(|| self.serde_type(item, derived), Ok)
    }
}

/// The arguments of `#[serde(..)]` that leave each field to its own type's impl.
const ARRANGING: &[&str] = &[
    "alias",
    "content",
    "default",
    "deny_unknown_fields",
    "rename",
    "rename_all",
    "rename_all_fields",
    "skip_serializing_if",
    "tag",
    "untagged",
];

fn is_serde(attribute: &Attribute) -> bool {
    attribute.path.as_ident() == Some("serde")
}

/// The type as if it had no `serde` attributes, if all those that it has are `ignored`.
fn without_attributes(item: &Item, ignored: &[&str]) -> Option<SerdeType> {
    let is_ignored = |argument: &Expr| match &argument.kind {
        ExprKind::Assign { name, .. } => ignored.contains(&name.text.as_str()),
        ExprKind::Path(path) | ExprKind::Call { path, .. } => ignored.contains(&path.last_name()),
        _ => false,
    };
    let none = |attributes: &[Attribute]| {
        let own = attributes.iter().filter(|attribute| is_serde(attribute));
        own.flat_map(|attribute| &attribute.arguments)
            .all(is_ignored)
            .then_some(())
    };
    let fields = |fields: &Fields| -> Option<Vec<SerdeField>> {
        let plain = fields.fields.iter().enumerate().map(|(index, field)| {
            let name = field.name.as_ref();
            none(&field.attributes).map(|()| SerdeField {
                names: vec![name.map_or_else(|| index.to_string(), ToString::to_string)],
                ..SerdeField::default()
            })
        });
        plain.collect()
    };
    none(&item.attributes)?;
    let mut plain = SerdeType {
        name: item.name.to_string(),
        ..SerdeType::default()
    };
    match &item.kind {
        ItemKind::Struct(own) => plain.fields = fields(own)?,
        ItemKind::Enum(variants) => {
            for variant in variants {
                none(&variant.attributes)?;
                plain.variants.push(SerdeVariant {
                    names: vec![variant.name.to_string()],
                    fields: fields(&variant.fields)?,
                    ..SerdeVariant::default()
                });
            }
        }
        _ => return None,
    }
    Some(plain)
}

/// The item as source text. Every name is raw, since a summary does not say which were.
fn restate(text: &str, item: &Item) -> String {
    let attributes = |attributes: &[Attribute]| -> String {
        let written = attributes.iter().filter(|attribute| is_serde(attribute));
        written
            .filter_map(|attribute| text.get(attribute.span.range()))
            .map(|written| match written.starts_with('#') {
                true => format!("{written} "),
                // It is a part of a `cfg_attr`.
                false => format!("#[{written}] "),
            })
            .collect()
    };
    let fields = |fields: &Fields| {
        let each = fields.fields.iter().map(|field| {
            let name = field.name.as_ref().map(|name| format!("r#{name}: "));
            let ty = text.get(field.ty.span.range()).unwrap_or("()");
            let attributes = attributes(&field.attributes);
            format!("{attributes}{}{ty},", name.unwrap_or_default())
        });
        match fields.style {
            FieldStyle::Named => format!("{{{}}}", String::from_iter(each)),
            FieldStyle::Tuple => format!("({})", String::from_iter(each)),
            FieldStyle::Unit => String::new(),
        }
    };
    let (own, name) = (attributes(&item.attributes), &item.name);
    match &item.kind {
        ItemKind::Struct(body) if body.style == FieldStyle::Named => {
            format!("{own}struct r#{name} {}", fields(body))
        }
        ItemKind::Struct(body) => format!("{own}struct r#{name} {};", fields(body)),
        ItemKind::Enum(variants) => {
            let each = variants.iter().map(|variant| {
                let attributes = attributes(&variant.attributes);
                format!("{attributes}r#{}{},", variant.name, fields(&variant.fields))
            });
            format!("{own}enum r#{name} {{{}}}", String::from_iter(each))
        }
        _ => format!("union r#{name} {{}}"),
    }
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    lowerer: Lowerer<'a>,
    is_input: bool,
}

impl Reader<'_> {
    fn parse(self, source: &str) -> syn::Result<SerdeType> {
        let input: syn::DeriveInput = syn::parse_str(source)?;
        let private = syn::Ident::new("__private", proc_macro2::Span::call_site());
        let derive = self.pick(Derive::Deserialize, Derive::Serialize);
        let errors = Ctxt::new();
        let container = ast::Container::from_ast(&errors, &input, derive, &private);
        errors.check()?;
        Ok(container.map_or_else(SerdeType::default, |container| self.container(&container)))
    }

    fn pick<T>(self, input: T, output: T) -> T {
        if self.is_input { input } else { output }
    }

    fn container(self, container: &ast::Container<'_>) -> SerdeType {
        let own = &container.attrs;
        let proxy = self.pick(own.type_from().or(own.type_try_from()), own.type_into());
        let fields = |fields: &[ast::Field<'_>]| -> Vec<SerdeField> {
            fields.iter().map(|field| self.field(field, own)).collect()
        };
        let mut read = SerdeType {
            name: own.name().serialize_name().to_string(),
            tagging: match own.tag() {
                attr::TagType::External => SerdeTagging::External,
                attr::TagType::Internal { tag } => SerdeTagging::Internal(tag.clone()),
                attr::TagType::Adjacent { tag, content } => {
                    SerdeTagging::Adjacent(tag.clone(), content.clone())
                }
                attr::TagType::None => SerdeTagging::Untagged,
            },
            proxy: proxy.map(|ty| self.lowerer.ty(ty)),
            denies_unknown_fields: self.is_input && own.deny_unknown_fields(),
            is_remote: own.remote().is_some(),
            ..SerdeType::default()
        };
        match &container.data {
            ast::Data::Struct(_, own) => read.fields = fields(own),
            ast::Data::Enum(variants) => {
                let each = variants.iter().map(|variant| {
                    let own = &variant.attrs;
                    SerdeVariant {
                        names: self.names(own.name(), own.aliases()),
                        is_skipped: self.pick(own.skip_deserializing(), own.skip_serializing()),
                        is_untagged: own.untagged(),
                        is_other: self.is_input && own.other(),
                        with: self.path(self.pick(own.deserialize_with(), own.serialize_with())),
                        fields: fields(&variant.fields),
                    }
                });
                read.variants = each.collect();
            }
        }
        read
    }

    fn field(self, field: &ast::Field<'_>, container: &attr::Container) -> SerdeField {
        let own = &field.attrs;
        // `borrow` on a `Cow` sets a function of serde's, which reads what `Cow` itself does.
        let is_serdes = |function: &&syn::ExprPath| {
            let first = function.path.segments.first();
            first.is_some_and(|segment| segment.ident == "_serde")
        };
        let with = self.pick(own.deserialize_with(), own.serialize_with());
        let skipped_if = self.path(self.pick(None, own.skip_serializing_if()));
        let has_default = !own.default().is_none() || !container.default().is_none();
        SerdeField {
            names: self.names(own.name(), own.aliases()),
            is_skipped: self.pick(own.skip_deserializing(), own.skip_serializing()),
            is_flattened: own.flatten(),
            is_transparent: own.transparent(),
            may_be_absent: self.pick(has_default, skipped_if.is_some()),
            has_plain_default: self.is_input && matches!(own.default(), attr::Default::Default),
            skipped_if,
            with: self.path(with.filter(|function| !is_serdes(function))),
        }
    }

    fn names(
        self,
        name: &MultiName,
        aliases: impl IntoIterator<Item = impl ToString>,
    ) -> Vec<String> {
        let main = self.pick(name.deserialize_name(), name.serialize_name());
        let main = main.to_string();
        let aliases = aliases.into_iter().map(|alias| alias.to_string());
        let others = Vec::from_iter(aliases.filter(|alias| self.is_input && *alias != main));
        [vec![main], others].concat()
    }

    fn path(self, function: Option<&syn::ExprPath>) -> Option<Path> {
        function.map(|function| self.lowerer.path(&function.path))
    }
}
