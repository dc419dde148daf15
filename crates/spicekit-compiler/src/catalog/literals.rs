//! Reads the default of a setting, and checks it where the type is one that we know.

use spicekit_source::{
    Type,
    syntax::{Expr, ExprKind},
};

use crate::known;

/// A literal as the text that a person would give in the environment.
pub(super) fn text_of(expr: &Expr) -> Option<String> {
    match &expr.kind {
        ExprKind::Text(text) => Some(text.clone()),
        _ => toml_of(expr),
    }
}

fn toml_of(expr: &Expr) -> Option<String> {
    match &expr.kind {
        // A JSON string is a TOML string too.
        ExprKind::Text(text) => serde_json::to_string(text).ok(),
        ExprKind::Integer(number) => Some(number.to_string()),
        ExprKind::Float(number) => Some(number.clone()),
        ExprKind::Bool(flag) => Some(flag.to_string()),
        ExprKind::List(elements) => {
            let elements: Option<Vec<String>> = elements.iter().map(toml_of).collect();
            Some(format!("[{}]", elements?.join(", ")))
        }
        _ => None,
    }
}

/// What the default should have been, if it surely does not fit the type.
pub(super) fn expectation(ty: &Type, expr: &Expr) -> Option<String> {
    if let Some([inner]) = known::standard(ty, "Option").or(known::framework(ty, "Secret")) {
        return expectation(inner, expr);
    }
    if let (Some([element]), ExprKind::List(elements)) = (known::standard(ty, "Vec"), &expr.kind) {
        return elements.iter().find_map(|expr| expectation(element, expr));
    }
    let text = text_of(expr)?;
    let text = text.trim();
    macro_rules! whole_number {
        ($name:expr, $($integer:ident)*) => {
            match $name {
                $(stringify!($integer) => text.parse::<$integer>().err().map(|_| {
                    format!("a whole number from {} to {}", $integer::MIN, $integer::MAX)
                }),)*
                _ => None,
            }
        };
    }
    let unless = |fits: bool, expected: &str| (!fits).then(|| expected.to_owned());
    match ty {
        Type::Primitive(name) => match name.as_str() {
            "bool" => unless(text.parse::<bool>().is_ok(), "`true` or `false`"),
            "f32" | "f64" => unless(text.parse::<f64>().is_ok(), "a number"),
            "usize" => whole_number!("u64", u64),
            "isize" => whole_number!("i64", i64),
            name => whole_number!(name, u8 u16 u32 u64 u128 i8 i16 i32 i64 i128),
        },
        _ if known::standard(ty, "Duration").is_some() => unless(
            humantime::parse_duration(text).is_ok(),
            "a duration such as \"30s\" or \"1h 15m\"",
        ),
        _ if known::standard(ty, "SocketAddr").is_some() => unless(
            text.parse::<std::net::SocketAddr>().is_ok(),
            "an address such as \"127.0.0.1:8080\"",
        ),
        _ => None,
    }
}
