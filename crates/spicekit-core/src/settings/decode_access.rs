//! How the deserializer steps into lists, tables and enum variants.

use std::slice;

use serde::de::{self, DeserializeSeed, Deserializer, Error as _, Visitor};

use super::{
    decode::Decoder,
    decode_error::{DecodeError, Result},
    value::{ScalarKind, Value},
};

/// Finds the field or variant that was meant, so that `fast-path` names `FastPath`.
pub(super) fn declared_name(written: &str, names: &'static [&'static str]) -> Option<&'static str> {
    if let Some(exact) = names.iter().find(|name| **name == written) {
        return Some(exact);
    }
    let fold = |name: &str| name.replace(['-', '_'], "").to_lowercase();
    let written = fold(written);
    let mut matches = names.iter().filter(|name| fold(name) == written);
    matches.next().filter(|_| matches.next().is_none()).copied()
}

pub(super) struct Items<'a>(pub(super) std::iter::Enumerate<slice::Iter<'a, Value>>);

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = DecodeError;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        let Some((index, item)) = self.0.next() else {
            return Ok(None);
        };
        seed.deserialize(Decoder(item))
            .map(Some)
            .map_err(|error| error.inside(format_args!("[{index}]"), item.line))
    }
}

pub(super) struct Entries<'a> {
    pub(super) entries: slice::Iter<'a, (String, Value)>,
    /// A struct's fields. A map has none, and its keys are part of the value, so errors show `*`.
    pub(super) fields: Option<&'static [&'static str]>,
    pub(super) pending: Option<(&'static str, &'a Value)>,
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = DecodeError;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        let Some((key, value)) = self.entries.next() else {
            return Ok(None);
        };
        let field =
            match self.fields {
                Some(fields) => Some(declared_name(key, fields).ok_or_else(|| {
                    DecodeError::unknown_field(key, fields).inside("", value.line)
                })?),
                None => None,
            };
        self.pending = Some((field.unwrap_or("*"), value));
        let key = Value::scalar(field.unwrap_or(key).to_owned(), ScalarKind::String);
        seed.deserialize(Decoder(&key))
            .map(Some)
            .map_err(|error| error.inside(".<key>", value.line))
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        let (field, value) = self.pending.take().ok_or_else(DecodeError::default)?;
        seed.deserialize(Decoder(value))
            .map_err(|error| error.inside(format_args!(".{field}"), value.line))
    }
}

pub(super) struct Variant<'a> {
    pub(super) name: &'a str,
    pub(super) content: &'a Value,
}

impl<'de, 'a> de::EnumAccess<'de> for Variant<'a> {
    type Error = DecodeError;
    type Variant = Decoder<'a>;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, Decoder<'a>)> {
        let variant =
            seed.deserialize(de::value::StrDeserializer::<DecodeError>::new(self.name))?;
        Ok((variant, Decoder(self.content)))
    }
}

impl<'de> de::VariantAccess<'de> for Decoder<'_> {
    type Error = DecodeError;

    fn unit_variant(self) -> Result<()> {
        de::Deserialize::deserialize(self)
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_tuple(length, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.visit_table(Some(fields), visitor)
    }
}
