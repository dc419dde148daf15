//! Lists what an axum router serves.
//!
//! Axum offers no list of routes, and tells of a conflict only by panicking. Its `Debug` output
//! has all that is needed: for the routes and then for the fallbacks, the methods of each route id
//! and the path of each route id. This reads the pretty form, which has one fact on a line. If a
//! later axum writes it otherwise, the table is empty and conflicts are left to axum to find.

use std::collections::BTreeMap;

use axum::Router;

/// Stands for the handler that takes whatever methods the others leave, as `any` makes.
pub(crate) const OTHER_METHODS: &str = "ANY";

const METHODS: [&str; 9] = [
    "get", "head", "delete", "options", "patch", "post", "put", "trace", "connect",
];

#[derive(Debug, Default, PartialEq)]
pub(crate) struct RouteTable {
    pub(crate) routes: Vec<Entry>,
    /// The fallbacks of nested routers.
    pub(crate) nested_fallbacks: Vec<Entry>,
    pub(crate) has_fallback: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Entry {
    pub(crate) path: String,
    /// `None` for a service, which shares its path with nothing.
    pub(crate) methods: Option<Vec<String>>,
}

impl RouteTable {
    pub(crate) fn of(router: &Router) -> Self {
        let text = format!("{router:#?}");
        let (routes, fallbacks) = text
            .split_once("\n    fallback_router: ")
            .unwrap_or_default();
        let is_nested =
            |entry: &Entry| !["/", "/{*__private__axum_fallback}"].contains(&&*entry.path);
        Self {
            routes: entries(routes),
            nested_fallbacks: entries(fallbacks).into_iter().filter(is_nested).collect(),
            has_fallback: fallbacks.contains("\n    default_fallback: false,"),
        }
    }
}

/// In the order of their paths. That of their ids is by chance, as axum nests and merges from a
/// hash map.
fn entries(text: &str) -> Vec<Entry> {
    let mut entries: BTreeMap<u32, Entry> = BTreeMap::new();
    let mut id = 0;
    for line in text.lines().map(|line| line.trim().trim_end_matches(',')) {
        id = line.parse().unwrap_or(id);
        let Some((key, value)) = line.split_once(": ") else {
            continue;
        };
        let method = match (key, value) {
            (")", "MethodRouter(") => {
                entries.entry(id).or_default().methods = Some(Vec::new());
                continue;
            }
            (")", _) if value.starts_with('"') => {
                entries.entry(id).or_default().path = value.trim_matches('"').to_owned();
                continue;
            }
            ("fallback", _) if !value.starts_with("Default") => OTHER_METHODS.to_owned(),
            _ if METHODS.contains(&key) && value != "None" => key.to_uppercase(),
            _ => continue,
        };
        if let Some(methods) = &mut entries.entry(id).or_default().methods {
            methods.push(method);
        }
    }
    let has_path = |entry: &Entry| !entry.path.is_empty();
    let mut entries: Vec<_> = entries.into_values().filter(has_path).collect();
    entries.sort_by(|one, other| one.path.cmp(&other.path));
    entries
}
