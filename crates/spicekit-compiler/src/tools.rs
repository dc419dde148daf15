//! Asks tools, through a [`ToolHost`] that the caller supplies, and turns failures into diagnostics.
//!
//! A tool is looked up and described when its first handler is needed, so an analysis without one
//! never reaches the host. After a failure, other than one handler's error, the tool is not asked
//! again in that analysis, and each package reports the failure once.

use std::{cell::RefCell, path::Path, sync::Arc};

use rustc_hash::{FxHashMap, FxHashSet};
use spicekit_sdk::{
    HandlerId,
    tool::{
        self, Answer, Compiled, Forms, Usage,
        protocol::{HandlerDescription, HandlerKind},
    },
};
use spicekit_source::{Cancellation, Origin, Package};

use crate::{codes::Code, context::Context, diagnostic::Diagnostic, phrases, site::Site};

pub(crate) const CODES: &[&Code] = &[&UNLISTED, &UNAVAILABLE, &HANDLER, &FAILED, &FINDING];

const UNLISTED: Code = Code {
    id: "spice.tool.unlisted",
    explanation: "The annotation or package needs a tool, which is a program that runs during \
        analysis with your permissions. Only the tools that the selected package lists under \
        `[package.metadata.spice] tools` are built and run. List it if you trust it.",
};
const UNAVAILABLE: Code = Code {
    id: "spice.tool.unavailable",
    explanation: "A tool is the binary of a package that has a library too and is among the \
        normal dependencies, directly or not, so that the lock file pins it. No such package was \
        found, or Cargo could not build its binary.",
};
const HANDLER: Code = Code {
    id: "spice.tool.handler",
    explanation: "A descriptor or a manifest names a handler that its tool does not have. The two \
        may be of different versions, or the name is misspelt.",
};
pub(crate) const FAILED: Code = Code {
    id: "spice.tool.failed",
    explanation: "A tool crashed, passed a limit on time or output, or gave an answer that the \
        protocol does not allow. The fault is the tool's. The call is not repeated, and the next \
        analysis starts the tool afresh if it had to be ended.",
};
const FINDING: Code = Code {
    id: "spice.tool.finding",
    explanation: "The handler of an annotation, or of a package's forms, objects to this use. The \
        message is its own, and the annotation's or the package's documentation has its rules.",
};

/// Builds and runs tools. Each method returns promptly once the request is cancelled.
pub trait ToolHost: Send + Sync {
    /// Makes a tool ready, as its source is now, and lists its handlers. For each package of an
    /// analysis, this comes before the tool's calls.
    fn describe(&self, tool: &ToolRequest<'_>) -> Result<Vec<HandlerDescription>, ToolFailure>;

    /// Calls the handler of an annotation.
    fn analyze(
        &self,
        tool: &ToolRequest<'_>,
        handler: &str,
        usage: &Usage,
    ) -> Result<Answer, ToolFailure>;

    /// Calls the compile handler of a package.
    fn compile(
        &self,
        tool: &ToolRequest<'_>,
        handler: &str,
        forms: &Forms,
    ) -> Result<Compiled, ToolFailure>;
}

/// Which tool is wanted, and for whom.
#[derive(Debug, Clone, Copy)]
pub struct ToolRequest<'a> {
    /// The workspace's folder.
    pub workspace_root: &'a Path,
    /// Cargo's target folder.
    pub target_directory: &'a Path,
    /// The selected package, which lists the tool.
    pub application: &'a Package,
    /// The enabled features of that package.
    pub features: &'a [String],
    /// The folders of the path packages among its dependencies.
    pub path_packages: &'a [&'a Path],
    /// The tool's package.
    pub tool: &'a Package,
    /// Ends the work early.
    pub cancellation: &'a Cancellation,
}

/// Why a tool gave no answer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ToolFailure {
    /// What went wrong.
    pub kind: ToolFailureKind,
    /// The cause, as a clause such as "it did not answer within 10s".
    pub cause: String,
    /// The end of what the tool, or Cargo, wrote to standard error.
    pub output: String,
}

/// The kinds of [`ToolFailure`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToolFailureKind {
    /// The request was cancelled.
    Cancelled,
    /// The tool could not be built.
    Build,
    /// The tool crashed, passed a limit or broke the protocol, and was ended.
    Process,
    /// One handler failed. The tool can take further calls.
    Handler,
}

impl ToolFailure {
    /// A failure with no output.
    pub fn new(kind: ToolFailureKind, cause: impl Into<String>) -> Self {
        Self {
            kind,
            cause: cause.into(),
            output: String::new(),
        }
    }
}

/// The tools of one analysis.
pub(crate) struct Tools<'a> {
    pub(crate) host: Option<&'a dyn ToolHost>,
    pub(crate) workspace_root: &'a Path,
    pub(crate) target_directory: &'a Path,
    pub(crate) cancellation: &'a Cancellation,
    /// By the id of the tool's package.
    pub(crate) failures: RefCell<FxHashMap<String, ToolFailure>>,
}

type DescribedTool = (Arc<Package>, Vec<HandlerDescription>);

/// What one package has learnt of its tools, by their names.
#[derive(Default)]
pub(crate) struct ToolStates {
    ready: RefCell<FxHashMap<String, DescribedTool>>,
    given_up: RefCell<FxHashSet<String>>,
}

impl ToolStates {
    /// The function behind a handler, if its tool has been asked.
    pub(crate) fn symbol(&self, handler: &HandlerId) -> Option<String> {
        let ready = self.ready.borrow();
        let mut handlers = ready.get(&handler.tool)?.1.iter();
        Some(
            handlers
                .find(|known| known.name == handler.name)?
                .symbol
                .clone(),
        )
    }
}

/// Whether a package allows a tool to run.
pub(crate) fn is_listed(package: &Package, tool: &str) -> bool {
    let listed = package.metadata["tools"].as_array();
    listed.is_some_and(|names| names.iter().any(|name| name == tool))
}

impl Context<'_> {
    /// Runs a package's compile handler on its forms. Faults are reported at `site`.
    pub(crate) fn compile_forms(
        &self,
        handler: &HandlerId,
        site: &Site,
        package: &str,
        forms: serde_json::Value,
    ) -> Option<serde_json::Value> {
        let forms = Forms::new(package, forms);
        let compiled = self.ask_tool(handler, HandlerKind::Forms, site, |host, request| {
            host.compile(request, &handler.name, &forms)
        })?;
        self.report_findings(handler, compiled.diagnostics, |_| site.clone())?;
        Some(compiled.result)
    }

    /// Reports a handler's diagnostics, and gives `None` if any is an error.
    pub(crate) fn report_findings(
        &self,
        handler: &HandlerId,
        findings: Vec<tool::Diagnostic>,
        place: impl Fn(&tool::Diagnostic) -> Site,
    ) -> Option<()> {
        self.stage(|| {
            for finding in findings {
                let site = place(&finding);
                let mut diagnostic = match finding.severity {
                    tool::Severity::Error => FINDING.error(&site, finding.message),
                    _ => FINDING.warning(&site, finding.message),
                };
                diagnostic.help.extend(finding.help);
                self.report(diagnostic.note(format!("this comes from {}", phrase(handler))));
            }
        })
    }

    /// Makes one call. Without an answer, the package has an error or the analysis is cancelled.
    pub(crate) fn ask_tool<T>(
        &self,
        handler: &HandlerId,
        kind: HandlerKind,
        site: &Site,
        call: impl FnOnce(&dyn ToolHost, &ToolRequest<'_>) -> Result<T, ToolFailure>,
    ) -> Option<T> {
        if self.tool_states.given_up.borrow().contains(&handler.tool) {
            return None;
        }
        let give_up = |diagnostic| {
            self.tool_states
                .given_up
                .borrow_mut()
                .insert(handler.tool.clone());
            self.reject(diagnostic)
        };
        let mut ready = self.tool_states.ready.borrow_mut();
        let package = match ready.get(&handler.tool) {
            Some((package, _)) => Arc::clone(package),
            None => match self.find_tool(&handler.tool, site) {
                Ok(package) => package,
                Err(diagnostic) => return give_up(*diagnostic),
            },
        };
        let fail = |failure: ToolFailure| match failure.kind {
            ToolFailureKind::Cancelled if self.tools.cancellation.is_cancelled() => None,
            ToolFailureKind::Handler => self.reject(explain(&failure, handler, site)),
            _ => {
                let diagnostic = explain(&failure, handler, site);
                self.tools
                    .failures
                    .borrow_mut()
                    .insert(package.id.clone(), failure);
                give_up(diagnostic)
            }
        };
        let Some(host) = self.tools.host else {
            return fail(ToolFailure::new(
                ToolFailureKind::Build,
                "this analysis has no tool host",
            ));
        };
        let earlier = self.tools.failures.borrow().get(&package.id).cloned();
        if let Some(failure) = earlier {
            return fail(failure);
        }
        let graph = self.program.graph();
        let packages = graph.ids().map(|id| &graph.get(id).package);
        let local = packages.filter(|package| package.origin == Origin::Path);
        let request = ToolRequest {
            workspace_root: self.tools.workspace_root,
            target_directory: self.tools.target_directory,
            application: graph.package(),
            features: &graph.selected_features(),
            path_packages: &Vec::from_iter(local.map(|package| package.directory.as_path())),
            tool: &package,
            cancellation: self.tools.cancellation,
        };
        if !ready.contains_key(&handler.tool) {
            match host.describe(&request) {
                Ok(handlers) => {
                    ready.insert(handler.tool.clone(), (Arc::clone(&package), handlers))
                }
                Err(failure) => return fail(failure),
            };
        }
        let handlers = ready[&handler.tool].1.iter();
        let fitting = handlers.filter(|known| known.kind == kind);
        let names: Vec<&str> = fitting.map(|known| known.name.as_str()).collect();
        if !names.contains(&handler.name.as_str()) {
            return self.reject(no_handler(handler, kind, &names, site));
        }
        call(host, &request).map_or_else(fail, Some)
    }

    fn find_tool(&self, name: &str, site: &Site) -> Result<Arc<Package>, Box<Diagnostic>> {
        let graph = self.program.graph();
        let application = graph.package();
        if !is_listed(application, name) {
            return Err(unlisted(application, name, site).into());
        }
        let mut found: Vec<&Arc<Package>> = graph.ids().map(|id| &graph.get(id).package).collect();
        found.retain(|package| package.name == name);
        found.sort();
        found.dedup();
        let (problem, help) = match found[..] {
            [package] if package != application => return Ok(Arc::clone(package)),
            [_] => (
                "is the package that it would analyse".to_owned(),
                "move the tool to a package of its own, and depend on that".to_owned(),
            ),
            [] => (
                format!("is not a dependency of `{}`", application.name),
                format!(
                    "add `{name}` under `[dependencies]`; Cargo ignores it there unless it has a library"
                ),
            ),
            _ => (
                format!(
                    "is among the dependencies as {}",
                    phrases::list(found.iter().map(|package| &package.version), "and")
                ),
                format!(
                    "keep one of them; `cargo tree --invert {name}@VERSION` shows what needs each"
                ),
            ),
        };
        Err(UNAVAILABLE
            .error(site, format!("the tool `{name}` {problem}"))
            .help(help)
            .into())
    }
}

pub(crate) fn phrase(handler: &HandlerId) -> String {
    format!(
        "the handler `{}` of the tool `{}`",
        handler.name, handler.tool
    )
}

pub(crate) fn blame(handler: &HandlerId) -> String {
    format!(
        "mend or update `{}`, or report this to its authors",
        handler.tool
    )
}

fn unlisted(application: &Package, name: &str, site: &Site) -> Diagnostic {
    let written = &application.metadata["tools"];
    let listed = written
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|name| name.as_str());
    let names: Vec<String> = listed
        .chain([name])
        .map(|name| format!("{name:?}"))
        .collect();
    let message = format!(
        "this needs the tool `{name}`, which `{}` does not list",
        application.name
    );
    let mut diagnostic = UNLISTED
        .error(site, message)
        .note("a tool is a program that runs during analysis, with your permissions");
    if !written.is_null() && !written.is_array() {
        diagnostic = diagnostic.note("`tools` is set, but not to an array");
    }
    diagnostic.help(format!(
        "to allow it, write `tools = [{}]` under `[package.metadata.spice]` in the Cargo.toml of `{}`",
        names.join(", "),
        application.name
    ))
}

fn no_handler(handler: &HandlerId, kind: HandlerKind, names: &[&str], site: &Site) -> Diagnostic {
    let purpose = match kind {
        HandlerKind::Annotation => "annotations",
        HandlerKind::Forms => "forms",
    };
    let message = format!(
        "the tool `{}` has no handler `{}` for {purpose}",
        handler.tool, handler.name
    );
    let diagnostic = HANDLER.error(site, message).help(blame(handler));
    match names {
        [] => diagnostic,
        _ => diagnostic.note(format!("it has {}", phrases::quoted_list(names, "and"))),
    }
}

fn explain(failure: &ToolFailure, handler: &HandlerId, site: &Site) -> Diagnostic {
    let (tool, cause) = (&handler.tool, &failure.cause);
    let mut diagnostic = match failure.kind {
        ToolFailureKind::Build => UNAVAILABLE
            .error(site, format!("the tool `{tool}` could not be built: {cause}"))
            .help(format!("`cargo build --package {tool} --bins` builds it by hand, and fetches what is missing")),
        ToolFailureKind::Handler => {
            FAILED.error(site, format!("{} failed: {cause}", phrase(handler))).help(blame(handler))
        }
        _ => FAILED
            .error(site, format!("the tool `{tool}` failed: {cause}"))
            .note("it was ended, so its other uses are not checked")
            .help(blame(handler)),
    };
    if !failure.output.is_empty() {
        diagnostic = diagnostic.note(format!("the output ends with:\n{}", failure.output));
    }
    diagnostic
}
