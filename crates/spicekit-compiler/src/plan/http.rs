//! Renders the assembly of the HTTP server.

use heck::ToUpperCamelCase;

use super::{
    Surroundings,
    arguments::Locals,
    code::{call, list, string},
    routes::module_name,
    writer::Writer,
};
use crate::model::{Model, Purpose};

/// The methods of the server that take beans.
const SETTERS: [(Purpose, &str); 4] = [
    (Purpose::HttpObservers, "server.observers"),
    (Purpose::Middleware, "server.middleware"),
    (Purpose::Routers, "server.routers"),
    (Purpose::SessionKeys, "server.session_keys"),
];

/// The methods of the management endpoints that take beans.
const MANAGEMENT_SETTERS: [(Purpose, &str); 2] = [
    (Purpose::HealthChecks, "management.health_checks"),
    (Purpose::MetricSources, "management.metric_sources"),
];

pub(super) fn render(model: &Model, surroundings: &Surroundings) -> Option<Writer> {
    if !model.serves_http() {
        return None;
    }
    let mut modules: Vec<String> = model.routes.iter().map(module_name).collect();
    modules.sort();
    let mut purposes = SETTERS
        .iter()
        .chain(&MANAGEMENT_SETTERS)
        .map(|(purpose, _)| *purpose);
    let takes_beans =
        !modules.is_empty() || purposes.any(|purpose| model.requirement(purpose).is_some());
    let parameters = [
        if takes_beans {
            "beans: &Components"
        } else {
            "_: &Components"
        },
        "assembly: &mut Assembly",
    ];

    let mut out = Writer::new("http.rs", "http", "Puts the HTTP server together.");
    out.function(
        "pub(super) fn install",
        &parameters,
        Some("Result<Http, Cause>"),
        |out| {
            let mut locals = Locals::new(model);
            out.line("let mut server = Server::new();");
            if model.features.logging {
                out.line("server.log_requests();");
            }
            for (purpose, setter) in SETTERS {
                if let Some(dependency) = model.requirement(purpose) {
                    let argument = locals.bind(out, dependency);
                    out.expression(&call(setter, [argument]), ";");
                }
            }
            write_management(out, &mut locals, &surroundings.target.binary);
            for module in &modules {
                let route = call(format!("super::routes::{module}::route"), ["beans"]);
                out.expression(&call("server.route", [route]), ";");
            }
            out.line("server.install(assembly)");
        },
    );
    Some(out)
}

fn write_management(out: &mut Writer, locals: &mut Locals<'_>, application: &str) {
    let model = locals.model;
    let exposed = &model.features.management;
    if exposed.is_empty() {
        return;
    }
    let endpoints = exposed
        .iter()
        .map(|name| format!("Actuator::{}", name.to_upper_camel_case()));
    out.assign("let exposed", &list("&[", endpoints, "]"));
    let arguments = [
        string(application),
        "env!(\"CARGO_PKG_VERSION\")".to_owned(),
        "exposed".to_owned(),
    ];
    out.assign("let management", &call("Management::new", arguments));
    for (purpose, setter) in MANAGEMENT_SETTERS {
        if let Some(dependency) = model.requirement(purpose) {
            let argument = locals.bind(out, dependency);
            out.assign("let management", &call(setter, [argument]));
        }
    }
    if exposed.iter().any(|name| name == "openapi") {
        out.line("let management = management.openapi(include_str!(\"artifacts/openapi.json\"));");
    }
    if exposed.iter().any(|name| name == "modules") {
        super::modules::write(out, model);
    }
    out.line("server.management(management);");
}
