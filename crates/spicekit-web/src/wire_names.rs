//! Turns the path of a garde fault, which has Rust's field names, into the client's names.
//!
//! A type tells its wire names only to a deserializer. So a probe pretends to hold a document with
//! nothing in it but the way to the fault. Each struct on that way lists its fields, and the probe
//! enters the one that differs from the Rust name only in case and separators, which covers every
//! `rename_all`. Where it cannot go on (an enum, a flattened struct, a field renamed to another
//! word), the remaining steps keep their Rust names. The probe always ends in an error.

use std::collections::VecDeque;

use garde::error::Kind;
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, Error as _, IntoDeserializer, MapAccess,
    SeqAccess, Visitor, value::Error,
};

/// A newtype takes no step, so one that holds itself needs this bound.
const MOST_NEWTYPES: usize = 64;

pub(crate) fn of<T: DeserializeOwned>(path: &garde::Path) -> Vec<String> {
    // The path's `Display` cannot tell a dot in a map's key from one between fields.
    let steps = path.__iter().rev().filter(|(kind, _)| *kind != Kind::None);
    let mut probe = Probe {
        ahead: steps.map(|(kind, name)| (kind, name.to_string())).collect(),
        passed: Vec::new(),
        newtypes: 0,
    };
    let _ = T::deserialize(&mut probe);
    let rest = probe.ahead.into_iter().map(|(_, name)| name);
    probe.passed.into_iter().chain(rest).collect()
}

struct Probe {
    ahead: VecDeque<(Kind, String)>,
    passed: Vec<String>,
    newtypes: usize,
}

impl Probe {
    fn next(&self, wanted: Kind) -> Result<&str, Error> {
        match self.ahead.front() {
            Some((kind, name)) if *kind == wanted => Ok(name),
            _ => Err(stop()),
        }
    }

    fn pass(&mut self, name: String) -> Entered<'_> {
        self.ahead.pop_front();
        self.passed.push(name);
        Entered {
            probe: self,
            has_key: true,
        }
    }
}

fn stop() -> Error {
    Error::custom("the probe goes no further")
}

fn letters(name: &str) -> String {
    let name = name.strip_prefix("r#").unwrap_or(name);
    name.replace(['_', '-'], "").to_lowercase()
}

/// On the wire these have no parts, whatever fields the Rust type has.
macro_rules! scalars {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, _visitor: V) -> Result<V::Value, Error> {
            self.ahead.clear();
            Err(stop())
        }
    )*};
}

impl<'de> Deserializer<'de> for &mut Probe {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, _visitor: V) -> Result<V::Value, Error> {
        Err(stop())
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let rust_name = self.next(Kind::Key)?;
        let same = fields.iter().find(|field| **field == rust_name);
        let alike = || {
            fields
                .iter()
                .find(|field| letters(field) == letters(rust_name))
        };
        let field = same.or_else(alike).ok_or_else(stop)?;
        visitor.visit_map(self.pass((*field).to_owned()))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let key = self.next(Kind::Key)?.to_owned();
        visitor.visit_map(self.pass(key))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let index = self.next(Kind::Index)?.to_owned();
        visitor.visit_seq(self.pass(index))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.ahead.is_empty() {
            true => Err(stop()),
            false => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.newtypes += 1;
        if self.newtypes > MOST_NEWTYPES {
            return Err(stop());
        }
        // Garde counts the wrapped value as field 0, which the wire does not show.
        if self.next(Kind::Index) == Ok("0") {
            self.ahead.pop_front();
        }
        visitor.visit_newtype_struct(self)
    }

    scalars! {
        deserialize_bool deserialize_char deserialize_str deserialize_string
        deserialize_f32 deserialize_f64
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
    }

    serde::forward_to_deserialize_any! {
        bytes byte_buf unit unit_struct tuple tuple_struct enum identifier ignored_any
    }
}

/// A map or a list whose one entry is the step that was just passed.
struct Entered<'probe> {
    probe: &'probe mut Probe,
    has_key: bool,
}

impl<'de> MapAccess<'de> for Entered<'_> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Error> {
        let key = self
            .probe
            .passed
            .last()
            .filter(|_| std::mem::take(&mut self.has_key));
        let key = key.ok_or_else(stop)?.as_str();
        seed.deserialize(key.into_deserializer()).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Error> {
        seed.deserialize(&mut *self.probe).and(Err(stop()))
    }
}

impl<'de> SeqAccess<'de> for Entered<'_> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Error> {
        self.next_value_seed(seed).map(Some)
    }
}
