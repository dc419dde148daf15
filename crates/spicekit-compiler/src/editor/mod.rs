//! Answers to an editor's questions: completion, hover, signatures and navigation.
//!
//! A question comes in the middle of an edit, so nothing here needs the source to be valid. The
//! tokens before the cursor say what is being written (`cursor`). That attribute or macro call is
//! then blanked, and brackets that do not match are closed (`mending`), which keeps every offset.
//! The program is loaded from the mended text, and the usual stages run with their findings ignored
//! (`wiring`). So an answer is always of the current text, and nothing is kept between questions.

mod answer;
mod arguments;
mod attributes;
mod cursor;
mod forms;
mod imports;
mod keys;
mod mending;
mod values;
mod wiring;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

pub use answer::{Answer, Completion, CompletionKind, Place, Query, QueryKind, TextEdit};
use cursor::Cursor;
use spicekit_source::{CrateGraph, ModuleId, Program, SourceProblemKind};

use crate::{Cancelled, CargoError, Request, Service, context::Context, site::Site, tools::Tools};

/// The real text of each file that the program has in mended form.
type Originals = BTreeMap<PathBuf, Arc<str>>;

/// A query, and the program of one package to answer it from.
struct Question<'a> {
    context: &'a Context<'a>,
    query: &'a Query,
    originals: &'a Originals,
}

impl Service {
    /// Answers a question about a position, also in source that has errors or does not parse.
    ///
    /// An offset that is past the end, or inside a character, gets [`Answer::Nothing`].
    pub fn query(&self, request: &Request, query: &Query) -> Result<Answer, CargoError> {
        let workspace = self.workspace(request)?;
        let tools = self.tools(&workspace.root, &workspace.target_directory, request);
        let cache = workspace.cache_directory();
        self.query_members(&workspace.members, &tools, Some(&cache), request, query)
            .map_err(|Cancelled| CargoError::Cancelled)
    }

    /// Answers for packages that are described already, without asking Cargo.
    #[doc(hidden)]
    pub fn query_graphs(
        &self,
        graphs: &[Arc<CrateGraph>],
        request: &Request,
        query: &Query,
    ) -> Result<Answer, Cancelled> {
        let tools = self.tools(Path::new(""), Path::new(""), request);
        self.query_members(graphs, &tools, None, request, query)
    }

    fn query_members(
        &self,
        graphs: &[Arc<CrateGraph>],
        tools: &Tools<'_>,
        cache: Option<&Path>,
        request: &Request,
        query: &Query,
    ) -> Result<Answer, Cancelled> {
        let is_settings = keys::is_settings_file(&query.path);
        let is_rust = query.path.extension().is_some_and(|ending| ending == "rs");
        let text = (is_settings || is_rust).then(|| request.overlays.read(&query.path).ok());
        let Some(text) = text
            .flatten()
            .filter(|text| text.is_char_boundary(query.offset))
        else {
            return Ok(Answer::Nothing);
        };
        let (mut request, mut originals) = (request.clone(), Originals::new());
        let cursor = is_rust.then(|| Cursor::at(&text, query.offset)).flatten();
        if is_rust {
            let Some(cursor) = cursor
                .as_ref()
                .filter(|cursor| may_answer(cursor, query.kind))
            else {
                return Ok(Answer::Nothing);
            };
            // A provider's consumers can be asked for on its annotation, which then has to stay.
            let unfinished = cursor
                .call()
                .filter(|_| query.kind != QueryKind::References);
            let unfinished = unfinished.map(|call| cursor.extent(&call));
            let mended = mending::mend(&text, unfinished);
            stand_in(&mut request, &mut originals, &query.path, &text, mended);
        }

        let mut places = Vec::new();
        for graph in concerned(graphs, &query.path, is_settings) {
            let program = self.load_mended(graph, cache, &mut request, &mut originals)?;
            let question = Question {
                context: &Context::new(&program, tools),
                query,
                originals: &originals,
            };
            let answer = match &cursor {
                Some(cursor) => question.about_source(cursor),
                None => keys::answer(&question, &text),
            };
            request.cancellation.check()?;
            program.save_cache();
            match answer {
                // A library's bean may have consumers in several applications.
                Some(Answer::Places(found)) => places.extend(found),
                Some(Answer::Completions(none)) if none.is_empty() => {}
                Some(answer) => return Ok(answer),
                None => {}
            }
        }
        places.sort_by(|a, b| (&a.path, a.range.start).cmp(&(&b.path, b.range.start)));
        places.dedup_by(|a, b| a.path == b.path && a.range == b.range);
        Ok(match places.is_empty() {
            true => Answer::Nothing,
            false => Answer::Places(places),
        })
    }

    /// Loads a program, again and again while that shows further files to mend.
    fn load_mended(
        &self,
        graph: &Arc<CrateGraph>,
        cache: Option<&Path>,
        request: &mut Request,
        originals: &mut Originals,
    ) -> Result<Program, Cancelled> {
        loop {
            let program = self.program(graph, cache, request)?;
            let before = originals.len();
            for problem in program.problems() {
                let file = problem.location.file;
                let path = program.path(file);
                if problem.kind == SourceProblemKind::Syntax && !originals.contains_key(path) {
                    let text = program.text(file);
                    stand_in(request, originals, path, &text, mending::mend(&text, None));
                }
            }
            if originals.len() == before {
                return Ok(program);
            }
        }
    }
}

/// Whether it is worth loading a program. Most keystrokes are in code that is none of Spicekit's.
fn may_answer(cursor: &Cursor<'_>, kind: QueryKind) -> bool {
    match kind {
        QueryKind::Completion | QueryKind::Signature => cursor.call().is_some(),
        _ => true,
    }
}

fn stand_in(
    request: &mut Request,
    originals: &mut Originals,
    path: &Path,
    text: &Arc<str>,
    mended: String,
) {
    // Past the overlays' limits the file stays as it is, and only the answer is poorer.
    if *mended != **text && request.overlays.insert(path.to_owned(), mended).is_ok() {
        originals.insert(path.to_owned(), Arc::clone(text));
    }
}

/// The packages that a file may belong to, applications first because they see the most.
fn concerned<'a>(
    graphs: &'a [Arc<CrateGraph>],
    path: &Path,
    is_settings: bool,
) -> Vec<&'a Arc<CrateGraph>> {
    let is_application = |graph: &CrateGraph| !graph.binaries().is_empty();
    let holds = |graph: &&Arc<CrateGraph>| match is_settings {
        true => is_application(graph) && path.starts_with(&graph.package().directory),
        false => (graph.ids()).any(|id| path.starts_with(&graph.get(id).package.directory)),
    };
    let mut found = Vec::from_iter(graphs.iter().filter(holds));
    if found.is_empty() && is_settings {
        found.extend(graphs.iter().filter(|graph| is_application(graph)));
    }
    found.sort_by_key(|graph| !is_application(graph));
    found
}

impl Question<'_> {
    fn about_source(&self, cursor: &Cursor<'_>) -> Option<Answer> {
        let module = self.module_at(cursor)?;
        match cursor.call() {
            Some(call) if self.query.kind != QueryKind::References => {
                attributes::answer(self, cursor, &call, module)
            }
            _ => wiring::answer(self),
        }
    }

    /// The module that the cursor is in.
    fn module_at(&self, cursor: &Cursor<'_>) -> Option<ModuleId> {
        let (program, path) = (self.context.program, &self.query.path);
        let graph = program.graph();
        let crates = graph.ids();
        let crates = crates.filter(|&id| path.starts_with(&graph.get(id).package.directory));
        // Each module comes after its parent, so the first in a file is the file's own.
        let modules = Vec::from_iter(crates.flat_map(|krate| program.modules(krate)));
        let is_own = |&&module: &&ModuleId| program.path(program.module(module).file) == path;
        let includes = |&&module: &&ModuleId| {
            let mut items = program.items(module).iter();
            items.any(|&item| program.path(program.file_of(item)) == path)
        };
        let own = modules.iter().find(is_own);
        let top = *own.or_else(|| modules.iter().find(includes))?;
        Some(cursor.inline_modules().fold(top, |outer, (name, _)| {
            let inner = modules.iter().copied().find(|&inner| {
                let inner = program.module(inner);
                inner.parent == Some(outer) && inner.path.rsplit("::").next() == Some(name)
            });
            inner.unwrap_or(outer)
        }))
    }

    /// Whether the cursor is in a site, or at its end.
    fn is_at(&self, site: &Site) -> bool {
        let range = site.span.range();
        (range.start..=range.end).contains(&self.query.offset) && site.file.path == self.query.path
    }

    fn places<'s>(&self, sites: impl IntoIterator<Item = &'s Site>) -> Answer {
        let places = sites.into_iter().map(|site| Place {
            path: site.file.path.clone(),
            range: site.span.range(),
            text: Arc::clone(
                self.originals
                    .get(&site.file.path)
                    .unwrap_or(&site.file.text),
            ),
        });
        Answer::Places(places.collect())
    }
}
