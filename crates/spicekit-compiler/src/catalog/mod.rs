//! From contributions to the beans, settings and routes of one application.
//!
//! Signatures are read here, and every type and function gets the name under which generated code
//! can reach it. Nothing is selected yet: that is the graph's job.

mod defaults;
mod impls;
mod injection;
mod interfaces;
mod methods;
mod naming;
mod options;
mod placement;
mod providers;
mod routes;
mod settings;

use std::{cell::RefCell, rc::Rc};

use rustc_hash::{FxHashMap, FxHashSet};
use spicekit_sdk::Kind;
use spicekit_source::{CrateId, FileId, ItemId, ModuleId, Type};

use crate::{
    annotations::{Annotations, Contribution},
    codes::Code,
    context::Context,
    model::{BeanId, Model, TypeName},
    target::Target,
};

pub(crate) const CODES: &[&Code] = &[
    &injection::INVALID,
    &interfaces::INVALID,
    &methods::HOOK,
    &methods::OWNER,
    &methods::RUNNER,
    &naming::UNREACHABLE,
    &providers::GENERIC,
    &providers::SIGNATURE,
    &routes::CONFLICT,
    &routes::PATH,
    &routes::SIGNATURE,
    &settings::CONFLICT,
    &settings::INVALID,
];

/// The state of the catalog while it is filled.
struct Catalog<'a> {
    context: &'a Context<'a>,
    /// A library that is verified alone has no target.
    target: Option<&'a Target>,
    crates: &'a [CrateId],
    contributions: Vec<&'a Contribution>,
    by_item: FxHashMap<ItemId, Vec<&'a Contribution>>,
    model: Model,
    /// The annotated item behind each bean of the model.
    items: Vec<ItemId>,
    /// The beans whose providers return each type.
    by_type: FxHashMap<Type, Vec<BeanId>>,
    /// The functions and structs whose helper attributes have been read.
    injected: FxHashSet<ItemId>,
    /// The beans that hold one setting, by its key.
    single_settings: FxHashMap<String, Vec<BeanId>>,
    names: RefCell<FxHashMap<Type, TypeName>>,
    /// Where the private names are that have been reported.
    private_names: RefCell<FxHashSet<(FileId, u32)>>,
    impls: RefCell<FxHashMap<ModuleId, Rc<impls::Impls>>>,
}

/// Reads the contributions of these crates. The result counts only if no error was reported.
pub(crate) fn build<'a>(
    context: &'a Context<'a>,
    annotations: &'a Annotations,
    crates: &'a [CrateId],
    target: Option<&'a Target>,
) -> Model {
    let contributions: Vec<&Contribution> = annotations
        .contributions
        .iter()
        .filter(|found| crates.contains(&context.crate_of(found.item)))
        .collect();
    let mut by_item: FxHashMap<ItemId, Vec<&Contribution>> = FxHashMap::default();
    for contribution in &contributions {
        by_item
            .entry(contribution.item)
            .or_default()
            .push(contribution);
    }
    let mut catalog = Catalog {
        context,
        target,
        crates,
        contributions,
        by_item,
        model: Model {
            beans: Vec::new(),
            order: Vec::new(),
            settings: Vec::new(),
            routes: Vec::new(),
            requirements: Vec::new(),
            omissions: Vec::new(),
        },
        items: Vec::new(),
        by_type: FxHashMap::default(),
        injected: FxHashSet::default(),
        single_settings: FxHashMap::default(),
        names: RefCell::default(),
        private_names: RefCell::default(),
        impls: RefCell::default(),
    };
    // Methods look for the bean that owns them, so a faulty provider would only cause noise.
    if context.stage(|| catalog.add_providers()).is_some() {
        catalog.add_hooks();
        catalog.add_runner();
        catalog.add_routes();
        catalog.check_placement();
    }
    catalog.check_settings();
    catalog.model
}

impl<'a> Catalog<'a> {
    fn of_kind(&self, kind: Kind) -> Vec<&'a Contribution> {
        self.contributions
            .iter()
            .copied()
            .filter(|found| found.kind == kind)
            .collect()
    }

    fn on_item(
        &self,
        item: ItemId,
        kind: Kind,
    ) -> impl Iterator<Item = &'a Contribution> + use<'a, '_> {
        self.by_item
            .get(&item)
            .into_iter()
            .flatten()
            .copied()
            .filter(move |found| found.kind == kind)
    }
}
