//! Items as summaries hold them.
//!
//! Most of a program is functions and imports with no attribute, and nobody asks about those. Such
//! an item stays encoded, beside the little that its module's scope needs, until something looks at
//! it. That is so whether its summary is fresh or comes from the disk.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use serde::de::Visitor;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smol_str::SmolStr;

use super::Detail;
use crate::syntax::{Item, ItemKind, Visibility};

/// An item, which dereferencing decodes if need be.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum StoredItem {
    Decoded(Arc<Item>),
    Plain(Arc<PlainItem>),
}

/// A function or a `use` with no attribute on itself or on any parameter, so `cfg` cannot change
/// it either.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct PlainItem {
    name: SmolStr,
    visibility: Visibility,
    encoded: Encoded,
    #[serde(skip)]
    decoded: OnceLock<Arc<Item>>,
}

impl StoredItem {
    pub(super) fn new(item: Item, detail: &Detail) -> Self {
        let encoded = is_plain(&item, detail).then(|| postcard::to_stdvec(&item));
        match encoded {
            Some(Ok(bytes)) => Self::Plain(Arc::new(PlainItem {
                name: item.name.text,
                visibility: item.visibility,
                encoded: Encoded(bytes.into()),
                decoded: OnceLock::new(),
            })),
            _ => Self::Decoded(Arc::new(item)),
        }
    }

    pub(crate) fn is_plain(&self) -> bool {
        matches!(self, Self::Plain(_))
    }

    pub(crate) fn name(&self) -> &SmolStr {
        match self {
            Self::Decoded(item) => &item.name.text,
            Self::Plain(plain) => &plain.name,
        }
    }

    pub(crate) fn visibility(&self) -> &Visibility {
        match self {
            Self::Decoded(item) => &item.visibility,
            Self::Plain(plain) => &plain.visibility,
        }
    }

    pub(crate) fn decoded(&self) -> &Arc<Item> {
        match self {
            Self::Decoded(item) => item,
            Self::Plain(plain) => plain.decoded.get_or_init(|| {
                postcard::from_bytes(&plain.encoded.0)
                    .expect("this build encoded the item, and the cache's seal covers its bytes")
            }),
        }
    }
}

impl Deref for StoredItem {
    type Target = Item;

    fn deref(&self) -> &Item {
        self.decoded()
    }
}

fn is_plain(item: &Item, detail: &Detail) -> bool {
    let ItemKind::Function(signature) = &item.kind else {
        return matches!(detail, Detail::Use(_)) && item.attributes.is_empty();
    };
    let (generics, parameters) = (&item.generics.parameters, &signature.parameters);
    item.attributes.is_empty()
        && generics.iter().all(|one| one.attributes.is_empty())
        && parameters.iter().all(|one| one.attributes.is_empty())
}

/// Bytes that are copied in one piece; serde would take a slice an element at a time.
#[derive(Debug)]
pub(super) struct Encoded(pub(super) Box<[u8]>);

impl Serialize for Encoded {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for Encoded {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Bytes;
        impl Visitor<'_> for Bytes {
            type Value = Encoded;

            fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.write_str("bytes")
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Encoded, E> {
                Ok(Encoded(bytes.into()))
            }
        }
        deserializer.deserialize_bytes(Bytes)
    }
}

#[cfg(test)]
mod tests {
    use crate::summary::{Summary, summarize};

    const TEXT: &str = "pub(crate) fn plain<T>(a: &[T]) -> u8 { 0 } #[bean] fn marked() {} \
        fn parameter(#[cfg(unix)] a: u8) {} fn generic<#[cfg(unix)] T>() {} struct Other; \
        pub use a::b; #[cfg(unix)] use a::c;";

    #[test]
    fn only_a_function_or_an_import_without_any_attribute_stays_encoded() {
        let nodes = summarize(TEXT).contents.nodes;
        let plain = nodes.iter().filter(|node| node.item.is_plain());
        let names: Vec<_> = plain.map(|node| node.item.name().as_str()).collect();
        assert_eq!(names, ["plain", ""]);
    }

    #[test]
    fn items_are_the_same_after_the_disk() {
        let fresh = summarize(TEXT);
        let read: Summary = postcard::from_bytes(&postcard::to_stdvec(&fresh).unwrap()).unwrap();
        assert_eq!(read.contents.nodes.len(), 7);
        for (read, fresh) in read.contents.nodes.iter().zip(&*fresh.contents.nodes) {
            assert_eq!(*read.item, *fresh.item);
            assert_eq!(*read.item.name(), fresh.item.name.text);
            assert_eq!(*read.item.visibility(), fresh.item.visibility);
        }
    }
}
