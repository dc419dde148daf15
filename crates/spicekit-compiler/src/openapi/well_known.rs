//! The types of the standard library and of popular crates, whose impls are written by hand.

use spicekit_source::{ItemId, Program, SerdeTagging, Type, syntax::Path};

use super::{
    shape::{Direction, Enum, Member, Shape, Struct, Variant},
    types::{Types, Use},
};
use crate::known;

pub(super) const BOOLEAN: &str = r#"{"type": "boolean"}"#;
const ANY: Shape = Shape::Fixed("{}");
const STRING: Shape = Shape::Fixed(r#"{"type": "string"}"#);
const NUMBER: Shape = Shape::Fixed(r#"{"type": "number"}"#);
const DATE: Shape = Shape::Fixed(r#"{"type": "string", "format": "date"}"#);
const DATE_TIME: Shape = Shape::Fixed(r#"{"type": "string", "format": "date-time"}"#);
const UUID: Shape = Shape::Fixed(r#"{"type": "string", "format": "uuid"}"#);
const URI: Shape = Shape::Fixed(r#"{"type": "string", "format": "uri"}"#);
const IP: Shape =
    Shape::Fixed(r#"{"type": "string", "anyOf": [{"format": "ipv4"}, {"format": "ipv6"}]}"#);
// The formats `time` and `date-time` need an offset, which these lack.
const LOCAL_TIME: Shape = Shape::Fixed(
    r#"{"type": "string", "pattern": "^([01][0-9]|2[0-3]):[0-5][0-9](:([0-5][0-9]|60)(\\.[0-9]+)?)?$"}"#,
);
const LOCAL_DATE_TIME: Shape = Shape::Fixed(
    r#"{"type": "string", "pattern": "^([0-9]{4}|[+-][0-9]{4,6})-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])T([01][0-9]|2[0-3]):[0-5][0-9]:([0-5][0-9]|60)(\\.[0-9]+)?$"}"#,
);
const DECIMAL_TEXT: Shape = Shape::Fixed(
    r#"{"type": "string", "pattern": "^[+-]?([0-9]+\\.?[0-9]*|\\.[0-9]+)([eE][+-]?[0-9]+)?$"}"#,
);
const DECIMAL_TEXT_OR_NUMBER: Shape = Shape::Fixed(
    r#"{"type": ["string", "number"], "pattern": "^[+-]?([0-9]+\\.?[0-9]*|\\.[0-9]+)([eE][+-]?[0-9]+)?$"}"#,
);

impl Types<'_> {
    pub(super) fn well_known(&mut self, ty: &Type, direction: Direction, at: Use) -> Option<Shape> {
        let (definition, arguments) = match ty {
            Type::Primitive(name) => return primitive(name),
            Type::Named {
                definition,
                arguments,
            } => (definition, arguments),
            _ => return None,
        };
        let package = definition.package().map_or("std", |package| &package.name);
        let (program, is_input) = (self.context.program, direction == Direction::Input);
        let has_feature = |feature: &str| {
            let mut crates = program.graph().ids().map(|id| program.graph().get(id));
            crates.any(|krate| {
                Some(&krate.package) == definition.package() && krate.features.contains(feature)
            })
        };
        let mut argument = |index: usize| Some(self.shape(arguments.get(index)?, direction, at));
        // serde's own impls for these refuse unknown fields.
        let structure = |members: [(&str, Shape); 2]| {
            Shape::Struct(Struct {
                members: members
                    .map(|(name, shape)| Member::plain(name, shape))
                    .into(),
                direction,
                is_closed: is_input,
            })
        };
        Some(match (package, definition.name()) {
            ("std", "String") | ("smol_str", "SmolStr") | ("compact_str", "CompactString") => {
                Shape::Text
            }
            ("std", "Path" | "PathBuf" | "SocketAddr" | "SocketAddrV4" | "SocketAddrV6") => STRING,
            ("std", "IpAddr") => IP,
            ("std", "Ipv4Addr") => Shape::Fixed(r#"{"type": "string", "format": "ipv4"}"#),
            ("std", "Ipv6Addr") => Shape::Fixed(r#"{"type": "string", "format": "ipv6"}"#),
            ("std", "PhantomData") => Shape::Unit,
            (
                "std",
                "Box" | "Rc" | "Arc" | "Cow" | "Cell" | "RefCell" | "Mutex" | "RwLock" | "Wrapping"
                | "Saturating" | "Reverse",
            ) => argument(0)?,
            ("std", "Option") => Shape::Option(argument(0)?.into()),
            ("std", "Vec" | "VecDeque" | "LinkedList" | "BinaryHeap") => {
                Shape::List(argument(0)?.into())
            }
            ("std" | "hashbrown" | "indexmap", "HashSet" | "BTreeSet" | "IndexSet") => {
                Shape::Set(argument(0)?.into(), direction)
            }
            ("std" | "hashbrown" | "indexmap", "HashMap" | "BTreeMap" | "IndexMap") => {
                Shape::Map(argument(0)?.into(), argument(1)?.into())
            }
            ("std", "NonZero") => non_zero(argument(0)?),
            ("std", "Duration") => {
                structure([("secs", primitive("u64")?), ("nanos", primitive("u32")?)])
            }
            ("std", "SystemTime") => structure([
                ("secs_since_epoch", primitive("u64")?),
                ("nanos_since_epoch", primitive("u32")?),
            ]),
            ("std", "Range" | "RangeInclusive") => {
                structure([("start", argument(0)?), ("end", argument(0)?)])
            }
            ("std", "Result") => result(argument(0)?, argument(1)?, direction),

            ("serde_json", "Value" | "RawValue") => ANY,
            ("serde_json", "Map") => Shape::Map(Shape::Text.into(), ANY.into()),
            ("serde_json", "Number") => NUMBER,
            ("uuid", "Uuid") => UUID,
            ("url", "Url") => URI,
            ("chrono", "DateTime") | ("jiff", "Timestamp") => DATE_TIME,
            ("chrono", "NaiveDate") | ("jiff", "Date") => DATE,
            ("chrono", "NaiveTime") | ("jiff", "Time") => LOCAL_TIME,
            ("chrono", "NaiveDateTime") | ("jiff", "DateTime") => LOCAL_DATE_TIME,
            ("chrono", "Weekday" | "Month")
            | ("jiff", "Zoned" | "Span" | "SignedDuration")
            | ("semver", "Version" | "VersionReq")
            | ("camino", "Utf8Path" | "Utf8PathBuf")
            | ("ulid", "Ulid") => STRING,
            (
                "time",
                name @ ("Date" | "Time" | "PrimitiveDateTime" | "OffsetDateTime" | "UtcDateTime"),
            ) => {
                match (has_feature("serde-human-readable"), name) {
                    (true, "Date") => DATE,
                    // Its own text has a space before the time, and so is not RFC 3339.
                    (true, _) => STRING,
                    (false, _) => time_parts(name, has_feature("large-dates")),
                }
            }
            ("rust_decimal", "Decimal") => match has_feature("serde-float") {
                _ if is_input && !has_feature("serde-str") => DECIMAL_TEXT_OR_NUMBER,
                true => NUMBER,
                false => DECIMAL_TEXT,
            },
            ("bytes", "Bytes" | "BytesMut") if is_input => Shape::Fixed(
                r#"{"type": ["array", "string"], "items": {"type": "integer", "minimum": 0, "maximum": 255}}"#,
            ),
            ("bytes", "Bytes" | "BytesMut") => Shape::List(primitive("u8")?.into()),
            ("smallvec", "SmallVec") => match argument(0)? {
                Shape::Array(element, _) if arguments.len() == 1 => Shape::List(element),
                element => Shape::List(element.into()),
            },
            _ => return None,
        })
    }
}

fn primitive(name: &str) -> Option<Shape> {
    let integer = |minimum: Option<i128>, maximum: Option<i128>, format| Shape::Integer {
        minimum,
        maximum,
        format,
        excludes_zero: false,
    };
    let signed =
        |bits: u32, format| integer(Some(-1 << (bits - 1)), Some((1 << (bits - 1)) - 1), format);
    let unsigned = |bits: u32, format| integer(Some(0), Some((1 << bits) - 1), format);
    Some(match name {
        "bool" => Shape::Fixed(BOOLEAN),
        "char" => Shape::Fixed(r#"{"type": "string", "minLength": 1, "maxLength": 1}"#),
        "str" => Shape::Text,
        "f32" => Shape::Number("float"),
        "f64" => Shape::Number("double"),
        "i8" => signed(8, None),
        "i16" => signed(16, None),
        "i32" => signed(32, Some("int32")),
        "i64" | "isize" => signed(64, Some("int64")),
        "i128" => integer(None, None, None),
        "u8" => unsigned(8, None),
        "u16" => unsigned(16, None),
        "u32" => unsigned(32, Some("uint32")),
        "u64" | "usize" => unsigned(64, Some("uint64")),
        "u128" => integer(Some(0), None, None),
        _ => return None,
    })
}

/// Without its feature for text, the crate `time` writes a value as the list of its parts.
fn time_parts(name: &str, has_large_dates: bool) -> Shape {
    let years = if has_large_dates { 999_999 } else { 9_999 };
    let date = [(-years, years), (1, 366)];
    let time = [(0, 23), (0, 59), (0, 59), (0, 999_999_999)];
    let offset = [(-25, 25), (-59, 59), (-59, 59)];
    let ranges = match name {
        "Date" => date.to_vec(),
        "Time" => time.to_vec(),
        "OffsetDateTime" => [&date[..], &time, &offset].concat(),
        _ => [&date[..], &time].concat(),
    };
    let parts = ranges.into_iter().map(|(least, most)| Shape::Integer {
        minimum: Some(least),
        maximum: Some(most),
        format: None,
        excludes_zero: false,
    });
    Shape::Tuple(parts.map(|part| Member::plain("", part)).collect())
}

fn non_zero(mut integer: Shape) -> Shape {
    match &mut integer {
        Shape::Integer {
            minimum: Some(minimum @ 0),
            ..
        } => *minimum = 1,
        Shape::Integer { excludes_zero, .. } => *excludes_zero = true,
        _ => {}
    }
    integer
}

fn result(success: Shape, failure: Shape, direction: Direction) -> Shape {
    let variants = [("Ok", success), ("Err", failure)].map(|(name, content)| Variant {
        names: vec![name.to_owned()],
        docs: String::new(),
        content: Some(content),
        is_untagged: false,
        is_other: false,
    });
    Shape::Enum(Enum {
        variants: variants.into(),
        tagging: SerdeTagging::External,
        direction,
        is_closed: false,
    })
}

/// What a function of `with`, `serialize_with` or `deserialize_with` at an item makes of a field.
pub(super) fn function(
    program: &Program,
    item: ItemId,
    function: &Path,
    field: &Type,
    direction: Direction,
) -> Option<Shape> {
    let written = without_method(function);
    let path = match program.resolve_module(program.module_of(item), &written) {
        Some(module) => program.module(module).path.clone(),
        // A macro makes some of these modules.
        None => written.to_string(),
    };
    let inner = path
        .strip_suffix("option")
        .map(|rest| rest.trim_end_matches([':', '_']));
    let names = Vec::from_iter(inner.unwrap_or(&path).trim_start_matches(':').split("::"));
    let shape = match names[..] {
        ["time", "serde", "rfc3339"] => DATE_TIME,
        ["time", "serde", "iso8601" | "rfc2822"] | ["humantime_serde"] => STRING,
        ["time", "serde", "timestamp"]
        | ["time", "serde", "timestamp", "milliseconds_i64"]
        | [
            "chrono",
            ..,
            "ts_seconds" | "ts_milliseconds" | "ts_microseconds" | "ts_nanoseconds",
        ] => primitive("i64")?,
        ["rust_decimal", "serde", "str"] => DECIMAL_TEXT,
        ["rust_decimal", "serde", "float"] if direction == Direction::Input => {
            DECIMAL_TEXT_OR_NUMBER
        }
        ["rust_decimal", "serde", "float"] => NUMBER,
        _ => return None,
    };
    // `humantime_serde` takes an `Option` without a module for it.
    Some(
        match inner.is_some() || known::standard(field, "Option").is_some() {
            true => Shape::Option(shape.into()),
            false => shape,
        },
    )
}

/// The module of `with = "module"`, or any other function as it is.
pub(super) fn without_method(function: &Path) -> Path {
    let mut path = function.clone();
    if path.segments.len() > 1 && matches!(path.last_name(), "serialize" | "deserialize") {
        path.segments.pop();
    }
    path
}
