//! Says in a client's words what serde says in Rust's.
//!
//! Serde's errors are only text, so they are known by their phrasing. A message from a type's own
//! `Deserialize` passes unchanged.

pub(crate) fn for_client(message: &str) -> String {
    let opens_with =
        |openings: &[&str]| openings.iter().any(|opening| message.starts_with(opening));
    // The refused value is left out: the client has it, and it may be a secret.
    if opens_with(&[
        "invalid type: ",
        "invalid value: ",
        "invalid length ",
        "unknown variant `",
    ]) && let Some((_, expected)) = message.rsplit_once(", expected ")
    {
        return expectation(expected);
    }
    let words = match message {
        _ if opens_with(&["missing field `"]) => "a value is required",
        _ if opens_with(&["unknown field `"]) => "there is no such field",
        _ if opens_with(&["duplicate field `"]) => "expected only one value",
        _ if opens_with(&["data did not match any variant", "no variant of enum "]) => {
            "expected one of the accepted forms"
        }
        "expected value" => "expected one of the accepted forms",
        "unsupported value" => "expected only one value",
        "invalid digit found in string" | "cannot parse integer from empty string" => {
            "expected a whole number in the accepted range"
        }
        "invalid float literal" | "cannot parse float from empty string" => "expected a number",
        "number too large to fit in target type" => "the number is too large",
        "number too small to fit in target type" => "the number is too small",
        other => other,
    };
    words.to_owned()
}

/// Takes the name of a primitive, or what a serde visitor says that it expects.
pub(crate) fn expectation(expected: &str) -> String {
    macro_rules! ranges {
        ($($type:ty)*) => {
            [$((stringify!($type), <$type>::MIN as i128, <$type>::MAX as u128)),*]
        };
    }
    let ranges = ranges!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
    let nonzero = expected.strip_prefix("a nonzero ");
    let integer = nonzero.unwrap_or(expected);
    if let Some((_, least, most)) = ranges.iter().find(|(name, ..)| *name == integer) {
        let exception = nonzero.map_or("", |_| ", other than 0");
        return format!("expected a whole number from {least} to {most}{exception}");
    }
    let sized = ["a tuple of size ", "an array of length "];
    if let Some(length) = sized
        .iter()
        .find_map(|opening| expected.strip_prefix(opening))
    {
        return format!("expected an array of length {length}");
    }
    let words = match (expected, expected.split(' ').next().unwrap_or_default()) {
        ("f32" | "f64", _) => "a number",
        ("bool" | "a boolean", _) => "true or false",
        ("char" | "a character", _) => "one character",
        ("a sequence", _) | (_, "tuple") => "an array",
        ("a map", _) | (_, "struct" | "internally" | "adjacently") => "an object",
        ("variant identifier" | "field identifier", _) => "a string",
        (_, "unit") => "null",
        (_, "enum" | "variant" | "newtype") => "one of the accepted forms",
        _ => expected,
    };
    format!("expected {words}")
}
