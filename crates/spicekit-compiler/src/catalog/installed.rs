//! What the catalog does differently for the items of installed packages.

use heck::{ToKebabCase, ToShoutySnakeCase};
use rustc_hash::FxHashMap;
use spicekit_sdk::Kind;
use spicekit_source::{
    ItemId, Type,
    syntax::{Expr, ExprKind},
};

use super::{Catalog, literals::expectation, settings};
use crate::{
    annotations::Contribution,
    codes::Code,
    defaults::{self, Circumstances},
    known,
    membership::Installation,
    model::{Absent, BeanId, Provenance, Recipe, Setting, StackId},
    site::Site,
};

pub(super) const SECRET_IN_FORM: Code = Code {
    id: "spice.settings.secret-in-form",
    explanation: "A form's values are part of the source, of the generated code and of the Stack's \
        digest, so none can be the default of a `Secret` setting. Leave the argument out, and give \
        the secret at run time: in the environment, in a file, or with `--set`.",
};

impl<'a> Catalog<'a> {
    /// Turns to the contributions of a further Stack, or else to those of the application and its
    /// main Stack. Each such part has beans of its own, so none sees another's while it is read.
    pub(super) fn enter(&mut self, within: Option<StackId>) {
        self.within = within;
        self.contributions = self.members.contributions(self.context.program, within);
        self.by_item = FxHashMap::default();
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

    /// Gives a package's setting its installation's form value, and its name in a further Stack.
    pub(super) fn install_setting(
        &self,
        item: ItemId,
        ty: &Type,
        mut setting: Setting,
    ) -> Option<Setting> {
        let Some(Installation {
            install,
            provenance,
        }) = self.installation(item)
        else {
            return Some(setting);
        };
        let given = install.setting_defaults.get(&setting.key);
        let group = format!("{}.", setting.key);
        let mut inside = install
            .setting_defaults
            .iter()
            .filter(|(key, _)| key.starts_with(&group));
        let leaked = given
            .or(inside.next().map(|(_, value)| value))
            .filter(|_| setting.secret);
        if !provenance.is_main {
            let stack = provenance.stack.to_shouty_snake_case();
            setting.key = format!("{}.{}", provenance.stack.to_kebab_case(), setting.key);
            setting.variable = match setting.variable.strip_prefix("SPICE_") {
                Some(rest) => format!("SPICE_{stack}_{rest}"),
                None => format!("{stack}_{}", setting.variable),
            };
        }
        let (key, variable, declared) = (&setting.key, &setting.variable, setting.site.as_ref()?);
        if let Some((_, site)) = leaked {
            return self.context.reject(
                SECRET_IN_FORM
                    .error(
                        site,
                        format!("`{key}` is a secret, so a form cannot give it"),
                    )
                    .related(declared, "this is the setting")
                    .help(format!(
                        "remove this value, and set `{variable}` or `{variable}_FILE` at run time"
                    )),
            );
        }
        if let Some((text, site)) = given {
            if let Some(expected) = expectation(ty, &literal_of(text, site)) {
                return self.context.reject(
                    settings::INVALID
                        .error(site, format!("this value does not fit the setting `{key}`"))
                        .related(declared, "this is the setting")
                        .help(format!("write {expected}")),
                );
            }
            setting.absent = Absent::Text(text.clone());
        }
        setting.provenance = Some(provenance.clone());
        Some(setting)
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

/// A form's value as the literal that a default would be, so that a list is checked by element.
fn literal_of(text: &str, site: &Site) -> Expr {
    let literal = |kind| Expr {
        kind,
        span: site.span,
    };
    let element = |value: serde_json::Value| {
        literal(ExprKind::Text(
            value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned),
        ))
    };
    literal(match serde_json::from_str::<Vec<serde_json::Value>>(text) {
        Ok(elements) => ExprKind::List(elements.into_iter().map(element).collect()),
        Err(_) => ExprKind::Text(text.to_owned()),
    })
}
