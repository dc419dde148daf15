//! The one entry point to analysis, for the command line and for editors alike.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use spicekit_source::{
    Cancellation, Cancelled, CargoError, CrateGraph, ModuleId, Overlays, Program, Selection,
    Summaries, Workspace, Workspaces,
};

use crate::{
    annotations::{self, Annotations, listing::AnnotationListing},
    catalog,
    context::Context,
    diagnostic::Diagnostic,
    graph,
    kept_programs::KeptPrograms,
    membership::{self, Members},
    model::{Declaration, Model},
    modules, openapi,
    plan::{self, Plan},
    stacks,
    target::{self, Target},
    tools::{ToolHost, Tools},
};

/// Analyses workspaces. It keeps what it has read, so a second analysis is faster.
///
/// It prints nothing, runs no application code, and writes only caches, under the target folder.
/// Without a [`ToolHost`], an annotation that needs a tool is an error.
#[derive(Default)]
pub struct Service {
    summaries: Summaries,
    workspaces: Workspaces,
    programs: KeptPrograms,
    tool_host: Option<Box<dyn ToolHost>>,
    leaves_memory: bool,
}

/// What to analyse.
#[derive(Default, Clone)]
pub struct Request {
    /// The packages, binaries and features.
    pub selection: Selection,
    /// Texts that stand in for files on disk.
    pub overlays: Overlays,
    /// Ends the analysis early.
    pub cancellation: Cancellation,
    /// Whether to render the generated files too.
    pub plan: bool,
    /// Whether to list the annotations that each package can use.
    pub annotations: bool,
}

/// What analysis found.
#[derive(Debug, Default)]
pub struct Analysis {
    /// The workspace's folder.
    pub workspace_root: PathBuf,
    /// Cargo's target folder.
    pub target_directory: PathBuf,
    /// Every finding, by position.
    pub diagnostics: Vec<Diagnostic>,
    /// The same findings, by the folder of each package whose analysis made them. They can lie in
    /// its dependencies.
    pub diagnostics_by_member: BTreeMap<PathBuf, Vec<Diagnostic>>,
    /// The text of each file that a diagnostic can point into.
    pub texts: BTreeMap<PathBuf, Arc<str>>,
    /// The applications that have no error.
    pub applications: Vec<Application>,
    /// The packages that have no error and no application.
    pub libraries: Vec<String>,
    /// What each of those is made of, as far as that can be told without an application.
    pub library_models: BTreeMap<String, Arc<Model>>,
    /// The selected packages that do not use Spicekit.
    pub skipped: Vec<String>,
    /// The annotations of each package, with errors or not, if they were asked for.
    pub annotations: Vec<AnnotationListing>,
    /// Programs that are of no more use. Freeing one takes time, which the caller can choose.
    retired: Vec<Program>,
}

/// An application that has no error.
#[derive(Debug)]
pub struct Application {
    /// Its package.
    pub package: String,
    /// The package's folder.
    pub package_directory: PathBuf,
    /// Its binary.
    pub binary: String,
    /// Whether the package names that binary as its `default-run`.
    pub is_default_run: bool,
    /// Its `main` function.
    pub entry: Declaration,
    /// The generated folder, relative to the package, with `/`.
    pub generated_directory: String,
    /// That of the package's library, if it holds another binary's wiring.
    pub library_directory: Option<String>,
    /// What it is made of.
    pub model: Arc<Model>,
    /// Its generated files, if they were asked for.
    pub plan: Option<Plan>,
}

impl Analysis {
    /// Whether any diagnostic is an error.
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

impl Service {
    /// A service that runs annotation tools through this host.
    pub fn with_tools(host: impl ToolHost + 'static) -> Self {
        Self {
            tool_host: Some(Box::new(host)),
            ..Self::default()
        }
    }

    /// Never frees what the service has read and built. For a process that ends soon, that is faster.
    pub fn leave_memory_to_exit(&mut self) {
        self.leaves_memory = true;
        std::mem::forget(self.summaries.clone());
    }

    /// Analyses the selected packages. Faults in the source are diagnostics, not an `Err`.
    pub fn analyze(&self, request: &Request) -> Result<Analysis, CargoError> {
        let workspace = self.workspace(request)?;
        let analysis = self.analyze_members(
            &workspace.members,
            &self.tools(&workspace.root, &workspace.target_directory, request),
            Some(workspace.cache_directory()),
            request,
        );
        Ok(Analysis {
            workspace_root: workspace.root,
            target_directory: workspace.target_directory,
            skipped: workspace.skipped,
            ..analysis.map_err(|Cancelled| CargoError::Cancelled)?
        })
    }

    /// Analyses packages that are described already, without asking Cargo.
    #[doc(hidden)]
    pub fn analyze_graphs(
        &self,
        graphs: &[Arc<CrateGraph>],
        cache: Option<PathBuf>,
        request: &Request,
    ) -> Result<Analysis, Cancelled> {
        let tools = self.tools(Path::new(""), Path::new(""), request);
        self.analyze_members(graphs, &tools, cache, request)
    }

    pub(crate) fn workspace(&self, request: &Request) -> Result<Workspace, CargoError> {
        self.workspaces
            .load(&request.selection, &request.cancellation)
    }

    pub(crate) fn program(
        &self,
        graph: &Arc<CrateGraph>,
        cache: Option<&Path>,
        request: &Request,
    ) -> Result<Program, Cancelled> {
        Program::load(
            Arc::clone(graph),
            &request.overlays,
            &self.summaries,
            cache,
            &request.cancellation,
        )
    }

    pub(crate) fn tools<'a>(
        &'a self,
        workspace_root: &'a Path,
        target_directory: &'a Path,
        request: &'a Request,
    ) -> Tools<'a> {
        Tools {
            host: self.tool_host.as_deref(),
            workspace_root,
            target_directory,
            cancellation: &request.cancellation,
            failures: Default::default(),
        }
    }

    fn analyze_members(
        &self,
        graphs: &[Arc<CrateGraph>],
        tools: &Tools<'_>,
        cache: Option<PathBuf>,
        request: &Request,
    ) -> Result<Analysis, Cancelled> {
        let mut analysis = Analysis::default();
        self.programs.retain(graphs);
        for (index, graph) in graphs.iter().enumerate() {
            let cache = cache.as_deref();
            let program = match self.programs.revised(graph, &request.overlays, cache) {
                Some(program) => program,
                None => self.program(graph, cache, request)?,
            };
            let context = Context::new(&program, tools);
            let analysed = context.stage(|| analyze_package(&context, request));
            if request.annotations {
                analysis
                    .annotations
                    .push(annotations::listing::list(&context));
            }
            match analysed.flatten() {
                Some(Analysed::Library(model)) => {
                    let name = &graph.package().name;
                    analysis.libraries.push(name.clone());
                    analysis.library_models.insert(name.clone(), model);
                }
                Some(Analysed::Applications(found)) => analysis.applications.extend(found),
                None => {}
            }
            let (mut diagnostics, files) = context.finish();
            diagnostics.sort();
            diagnostics.dedup();
            analysis.diagnostics.extend_from_slice(&diagnostics);
            let directory = graph.package().directory.clone();
            analysis
                .diagnostics_by_member
                .insert(directory, diagnostics);
            analysis.texts.extend(
                files
                    .iter()
                    .map(|file| (file.path.clone(), Arc::clone(&file.text))),
            );
            program.save_cache();
            match self.leaves_memory {
                false => analysis.retired.extend(self.programs.keep(program)),
                true if index + 1 == graphs.len() => std::mem::forget(program),
                // The memory of an earlier program serves the next.
                true => drop(program),
            }
            // Cancellation cuts the stages short, so nothing found after it can be trusted.
            request.cancellation.check()?;
        }
        if self.leaves_memory {
            let models = analysis
                .applications
                .iter()
                .map(|application| &application.model);
            models.cloned().for_each(std::mem::forget);
        }
        // A library is read once for each package that reaches it.
        analysis.diagnostics.sort();
        analysis.diagnostics.dedup();
        Ok(analysis)
    }
}

enum Analysed {
    Applications(Vec<Application>),
    Library(Arc<Model>),
}

/// Runs the stages, and stops at the first that reports an error.
fn analyze_package(context: &Context<'_>, request: &Request) -> Option<Analysed> {
    let graph = context.program.graph();
    let proceed = || request.cancellation.check().ok();
    let program = context.program;
    context.stage(|| context.report_source_problems(program.problems()))?;
    let crates = || graph.binaries().iter().copied().chain(graph.library());
    let modules = membership::own_modules(program, crates());
    let annotations = context.stage(|| annotations::collect(context, &modules, &[]))?;
    let targets = context.stage(|| target::find(context, &annotations))?;
    let mut stacks = stacks::Stacks::default();
    // Many faults of a Stack leave its beans known, so one pass shows the faults of both.
    let sound_stacks = context.stage(|| stacks = stacks::compile(context, &annotations));
    stacks.are_whole.then_some(())?;
    let check = |annotations: &Annotations, modules: &[ModuleId], target: Option<&Target>| {
        proceed()?;
        let stacks = context.stage(|| stacks.select(context, annotations, modules, target))?;
        let members = context.stage(|| Members::gather(context, annotations, modules, &stacks))?;
        let roots = target.map_or_else(|| crates().collect(), |target| vec![target.binary]);
        let planned = target.filter(|_| request.plan);
        let planned =
            planned.map(|target| (target, plan::PendingDigests::start(program, &members)));
        // Wiring does not rest on boundaries, so one pass shows the faults of both.
        let boundaries = context.stage(|| modules::check(context, &members, roots));
        let mut model = context.stage(|| catalog::build(context, &members, target))?;
        context.stage(|| stacks::handles::add(context, &mut model, &stacks, target))?;
        proceed()?;
        context.stage(|| graph::link(context, &mut model, &members, target))?;
        let keeps_boundaries = boundaries.is_some();
        model.modules = boundaries.unwrap_or_default();
        let api = context.stage(|| openapi::read(context, &members, &model, request.plan))?;
        sound_stacks.filter(|()| keeps_boundaries)?;
        let plan = planned.map(|(target, digests)| {
            let plan = plan::render(&model, &graph.package().name, &target.facade.1, || {
                plan::Surroundings::gather(context, digests, target)
            });
            api.add_document(plan, graph.package(), target)
        });
        Some((model, plan))
    };
    if targets.is_empty() {
        let library = check(&annotations, &modules, None);
        // The author of a package has no application to install it in, so each is checked alone.
        for package in membership::defined_packages(program) {
            let modules = membership::modules_under(program, package);
            if let Some(annotations) =
                context.stage(|| annotations::collect(context, &modules, &[]))
                && let Some((model, _)) = check(&annotations, &modules, None)
            {
                stacks::handles::declared::check_package(context, &model, package);
            }
        }
        annotations::descriptor::check_declared(context);
        return Some(Analysed::Library(Arc::new(library?.0)));
    }
    let applications = targets.iter().filter_map(|target| {
        let (model, plan) = check(&annotations, &target.modules, Some(target))?;
        let (package, binary) = (
            graph.package(),
            graph.get(target.binary).target_name.clone(),
        );
        Some(Application {
            package: package.name.clone(),
            package_directory: package.directory.clone(),
            is_default_run: package.default_run.as_ref() == Some(&binary),
            binary,
            entry: target.entry.clone(),
            generated_directory: target.directory.clone(),
            library_directory: target.library_directory.clone(),
            plan,
            model: Arc::new(model),
        })
    });
    Some(Analysed::Applications(applications.collect()))
}
