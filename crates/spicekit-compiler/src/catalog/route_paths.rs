//! Checks the paths of routes, and that one router can hold them all.

use std::collections::{BTreeMap, BTreeSet};

use super::Catalog;
use crate::{codes::Code, model::Route, site::Site};

pub(super) const PATH: Code = Code {
    id: "spice.route.path",
    explanation: "A route's path and a controller's prefix start with `/`. A parameter is \
        `{name}`, and `{*name}` at the end takes the rest of the path.",
};
pub(super) const CONFLICT: Code = Code {
    id: "spice.route.conflict",
    explanation: "Two routes would match the same request, or give one path's parameters different \
        names. Change one of the paths or methods.",
};
impl Catalog<'_> {
    pub(super) fn check_path(&self, path: &str, site: &Site) -> Option<()> {
        let invalid = |message: &str| PATH.error(site, message);
        // A path that a descriptor or a handler supplies has the whole annotation as its site.
        let is_literal =
            site.text().trim_start_matches('r').trim_matches('#') == format!("\"{path}\"");
        let mendable = |message: &str, title: &str, mended: String| match is_literal {
            true => invalid(message).safe_fix(title, site, format!("{mended:?}")),
            false => invalid(message).help(format!(
                "the annotation gives the path {path:?}, which should be {mended:?}"
            )),
        };
        let old_style = |segment: &str| segment.starts_with([':', '*']);
        self.context
            .reject(if !path.is_empty() && !path.starts_with('/') {
                mendable("a path starts with `/`", "add it", format!("/{path}"))
            } else if path.split('/').any(old_style) {
                let segments = path.split('/').map(|segment| match old_style(segment) {
                    true if segment == "*" => "{*rest}".to_owned(),
                    true => format!("{{{}}}", segment.trim_start_matches(':')),
                    false => segment.to_owned(),
                });
                let mended = segments.collect::<Vec<_>>().join("/");
                mendable(
                    "a path's parameters are written in braces",
                    "write them so",
                    mended,
                )
            } else if path
                .contains(|letter: char| !letter.is_ascii_graphic() || matches!(letter, '?' | '#'))
            {
                invalid("no request can have this path")
                    .help("leave out the query, and percent-encode spaces and letters beyond ASCII")
            } else {
                return Some(());
            })
    }

    /// Inserts the paths into the router that axum uses, so that start-up cannot panic.
    pub(super) fn check_conflicts(&self) {
        let mut router = matchit::Router::new();
        let mut by_path: BTreeMap<&str, Vec<&Route>> = BTreeMap::new();
        for route in &self.model.routes {
            let conflict = |other: &Route| {
                CONFLICT
                    .error(
                        &route.annotation,
                        format!(
                            "`{} {}` conflicts with `{} {}`",
                            route.method, route.path, other.method, other.path
                        ),
                    )
                    .related(&other.annotation, "this is the other route")
            };
            if let Some(sharing) = by_path.get_mut(route.path.as_str()) {
                if let Some(other) = sharing.iter().find(|other| other.method == route.method) {
                    self.context
                        .report(conflict(other).help("change the path or the method of one"));
                }
                sharing.push(route);
                continue;
            }
            let mut names = BTreeSet::new();
            let mut parameters = route
                .path
                .split('{')
                .skip(1)
                .filter_map(|rest| Some(rest.split_once('}')?.0.trim_start_matches('*')));
            if let Some(name) = parameters.find(|name| !names.insert(*name)) {
                let diagnostic = PATH.error(
                    &route.annotation,
                    format!("`{}` has two parameters named `{name}`", route.path),
                );
                self.context.report(diagnostic.help("rename one"));
                continue;
            }
            // The router renames parameters to single letters, and panics past the alphabet's end.
            let outcome = match route.path.matches('{').count() {
                ..=24 => router.insert(route.path.as_str(), ()),
                _ => {
                    self.context.report(
                        PATH.error(&route.annotation, "a path has at most 24 parameters")
                            .help("move some to the query"),
                    );
                    continue;
                }
            };
            match outcome {
                Ok(()) => drop(by_path.insert(&route.path, vec![route])),
                Err(error) => self.context.report(match &error {
                    matchit::InsertError::Conflict { with }
                        if by_path.contains_key(with.as_str()) =>
                    {
                        conflict(by_path[with.as_str()][0])
                            .help("give the parameters the same names, or change one path")
                    }
                    _ => PATH
                        .error(
                            &route.annotation,
                            format!("`{}` is not a valid path", route.path),
                        )
                        .label(error.to_string().to_lowercase())
                        .help("write each parameter as `{name}`, and `{*name}` only at the end"),
                }),
            }
        }
    }
}

/// A path of `/` or none stands for the prefix itself.
pub(super) fn join(prefix: &str, path: &str) -> String {
    match (prefix.trim_end_matches('/'), path) {
        ("", "") => "/".to_owned(),
        (prefix, "/") if !prefix.is_empty() => prefix.to_owned(),
        (prefix, path) => format!("{prefix}{path}"),
    }
}
