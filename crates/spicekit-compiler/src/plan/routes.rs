//! Renders an adapter for each route: the axum handler that calls the user's function.

use super::{
    arguments::Locals,
    code::{call, list, string},
    handlers,
    phases::INLINE,
    writer::Writer,
};
use crate::{
    identifiers::{short_digest, snake},
    model::{Model, Policy, Route},
};

pub(super) fn render(model: &Model, facade: &str) -> Vec<Writer> {
    if model.routes.is_empty() {
        return Vec::new();
    }
    let mut routes: Vec<(String, &Route)> = model
        .routes
        .iter()
        .map(|route| (module_name(route), route))
        .collect();
    routes.sort_by(|(a, _), (b, _)| a.cmp(b));
    let mut index = Writer::new("routes/mod.rs", "route-index", "A module for each route.");
    for (module, _) in &routes {
        index.line(format!("pub(super) mod {module};"));
    }
    routes
        .iter()
        .map(|(module, route)| adapter(model, facade, module, route))
        .chain([index])
        .collect()
}

/// Named after the handler, so that a change to any route renames no file.
pub(super) fn module_name(route: &Route) -> String {
    let symbol = &route.declaration.symbol;
    let words = snake(&format!("{} {}", symbol.receiver, symbol.name));
    // A file module that has no `#[path]` needs an ASCII name.
    let words: String = words.chars().filter(char::is_ascii).take(48).collect();
    snake(&format!(
        "{words} {}",
        short_digest(&format!(
            "{} {} {}",
            route.method,
            symbol.id(),
            route.call.path
        ))
    ))
}

fn adapter(model: &Model, facade: &str, module: &str, route: &Route) -> Writer {
    let symbol = &route.declaration.symbol;
    let about = format!("`{} {}`", route.method, route.path);
    let mut out = Writer::new(format!("routes/{module}.rs"), "http-route", about);
    let takes_beans = route
        .dependencies()
        .any(|dependency| !dependency.chosen.is_empty());
    let parameter = if takes_beans {
        "beans: &Components"
    } else {
        "_: &Components"
    };
    out.origin(&route.declaration, |out| {
        out.line(format!("/// Serves the route with `{}`.", symbol.label()));
        out.line(INLINE);
        out.function("pub(crate) fn route", &[parameter], Some("Route"), |out| {
            let mut locals = Locals::new(model);
            let state = route.state.as_ref().map(|state| locals.bind(out, state));
            let is_scoped = handlers::write(out, &mut locals, facade, route);
            let constructor = if state.is_some() {
                "Route::with_state"
            } else {
                "Route::new"
            };
            let arguments = [
                format!("Method::{}", route.method),
                string(&route.path),
                "handler".to_owned(),
            ];
            out.assign(
                "let route",
                &call(constructor, arguments.into_iter().chain(state)),
            );
            if is_scoped {
                out.line("let route = route.scoped();");
            }
            if let Some(policy) = route.restriction() {
                write_policy(out, policy);
            }
            out.assign("let symbol", &string(&symbol.id()).into());
            out.expression(
                &call(
                    "route.owned_by",
                    [
                        "symbol".to_owned(),
                        string(model.modules.label(&symbol.module)),
                    ],
                ),
                "",
            );
        });
    });
    out
}

fn write_policy(out: &mut Writer, policy: &Policy) {
    let mut lists = vec![
        ("any_roles", &policy.any_roles),
        ("all_roles", &policy.all_roles),
        ("any_scopes", &policy.any_scopes),
        ("all_scopes", &policy.all_scopes),
    ];
    lists.retain(|(_, names)| !names.is_empty());
    if lists.is_empty() {
        return out.line("let route = route.authorize(Policy::AUTHENTICATED);");
    }
    out.block("let route = route.authorize(Policy {", "});", |out| {
        for (field, names) in &lists {
            out.expression(
                &list(
                    format!("{field}: &["),
                    names.iter().map(|name| string(name)),
                    "]",
                ),
                ",",
            );
        }
        out.line("..Policy::AUTHENTICATED");
    });
}
