//! Reads which of Spicekit's features an application turns on, and asks for the beans they take.

use spicekit_sdk::Kind;
use spicekit_source::Type;

use super::Catalog;
use crate::{
    annotations::{Contribution, MISPLACED, REPEATED},
    codes::Code,
    known,
    model::{Access, BeanId, Dependency, Purpose, Requirement, Shape, TypeName},
    site::Site,
    target,
};

pub(super) const MANAGEMENT: Code = Code {
    id: "spice.application.management",
    explanation: "`management` serves the endpoints that it lists, and nothing else may have their \
        paths under `/actuator`. The list cannot be empty, and `openapi` needs a route to describe.",
};
pub(super) const UNUSED: Code = Code {
    id: "spice.application.unused-bean",
    explanation: "A bean has a type that one of Spicekit's features collects, but that feature \
        will not take it: a router still lacks its state, or a tracing layer has no `logging` to \
        join.",
};

impl<'a> Catalog<'a> {
    pub(super) fn add_features(&mut self) {
        if let Some(found) = self.beside_entry(Kind::Management) {
            let mut exposed: Vec<String> =
                found.values.texts("expose").map(str::to_owned).collect();
            exposed.sort();
            exposed.dedup();
            self.model.features.management = exposed;
        }
        self.model.features.logging = self.beside_entry(Kind::Logging).is_some();
        if self.target.is_none() {
            return;
        }

        let is_trait = |name| move |ty: &Type| known::is_framework_trait(ty, name);
        let is_struct = |name| move |ty: &Type| known::framework(ty, name).is_some();
        if self.has_cargo_feature("web") {
            self.require(Purpose::Routers, Shape::Map, "routers", |ty| {
                router_state(ty).is_some_and(known::is_unit)
            });
        }
        if self.model.serves_http() {
            self.require(
                Purpose::SessionKeys,
                Shape::Single,
                "session_keys",
                is_trait("SessionKeys"),
            );
            self.require(
                Purpose::Middleware,
                Shape::List,
                "middleware",
                is_struct("Middleware"),
            );
            self.require(
                Purpose::HttpObservers,
                Shape::List,
                "observers",
                is_trait("HttpObserver"),
            );
        }
        if self
            .model
            .features
            .management
            .iter()
            .any(|name| matches!(name.as_str(), "health" | "liveness" | "readiness"))
        {
            self.require(
                Purpose::HealthChecks,
                Shape::Map,
                "checks",
                is_trait("HealthCheck"),
            );
        }
        if self
            .model
            .features
            .management
            .iter()
            .any(|name| name == "metrics")
        {
            self.require(
                Purpose::MetricSources,
                Shape::List,
                "sources",
                is_trait("MetricSource"),
            );
        }
        if self.model.features.logging {
            self.require(
                Purpose::TracingLayers,
                Shape::List,
                "layers",
                is_struct("TracingLayer"),
            );
        } else if let Some((id, _)) = self.offering(is_struct("TracingLayer")) {
            let bean = &self.model.beans[id];
            let site = bean
                .provenance
                .as_ref()
                .map_or(&bean.declaration.site, |provenance| &provenance.site);
            let diagnostic = UNUSED.warning(
                site,
                format!("the tracing layer `{}` is never used", bean.name),
            );
            self.context
                .report(diagnostic.help("add `#[spicekit::logging]` to the application's `main`"));
        }
    }

    /// Checks the features against the routes and beans that stay.
    pub(super) fn check_features(&self) {
        let (context, model) = (self.context, &self.model);
        if self.target.is_none() {
            return;
        }
        let management = self.of_kind(Kind::Management).into_iter().next();
        if let Some(route) = model.routes.first() {
            self.need_cargo_feature("web", &route.annotation, "routes need");
        } else if let Some(found) = management {
            self.need_cargo_feature("web", &found.site, &format!("`{}` needs", found.written));
        }
        if let Some(found) = self
            .of_kind(Kind::Logging)
            .first()
            .filter(|_| !self.has_cargo_feature("web"))
        {
            self.need_cargo_feature(
                "logging",
                &found.site,
                &format!("`{}` needs", found.written),
            );
        }
        if let Some(found) = management {
            let exposes = |name: &str| {
                model
                    .features
                    .management
                    .iter()
                    .any(|exposed| exposed == name)
            };
            if exposes("openapi") && model.routes.is_empty() {
                context.report(
                    MANAGEMENT
                        .error(
                            &found.site,
                            "`openapi` is exposed, but there is no route to describe",
                        )
                        .help("remove it from the list"),
                );
            }
            for route in &model.routes {
                if route
                    .path
                    .strip_prefix("/actuator/")
                    .is_some_and(|rest| exposes(rest.trim_start_matches("health/")))
                {
                    context.report(
                        MANAGEMENT
                            .error(
                                &route.annotation,
                                format!("`{}` is a management endpoint", route.path),
                            )
                            .related(&found.site, "it is exposed here")
                            .help("change the route's path, or take the endpoint off the list"),
                    );
                }
            }
        }
        let lacks_state = |ty: &Type| router_state(ty).is_some_and(|state| !known::is_unit(state));
        if let Some((id, ty)) = self.offering(|ty| {
            lacks_state(ty) && model.dependencies().all(|(_, wanted)| wanted.ty.key != *ty)
        }) {
            let bean = &model.beans[id];
            let diagnostic = UNUSED.warning(
                &bean.declaration.site,
                format!(
                    "`{}` is a `{}`, which cannot be mounted",
                    bean.name, ty.display
                ),
            );
            context.report(
                diagnostic.help("call `.with_state(…)` on it, and return a plain `Router`"),
            );
        }
    }

    /// The one contribution of a kind that belongs on the entry point.
    fn beside_entry(&self, kind: Kind) -> Option<&'a Contribution> {
        let (placed, misplaced): (Vec<_>, Vec<_>) = self
            .of_kind(kind)
            .into_iter()
            .partition(|found| self.on_item(found.item, Kind::Application).next().is_some());
        for found in misplaced {
            let diagnostic = MISPLACED.error(
                &found.site,
                format!("`{}` is not on an application's `main`", found.written),
            );
            self.context
                .report(diagnostic.help("put it beside `#[spicekit::application]`"));
        }
        if let [first, second, ..] = placed[..] {
            let diagnostic = REPEATED.error(
                &second.site,
                format!(
                    "`{}` turns on the same feature as `{}`",
                    second.written, first.written
                ),
            );
            self.context.report(
                diagnostic
                    .related(&first.site, "this is the other one")
                    .help("keep one"),
            );
        }
        placed.first().copied()
    }

    fn has_cargo_feature(&self, feature: &str) -> bool {
        self.target.is_some_and(|target| {
            self.context
                .program
                .graph()
                .get(target.facade.0)
                .features
                .contains(feature)
        })
    }

    fn need_cargo_feature(&self, feature: &str, site: &Site, who: &str) {
        if !self.has_cargo_feature(feature) {
            let diagnostic = target::DEPENDENCY
                .error(site, format!("{who} the feature `{feature}` of `spicekit`"));
            self.context.report(diagnostic.help(format!(
                "add `features = [\"{feature}\"]` to the dependency in Cargo.toml"
            )));
        }
    }

    /// The first bean that the application sees under a type that passes the test.
    fn offering(&self, test: impl Fn(&Type) -> bool) -> Option<(BeanId, &TypeName)> {
        let mut beans = self
            .model
            .beans
            .iter()
            .enumerate()
            .filter(|(_, bean)| bean.further_stack().is_none());
        beans.find_map(|(id, bean)| {
            Some((
                id,
                &bean
                    .exposures
                    .iter()
                    .find(|exposure| test(&exposure.ty.key))?
                    .ty,
            ))
        })
    }

    /// A dependency on the beans of one of Spicekit's types, if there are any. So the type's own
    /// source is read only when an application mentions it.
    pub(super) fn wanting(
        &self,
        shape: Shape,
        name: &str,
        test: impl Fn(&Type) -> bool,
    ) -> Option<Dependency> {
        let (id, ty) = self.offering(test)?;
        Some(Dependency {
            name: Some(name.to_owned()),
            ty: ty.clone(),
            shape,
            fixed: false,
            chosen: Vec::new(),
            ..self.tied_to(id, Access::Shared, self.model.beans[id].annotation.clone())
        })
    }

    pub(super) fn require(
        &mut self,
        purpose: Purpose,
        shape: Shape,
        name: &str,
        test: impl Fn(&Type) -> bool,
    ) {
        if let Some(dependency) = self.wanting(shape, name, test) {
            self.model.requirements.push(Requirement {
                purpose,
                dependency,
            });
        }
    }
}

fn router_state(ty: &Type) -> Option<&Type> {
    known::foreign(ty, "axum", "Router")?.first()
}
