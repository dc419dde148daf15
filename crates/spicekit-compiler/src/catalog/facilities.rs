//! What topics, caches, jobs and background methods share: the handles and settings made for them.

use std::collections::BTreeMap;

use heck::ToKebabCase;
use spicekit_sdk::Kind;
use spicekit_source::{ItemId, Type};

use super::Catalog;
use crate::{
    annotations::Contribution,
    codes::Code,
    model::{Absent, BeanId, Call, Constructor, Facility, Recipe, Setting, cache_keys},
    site::Site,
};

pub(super) const NAME: Code = Code {
    id: "spice.settings.name",
    explanation: "A job, a worker and a cache each have settings under their name, so the name is \
        made of lower-case words joined by `-`, and no two of a kind share one. Choose another \
        with `name = \"…\"`.",
};

impl Catalog<'_> {
    /// Spicekit's generic type of this name, with its argument.
    pub(super) fn handle_type(&self, item: ItemId, name: &str, argument: Type) -> Option<Type> {
        let context = self.context;
        let facade = self
            .target
            .map(|target| target.facade.0)
            .or_else(|| Some(context.facade(context.crate_of(item))?.0))?;
        Some(Type::Named {
            definition: context.program.exported(facade, name)?,
            arguments: [argument].into(),
        })
    }

    /// Adds a `clone` bean for an annotation.
    pub(super) fn add_facility(
        &mut self,
        found: &Contribution,
        name: String,
        ty: &Type,
        facility: Facility,
    ) -> BeanId {
        let call = Call {
            path: found.written.clone(),
            is_async: false,
            fallible: matches!(facility, Facility::Cache(_)),
        };
        let recipe = Recipe::Call(Constructor {
            call,
            returns_arc: false,
            returns_cleanup: false,
        });
        let id = self.add_bean(found.item, &found.site, name, (ty, &found.site), recipe);
        let bean = &mut self.model.beans[id];
        bean.options.clone = true;
        bean.facility = Some(facility);
        id
    }

    /// The annotation's `name`, or else `default` in kebab case.
    pub(super) fn settings_name(&self, found: &Contribution, default: &str) -> Option<String> {
        let Some(name) = found.values.text("name") else {
            return Some(default.to_kebab_case());
        };
        if name.is_empty() || name != name.to_kebab_case() {
            let diagnostic = NAME.error(
                &found.site_of("name"),
                format!("{name:?} cannot be part of a setting's key"),
            );
            return self.context.reject(
                diagnostic.help("use lower-case words joined by `-`, as in \"nightly-audit\""),
            );
        }
        Some(name.to_owned())
    }

    /// Adds the settings of the jobs, workers and caches that stay.
    pub(super) fn add_generated_settings(&mut self) {
        let mut settings: BTreeMap<String, Setting> = BTreeMap::new();
        let mut add = |key: String, type_name: &str, default: &str, about: String, site: &Site| {
            if let Some(other) = settings.get(&key).and_then(|other| other.site.as_ref()) {
                let diagnostic = NAME.error(
                    site,
                    format!(
                        "this has the name of another, so both would be set by `{}`",
                        key.rsplit_once('.').map_or(&*key, |(group, _)| group)
                    ),
                );
                return self.context.report(
                    diagnostic
                        .related(other, "this is the other one")
                        .help("give one of them a `name = \"…\"`"),
                );
            }
            let setting = Setting {
                variable: key.replace(['.', '-'], "_").to_uppercase(),
                key: key.clone(),
                type_name: type_name.to_owned(),
                absent: Absent::Text(default.to_owned()),
                secret: false,
                about,
                is_generated: true,
                site: Some(site.clone()),
                provenance: None,
            };
            settings.insert(key, setting);
        };
        for (bean, &item) in self.model.beans.iter().zip(&self.items) {
            for duty in &bean.duties {
                let declaration = &duty.method.declaration;
                if let Some(key) = duty.switch() {
                    add(
                        key,
                        "bool",
                        "true",
                        format!("Whether `{}` runs.", declaration.symbol.label()),
                        &declaration.site,
                    );
                }
            }
            if let (Some(Facility::Cache(name)), Some(found)) =
                (&bean.facility, self.on_item(item, Kind::Cache).next())
            {
                let ([capacity, ttl], handler) =
                    (cache_keys(name), bean.declaration.symbol.label());
                let default = found.values.integer("capacity").unwrap_or(1000).to_string();
                add(
                    capacity,
                    "u64",
                    &default,
                    format!("How many responses of `{handler}` are kept in memory."),
                    &found.site,
                );
                let default = found.values.text("ttl").unwrap_or("1m");
                add(
                    ttl,
                    "Duration",
                    default,
                    format!("How long a response of `{handler}` is kept."),
                    &found.site,
                );
            }
        }
        self.model.settings.extend(settings.into_values());
    }
}
