//! What the catalog does differently for the items of installed packages.

use spicekit_sdk::Kind;
use spicekit_source::ItemId;

use super::Catalog;
use crate::{
    annotations::Contribution,
    defaults::{self, Circumstances},
    known,
    membership::Installation,
    model::{BeanId, Provenance, Recipe, StackId},
};

impl<'a> Catalog<'a> {
    /// Turns to the contributions of a further Stack, or else to those of the application and its
    /// main Stack. Each such part has beans of its own, so none sees another's while it is read.
    pub(super) fn enter(&mut self, within: Option<StackId>) {
        self.within = within;
        self.contributions = self.members.contributions(self.context.program, within);
        self.by_item.clear();
        self.by_item.reserve(self.contributions.len());
        for &found in &self.contributions {
            self.by_item.entry(found.item).or_default().push(found);
        }
        self.single_settings.clear();
        self.index_beans();
    }

    pub(super) fn provenance(&self, item: ItemId) -> Option<Provenance> {
        Some(self.installation(item)?.provenance.clone())
    }

    pub(super) fn installation(&self, item: ItemId) -> Option<&'a Installation<'a>> {
        self.members.installation_of(item, self.within)
    }

    /// Leaves in the model only the defaults that the application gets.
    pub(super) fn choose_defaults(&mut self) {
        if !self.members.installs_anything() {
            return;
        }
        let is_declared = |&id: &BeanId| {
            let bean = &self.model.beans[id];
            let installation = self
                .members
                .installation_of(self.items[id], bean.further_stack());
            let is_resource = bean
                .exposures
                .iter()
                .any(|exposure| known::is_framework_trait(&exposure.ty.key, "Resource"));
            installation.is_some_and(|found| {
                is_resource
                    || found
                        .install
                        .extensions
                        .iter()
                        .any(|name| bean.answers_to(name))
            })
        };
        let runners = self
            .runners()
            .into_iter()
            .filter_map(|found| self.own_type(found.item));
        let circumstances = Circumstances {
            declared: (0..self.items.len()).filter(is_declared).collect(),
            runners: runners
                .filter_map(|ty| self.by_type.get(&ty))
                .flatten()
                .copied()
                .collect(),
            is_open: self.target.is_none(),
        };
        let mut kept = defaults::apply(&mut self.model, &circumstances).into_iter();
        self.items.retain(|_| kept.next() == Some(true));
        self.index_beans();
    }

    /// The runners that count. The application's own displace those of packages.
    pub(super) fn runners(&self) -> Vec<&'a Contribution> {
        let (own, installed): (Vec<_>, Vec<_>) = self
            .of_kind(Kind::Runner)
            .into_iter()
            .partition(|found| self.installation(found.item).is_none());
        if own.is_empty() { installed } else { own }
    }

    fn index_beans(&mut self) {
        self.by_type.clear();
        for (id, bean) in self.model.beans.iter().enumerate() {
            if bean.further_stack() == self.within && !matches!(bean.recipe, Recipe::Setting(_)) {
                self.by_type
                    .entry(bean.ty().key.clone())
                    .or_default()
                    .push(id);
            }
        }
    }
}
