//! Reads HTTP routes.

use spicekit_sdk::Kind;
use spicekit_source::syntax::ItemKind;

use super::{Catalog, route_paths::join};
use crate::{
    annotations::{Contribution, MISPLACED},
    codes::Code,
    model::{Route, RouteArgument},
};

pub(super) const SIGNATURE: Code = Code {
    id: "spice.route.signature",
    explanation: "A handler takes `&self` if it is a controller's method, then up to 15 extractors \
        and any number of beans, which are written as `Arc<T>`, `&T`, `Lazy<T>` or `Provider<T>`, \
        or as `T` for a `clone` bean. Only one extractor can read the body.",
};

impl Catalog<'_> {
    pub(super) fn add_routes(&mut self) {
        for controller in self.of_kind(Kind::Controller) {
            self.check_path(
                controller.values.text("prefix").unwrap_or_default(),
                &controller.site_of("prefix"),
            );
        }
        for found in self.of_kind(Kind::Route) {
            let route = self.read_route(found);
            self.model.routes.extend(route);
        }
        self.check_policies_are_on_routes();
        self.model
            .routes
            .sort_by(|a, b| (&a.path, &a.method).cmp(&(&b.path, &b.method)));
    }

    fn read_route(&mut self, found: &Contribution) -> Option<Route> {
        let (context, item) = (self.context, found.item);
        let ItemKind::Function(signature) = &context.program.item(item).kind else {
            return None;
        };
        self.injected.insert(item);
        self.check_crate(item).and(self.check_concrete(item))?;
        let (mut prefix, mut owner, mut arguments) = ("", None, Vec::new());
        if context.program.parent(item).is_some() {
            let ty = self.own_type(item)?;
            let Some(controller) = self.owner_with(&ty, Kind::Controller) else {
                return context.reject(
                    MISPLACED
                        .error(
                            &found.site,
                            format!(
                                "`{}` is on a method of a type that is not a controller",
                                found.written
                            ),
                        )
                        .help("mark the type `#[controller]`, or make this a free function"),
                );
            };
            let declared = self
                .on_item(self.items[controller], Kind::Controller)
                .next()?;
            prefix = declared.values.text("prefix").unwrap_or_default();
            self.check_path(prefix, &declared.site_of("prefix"))?;
            let receiver = self.receiver_dependency(item, signature, controller, &SIGNATURE)?;
            arguments.extend(receiver.map(|receiver| RouteArgument::Bean(receiver.into())));
            owner = Some(ty);
        }
        let (own, annotation) = (
            found.values.text("path").unwrap_or_default(),
            found.site_of("path"),
        );
        let path = self
            .check_path(own, &annotation)
            .map(|()| join(prefix, own));
        let policy = self.policy(item);
        let mut parameters = self.read_parameters(item, signature)?;
        let path = path?;
        self.check_path_parameters(&path, &annotation, item, &parameters.extractors);
        let state = self.state(found, &parameters.extractors)?;
        let is_transactional = self.check_transaction(item, &parameters.arguments)?;
        let method = found.values.text("method")?;
        let cache = self.cache(item, signature, method, policy.as_ref(), &mut parameters)?;
        arguments.extend(parameters.arguments);
        let fallible = is_transactional && self.returns_result(item, signature);
        let call = self.call(item, signature, owner.as_ref(), fallible, &SIGNATURE)?;
        Some(Route {
            method: method.to_owned(),
            cache,
            path,
            declaration: context.declaration(item),
            state,
            policy,
            annotation,
            call,
            arguments,
            controller: owner.and_then(|ty| self.owner_with(&ty, Kind::Controller)),
            provenance: self.provenance(item),
        })
    }
}
