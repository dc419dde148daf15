//! What the compiler asks of a tool host, and the listing of annotations.

use std::sync::{Arc, Mutex};

use spicekit_compiler::{Request, Service, ToolFailure, ToolHost, ToolRequest};
use spicekit_sdk::tool::{Answer, Compiled, Forms, Usage, protocol::HandlerDescription};

use crate::harness::{findings::headlines, project::Project, tools::ScriptedHost};

struct RecordingHost(Arc<Mutex<Vec<String>>>);

impl RecordingHost {
    fn record(&self, request: &ToolRequest<'_>, what: &str) {
        self.0
            .lock()
            .unwrap()
            .push(format!("{}: {what}", request.application.name));
    }
}

impl ToolHost for RecordingHost {
    fn describe(&self, request: &ToolRequest<'_>) -> Result<Vec<HandlerDescription>, ToolFailure> {
        self.record(request, "describe");
        ScriptedHost.describe(request)
    }

    fn analyze(
        &self,
        request: &ToolRequest<'_>,
        handler: &str,
        usage: &Usage,
    ) -> Result<Answer, ToolFailure> {
        self.record(request, handler);
        ScriptedHost.analyze(request, handler, usage)
    }

    fn compile(
        &self,
        request: &ToolRequest<'_>,
        handler: &str,
        forms: &Forms,
    ) -> Result<Compiled, ToolFailure> {
        self.record(request, handler);
        ScriptedHost.compile(request, handler, forms)
    }
}

/// The packages `shop` and `till`, which both have this header and this source.
fn project(header: &str, source: &str) -> Project {
    Project::new(&format!(
        r#"
--- package shop depends=pages:audit {header}
--- src/orders.rs
{source}
--- package till depends=pages:audit {header}
--- src/orders.rs
{source}
--- package audit registry version=2.1.0
--- src/lib.rs
use spicekit::sdk::*;
pub use spicekit::inert as page;
/// Serves a function.
pub const PAGE: Definition = Definition {{
    targets: &[Target::Function],
    handler: Some(Handler {{ tool: "audit", name: "page" }}),
    ..Definition::DEFAULT
}};
pub use spicekit::inert as broken;
pub const BROKEN: Definition = compute();
pub mod slow {{
    use spicekit::sdk::*;
    pub use spicekit::inert as hang;
    pub const HANG: Definition = Definition {{
        handler: Some(Handler {{ tool: "audit", name: "hang" }}),
        ..super::PAGE
    }};
}}
--- select shop till
"#
    ))
}

/// What the host was asked, and how many diagnostics there are.
fn calls(project: &Project) -> (Vec<String>, usize) {
    let calls = Arc::default();
    let service = Service::with_tools(RecordingHost(Arc::clone(&calls)));
    let graphs = project.graphs(&project.fixture.selections[0]);
    let analysis = service
        .analyze_graphs(&graphs, None, &Request::default())
        .unwrap();
    let calls = calls.lock().unwrap().clone();
    (calls, analysis.diagnostics.len())
}

const PAGE: &str = "#[pages::page]\npub async fn home() {}";

#[test]
fn the_host_is_not_reached_without_a_use_or_for_an_unlisted_tool() {
    let declarative = "#[spicekit::component]\npub struct Books;";
    assert_eq!(calls(&project("tools=audit", declarative)), (vec![], 0));
    assert_eq!(calls(&project("", PAGE)), (vec![], 2));
}

#[test]
fn a_hang_costs_one_call_however_many_uses_and_packages_there_are() {
    let source: String = (0..100)
        .map(|n| format!("#[pages::slow::hang]\nfn f{n}() {{}}\n"))
        .collect();
    let expected = vec!["shop: describe".to_owned(), "shop: hang".to_owned()];
    assert_eq!(calls(&project("tools=audit", &source)), (expected, 2));
}

#[test]
fn a_service_without_a_host_says_so() {
    let project = project("tools=audit", PAGE);
    let graphs = project.graphs(&project.fixture.selections[0]);
    let analysis = Service::default().analyze_graphs(&graphs[..1], None, &Request::default());
    assert_eq!(
        headlines(&analysis.unwrap()),
        [
            "spice.tool.unavailable: the tool `audit` could not be built: this analysis has no tool host"
        ]
    );
}

#[test]
fn annotations_are_listed_with_their_imports_and_uses_in_spite_of_errors() {
    let project = project(
        "tools=audit",
        &format!("{PAGE}\n#[pages::page]\npub struct Misplaced;"),
    );
    let request = Request {
        annotations: true,
        ..Request::default()
    };
    let analysis = project
        .answer(&project.fixture.selections[0], &request)
        .unwrap();
    let errors = ["spice.annotation.misplaced: `pages::page` cannot be written on a struct"; 2];
    assert_eq!(headlines(&analysis), errors);
    let listed = analysis.annotations[0].annotations.iter();
    let lines: Vec<String> = listed
        .filter(|found| found.package == "audit" || !found.uses.is_empty())
        .map(|found| {
            let uses = Vec::from_iter(found.uses.iter().map(|each| each.target.symbol.label()));
            let (import, symbol) = (found.import.as_deref().unwrap(), &found.handler_symbol);
            format!(
                "{import} {} {} {symbol:?} {uses:?}",
                found.version, found.is_tool_listed
            )
        })
        .collect();
    assert_eq!(
        lines,
        [
            r#"pages::slow::hang 2.1.0 true Some("scripted::hang") []"#,
            r#"pages::page 2.1.0 true Some("scripted::page") ["shop::orders::home", "shop::orders::Misplaced"]"#,
            r#"spicekit::application 0.1.0 false None ["shop::main"]"#,
        ]
    );
}

#[test]
fn a_service_follows_the_list_of_tools_when_no_source_changes() {
    let service = Service::with_tools(ScriptedHost);
    let mut on_disk = project("", PAGE);
    for (header, is_refused) in [("", true), ("tools=audit", false), ("", true)] {
        on_disk.fixture = project(header, PAGE).fixture;
        let graphs = on_disk.graphs(&on_disk.fixture.selections[0]);
        let analysis = service.analyze_graphs(&graphs, None, &Request::default());
        assert_eq!(analysis.unwrap().has_errors(), is_refused, "{header:?}");
    }
}
