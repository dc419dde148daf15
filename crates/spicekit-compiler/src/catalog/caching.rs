//! Reads the caches of routes, and refuses those that could serve a wrong response.
//!
//! The key is everything that the handler takes from the request. So a handler that can see more
//! of the request than a key can hold is not cached.

use heck::ToSnakeCase;
use spicekit_sdk::Kind;
use spicekit_source::{ItemId, Type, syntax::Signature};

use super::{
    Catalog,
    background::one_or_tuple,
    extractors::{Extractor, Parameters, payload},
};
use crate::{
    annotations::Contribution,
    codes::Code,
    known,
    model::{Access, Dependency, Facility, KeyPart, Policy, RouteArgument, Scope, Shape},
    site::Site,
};

pub(super) const UNSAFE: Code = Code {
    id: "spice.route.cache",
    explanation: "A cached route is a `GET` that returns `Json<T>` or a `String`, and takes from the \
        request only a `Path`, a `Query` and a `Principal`, which make up its key and so are `Hash`. \
        It runs in no transaction and uses no request or session bean. With a policy it must take \
        the `Principal`, or one caller would get another's response.",
};

impl Catalog<'_> {
    /// The route's cache, if it has one. This marks the extractors that make up the key.
    pub(super) fn cache(
        &mut self,
        handler: ItemId,
        signature: &Signature,
        method: &str,
        policy: Option<&Policy>,
        parameters: &mut Parameters<'_>,
    ) -> Option<Option<Dependency>> {
        let Some(found) = self.on_item(handler, Kind::Cache).next() else {
            return Some(None);
        };
        let context = self.context;
        let key = context.stage(|| {
            self.check_cached_route(found, signature, method, &parameters.arguments);
            self.key_parts(handler, parameters)
        })??;
        let is_principal = |ty: &Type| {
            known::framework(
                known::standard(ty, "Option").map_or(ty, |inner| &inner[0]),
                "Principal",
            )
            .is_some()
        };
        if policy.is_some_and(|policy| !policy.public) && !key.iter().any(is_principal) {
            return self.refuse_cache(
                &found.site,
                "this route has a policy, but its cache's key has no principal",
                "take a `Principal` parameter, so that each caller has their own entries",
            );
        }
        let name = self.settings_name(found, &context.program.item(handler).name.text)?;
        let ty = self.handle_type(handler, "Cache", one_or_tuple(key))?;
        let store = self.wanting(Shape::Optional, "store", |ty| {
            known::is_framework_trait(ty, "CacheStore")
        });
        let id = self.add_facility(
            found,
            format!("{}_cache", name.to_snake_case()),
            &ty,
            Facility::Cache(name.clone()),
        );
        let bean = &mut self.model.beans[id];
        bean.options.aliases.push(name.to_snake_case());
        bean.dependencies.extend(store);
        Some(Some(self.tied_to(id, Access::Borrowed, found.site.clone())))
    }

    fn refuse_cache<T>(&self, site: &Site, message: &str, help: &str) -> Option<T> {
        self.context.reject(UNSAFE.error(site, message).help(help))
    }

    fn check_cached_route(
        &self,
        found: &Contribution,
        signature: &Signature,
        method: &str,
        arguments: &[RouteArgument],
    ) {
        let refuse = |site: &Site, message: &str, help: &str| {
            self.context.report(UNSAFE.error(site, message).help(help))
        };
        if method != "GET" {
            refuse(
                &found.site,
                &format!("a `{method}` request must reach its handler, so it cannot be cached"),
                "cache the route that reads, and invalidate that from here",
            );
        }
        if found
            .values
            .integer("capacity")
            .is_some_and(|capacity| capacity < 1)
        {
            refuse(
                &found.site_of("capacity"),
                "a cache holds at least one response",
                "give a capacity above zero",
            );
        }
        if found
            .values
            .text("ttl")
            .and_then(|ttl| humantime::parse_duration(ttl).ok())
            .is_some_and(|ttl| ttl.is_zero())
        {
            refuse(
                &found.site_of("ttl"),
                "a response cannot be kept for no time",
                "give a `ttl` above zero",
            );
        }
        let output = signature
            .output
            .as_ref()
            .and_then(|output| self.context.program.resolve_type(found.item, output).ok());
        let is_data = output.is_some_and(|output| {
            let success = known::peel_result(&output).0;
            payload(success, "Json")
                .or(payload(success, "Html"))
                .is_some()
                || known::standard(success, "String").is_some()
        });
        if !is_data {
            let site = signature
                .output
                .as_ref()
                .map_or_else(|| found.site.clone(), |output| found.site.with(output.span));
            refuse(
                &site,
                "only a response with a known body can be cached",
                "return `Json<T>` or a `String`, perhaps in a `Result`",
            );
        }
        let is_scoped = |dependency: &Dependency| {
            let mut beans = self
                .model
                .beans
                .iter()
                .filter(|bean| matches!(bean.options.scope, Scope::Request | Scope::Session));
            beans.any(|bean| {
                bean.exposures
                    .iter()
                    .any(|exposure| exposure.ty.key == dependency.ty.key)
            })
        };
        let controller = self
            .context
            .program
            .parent(found.item)
            .and_then(|_| self.owner_with(&self.own_type(found.item)?, Kind::Controller));
        let mut varies =
            controller.is_some_and(|id| self.model.beans[id].options.scope != Scope::Singleton);
        for argument in arguments {
            match argument {
                RouteArgument::Transaction { source, .. } => refuse(
                    &source.site,
                    "a cached route cannot run in a transaction",
                    "remove `transactional` or `cacheable`",
                ),
                RouteArgument::Bean(dependency) | RouteArgument::State(dependency) => {
                    varies |= is_scoped(dependency)
                }
                RouteArgument::Scope => varies = true,
                RouteArgument::Extractor { .. } => {}
            }
        }
        if varies {
            refuse(
                &found.site,
                "this route uses a request's or a session's beans, which its cache's key cannot hold",
                "use only singletons, and take a `Principal` for what differs by caller",
            );
        }
    }

    fn key_parts(&self, handler: ItemId, parameters: &mut Parameters<'_>) -> Option<Vec<Type>> {
        let extracted = parameters
            .arguments
            .iter_mut()
            .filter_map(|argument| match argument {
                RouteArgument::Extractor {
                    validated,
                    key_part,
                    ..
                } => Some((validated, key_part)),
                _ => None,
            });
        let parts: Vec<Option<Type>> = extracted
            .zip(&parameters.extractors)
            .map(|((validated, key_part), extractor)| {
                let written = self.context.resolve(handler, &extractor.parameter.ty)?;
                let (part, ty) = self.key_part(&written, extractor)?;
                *key_part = Some(part);
                // Generated code has to know the type to reach the payload.
                *validated =
                    (part == KeyPart::Payload).then(|| self.type_name(&written, &extractor.site));
                Some(ty)
            })
            .collect();
        parts.into_iter().collect()
    }

    fn key_part(&self, written: &Type, extractor: &Extractor<'_>) -> Option<(KeyPart, Type)> {
        if known::framework(&extractor.ty, "Principal").is_some() && !known::peel_result(written).1
        {
            return Some((KeyPart::Whole, written.clone()));
        }
        let Some([inner]) =
            known::framework(written, "Path").or(known::framework(written, "Query"))
        else {
            return self.refuse_cache(
                &extractor.site,
                "the response could depend on this, but a cache's key cannot hold it",
                "take only Spicekit's `Path`, `Query` and `Principal`",
            );
        };
        let program = self.context.program;
        let is_ours = known::head(inner)
            .and_then(|head| program.definition_item(head))
            .is_some_and(|item| self.crates.contains(&self.context.crate_of(item)));
        if is_ours
            && self.derived(inner, "Hash").is_none()
            && !self.has_impl_named(inner, &["Hash"])
        {
            let message = format!(
                "`{}` is part of a cache's key, but is not `Hash`",
                program.display(inner)
            );
            return self.refuse_cache(&extractor.site, &message, "add `#[derive(Hash)]` to it");
        }
        Some((KeyPart::Payload, inner.clone()))
    }
}
