//! The format `spice.modules/v1`.

use serde::Serialize;
use spicekit_compiler::diagnostic::Location;
use spicekit_compiler::modules::{Api, Module, Observed};

use super::View;

const SCHEMA: &str = "spice.modules/v1";

#[derive(Serialize)]
pub(super) struct Report<'a> {
    schema: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    focus: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    order: Option<&'a [String]>,
    modules: Vec<ModuleReport<'a>>,
    /// A cycle is an error, so a graph that is printed has none.
    cycles: [(); 0],
    unassigned: &'a [String],
}

#[derive(Serialize)]
struct ModuleReport<'a> {
    id: &'a str,
    package: &'a str,
    binary: Option<&'a str>,
    location: Location,
    docs: &'a str,
    members: &'a [String],
    default_api: &'a str,
    named_interfaces: Vec<InterfaceReport<'a>>,
    allowed_dependencies: Vec<ApiReport<'a>>,
    observed_dependencies: Vec<ObservedReport<'a>>,
}

#[derive(Serialize)]
struct InterfaceReport<'a> {
    name: &'a str,
    path: &'a str,
    location: Location,
}

#[derive(Serialize)]
struct ApiReport<'a> {
    module: &'a str,
    interface: Option<&'a str>,
}

#[derive(Serialize)]
struct ObservedReport<'a> {
    #[serde(flatten)]
    api: ApiReport<'a>,
    edges: Vec<EdgeReport<'a>>,
}

#[derive(Serialize)]
struct EdgeReport<'a> {
    from: &'a str,
    to: &'a str,
    location: Location,
}

pub(super) fn report(view: &View) -> Report<'_> {
    Report {
        schema: SCHEMA,
        focus: view.focus.as_ref().map(|focus| focus.id.as_str()),
        order: view.focus.as_ref().map(|focus| focus.order.as_slice()),
        modules: view.graph.modules.iter().map(module_report).collect(),
        cycles: [],
        unassigned: &view.graph.unassigned,
    }
}

fn module_report(module: &Module) -> ModuleReport<'_> {
    let interfaces = module.interfaces.iter().map(|interface| InterfaceReport {
        name: &interface.name,
        path: &interface.path,
        location: interface.site.locate(),
    });
    ModuleReport {
        id: &module.id,
        package: &module.site.file.package,
        binary: module.binary.as_deref(),
        location: module.site.locate(),
        docs: &module.doc,
        members: &module.members,
        default_api: &module.id,
        named_interfaces: interfaces.collect(),
        allowed_dependencies: module.allowed.iter().map(api_report).collect(),
        observed_dependencies: module.observed.iter().map(observed_report).collect(),
    }
}

fn api_report(api: &Api) -> ApiReport<'_> {
    ApiReport {
        module: &api.module,
        interface: api.interface.as_deref(),
    }
}

fn observed_report(observed: &Observed) -> ObservedReport<'_> {
    let edges = observed.edges.iter().map(|edge| EdgeReport {
        from: &edge.from,
        to: &edge.to,
        location: edge.site.locate(),
    });
    ObservedReport {
        api: api_report(&observed.api),
        edges: edges.collect(),
    }
}
