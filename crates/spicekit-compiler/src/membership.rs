//! Decides whose each annotated item is: the application's, an installation's, or nobody's.
//!
//! The application has its crates and the path crates that they reach, without the modules that
//! have a manifest. An installation has its module and those below it, again down to the next
//! manifest, or else one provider with the methods of its type. What is installed anywhere is no
//! longer the application's own. Everything else is never looked at.

use std::{borrow::Cow, collections::BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use spicekit_sdk::Kind;
use spicekit_source::{
    CrateId, CrateKind, ItemId, ModuleId, Origin, Program, Type, syntax::ItemKind,
};

use crate::{
    annotations::{self, Annotations, Contribution},
    context::Context,
    known,
    model::{Provenance, StackId},
    stacks::{Install, Source, Stacks},
};

/// What one application, or one library, is made of.
pub(crate) struct Members<'a> {
    /// The annotations of its own modules and of what it installs.
    pub(crate) annotations: Cow<'a, Annotations>,
    /// Its own modules and the installed ones.
    pub(crate) modules: FxHashSet<ModuleId>,
    /// The crates of those modules and of the installed providers.
    pub(crate) crates: Vec<CrateId>,
    /// Every installation, those of the main Stack included.
    installations: Vec<Installation<'a>>,
    /// For an installed item, its installation in each Stack that has it.
    claims: FxHashMap<ItemId, Vec<usize>>,
    own: FxHashSet<ModuleId>,
}

pub(crate) struct Installation<'a> {
    pub(crate) install: &'a Install,
    pub(crate) provenance: Provenance,
}

/// These crates, and the path libraries that they reach, apart from packages and Spicekit's own.
pub(crate) fn reach(program: &Program, roots: impl IntoIterator<Item = CrateId>) -> Vec<CrateId> {
    let graph = program.graph();
    let mut pending: Vec<CrateId> = roots.into_iter().collect();
    let mut reached = BTreeSet::new();
    while let Some(id) = pending.pop() {
        if program.is_eager(id) && is_editable(program, id) && reached.insert(id) {
            pending.extend(
                graph
                    .get(id)
                    .dependencies
                    .iter()
                    .map(|dependency| dependency.id),
            );
        }
    }
    by_name(program, reached)
}

fn by_name(program: &Program, crates: BTreeSet<CrateId>) -> Vec<CrateId> {
    let graph = program.graph();
    let mut crates = Vec::from_iter(crates);
    crates.sort_by_key(|&id| (&graph.get(id).package.name, &graph.get(id).root_file));
    crates
}

/// The modules that these crates reach, and that are in no package.
pub(crate) fn own_modules(
    program: &Program,
    roots: impl IntoIterator<Item = CrateId>,
) -> Vec<ModuleId> {
    let mut modules = Vec::new();
    for root in reach(program, roots)
        .into_iter()
        .map(|krate| program.root(krate))
    {
        if !is_package(program, root) {
            modules.extend(modules_under(program, root));
        }
    }
    modules
}

/// The packages that the selected Cargo package's library defines.
pub(crate) fn defined_packages(program: &Program) -> Vec<ModuleId> {
    let library = program.graph().library();
    let modules = library.into_iter().flat_map(|krate| program.modules(krate));
    modules
        .filter(|&module| is_package(program, module))
        .collect()
}

/// A module and those below it, without the packages that are nested in it.
pub(crate) fn modules_under(program: &Program, top: ModuleId) -> Vec<ModuleId> {
    let mut inside = FxHashSet::default();
    let mut modules = program.modules(program.module(top).krate);
    // Modules come by path, so each is after its parent.
    modules.retain(|&module| {
        let is_below = program
            .module(module)
            .parent
            .is_some_and(|parent| inside.contains(&parent));
        (module == top || (is_below && !is_package(program, module))) && inside.insert(module)
    });
    modules
}

/// Whether a module has a manifest. A binary's root is the application, whatever it holds.
pub(crate) fn is_package(program: &Program, module: ModuleId) -> bool {
    let place = program.module(module);
    program.manifest_in(module).is_some()
        && (place.parent.is_some() || program.graph().get(place.krate).kind != CrateKind::Binary)
}

/// Whether a module is a package, or is inside one.
pub(crate) fn is_in_package(program: &Program, module: ModuleId) -> bool {
    (program.ancestors(module)).any(|outer| is_package(program, outer))
}

pub(crate) fn is_editable(program: &Program, id: CrateId) -> bool {
    let krate = program.graph().get(id);
    krate.package.origin == Origin::Path
        && !krate.package.framework
        && krate.kind != CrateKind::ProcMacro
}

/// Whether the crate is a dependency that promises to keep older wiring working.
pub(crate) fn has_stable_wiring(program: &Program, id: CrateId) -> bool {
    let package = &program.graph().get(id).package;
    package.metadata["stable-wiring"] == true && package != program.graph().package()
}

impl<'a> Members<'a> {
    /// Reads what the Stacks install. `annotations` covers at least the `own` modules.
    pub(crate) fn gather(
        context: &Context<'_>,
        annotations: &'a Annotations,
        own: &[ModuleId],
        stacks: &'a Stacks,
    ) -> Self {
        let program = context.program;
        let mut members = Self {
            annotations: Cow::Borrowed(annotations),
            modules: own.iter().copied().collect(),
            crates: Vec::new(),
            installations: installations(stacks),
            claims: FxHashMap::default(),
            own: own.iter().copied().collect(),
        };
        let sources: Vec<Source> = members
            .installations
            .iter()
            .map(|found| found.install.source)
            .collect();
        let installed: BTreeSet<CrateId> =
            sources.iter().map(|source| source.krate(context)).collect();
        let is_readable = context.stage(|| {
            for &krate in &installed {
                context.report_source_problems(program.problems_in(krate));
            }
        });
        if is_readable.is_some() && !sources.is_empty() {
            members.read_installed(context, &sources);
        }
        let mut crates: BTreeSet<CrateId> = own
            .iter()
            .map(|&module| program.module(module).krate)
            .collect();
        crates.extend(installed);
        members.crates = by_name(program, crates);
        members
    }

    /// The crates that the staleness guard reads. It leaves out those with stable wiring, so that
    /// updating one breaks no build.
    pub(crate) fn guarded(&self, program: &Program) -> Vec<CrateId> {
        let mut crates = self.editable(program);
        crates.retain(|&id| !has_stable_wiring(program, id));
        crates
    }

    /// The crates that can be edited in place.
    pub(crate) fn editable(&self, program: &Program) -> Vec<CrateId> {
        self.crates
            .iter()
            .copied()
            .filter(|&id| is_editable(program, id))
            .collect()
    }

    /// The further Stacks that install anything.
    pub(crate) fn further_stacks(&self) -> impl Iterator<Item = StackId> {
        let stacks = self
            .installations
            .iter()
            .filter_map(|found| found.provenance.further_stack());
        stacks.collect::<BTreeSet<_>>().into_iter()
    }

    /// What a further Stack installs, or else the main one.
    pub(crate) fn installs_within(
        &self,
        within: Option<StackId>,
    ) -> impl Iterator<Item = &'a Install> {
        self.installations
            .iter()
            .filter(move |found| found.provenance.further_stack() == within)
            .map(|found| found.install)
    }

    pub(crate) fn installs_anything(&self) -> bool {
        !self.installations.is_empty()
    }

    /// Whether any Stack installs an item.
    pub(crate) fn is_installed(&self, item: ItemId) -> bool {
        self.claims.contains_key(&item)
    }

    /// The contributions that are wired together: a further Stack's, or else the application's
    /// with its main Stack's.
    pub(crate) fn contributions(
        &self,
        program: &Program,
        within: Option<StackId>,
    ) -> Vec<&Contribution> {
        let belongs = |found: &&Contribution| {
            let Some(installation) = self.installation_of(found.item, within) else {
                // A hook belongs to its type, of which the application may have beans too.
                return within.is_none()
                    && (found.kind == Kind::Hook || !self.is_installed(found.item))
                    && self.own.contains(&program.module_of(found.item));
            };
            match found.kind {
                Kind::Application => false,
                // A further Stack is reached through its handle alone.
                Kind::Route | Kind::Runner => installation.provenance.is_main,
                _ => true,
            }
        };
        self.annotations
            .contributions
            .iter()
            .filter(belongs)
            .collect()
    }

    /// The installation that gives an item to a further Stack, or else to the application.
    pub(crate) fn installation_of(
        &self,
        item: ItemId,
        within: Option<StackId>,
    ) -> Option<&Installation<'a>> {
        let mut claimants = self
            .claims
            .get(&item)?
            .iter()
            .map(|&index| &self.installations[index]);
        claimants.rfind(|found| found.provenance.further_stack() == within)
    }

    fn read_installed(&mut self, context: &Context<'_>, sources: &[Source]) {
        let program = context.program;
        // The narrower installation claims last, and so wins where two overlap.
        let mut order: Vec<usize> = (0..sources.len()).collect();
        order.sort_by_key(|&index| match sources[index] {
            Source::Module(module) => program.module(module).path.len(),
            Source::Provider(_) => usize::MAX,
        });
        let (mut unread_modules, mut unread_items) = (Vec::new(), BTreeSet::new());
        let mut installed_items = Vec::new();
        for index in order {
            let items: Vec<ItemId> = match sources[index] {
                Source::Module(top) => {
                    let modules = modules_under(program, top);
                    unread_modules.extend(
                        modules
                            .iter()
                            .filter(|&&module| self.modules.insert(module)),
                    );
                    modules
                        .iter()
                        .flat_map(|&module| program.items(module))
                        .copied()
                        .collect()
                }
                Source::Provider(item) => {
                    let items = provider_with_methods(program, item);
                    let is_unread =
                        |item: &&ItemId| !self.modules.contains(&program.module_of(**item));
                    unread_items.extend(items.iter().filter(is_unread));
                    items
                }
            };
            let with_members = items
                .into_iter()
                .flat_map(|item| program.children(item).iter().copied().chain([item]));
            installed_items.extend(with_members.map(|item| (item, index)));
        }
        let known = self.items_with(|_| true);
        let mut read =
            annotations::collect(context, &unread_modules, &Vec::from_iter(unread_items));
        read.contributions
            .retain(|found| !known.contains(&found.item));
        self.annotations.to_mut().absorb(read);

        // A function brings the hooks of its type, but not that type's own provider or its routes.
        let of_the_type = self.items_with(|kind| matches!(kind, Kind::Provider | Kind::Route));
        for (item, index) in installed_items {
            match sources[index] {
                Source::Provider(factory)
                    if factory != item
                        && is_function(program, factory)
                        && of_the_type.contains(&item) => {}
                _ => self.claims.entry(item).or_default().push(index),
            }
        }
    }

    fn items_with(&self, counts: impl Fn(Kind) -> bool) -> FxHashSet<ItemId> {
        let contributions = self.annotations.contributions.iter();
        contributions
            .filter(|found| counts(found.kind))
            .map(|found| found.item)
            .collect()
    }
}

fn installations(stacks: &Stacks) -> Vec<Installation<'_>> {
    let mut found = Vec::new();
    for (stack_id, stack) in stacks.stacks.iter().enumerate() {
        for (installation, install) in stack.installations.iter().enumerate() {
            let provenance = Provenance {
                stack: stack.name.clone(),
                stack_id,
                is_main: stack.is_main,
                installation,
                package: install.id.clone(),
                version: install.version.clone(),
                legacy: install.manifest.is_none(),
                site: install.site.clone(),
            };
            found.push(Installation {
                install,
                provenance,
            });
        }
    }
    found
}

fn is_function(program: &Program, item: ItemId) -> bool {
    matches!(program.item(item).kind, ItemKind::Function(_))
}

/// A provider, and the plain impl blocks of the type that it provides.
fn provider_with_methods(program: &Program, provider: ItemId) -> Vec<ItemId> {
    let mut items = vec![provider];
    let Some(ty) = provided_type(program, provider) else {
        return items;
    };
    let is_for_the_type = |&item: &ItemId| match &program.item(item).kind {
        ItemKind::Impl(block) if block.trait_path.is_none() && item != provider => program
            .resolve_type(item, &block.self_type)
            .is_ok_and(|own| own == ty),
        _ => false,
    };
    let modules = program.modules(program.module(program.module_of(provider)).krate);
    items.extend(
        modules
            .into_iter()
            .flat_map(|module| program.items(module))
            .copied()
            .filter(is_for_the_type),
    );
    items
}

fn provided_type(program: &Program, provider: ItemId) -> Option<Type> {
    let own = Program::parse_path("Self")?.into();
    let written = match &program.item(provider).kind {
        ItemKind::Function(signature) => signature.output.as_ref()?,
        ItemKind::Impl(block) => &block.self_type,
        _ => &own,
    };
    let output = program.resolve_type(provider, written).ok()?;
    let (value, _) = known::peel_cleanup(known::peel_result(&output).0);
    Some(known::arc(value).unwrap_or(value).clone())
}
