//! Writes an enum in each of serde's four representations.

use serde_json::{Value, json};
use spicekit_source::SerdeTagging;

use super::{
    objects::Object,
    rules::Rule,
    schemas::{Schemas, add_description, documented},
    shape::{Direction, Enum, Shape, Variant},
};

impl Schemas<'_> {
    /// The schema of an enum. One that `is_embedded` shares its object with other members.
    pub(super) fn enumeration(&mut self, own: &Enum, rules: &[Rule], is_embedded: bool) -> Value {
        let is_word = |variant: &&Variant| {
            own.tagging == SerdeTagging::External
                && variant.content.is_none()
                && !(is_embedded || variant.is_untagged || variant.is_other)
        };
        let (words, others): (Vec<_>, Vec<_>) = own.variants.iter().partition(is_word);
        let mut cases = Vec::from_iter((!words.is_empty()).then(|| words_schema(&words)));
        for variant in others {
            if is_embedded && variant.is_untagged && self.is_never_an_object(variant) {
                continue;
            }
            let schema = self.variant(own, variant, rules, is_embedded);
            cases.push(documented(schema, &variant.docs));
        }
        // Tags exclude each other, except that a shared object may hold two external ones.
        let may_overlap = own.variants.iter().any(|variant| variant.is_untagged)
            || (is_embedded && own.tagging == SerdeTagging::External);
        match cases.len() {
            0 => json!({ "not": {} }),
            1 => cases.remove(0),
            _ if may_overlap => json!({ "anyOf": cases }),
            _ => json!({ "oneOf": cases }),
        }
    }

    /// serde can neither write nor read such a variant among other members.
    fn is_never_an_object(&self, variant: &Variant) -> bool {
        variant.content.as_ref().is_some_and(|content| {
            matches!(
                self.unwrapped(content, &[]).0,
                Shape::Text
                    | Shape::Integer { .. }
                    | Shape::Number(_)
                    | Shape::List(_)
                    | Shape::Set(..)
                    | Shape::Array(..)
                    | Shape::Tuple(_)
            )
        })
    }

    fn variant(
        &mut self,
        own: &Enum,
        variant: &Variant,
        rules: &[Rule],
        is_embedded: bool,
    ) -> Value {
        let content = variant.content.as_ref().unwrap_or(&Shape::Unit);
        let is_input = own.direction == Direction::Input;
        let mut object = Object::default();
        match &own.tagging {
            SerdeTagging::Internal(tag) if !variant.is_untagged => {
                object = self.object(content, rules);
                object.add(tag, tag_schema(own, variant), true);
                object.properties.rotate_right(1);
            }
            SerdeTagging::Adjacent(tag, name) if !variant.is_untagged => {
                object.is_closed = own.is_closed;
                object.add(tag, tag_schema(own, variant), true);
                if variant.content.is_some() || is_input {
                    let may_be_missing =
                        variant.content.is_none() || self.may_be_missing(content, rules);
                    object.add(
                        name,
                        self.schema(content, rules),
                        !(is_input && may_be_missing),
                    );
                }
            }
            SerdeTagging::External if variant.is_other && !is_embedded => {
                return tag_schema(own, variant);
            }
            SerdeTagging::External if !variant.is_untagged => {
                object.is_closed = true;
                object.add(&variant.names[0], self.schema(content, rules), true);
                object.properties[0].names = variant.names.clone();
            }
            _ if is_embedded => object = self.object(content, rules),
            _ => return self.schema(content, rules),
        }
        object.is_closed &= !is_embedded;
        object.into_schema()
    }
}

fn tag_schema(own: &Enum, variant: &Variant) -> Value {
    if variant.is_other {
        let tagged = own
            .variants
            .iter()
            .filter(|other| !other.is_other && !other.is_untagged);
        let known = Vec::from_iter(tagged.flat_map(|other| &other.names));
        return match known.is_empty() {
            true => json!({ "type": "string" }),
            false => json!({ "type": "string", "not": { "enum": known } }),
        };
    }
    match &variant.names[..] {
        [only] => json!({ "type": "string", "const": only }),
        names => json!({ "type": "string", "enum": names }),
    }
}

/// The variants that are plain strings, as one `enum`, which client generators know best.
fn words_schema(variants: &[&Variant]) -> Value {
    let names = Vec::from_iter(variants.iter().flat_map(|variant| &variant.names));
    let mut schema = json!({ "type": "string", "enum": names });
    let documented = variants
        .iter()
        .filter(|variant| !variant.docs.trim().is_empty());
    let lines = documented.map(|variant| {
        format!(
            "- `{}`: {}\n",
            variant.names[0],
            variant.docs.trim().replace('\n', "\n  ")
        )
    });
    add_description(&mut schema, &String::from_iter(lines));
    schema
}
