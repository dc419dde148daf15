//! From contributions to the beans, settings and routes of one application.
//!
//! Signatures are read here, and every type and function gets the name under which generated code
//! can reach it. Nothing is selected yet: that is the graph's job.

mod authorization;
mod background;
mod caching;
mod cloning;
mod events;
mod extractors;
mod facilities;
mod features;
mod form_values;
mod impls;
mod inert_serde;
mod injection;
mod installed;
mod interfaces;
mod jobs;
mod literals;
mod methods;
mod naming;
mod options;
mod path_parameters;
mod placement;
mod providers;
mod route_paths;
mod routes;
mod settings;
mod state;
mod transactions;
mod validation;

use std::{cell::RefCell, rc::Rc};

pub(crate) use injection::QUALIFIER as QUALIFIER_ARGUMENT;
use rustc_hash::{FxHashMap, FxHashSet};
pub(crate) use settings::HELPER as SETTING_ARGUMENTS;
use spicekit_sdk::Kind;
use spicekit_source::{CrateId, FileId, ItemId, ModuleId, Type};

use crate::{
    annotations::Contribution,
    codes::Code,
    context::Context,
    diagnostic::Diagnostic,
    membership::Members,
    model::{BeanId, Model, StackId, TypeName},
    target::Target,
};

pub(crate) const CODES: &[&Code] = &[
    &injection::INVALID,
    &form_values::SECRET_IN_FORM,
    &interfaces::INVALID,
    &methods::HOOK,
    &methods::OWNER,
    &methods::RUNNER,
    &naming::UNREACHABLE,
    &providers::GENERIC,
    &providers::SIGNATURE,
    &route_paths::CONFLICT,
    &route_paths::PATH,
    &path_parameters::MISMATCH,
    &state::STATE,
    &background::BACKGROUND,
    &caching::UNSAFE,
    &events::LISTENER,
    &events::PUBLISHER,
    &inert_serde::INERT,
    &facilities::NAME,
    &jobs::SCHEDULE,
    &jobs::SIGNATURE,
    &transactions::TRANSACTION,
    &validation::UNVALIDATED,
    &authorization::POLICY,
    &authorization::UNPROTECTED,
    &features::MANAGEMENT,
    &features::UNUSED,
    &routes::SIGNATURE,
    &settings::CONFLICT,
    &settings::INVALID,
];

/// The state of the catalog while it is filled.
struct Catalog<'a> {
    context: &'a Context<'a>,
    /// A library that is verified alone has no target.
    target: Option<&'a Target>,
    members: &'a Members<'a>,
    crates: &'a [CrateId],
    /// The further Stack that is being read, which `contributions` and the indexes are of.
    within: Option<StackId>,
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
    /// Warnings about paths, which only count once the paths are known to be valid.
    unread_parameters: Vec<Diagnostic>,
    names: RefCell<FxHashMap<Type, TypeName>>,
    /// Where the private names are that have been reported.
    private_names: RefCell<FxHashSet<(FileId, u32)>>,
    impls: RefCell<FxHashMap<ModuleId, Rc<impls::Impls>>>,
}

/// Reads the contributions of the members, and leaves out the defaults that are not used. The
/// result counts only if no error was reported.
pub(crate) fn build<'a>(
    context: &'a Context<'a>,
    members: &'a Members<'a>,
    target: Option<&'a Target>,
) -> Model {
    let mut catalog = Catalog {
        context,
        target,
        members,
        crates: &members.crates,
        within: None,
        contributions: Vec::new(),
        by_item: FxHashMap::default(),
        model: Model::default(),
        items: Vec::new(),
        by_type: FxHashMap::default(),
        injected: FxHashSet::default(),
        single_settings: FxHashMap::default(),
        unread_parameters: Vec::new(),
        names: RefCell::default(),
        private_names: RefCell::default(),
        impls: RefCell::default(),
    };
    // Methods look for the bean that owns them, so a faulty provider would only cause noise.
    let mut has_providers = true;
    for within in members.further_stacks().map(Some).chain([None]) {
        catalog.enter(within);
        has_providers &= context.stage(|| catalog.add_providers()).is_some();
        if has_providers {
            catalog.add_hooks();
            catalog.add_jobs();
            catalog.add_topics();
            catalog.add_background_methods();
        }
    }
    if has_providers {
        catalog.add_routes();
        catalog.add_features();
        catalog.require_job_lock();
        catalog.check_placement();
    }
    // What backs off can clash with nothing, so this comes before the checks for clashes.
    catalog.choose_defaults();
    if has_providers {
        catalog.add_runner();
        if context.stage(|| catalog.check_conflicts()).is_some() {
            for warning in catalog.unread_parameters.drain(..) {
                context.report(warning);
            }
        }
        catalog.check_publishers();
        catalog.connect_listeners();
        catalog.check_job_lock();
        catalog.add_generated_settings();
        catalog.check_unprotected();
        catalog.check_features();
    }
    catalog.check_settings();
    catalog.model
}

impl<'a> Catalog<'a> {
    /// Makes room for more beans. A bean is large, and growing by steps would copy megabytes.
    fn reserve(&mut self, beans: usize) {
        self.model.beans.reserve(beans);
        self.by_type.reserve(beans);
        self.names.get_mut().reserve(beans);
    }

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
