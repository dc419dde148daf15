//! Renders the generated module's root, and what the run time asks of an application.

use super::{
    Surroundings,
    arguments::Locals,
    code::{call, string},
    facilities,
    writer::Writer,
};
use crate::model::{Model, Purpose};

/// Lints that depend on the user's names, types and lint levels rather than on this code.
const ALLOWED: [&str; 3] = [
    "dead_code, deprecated, private_interfaces, unexpected_cfgs",
    "missing_debug_implementations, missing_docs, unreachable_pub, unused_qualifications",
    "clippy::nursery, clippy::pedantic, clippy::restriction, clippy::type_complexity",
];

pub(super) fn module(model: &Model, surroundings: &Surroundings) -> Writer {
    let facade = &surroundings.facade;
    let mut out = Writer::new("mod.rs", "module", "The wiring of the application.");
    let mut lints: Vec<&str> = ALLOWED.iter().flat_map(|group| group.split(", ")).collect();
    lints.extend([
        "clippy::disallowed_names",
        "clippy::let_unit_value",
        "clippy::module_inception",
    ]);
    // rustfmt puts no comma after an attribute's last argument.
    out.attribute(&format!("#![allow(\n    {}\n)]", lints.join(",\n    ")).into());
    let mut modules = vec![
        "application",
        "assembly",
        "components",
        "demand",
        "guard",
        "proof",
        "settings",
        "sources",
    ];
    if model.serves_http() {
        modules.push("http");
    }
    if !model.routes.is_empty() {
        modules.push("routes");
    }
    let submits = facilities::has_tasks(model);
    if submits {
        modules.push("submit");
    }
    if !model.stacks.is_empty() {
        modules.push("stacks");
    }
    modules.sort_unstable();
    for module in modules {
        out.line(format!("mod {module};"));
    }
    out.gap();
    out.line("pub use components::Components;");
    if submits {
        out.line("#[allow(unused_imports)]");
        out.line("pub use submit::Submit;");
    }
    out.gap();
    out.line(
        "/// The application, for tests and for embedding. Start with `Application::builder()`.",
    );
    out.line(format!(
        "pub type Application = {facade}::Application<Components>;"
    ));
    out.gap();
    out.origin(&surroundings.entry, |out| {
        out.line("/// Runs the application as a command, with the process's arguments, environment and signals.");
        out.function("pub fn main", &[], Some("ExitCode"), |out| out.line(format!("{facade}::Command::<Components>::main()")));
    });
    out
}

pub(super) fn application(model: &Model, surroundings: &Surroundings) -> Writer {
    let mut out = Writer::new(
        "application.rs",
        "application",
        "The steps by which the application is built.",
    );
    out.block("impl Wiring for Components {", "}", |out| {
        out.line(format!(
            "type Http = {};",
            if model.serves_http() { "Http" } else { "()" }
        ));
        out.gap();
        out.assign(
            "const NAME: &'static str",
            &string(&surroundings.target.binary).into(),
        );
        out.line("const VERSION: &'static str = env!(\"CARGO_PKG_VERSION\");");
        if model.beans.iter().any(|bean| bean.runner.is_some()) {
            out.line("const RUNNER: bool = true;");
        }
        if model.features.logging {
            out.line("const LOGGING: Option<Logging> = Some(Logging::TRACING);");
        }
        out.line("const SETTINGS: &'static [&'static [Setting]] = super::settings::SCHEMA;");
        out.gap();
        out.function("fn demand", &["&self"], None, |out| {
            out.line("super::demand::mark(self);")
        });
        out.gap();
        out.function(
            "fn bind",
            &["&mut self", "binder: &mut Binder<'_>"],
            None,
            |out| out.line("super::settings::bind(self, binder);"),
        );
        out.gap();
        out.function(
            "async fn construct",
            &["&mut self", "assembly: &mut Assembly"],
            Some("Result<Self::Http, Cause>"),
            |out| {
                let setters = [
                    (Purpose::JobLock, "assembly.job_lock"),
                    (Purpose::TracingLayers, "assembly.tracing_layers"),
                ];
                let given: Vec<_> = setters
                    .into_iter()
                    .filter_map(|(purpose, setter)| Some((model.requirement(purpose)?, setter)))
                    .collect();
                if given.is_empty() && !model.serves_http() {
                    return out.line("super::assembly::construct(self, assembly).await");
                }
                out.line("super::assembly::construct(self, assembly).await?;");
                if !given.is_empty() {
                    out.line("let beans = &*self;");
                }
                let mut locals = Locals::new(model);
                for (dependency, setter) in given {
                    let argument = locals.bind(out, dependency);
                    out.expression(&call(setter, [argument]), ";");
                }
                out.line(if model.serves_http() {
                    "super::http::install(self, assembly)"
                } else {
                    "Ok(())"
                });
            },
        );
    });
    out
}
