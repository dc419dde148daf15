//! Reads HTTP routes, and checks that one router can hold them all.

use std::collections::{BTreeMap, BTreeSet};

use spicekit_sdk::Kind;
use spicekit_source::{
    ItemId, Type,
    syntax::{ItemKind, Parameter},
};

use super::{
    Catalog,
    injection::{Wanted, classify},
};
use crate::{
    annotations::{Contribution, MISPLACED},
    codes::Code,
    known,
    model::{Access, Dependency, Purpose, Requirement, Route, RouteArgument},
    site::Site,
    target,
};

pub(super) const PATH: Code = Code {
    id: "spice.route.path",
    explanation: "A route's path and a controller's prefix start with `/`. A parameter is \
        `{name}`, and `{*name}` at the end takes the rest of the path.",
};
pub(super) const CONFLICT: Code = Code {
    id: "spice.route.conflict",
    explanation: "Two routes would match the same request, or give one path's parameters different \
        names. Change one of the paths or methods.",
};
pub(super) const SIGNATURE: Code = Code {
    id: "spice.route.signature",
    explanation: "A handler takes `&self` if it is a controller's method, then up to 15 extractors \
        and any number of beans, which are written as `Arc<T>`, `&T`, `Lazy<T>` or `Provider<T>`, \
        or as `T` for a `clone` bean.",
};

/// axum's handlers take 16 arguments, and the request's scope may need one.
const MAX_EXTRACTORS: usize = 15;

impl<'a> Catalog<'a> {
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
        self.model
            .routes
            .sort_by(|a, b| (&a.path, &a.method).cmp(&(&b.path, &b.method)));
        if self.target.is_some() && self.model.serves_http() {
            self.require(Purpose::SessionKeys, "SessionKeys");
        }
    }

    /// Checks the routes that are served.
    pub(super) fn check_routes(&self) {
        self.check_conflicts();

        let (Some(target), Some(first)) = (self.target, self.model.routes.first()) else {
            return;
        };
        if !self
            .context
            .program
            .graph()
            .get(target.facade.0)
            .features
            .contains("web")
        {
            let diagnostic = target::DEPENDENCY.error(
                &first.annotation,
                "routes need the feature `web` of `spicekit`",
            );
            self.context.report(
                diagnostic.help("add `features = [\"web\"]` to the dependency in Cargo.toml"),
            );
        }
    }

    /// Asks for the bean that provides one of Spicekit's traits, if any does.
    fn require(&mut self, purpose: Purpose, name: &str) {
        let offered = self
            .model
            .beans
            .iter()
            .enumerate()
            .filter(|(_, bean)| bean.further_stack().is_none())
            .find_map(|(id, bean)| {
                Some((
                    id,
                    bean.exposures
                        .iter()
                        .find(|exposure| known::is_framework_trait(&exposure.ty.key, name))?,
                ))
            });
        if let Some((id, exposure)) = offered {
            let tied = self.tied_to(id, Access::Shared, self.model.beans[id].annotation.clone());
            let dependency = Dependency {
                ty: exposure.ty.clone(),
                fixed: false,
                chosen: Vec::new(),
                ..tied
            };
            self.model.requirements.push(Requirement {
                purpose,
                dependency,
            });
        }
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
        let read: Vec<_> = signature
            .parameters
            .iter()
            .map(|parameter| self.route_argument(item, parameter))
            .collect();
        arguments.extend(read.into_iter().collect::<Option<Vec<_>>>()?);
        let declaration = context.declaration(item);
        if arguments
            .iter()
            .filter(|argument| matches!(argument, RouteArgument::Extractor { .. }))
            .count()
            > MAX_EXTRACTORS
        {
            let diagnostic = SIGNATURE.error(
                &declaration.site,
                format!("a handler takes at most {MAX_EXTRACTORS} extractors"),
            );
            return context.reject(diagnostic.help("group some of them in a tuple"));
        }
        let call = self.call(item, signature, owner.as_ref(), false, &SIGNATURE)?;
        Some(Route {
            method: found.values.text("method")?.to_owned(),
            path: path?,
            declaration,
            annotation,
            call,
            arguments,
            controller: owner.and_then(|ty| self.owner_with(&ty, Kind::Controller)),
            provenance: self.provenance(item),
        })
    }

    fn route_argument(&mut self, item: ItemId, parameter: &'a Parameter) -> Option<RouteArgument> {
        let wanted = Wanted::from(parameter);
        let ty = self.context.resolve(item, wanted.ty)?;
        if known::framework(&ty, "RequestScope").is_some() {
            return self
                .refuse_qualifiers(item, wanted, "this is not a bean")
                .map(|()| RouteArgument::Scope);
        }
        // No extractor is an `Arc`, a reference or a handle, and none carries a helper.
        let has_helper = wanted
            .helpers("qualifier")
            .chain(wanted.helpers("setting"))
            .next()
            .is_some();
        if has_helper || classify(&ty).1 != Access::Cloned || self.is_bean_by_value(&ty) {
            return Some(RouteArgument::Bean(self.inject(item, wanted, &ty)?.into()));
        }
        let name = match &parameter.bindings[..] {
            [only] => only.text.to_string(),
            _ => super::providers::default_name(&ty),
        };
        Some(RouteArgument::Extractor { name })
    }

    /// Whether a parameter that is taken by value means a bean. What could be an extractor never does.
    fn is_bean_by_value(&self, ty: &Type) -> bool {
        let (_, _, target) = classify(ty);
        let package = known::head(target).and_then(|definition| definition.package());
        self.by_type.contains_key(target)
            && package.is_some_and(|package| {
                !package.framework
                    && !matches!(package.name.as_str(), "http" | "bytes")
                    && !package.name.starts_with("axum")
            })
            && !self.has_impl_named(
                target,
                &[
                    "FromRequest",
                    "FromRequestParts",
                    "OptionalFromRequest",
                    "OptionalFromRequestParts",
                ],
            )
    }

    fn check_path(&self, path: &str, site: &Site) -> Option<()> {
        let invalid = |message: &str| PATH.error(site, message);
        let old_style = |segment: &str| segment.starts_with([':', '*']);
        self.context
            .reject(if !path.is_empty() && !path.starts_with('/') {
                invalid("a path starts with `/`").safe_fix(
                    "add it",
                    site,
                    format!("{:?}", format!("/{path}")),
                )
            } else if path.split('/').any(old_style) {
                let segments = path.split('/').map(|segment| match old_style(segment) {
                    true if segment == "*" => "{*rest}".to_owned(),
                    true => format!("{{{}}}", segment.trim_start_matches(':')),
                    false => segment.to_owned(),
                });
                let mended = segments.collect::<Vec<_>>().join("/");
                invalid("a path's parameters are written in braces").safe_fix(
                    "write them so",
                    site,
                    format!("{mended:?}"),
                )
            } else if path
                .contains(|letter: char| !letter.is_ascii_graphic() || matches!(letter, '?' | '#'))
            {
                invalid("no request can have this path")
                    .help("leave out the query, and percent-encode spaces and letters beyond ASCII")
            } else {
                return Some(());
            })
    }

    /// Inserts the paths into the router that axum uses, so that start-up cannot panic.
    fn check_conflicts(&self) {
        let mut router = matchit::Router::new();
        let mut by_path: BTreeMap<&str, Vec<&Route>> = BTreeMap::new();
        for route in &self.model.routes {
            let conflict = |other: &Route| {
                CONFLICT
                    .error(
                        &route.annotation,
                        format!(
                            "`{} {}` conflicts with `{} {}`",
                            route.method, route.path, other.method, other.path
                        ),
                    )
                    .related(&other.annotation, "this is the other route")
            };
            if let Some(sharing) = by_path.get_mut(route.path.as_str()) {
                if let Some(other) = sharing.iter().find(|other| other.method == route.method) {
                    self.context
                        .report(conflict(other).help("change the path or the method of one"));
                }
                sharing.push(route);
                continue;
            }
            let mut names = BTreeSet::new();
            let mut parameters = route
                .path
                .split('{')
                .skip(1)
                .filter_map(|rest| Some(rest.split_once('}')?.0.trim_start_matches('*')));
            if let Some(name) = parameters.find(|name| !names.insert(*name)) {
                let diagnostic = PATH.error(
                    &route.annotation,
                    format!("`{}` has two parameters named `{name}`", route.path),
                );
                self.context.report(diagnostic.help("rename one"));
                continue;
            }
            // The router renames parameters to single letters, and panics past the alphabet's end.
            let outcome = match route.path.matches('{').count() {
                ..=24 => router.insert(route.path.as_str(), ()),
                _ => {
                    self.context.report(
                        PATH.error(&route.annotation, "a path has at most 24 parameters")
                            .help("move some to the query"),
                    );
                    continue;
                }
            };
            match outcome {
                Ok(()) => drop(by_path.insert(&route.path, vec![route])),
                Err(error) => self.context.report(match &error {
                    matchit::InsertError::Conflict { with }
                        if by_path.contains_key(with.as_str()) =>
                    {
                        conflict(by_path[with.as_str()][0])
                            .help("give the parameters the same names, or change one path")
                    }
                    _ => PATH
                        .error(
                            &route.annotation,
                            format!("`{}` is not a valid path", route.path),
                        )
                        .label(error.to_string().to_lowercase())
                        .help("write each parameter as `{name}`, and `{*name}` only at the end"),
                }),
            }
        }
    }
}

/// A path of `/` or none stands for the prefix itself.
fn join(prefix: &str, path: &str) -> String {
    match (prefix.trim_end_matches('/'), path) {
        ("", "") => "/".to_owned(),
        (prefix, "/") if !prefix.is_empty() => prefix.to_owned(),
        (prefix, path) => format!("{prefix}{path}"),
    }
}
