//! What every stage of one analysis shares: the program, and the diagnostics so far.

use std::{cell::RefCell, sync::Arc};

use rustc_hash::FxHashMap;
use spicekit_source::{
    CrateId, FileId, ItemId, Location, Program, ResolveError, ResolveErrorKind, SourceProblem,
    SourceProblemKind, Type,
    syntax::{ItemKind, Span, TypeSyntax},
};

use crate::{
    codes::Code,
    diagnostic::Diagnostic,
    model::Declaration,
    site::{Site, SourceFile},
    tools::{ToolStates, Tools},
};

pub(crate) const CODES: &[&Code] = &[
    &CARGO,
    &SYNTAX,
    &MODULE,
    &UNREADABLE,
    &LIMIT,
    &UNRESOLVED,
    &UNSUPPORTED_TYPE,
];

const CARGO: Code = Code {
    id: "spice.source.cargo",
    explanation: "Cargo could not describe the workspace. Mend what its message names. Analysis \
        never uses the network, so run `cargo fetch` if sources are missing.",
};
const SYNTAX: Code = Code {
    id: "spice.source.syntax",
    explanation: "A source file is not valid Rust. Function bodies are only checked for balanced \
        delimiters; rustc checks the rest.",
};
const MODULE: Code = Code {
    id: "spice.source.module",
    explanation: "A `mod` declaration has no file, has two, or includes itself. Create the file, \
        remove one of the two, or correct the `#[path]`.",
};
const UNREADABLE: Code = Code {
    id: "spice.source.unreadable",
    explanation: "A source file cannot be read as UTF-8 text. Check its permissions and encoding.",
};
const LIMIT: Code = Code {
    id: "spice.source.limit",
    explanation: "A file is too large, or nests or expands too deeply, for analysis. The message \
        gives the limit. Split the file or simplify the type.",
};
const UNRESOLVED: Code = Code {
    id: "spice.source.unresolved",
    explanation: "A name in an annotated signature does not lead to a type or trait. Import it or \
        correct it. A name that only a procedural macro or a build script defines cannot be seen: \
        wrap it in a struct of your own.",
};
const UNSUPPORTED_TYPE: Code = Code {
    id: "spice.source.unsupported-type",
    explanation: "Beans are matched by their exact type, and generated code writes that type out. \
        `impl Trait`, `_` and type macros hide it. Name the type, or use `Arc<dyn Trait>`.",
};

pub(crate) struct Context<'a> {
    pub(crate) program: &'a Program,
    pub(crate) tools: &'a Tools<'a>,
    pub(crate) tool_states: ToolStates,
    files: RefCell<FxHashMap<FileId, Arc<SourceFile>>>,
    diagnostics: RefCell<Vec<Diagnostic>>,
    errors: std::cell::Cell<usize>,
}

impl<'a> Context<'a> {
    pub(crate) fn new(program: &'a Program, tools: &'a Tools<'a>) -> Self {
        Self {
            program,
            tools,
            tool_states: ToolStates::default(),
            files: RefCell::default(),
            diagnostics: RefCell::default(),
            errors: 0.into(),
        }
    }

    pub(crate) fn report(&self, diagnostic: Diagnostic) {
        self.errors
            .set(self.errors.get() + usize::from(diagnostic.is_error()));
        self.diagnostics.borrow_mut().push(diagnostic);
    }

    /// Reports a fault and gives up on the thing at hand.
    pub(crate) fn reject<T>(&self, diagnostic: Diagnostic) -> Option<T> {
        self.report(diagnostic);
        None
    }

    /// Runs a stage, and withholds its result if it reported an error.
    pub(crate) fn stage<T>(&self, stage: impl FnOnce() -> T) -> Option<T> {
        let before = self.errors.get();
        let result = stage();
        (self.errors.get() == before).then_some(result)
    }

    pub(crate) fn finish(self) -> (Vec<Diagnostic>, Vec<Arc<SourceFile>>) {
        (
            self.diagnostics.into_inner(),
            self.files.into_inner().into_values().collect(),
        )
    }

    /// The site of a location in one of this crate's files.
    pub(crate) fn site_in(&self, krate: CrateId, location: Location) -> Site {
        let mut files = self.files.borrow_mut();
        let file = files.entry(location.file).or_insert_with(|| {
            let package = &self.program.graph().get(krate).package;
            let (path, text) = (
                self.program.path(location.file),
                self.program.text(location.file),
            );
            Arc::new(SourceFile::new(path, package, text))
        });
        Site {
            file: Arc::clone(file),
            span: location.span,
        }
    }

    /// The site of a location whose crate is not known.
    pub(crate) fn site_at(&self, location: Location) -> Site {
        let graph = self.program.graph();
        let path = self.program.path(location.file);
        let owner = graph
            .ids()
            .max_by_key(|&id| {
                let directory = &graph.get(id).package.directory;
                path.starts_with(directory)
                    .then(|| directory.as_os_str().len())
            })
            .expect("a file belongs to a crate");
        self.site_in(owner, location)
    }

    /// A range of the file that holds an item.
    pub(crate) fn site(&self, item: ItemId, span: Span) -> Site {
        self.site_in(
            self.crate_of(item),
            Location {
                file: self.program.file_of(item),
                span,
            },
        )
    }

    /// Where an item's name is written. For an impl block, that is its type.
    pub(crate) fn name_site(&self, id: ItemId) -> Site {
        let item = self.program.item(id);
        let span = match &item.kind {
            ItemKind::Impl(block) => block.self_type.span,
            ItemKind::MacroCall { path, .. } => path.span,
            _ => item.name.span,
        };
        self.site(id, span)
    }

    pub(crate) fn declaration(&self, item: ItemId) -> Declaration {
        Declaration {
            symbol: self.program.symbol(item),
            site: self.name_site(item),
            docs: self.program.item(item).docs.clone(),
        }
    }

    pub(crate) fn crate_of(&self, item: ItemId) -> CrateId {
        self.program.module(self.program.module_of(item)).krate
    }

    /// The facade crate, and the name under which `from` depends on it.
    pub(crate) fn facade(&self, from: CrateId) -> Option<(CrateId, &'a str)> {
        let graph = self.program.graph();
        graph.get(from).dependencies.iter().find_map(|dependency| {
            let package = &graph.get(dependency.id).package;
            (package.framework && package.name == "spicekit")
                .then_some((dependency.id, dependency.name.as_str()))
        })
    }

    /// Resolves a type in an item's signature, and reports it if that fails.
    pub(crate) fn resolve(&self, item: ItemId, ty: &TypeSyntax) -> Option<Type> {
        self.resolved(self.program.resolve_type(item, ty))
    }

    pub(crate) fn resolved<T>(&self, outcome: Result<T, ResolveError>) -> Option<T> {
        let error = match outcome {
            Ok(value) => return Some(value),
            Err(error) => error,
        };
        let code = match error.kind {
            ResolveErrorKind::Limit => &LIMIT,
            ResolveErrorKind::Unsupported => &UNSUPPORTED_TYPE,
            _ => &UNRESOLVED,
        };
        let mut diagnostic = code.error(&self.site_at(error.location), error.message);
        diagnostic.help.extend(error.help);
        self.reject(diagnostic)
    }

    pub(crate) fn report_source_problems(&self, problems: Vec<SourceProblem>) {
        for problem in problems {
            let code = match problem.kind {
                SourceProblemKind::Syntax => &SYNTAX,
                SourceProblemKind::Unreadable => &UNREADABLE,
                SourceProblemKind::Limit => &LIMIT,
                _ => &MODULE,
            };
            let mut diagnostic = code.error(&self.site_at(problem.location), problem.message);
            diagnostic.help.extend(problem.help);
            self.report(diagnostic);
        }
    }
}
