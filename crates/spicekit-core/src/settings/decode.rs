//! The one deserializer that every setting goes through.
//!
//! The wanted type decides how a value is read, not the way its source wrote it. Asked for a
//! number, we parse the scalar's text; asked for a string, we hand that text over; asked for a
//! list or a table, we accept a real one or text that spells one. So a value means the same in a
//! file, a variable and `--set`. Only a type that asks "what is this?" sees the written kind.

use std::{borrow::Cow, str::FromStr};

use serde::de::{Deserializer, Error as _, Expected, Visitor, value::SeqDeserializer};

use super::{
    decode_access::{Entries, Items, Variant, declared_name},
    decode_error::{DecodeError, Result},
    value::{Scalar, ScalarKind, Shape, Value},
};

const LIST: &str = "a list, such as a,b or [\"a\", \"b\"]";
const TABLE: &str = "a table, such as { name = \"value\" }";
const DURATION: &str = "a duration with a unit, such as \"5s\" or \"1h 30m\"";

#[derive(Clone, Copy)]
pub(super) struct Decoder<'a>(pub(super) &'a Value);

impl<'a> Decoder<'a> {
    fn scalar(self) -> Option<&'a Scalar> {
        match &self.0.shape {
            Shape::Scalar(scalar) => Some(scalar),
            Shape::List(_) | Shape::Table(_) => None,
        }
    }

    fn trimmed(self) -> Option<&'a str> {
        self.scalar().map(|scalar| scalar.text.trim())
    }

    fn number<T: FromStr>(self) -> Option<T> {
        let scalar = self.scalar()?;
        match scalar.kind {
            ScalarKind::Integer(Some(integer)) => integer.to_string().parse().ok(),
            _ => scalar.text.trim().replace('_', "").parse().ok(),
        }
    }

    fn items(self) -> Option<Cow<'a, [Value]>> {
        let text = match &self.0.shape {
            Shape::List(items) => return Some(Cow::Borrowed(items)),
            Shape::Table(_) => return None,
            Shape::Scalar(scalar) => scalar.text.trim(),
        };
        // Both ends are tested because a list of IPv6 socket addresses starts with `[` too.
        if text.starts_with('[') && text.ends_with(']') {
            return match Value::parse_inline(text)?.shape {
                Shape::List(items) => Some(Cow::Owned(items)),
                _ => None,
            };
        }
        let items = text.split_terminator(',');
        Some(items.map(|item| Value::untyped(item.trim())).collect())
    }

    fn entries(self) -> Option<Cow<'a, [(String, Value)]>> {
        match &self.0.shape {
            Shape::Table(entries) => Some(Cow::Borrowed(entries)),
            Shape::List(_) => None,
            Shape::Scalar(scalar) if scalar.text.trim().is_empty() => Some(Cow::Borrowed(&[])),
            Shape::Scalar(scalar) => match Value::parse_inline(&scalar.text)?.shape {
                Shape::Table(entries) => Some(Cow::Owned(entries)),
                _ => None,
            },
        }
    }

    pub(super) fn visit_table<'de, V: Visitor<'de>>(
        self,
        fields: Option<&'static [&'static str]>,
        visitor: V,
    ) -> Result<V::Value> {
        let entries = self.entries().ok_or_else(|| DecodeError::expected(TABLE))?;
        visitor.visit_map(Entries {
            entries: entries.iter(),
            fields,
            pending: None,
        })
    }
}

/// What a type that is parsed from text says it wants, in better words where we know them.
fn describe(expected: &dyn Expected) -> String {
    let description = expected.to_string();
    match description.as_str() {
        "socket address" => "an IP address and a port, such as 127.0.0.1:8080",
        "IP address" => "an IP address",
        "path string" => "a path",
        _ => return description,
    }
    .to_owned()
}

macro_rules! integers {
    ($($method:ident $visit:ident $type:ty,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            visitor.$visit(self.number().ok_or_else(|| {
                let (least, most) = (<$type>::MIN, <$type>::MAX);
                DecodeError::expected(format_args!("a whole number from {least} to {most}"))
            })?)
        }
    )*};
}

macro_rules! floats {
    ($($method:ident $visit:ident $type:ty,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            // Parsing turns a number that is too large into infinity.
            let has_digits = self.trimmed().is_some_and(|text| text.contains(char::is_numeric));
            let number = self.number::<$type>().filter(|number| number.is_finite() || !has_digits);
            visitor.$visit(number.ok_or_else(|| DecodeError::expected("a number, such as 0.5"))?)
        }
    )*};
}

impl<'de> Deserializer<'de> for Decoder<'_> {
    type Error = DecodeError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let scalar = match &self.0.shape {
            Shape::List(_) => return self.deserialize_seq(visitor),
            Shape::Table(_) => return self.deserialize_map(visitor),
            Shape::Scalar(scalar) => scalar,
        };
        match scalar.kind {
            ScalarKind::Untyped => match Value::parse_inline(&scalar.text) {
                Some(typed) => Decoder(&typed).deserialize_any(visitor),
                None => self.deserialize_str(visitor),
            },
            ScalarKind::String | ScalarKind::Integer(None) => self.deserialize_str(visitor),
            ScalarKind::Integer(Some(integer)) => match (integer.try_into(), integer.try_into()) {
                (Ok(signed), _) => visitor.visit_i64(signed),
                (_, Ok(unsigned)) => visitor.visit_u64(unsigned),
                _ => visitor.visit_i128(integer),
            },
            ScalarKind::Float => self.deserialize_f64(visitor),
            ScalarKind::Boolean(boolean) => visitor.visit_bool(boolean),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.trimmed().map(str::to_ascii_lowercase).as_deref() {
            Some("true" | "yes" | "on" | "1") => visitor.visit_bool(true),
            Some("false" | "no" | "off" | "0") => visitor.visit_bool(false),
            _ => Err(DecodeError::expected("true or false")),
        }
    }

    integers! {
        deserialize_i8 visit_i8 i8,
        deserialize_i16 visit_i16 i16,
        deserialize_i32 visit_i32 i32,
        deserialize_i64 visit_i64 i64,
        deserialize_i128 visit_i128 i128,
        deserialize_u8 visit_u8 u8,
        deserialize_u16 visit_u16 u16,
        deserialize_u32 visit_u32 u32,
        deserialize_u64 visit_u64 u64,
        deserialize_u128 visit_u128 u128,
    }

    floats! {
        deserialize_f32 visit_f32 f32,
        deserialize_f64 visit_f64 f64,
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let expected = DecodeError::expected(describe(&visitor));
        let Some(scalar) = self.scalar() else {
            return Err(expected);
        };
        visitor
            .visit_str(&scalar.text)
            .map_err(|error: DecodeError| match error.complaint {
                Some(_) => error,
                None => expected,
            })
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_char<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.scalar() {
            Some(scalar) => visitor.visit_bytes(scalar.text.as_bytes()),
            None => self.deserialize_seq(visitor),
        }
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_bytes(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.scalar() {
            // An empty variable is the only way to take back what a file has set.
            Some(Scalar { text, kind }) if *kind == ScalarKind::Untyped && text.is_empty() => {
                visitor.visit_none()
            }
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.entries() {
            Some(entries) if entries.is_empty() => visitor.visit_unit(),
            _ => Err(DecodeError::expected("an empty value")),
        }
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let items = self.items().ok_or_else(|| DecodeError::expected(LIST))?;
        visitor.visit_seq(Items(items.iter().enumerate()))
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value> {
        match self.items() {
            Some(items) if items.len() == length => {
                visitor.visit_seq(Items(items.iter().enumerate()))
            }
            _ => Err(DecodeError::expected(format_args!(
                "a list of length {length}"
            ))),
        }
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        length: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_tuple(length, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.visit_table(None, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        if name != "Duration" || fields != ["secs", "nanos"] {
            return self.visit_table(Some(fields), visitor);
        }
        let duration = self
            .trimmed()
            .and_then(|text| humantime::parse_duration(text).ok())
            .ok_or_else(|| DecodeError::expected(DURATION))?;
        let parts = [duration.as_secs(), duration.subsec_nanos().into()];
        visitor.visit_seq(SeqDeserializer::new(parts.into_iter()))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let entries = self.entries();
        let (written, content) = match (entries.as_deref(), self.trimmed()) {
            (Some([(name, content)]), _) => (name.as_str(), Some(content)),
            (_, Some(name)) => (name, None),
            _ => return Err(DecodeError::unknown_variant("", variants)),
        };
        visitor.visit_enum(Variant {
            // An unknown name still goes to the type, which may have a catch-all variant.
            name: declared_name(written, variants).unwrap_or(written),
            content: content.unwrap_or(&Value::untyped("")),
        })
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }
}
