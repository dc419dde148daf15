//! Merges an application's axum routers with its routes, after checking that they fit together.
//!
//! Everything is in one router afterwards, so the methods of a path may come from several places,
//! and a request is matched once.

use std::{
    collections::BTreeMap,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use axum::Router;

use crate::{
    Problem, Route,
    pipeline::Layers,
    route_table::{Entry, RouteTable},
};

#[derive(Debug, thiserror::Error)]
#[error("cannot mount the router `{router}`: {reason}")]
pub(crate) struct MountError {
    router: String,
    reason: String,
}

/// A path, and who serves it.
pub(crate) struct Claim {
    entry: Entry,
    owner: String,
}

pub(crate) fn claims(routes: &[Route]) -> Vec<Claim> {
    let claim = |route: &Route| Claim {
        entry: Entry {
            path: route.path.to_owned(),
            methods: Some(vec![route.method.to_string()]),
        },
        owner: match route.symbol {
            "" => "the application".to_owned(),
            symbol => format!("`{}`", rust_path(symbol)),
        },
    };
    routes.iter().map(claim).collect()
}

/// After its version and its kind, a symbol has the parts of a path, each as `length:text`.
fn rust_path(symbol: &str) -> String {
    let parts = symbol
        .split('|')
        .skip(2)
        .filter_map(|part| part.split_once(':'));
    let names: Vec<_> = parts
        .map(|(_, name)| name)
        .filter(|name| !name.is_empty())
        .collect();
    match names.is_empty() {
        true => symbol.to_owned(),
        false => names.join("::"),
    }
}

/// Adds the routers, and the 404 unless one of them has a fallback. `routes` are those in `merged`.
pub(crate) fn mount(
    mut merged: Router,
    mut routes: Vec<Claim>,
    routers: &BTreeMap<String, Arc<Router>>,
    layers: &Layers,
) -> Result<Router, MountError> {
    let mut nested_fallbacks = Vec::new();
    let mut fallback_owner = None;
    for (name, router) in routers {
        let refuse = |reason| MountError {
            router: name.clone(),
            reason,
        };
        let owner = format!("the router `{name}`");
        let table = RouteTable::of(router);
        stake(&mut routes, table.routes, &owner, "route").map_err(refuse)?;
        stake(
            &mut nested_fallbacks,
            table.nested_fallbacks,
            &owner,
            "fallback",
        )
        .map_err(refuse)?;
        if table.has_fallback
            && let Some(other) = fallback_owner.replace(owner)
        {
            return Err(refuse(format!(
                "it has a fallback, and so has {other}; keep one of them"
            )));
        }
        merged = merge(merged, Router::clone(router).layer(layers.clone())).map_err(refuse)?;
    }
    if fallback_owner.is_none() {
        let not_found = || async { Problem::not_found("no route has this path") };
        let fallback = Router::new().fallback(not_found).layer(layers.clone());
        // This fails only if there is a fallback that the tables did not show, which then stays.
        merged = merge(merged.clone(), fallback).unwrap_or(merged);
    }
    Ok(merged)
}

/// Axum panics at what the checks here have missed.
fn merge(merged: Router, router: Router) -> Result<Router, String> {
    catch_unwind(AssertUnwindSafe(|| merged.merge(router))).map_err(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str);
        let message = message.or(payload.downcast_ref::<&str>().copied());
        message.unwrap_or("axum cannot merge it").to_owned()
    })
}

/// Adds one router's entries to the claims, unless one of them collides with an earlier claim.
fn stake(
    claims: &mut Vec<Claim>,
    entries: Vec<Entry>,
    owner: &str,
    noun: &str,
) -> Result<(), String> {
    let mut matcher = matchit::Router::new();
    for claim in claims.iter() {
        // A path comes again for each of its methods.
        let _ = matcher.insert(&claim.entry.path, ());
    }
    for entry in &entries {
        if matcher.insert(&entry.path, ()).is_ok() {
            continue;
        }
        let collides = |claim: &Claim| collision(entry, claim, noun);
        if let Some(reason) = claims.iter().find_map(collides) {
            return Err(reason);
        }
    }
    let owner = || owner.to_owned();
    claims.extend(entries.into_iter().map(|entry| Claim {
        entry,
        owner: owner(),
    }));
    Ok(())
}

fn collision(entry: &Entry, claim: &Claim, noun: &str) -> Option<String> {
    let Claim {
        entry: other,
        owner,
    } = claim;
    let (path, other_path) = (shown(&entry.path), shown(&other.path));
    if entry.path != other.path {
        let mut matcher = matchit::Router::new();
        matcher.insert(&other.path, ()).ok()?;
        let conflict = matcher.insert(&entry.path, ()).err()?;
        return matches!(conflict, matchit::InsertError::Conflict { .. }).then(|| {
            format!(
                "its {noun} {path} conflicts with {other_path} of {owner}; \
                 write the parameters alike, or change one path"
            )
        });
    }
    let shared = match (&entry.methods, &other.methods) {
        (Some(methods), Some(others)) => {
            let method = methods.iter().find(|method| others.contains(method))?;
            format!("{method} {path}")
        }
        _ => path,
    };
    Some(format!(
        "its {noun} {shared} is also served by {owner}; remove one of them"
    ))
}

fn shown(path: &str) -> String {
    path.replace("__private__axum_nest_tail_param", "rest")
        .replace("__private__axum_fallback", "rest")
}
