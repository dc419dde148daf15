//! The modules and items of a crate graph, loaded as they are asked for.

mod affected;
mod configure;
mod declarations;
mod eager;
mod expansion;
mod files;
mod names;
mod read_ahead;
mod references;
mod revision;
mod scope;
mod splice;
mod symbols;
mod tree;
mod unread;

use std::cell::{Cell, OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use elsa::FrozenVec;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use crate::resolve::{KnownKeys, ResolverState};
use crate::spell::SpellingState;
use crate::summary::{self, Node, NodeId, StoredItem, Summary, SummaryStore, WrittenPaths};
use crate::syntax::{self, Attribute, Item, Span};
use crate::{
    Cancellation, Cancelled, CrateGraph, CrateId, Definition, FileId, ItemId, Location, ModuleId,
    Overlays, SourceProblem, Summaries,
};
use files::File;
pub(crate) use scope::{Binding, Reach, Source};
use tree::{Declaration, Loaded};

/// The name of the generated module, which analysis never reads.
const GENERATED_MODULE: &str = "spicegen";

/// The source of one package and its dependencies, with names resolved on demand.
///
/// ```
/// use std::sync::Arc;
/// use spicekit_source::syntax::ItemKind;
/// use spicekit_source::{Cancellation, CrateGraph, Overlays, Package, Program, Summaries};
///
/// let mut builder = CrateGraph::builder();
/// let shop = builder.library(Package::local("shop", "/shop"), "src/lib.rs");
/// let mut overlays = Overlays::default();
/// let text = "use std::sync::Arc as Shared; pub struct Db; pub type Handle = Shared<Db>;";
/// overlays.insert("/shop/src/lib.rs".into(), text.into())?;
///
/// let graph = Arc::new(builder.build(shop));
/// let program = Program::load(graph, &overlays, &Summaries::default(), None, &Cancellation::new())?;
/// let handle = program.items(program.root(shop))[2];
/// let ItemKind::Alias(written) = &program.item(handle).kind else { panic!() };
/// let key = program.resolve_type(handle, written)?;
/// assert_eq!(program.spell(&key, shop)?, "std::sync::Arc<crate::Db>");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Program {
    graph: Arc<CrateGraph>,
    overlays: Overlays,
    summaries: Summaries,
    store: SummaryStore<Summary>,
    written_paths: SummaryStore<WrittenPaths>,
    cancellation: RefCell<Cancellation>,
    crates: Vec<CrateData>,
    files: FrozenVec<Box<File>>,
    file_ids: RefCell<FxHashMap<PathBuf, FileId>>,
    /// Each path where a file was looked for, and whether one was there.
    probes: RefCell<Vec<(PathBuf, bool)>>,
    /// Files that were read ahead.
    unopened: RefCell<FxHashMap<PathBuf, File>>,
    modules: FrozenVec<Box<ModuleData>>,
    items: FrozenVec<Box<ItemData>>,
    /// The items that edits have taken out of their modules.
    removed: FxHashSet<ItemId>,
    problems: RefCell<Vec<(CrateId, SourceProblem)>>,
    pub(crate) resolver: ResolverState,
    pub(crate) spelling: SpellingState,
}

/// A module's place in its crate.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Module {
    /// Its crate.
    pub krate: CrateId,
    /// The module that declares it; none for the root.
    pub parent: Option<ModuleId>,
    /// Its path from the crate's name: `shop::orders`.
    pub path: String,
    /// The file that holds its items, or its declaration if that file is missing.
    pub file: FileId,
    /// Its inner attributes.
    pub attributes: Vec<Attribute>,
    /// Its outer doc comment, then its inner one.
    pub docs: String,
    /// The `mod` item; none for the root.
    pub declaration: Option<ItemId>,
}

#[derive(Default)]
struct CrateData {
    /// Whether the whole tree is loaded at the start, and its problems are reported.
    eager: Cell<bool>,
    root: OnceCell<ModuleId>,
    all_modules: OnceCell<Vec<ModuleId>>,
    /// The `#[macro_export]` macros of the modules loaded so far.
    exported_macros: RefCell<FxHashSet<SmolStr>>,
    generated_modules: RefCell<Vec<(ItemId, bool)>>,
    predicates: RefCell<FxHashMap<SmolStr, Option<bool>>>,
    has_build_script: OnceCell<bool>,
    /// How many modules, includes and macro calls have been entered.
    expansions: Cell<usize>,
}

struct ModuleData {
    declaration: Declaration,
    loaded: OnceCell<Loaded>,
}

struct ItemData {
    item: StoredItem,
    node: NodeId,
    module: ModuleId,
    file: FileId,
    parent: Option<ItemId>,
    members: Option<Arc<[Node]>>,
    children: OnceCell<Vec<ItemId>>,
    buried: Vec<(syntax::Path, Span)>,
    definition: OnceCell<Definition>,
    keys: KnownKeys,
}

impl std::fmt::Debug for Program {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Program")
            .field("package", &self.graph.package().name)
            .finish_non_exhaustive()
    }
}

impl Program {
    /// Loads the package's own crates, and the path dependencies that they reach apart from
    /// Spicekit's and those with a manifest. Other crates load a file at a time, as names lead into them.
    ///
    /// The module `spicegen` at the root of a loaded crate is never read.
    pub fn load(
        graph: Arc<CrateGraph>,
        overlays: &Overlays,
        summaries: &Summaries,
        cache_directory: Option<&Path>,
        cancellation: &Cancellation,
    ) -> Result<Program, Cancelled> {
        let program = Program {
            crates: graph.ids().map(|_| CrateData::default()).collect(),
            graph,
            overlays: overlays.clone(),
            summaries: summaries.clone(),
            store: SummaryStore::new(summaries, cache_directory),
            written_paths: SummaryStore::new(summaries, cache_directory),
            cancellation: RefCell::new(cancellation.clone()),
            files: FrozenVec::new(),
            file_ids: RefCell::default(),
            probes: RefCell::default(),
            unopened: RefCell::default(),
            modules: FrozenVec::new(),
            items: FrozenVec::new(),
            removed: FxHashSet::default(),
            problems: RefCell::default(),
            resolver: ResolverState::default(),
            spelling: SpellingState::default(),
        };
        program.load_eager_crates();
        // A cancelled load skips files. Later loads must not, as they cannot say so.
        program.cancellation.take().check()?;
        Ok(program)
    }

    /// Loads other crates from the same overlays and summaries.
    pub fn beside(&self, graph: CrateGraph) -> Option<Program> {
        let (graph, cancellation) = (Arc::new(graph), Cancellation::new());
        Program::load(graph, &self.overlays, &self.summaries, None, &cancellation).ok()
    }

    /// Writes the summaries that this program made to the cache folder.
    pub fn save_cache(&self) {
        self.store.save();
        self.written_paths.save();
    }

    /// The crates.
    pub fn graph(&self) -> &CrateGraph {
        &self.graph
    }

    /// Whether [`Program::load`] read the whole crate.
    pub fn is_eager(&self, krate: CrateId) -> bool {
        self.crates[krate.index()].eager.get()
    }

    /// The faults in the crates that [`Program::load`] read, by path and position.
    pub fn problems(&self) -> Vec<SourceProblem> {
        self.problems_where(|krate| self.is_eager(krate))
    }

    /// The faults in one crate, by path and position. This loads the whole crate.
    pub fn problems_in(&self, krate: CrateId) -> Vec<SourceProblem> {
        self.all_modules(krate);
        self.problems_where(|other| other == krate)
    }

    fn problems_where(&self, counts: impl Fn(CrateId) -> bool) -> Vec<SourceProblem> {
        let all = self.problems.borrow();
        let counted = all.iter().filter(|(krate, _)| counts(*krate));
        let mut problems: Vec<_> = counted.map(|(_, problem)| problem.clone()).collect();
        problems.sort_by_cached_key(|problem| {
            (
                self.path(problem.location.file),
                problem.location.span,
                problem.message.clone(),
            )
        });
        problems.dedup();
        problems
    }

    /// A file's path.
    pub fn path(&self, file: FileId) -> &Path {
        &self.files[file.0 as usize].path
    }

    /// A file's text, as it was read.
    pub fn text(&self, file: FileId) -> Arc<str> {
        self.files[file.0 as usize].text.clone()
    }

    /// A crate's root module.
    pub fn root(&self, krate: CrateId) -> ModuleId {
        *self.crates[krate.index()]
            .root
            .get_or_init(|| self.add_module(Declaration::root(krate, self.graph.get(krate))))
    }

    /// Every module of a crate, by path. This loads the whole crate.
    pub fn modules(&self, krate: CrateId) -> Vec<ModuleId> {
        self.all_modules(krate).to_vec()
    }

    fn all_modules(&self, krate: CrateId) -> &[ModuleId] {
        self.crates[krate.index()].all_modules.get_or_init(|| {
            let (mut found, mut pending) = (Vec::new(), vec![self.root(krate)]);
            while let Some(module) = pending.pop() {
                if self.is_enabled(module) {
                    found.push(module);
                    self.read_ahead(module);
                    pending.extend(self.loaded(module).children.iter().rev());
                }
            }
            found.sort_by_key(|&module| self.module_path(module));
            found
        })
    }

    /// A module's place, inner attributes and docs.
    pub fn module(&self, module: ModuleId) -> &Module {
        &self.loaded(module).module
    }

    /// A module's items in source order, with `include!`d ones, but none from inside macros.
    pub fn items(&self, module: ModuleId) -> &[ItemId] {
        &self.loaded(module).items
    }

    /// The members of an impl block or a trait.
    pub fn children(&self, item: ItemId) -> &[ItemId] {
        let data = self.item_data(item);
        data.children.get_or_init(|| {
            let members = data.members.as_deref().unwrap_or_default();
            members
                .iter()
                .filter_map(|member| self.add_item(member, data.module, data.file, Some(item)))
                .collect()
        })
    }

    /// Like [`Program::children`], but none if no member has an attribute, even in its body. Most
    /// impl blocks are like that, and their members then need no ids.
    pub fn children_with_attributes(&self, item: ItemId) -> &[ItemId] {
        let mut members = self
            .item_data(item)
            .members
            .iter()
            .flat_map(|members| &**members);
        match members.all(|member| member.item.is_plain() && member.buried.is_empty()) {
            true => &[],
            false => self.children(item),
        }
    }

    /// An item, with `cfg` applied.
    pub fn item(&self, item: ItemId) -> &Item {
        &self.item_data(item).item
    }

    /// Whether an item is a function or a `use` with no attribute on itself or on a parameter.
    ///
    /// Most items are, and [`Program::item`] decodes one only when it is first asked for. So a scan
    /// for attributes, or for other kinds of item, should pass over these.
    pub fn is_plain(&self, item: ItemId) -> bool {
        self.item_data(item).item.is_plain()
    }

    /// The impl block or trait that an item is a member of.
    pub fn parent(&self, item: ItemId) -> Option<ItemId> {
        self.item_data(item).parent
    }

    /// The module that holds an item.
    pub fn module_of(&self, item: ItemId) -> ModuleId {
        self.item_data(item).module
    }

    /// The file that holds an item's text.
    pub fn file_of(&self, item: ItemId) -> FileId {
        self.item_data(item).file
    }

    /// Where the crate declares a module `spicegen`, and whether that is a plain `mod spicegen;`
    /// at its root. Such a declaration comes before any misplaced one.
    pub fn generated_module(&self, krate: CrateId) -> Option<(Location, bool)> {
        self.all_modules(krate);
        let declared = self.crates[krate.index()].generated_modules.borrow();
        declared
            .iter()
            .map(|&(item, is_proper)| {
                let (file, span) = (self.file_of(item), self.item(item).span);
                (Location { file, span }, is_proper)
            })
            .min_by_key(|(location, is_proper)| {
                (!is_proper, self.path(location.file), location.span)
            })
    }

    /// The attributes that a module has in bodies, initializers and macros, apart from built-in
    /// ones and those of tests. A path that starts with a name imported in the same body is
    /// rewritten through that import, and one that a glob there may supply is listed both ways.
    pub fn buried_attributes(&self, module: ModuleId) -> Vec<(syntax::Path, Location)> {
        let mut buried = Vec::new();
        for item in self.items(module) {
            for &item in std::iter::once(item).chain(self.children_with_attributes(*item)) {
                let ItemData {
                    file, buried: own, ..
                } = self.item_data(item);
                buried.extend(own.iter().map(|(path, span)| {
                    (
                        path.clone(),
                        Location {
                            file: *file,
                            span: *span,
                        },
                    )
                }));
            }
        }
        buried
    }

    /// Parses a path, which may have generic arguments. Its spans are zero.
    pub fn parse_path(text: &str) -> Option<syntax::Path> {
        summary::parse_path(text)
    }

    /// Reads the input of a macro call as a Stack. What could be read comes with every error.
    pub fn parse_stack(
        &self,
        call: ItemId,
    ) -> (Option<syntax::StackSyntax>, Vec<syntax::GrammarError>) {
        match &self.item(call).kind {
            syntax::ItemKind::MacroCall { path, body, .. } => {
                summary::parse_stack(&self.text(self.file_of(call)), path.span, *body)
            }
            _ => (None, Vec::new()),
        }
    }

    fn item_data(&self, item: ItemId) -> &ItemData {
        &self.items[item.0 as usize]
    }

    pub(crate) fn definition_cell(&self, item: ItemId) -> &OnceCell<Definition> {
        &self.item_data(item).definition
    }

    pub(crate) fn known_keys(&self, item: ItemId) -> &KnownKeys {
        &self.item_data(item).keys
    }

    pub(crate) fn name_location(&self, item: ItemId) -> Location {
        Location {
            file: self.file_of(item),
            span: self.item(item).name.span,
        }
    }

    /// Whether some module of the crate has `#[macro_export] macro_rules! name`.
    pub(crate) fn exports_macro(&self, krate: CrateId, name: &str) -> bool {
        let known = || {
            self.crates[krate.index()]
                .exported_macros
                .borrow()
                .contains(name)
        };
        known() || {
            self.all_modules(krate);
            known()
        }
    }
}
