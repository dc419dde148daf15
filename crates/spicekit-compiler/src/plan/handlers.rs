//! Renders the closure that axum calls for a route, with the route's policies around the user's function.

use heck::ToUpperCamelCase;

use super::{
    arguments::Locals,
    code::{Code, call, chain, list},
    spelling::plain,
    writer::Writer,
};
use crate::model::{KeyPart, Route, RouteArgument, TypeName};

/// A parameter of the closure.
struct Extracted<'a> {
    name: String,
    reads_body: bool,
    validated: Option<&'a TypeName>,
    key_part: Option<KeyPart>,
}

/// Writes `let handler = …;`, and returns whether it takes the request's scope.
pub(super) fn write(
    out: &mut Writer,
    locals: &mut Locals<'_>,
    facade: &str,
    route: &Route,
) -> bool {
    for (name, handle) in locals.capture(route.injected(), "scope") {
        out.assign(format!("let {name}"), &handle);
    }
    let resolves = route
        .injected()
        .any(|dependency| locals.needs_scope(dependency));
    let is_scoped = resolves
        || route
            .arguments
            .iter()
            .any(|argument| matches!(argument, RouteArgument::Scope));
    let extracted: Vec<Extracted<'_>> = route
        .arguments
        .iter()
        .filter_map(|argument| match argument {
            RouteArgument::Extractor {
                name,
                reads_body,
                validated,
                key_part,
                ..
            } => Some(Extracted {
                name: locals.names.claim(name),
                reads_body: *reads_body,
                validated: validated.as_ref(),
                key_part: *key_part,
            }),
            _ => None,
        })
        .collect();
    // axum wants the body last, wherever the user's function has it.
    let (body, others): (Vec<_>, Vec<_>) =
        extracted.iter().partition(|parameter| parameter.reads_body);
    let names = others
        .iter()
        .chain(&body)
        .map(|parameter| parameter.name.as_str());
    let parameters: Vec<&str> = is_scoped
        .then_some("scope: RequestScope")
        .into_iter()
        .chain(names)
        .collect();

    let web = format!("{facade}::web");
    out.block(
        format!(
            "let handler = move |{}| async move {{",
            parameters.join(", ")
        ),
        "};",
        |out| {
            let mut can_refuse = resolves;
            for Extracted {
                name, validated, ..
            } in &extracted
            {
                // rustc decides whether the payload has rules, so that adding some needs no new wiring.
                if let Some(ty) = validated {
                    out.assign(format!("let {name}: {}", plain(&ty.spelling)), &name.into());
                    out.expression(&call(format!("{web}::validate!"), [name]), "?;");
                    can_refuse = true;
                }
            }
            let invocation = write_arguments(out, locals, route, &extracted);
            let mut response = Code::from("IntoResponse::into_response(response)");
            if let Some(cache) = &route.cache {
                let cache = locals.bind(out, cache);
                out.assign(
                    "let cache_key",
                    &call(format!("{cache}.key_of"), [key(&extracted)]),
                );
                out.block("let response = async move {", "};", |out| {
                    out.assign("let response", &invocation);
                    out.expression(&response, "");
                });
                response =
                    call(format!("{web}::cached"), [&cache, "cache_key", "response"]).awaited(true);
            } else if write_begin(out, locals, route, &web) {
                out.assign("let response", &invocation);
                out.line(format!(
                    "let succeeded = {};",
                    if route.call.fallible {
                        "response.is_ok()"
                    } else {
                        "true"
                    }
                ));
                out.assign("let response", &response);
                response = call(
                    format!("{web}::settle"),
                    ["transaction", "succeeded", "response"],
                )
                .awaited(true);
                can_refuse = true;
            } else {
                out.assign("let response", &invocation);
            }
            if can_refuse && matches!(response, Code::Chain(..)) {
                out.assign(
                    "let response",
                    &std::mem::replace(&mut response, "response".into()),
                );
            }
            out.expression(
                &if can_refuse {
                    call("Ok::<_, Problem>", [response])
                } else {
                    response
                },
                "",
            );
        },
    );
    is_scoped
}

/// Binds the beans that the user's function takes, and returns the call.
fn write_arguments(
    out: &mut Writer,
    locals: &mut Locals<'_>,
    route: &Route,
    extracted: &[Extracted<'_>],
) -> Code {
    let mut extracted = extracted
        .iter()
        .map(|parameter| Code::from(&parameter.name));
    let arguments: Vec<Code> = route
        .arguments
        .iter()
        .filter_map(|argument| match argument {
            RouteArgument::Bean(dependency) => Some(locals.bind(out, dependency).into()),
            RouteArgument::State(dependency) => Some(call("State", [locals.bind(out, dependency)])),
            RouteArgument::Transaction { .. } => Some("&mut transaction".into()),
            RouteArgument::Scope => Some("scope.clone()".into()),
            RouteArgument::Extractor { .. } => extracted.next(),
        })
        .collect();
    call(plain(&route.call.path), arguments).awaited(route.call.is_async)
}

/// Begins the route's transaction, and returns whether it has one.
fn write_begin(out: &mut Writer, locals: &mut Locals<'_>, route: &Route, web: &str) -> bool {
    let mut arguments = route.arguments.iter();
    let Some(RouteArgument::Transaction {
        source,
        isolation,
        read_only,
    }) = arguments.find(|argument| matches!(argument, RouteArgument::Transaction { .. }))
    else {
        return false;
    };
    let source = locals.bind(out, source);
    let mut options = Code::from("TransactionOptions::new()");
    if let Some(level) = isolation {
        options = options.then(call(
            ".isolation",
            [format!("Isolation::{}", level.to_upper_camel_case())],
        ));
    }
    if *read_only {
        options = options.then(".read_only()");
    }
    out.assign("let transaction_options", &options);
    out.assign(
        "let mut transaction",
        &chain(
            call(format!("{web}::begin"), [&source, "transaction_options"]),
            ".await?",
        ),
    );
    true
}

/// A reference to something that hashes as the cache's key type does.
fn key(extracted: &[Extracted<'_>]) -> Code {
    let parts: Vec<String> = extracted
        .iter()
        .filter_map(|parameter| match parameter.key_part? {
            KeyPart::Payload => Some(format!("&{}.0", parameter.name)),
            KeyPart::Whole => Some(format!("&{}", parameter.name)),
        })
        .collect();
    match &parts[..] {
        [only] => only.into(),
        _ => list("&(", parts, ")"),
    }
}
