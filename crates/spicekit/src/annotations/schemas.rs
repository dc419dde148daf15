//! The annotation for the OpenAPI document.

use spicekit_sdk::{Definition, Kind, Target, Template, fields};

// It is not in the prelude, since other crates' derives have a helper of this name.
pub use spicekit_macros::inert as schema;
/// Tells the OpenAPI document how a type or a field looks in JSON, where the source does not show it.
///
/// ```
/// #[spicekit::schema(like = String, json = r#"{"pattern": "^[A-Z]{3}-[0-9]+$"}"#)]
/// pub struct Sku([u8; 3], u32);
///
/// #[spicekit::schema(field = "tags", like = Vec<String>)]
/// pub struct Product {
///     tags: u64,
/// }
/// # fn main() {}
/// ```
pub const SCHEMA: Definition = Definition {
    targets: &[Target::Struct, Target::Enum, Target::Function],
    arguments: fields::SCHEMA,
    contributes: &[Template {
        kind: Kind::Schema,
        fields: &[],
    }],
    repeatable: true,
    ..Definition::DEFAULT
};
