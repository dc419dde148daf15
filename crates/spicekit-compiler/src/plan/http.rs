//! Renders the HTTP server's assembly, and an adapter for each route.

use super::{
    arguments::Locals,
    code::{call, string},
    spelling::plain,
    writer::Writer,
};
use crate::{
    identifiers::{short_digest, snake},
    model::{Model, Purpose, Route, RouteArgument},
};

pub(super) fn render(model: &Model) -> Vec<Writer> {
    if !model.serves_http() {
        return Vec::new();
    }
    let mut routes: Vec<(String, &Route)> = model
        .routes
        .iter()
        .map(|route| (module_name(route), route))
        .collect();
    routes.sort_by(|(a, _), (b, _)| a.cmp(b));

    let mut index = Writer::new("routes/mod.rs", "route-index", "A module for each route.");
    let mut server = Writer::new("http.rs", "http", "Puts the HTTP server together.");
    server.function(
        "pub(super) fn install",
        &["beans: &Components", "assembly: &mut Assembly"],
        Some("Result<Http, Cause>"),
        |out| {
            out.line("let mut server = Server::new();");
            for need in &model.requirements {
                let method = match need.purpose {
                    Purpose::SessionKeys => "server.session_keys",
                    Purpose::StackRuntime => continue,
                };
                let argument = Locals::new(model).bind(out, &need.dependency);
                out.expression(&call(method, [argument]), ";");
            }
            for (module, _) in &routes {
                index.line(format!("pub(super) mod {module};"));
                out.expression(
                    &call(
                        "server.route",
                        [call(format!("super::routes::{module}::route"), ["beans"])],
                    ),
                    ";",
                );
            }
            out.line("server.install(assembly)");
        },
    );
    routes
        .iter()
        .map(|(module, route)| adapter(model, module, route))
        .chain([index, server])
        .collect()
}

/// Named after the handler, so that a change to any route renames no file.
fn module_name(route: &Route) -> String {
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

fn adapter(model: &Model, module: &str, route: &Route) -> Writer {
    let symbol = &route.declaration.symbol;
    let mut out = Writer::new(
        format!("routes/{module}.rs"),
        "http-route",
        format!("`{} {}`", route.method, route.path),
    );
    let mut locals = Locals::new(model);
    let resolves = route
        .dependencies()
        .any(|dependency| locals.needs_scope(dependency));
    let is_scoped = resolves
        || route
            .arguments
            .iter()
            .any(|argument| matches!(argument, RouteArgument::Scope));
    let takes_beans = route
        .dependencies()
        .any(|dependency| !dependency.chosen.is_empty());
    out.origin(&route.declaration, |out| {
        out.line(format!("/// Serves the route with `{}`.", symbol.label()));
        let parameter = if takes_beans {
            "beans: &Components"
        } else {
            "_: &Components"
        };
        out.function("pub(crate) fn route", &[parameter], Some("Route"), |out| {
            for (name, handle) in locals.capture(route.dependencies(), "scope") {
                out.assign(format!("let {name}"), &handle);
            }
            let mut parameters: Vec<String> = route
                .arguments
                .iter()
                .filter_map(|argument| match argument {
                    RouteArgument::Extractor { name } => Some(locals.names.claim(name)),
                    _ => None,
                })
                .collect();
            let mut extractors = parameters.clone().into_iter();
            if is_scoped {
                parameters.insert(0, "scope: RequestScope".to_owned());
            }
            out.block(
                format!(
                    "let handler = move |{}| async move {{",
                    parameters.join(", ")
                ),
                "};",
                |out| {
                    let arguments: Vec<String> = route
                        .arguments
                        .iter()
                        .filter_map(|argument| match argument {
                            RouteArgument::Bean(dependency) => Some(locals.bind(out, dependency)),
                            RouteArgument::Scope => Some("scope.clone()".to_owned()),
                            RouteArgument::Extractor { .. } => extractors.next(),
                        })
                        .collect();
                    let invocation =
                        call(plain(&route.call.path), arguments).awaited(route.call.is_async);
                    out.assign("let response", &invocation);
                    out.line(match resolves {
                        true => "Ok::<_, Problem>(IntoResponse::into_response(response))",
                        false => "IntoResponse::into_response(response)",
                    });
                },
            );
            out.assign(
                "let route",
                &call(
                    "Route::new",
                    [
                        format!("Method::{}", route.method),
                        string(&route.path),
                        "handler".to_owned(),
                    ],
                ),
            );
            if is_scoped {
                out.line("let route = route.scoped();");
            }
            out.assign("let symbol", &string(&symbol.id()).into());
            let owner = ["symbol".to_owned(), string(&symbol.module)];
            out.expression(&call("route.owned_by", owner), "");
        });
    });
    out
}
