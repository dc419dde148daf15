//! Renders the expressions that turn beans into the arguments which a function asks for.
//!
//! Code that runs during assembly reads the slots. Code that runs later, such as a lazy bean's
//! factory or a route's handler, works on handles that it captured from them.

use super::{
    code::{self, Code, call, chain, list, string},
    spelling::plain,
    writer::Writer,
};
use crate::{
    identifiers::Names,
    known,
    model::{Access, Bean, Dependency, Model, Offer, Scope, Shape},
};

/// What a slot holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Handle {
    Arc,
    Lazy,
    Provider,
}

impl Handle {
    pub(super) fn of(bean: &Bean) -> Self {
        match bean.options.scope {
            Scope::Singleton if bean.deferred => Self::Lazy,
            Scope::Singleton => Self::Arc,
            _ => Self::Provider,
        }
    }

    pub(super) fn around(self, ty: &str) -> String {
        match self {
            Self::Arc => format!("Arc<{ty}>"),
            Self::Lazy => format!("Lazy<{ty}>"),
            Self::Provider => format!("Provider<{ty}>"),
        }
    }
}

/// The local variables of one generated function.
pub(super) struct Locals<'a> {
    pub(super) model: &'a Model,
    pub(super) names: Names,
    /// The captured handles. With none, beans come from their slots.
    captured: Vec<(Offer, String)>,
    /// The variable that resolves request and session beans.
    scope: &'static str,
}

impl<'a> Locals<'a> {
    pub(super) fn new(model: &'a Model) -> Self {
        let names = Names::reserving(&[
            "assembly",
            "bean",
            "beans",
            "cache_key",
            "cleanup",
            "handle",
            "handler",
            "inputs",
            "outcome",
            "management",
            "transaction",
            "transaction_options",
            "owner",
            "policy",
            "response",
            "route",
            "scope",
            "server",
        ]);
        Self {
            model,
            names,
            captured: Vec::new(),
            scope: "",
        }
    }

    /// Names a handle for each bean that the dependencies get, and returns each with its value.
    pub(super) fn capture<'d>(
        &mut self,
        dependencies: impl Iterator<Item = &'d Dependency>,
        scope: &'static str,
    ) -> Vec<(String, Code)> {
        self.scope = scope;
        let mut handles = Vec::new();
        for &offer in dependencies.flat_map(|dependency| &dependency.chosen) {
            if !self.captured.iter().any(|(other, _)| *other == offer) {
                let slot = &self.model.exposure(offer).slot;
                let name = self.names.claim(&format!("{slot}_handle"));
                handles.push((name.clone(), code::slot(slot).then(".share()")));
                self.captured.push((offer, name));
            }
        }
        handles
    }

    /// Whether getting a dependency's beans takes the scope of a request.
    pub(super) fn needs_scope(&self, dependency: &Dependency) -> bool {
        let mut beans = dependency
            .chosen
            .iter()
            .map(|offer| &self.model.beans[offer.bean]);
        dependency.access != Access::Provider
            && beans.any(|bean| Handle::of(bean) == Handle::Provider)
    }

    /// Writes `let name: Type = …;` and returns the name.
    ///
    /// The type is spelled out, so that an import which has come to mean something else is an error.
    pub(super) fn bind(&mut self, out: &mut Writer, dependency: &Dependency) -> String {
        let head = known::head(&dependency.ty.key).map_or("value", |definition| definition.name());
        let name = self.names.claim(dependency.name.as_deref().unwrap_or(head));
        let values: Vec<Code> = dependency
            .chosen
            .iter()
            .map(|&offer| self.value(out, offer, dependency.access))
            .collect();
        let ty = &plain(&dependency.ty.spelling);
        let element = match dependency.access {
            Access::Shared => Handle::Arc.around(ty),
            Access::Lazy => Handle::Lazy.around(ty),
            Access::Provider => Handle::Provider.around(ty),
            Access::Borrowed if ty.starts_with("dyn ") && ty.contains('+') => format!("&({ty})"),
            Access::Borrowed => format!("&{ty}"),
            Access::Cloned => ty.clone(),
        };
        let (ty, value) = match (dependency.shape, values.first().cloned()) {
            (Shape::Single, Some(value)) => (element, value),
            (Shape::Optional, Some(value)) => (format!("Option<{element}>"), call("Some", [value])),
            (Shape::Single | Shape::Optional, None) => {
                (format!("Option<{element}>"), "None".into())
            }
            (Shape::List, _) => (format!("Vec<{element}>"), list("vec![", values, "]")),
            (Shape::Map, _) => {
                let keys = dependency.chosen.iter().map(|offer| {
                    format!("{}.to_owned()", string(&self.model.beans[offer.bean].name))
                });
                let entries = keys
                    .zip(values)
                    .map(|(key, value)| list("(", [key.into(), value], ")"));
                (
                    format!("BTreeMap<String, {element}>"),
                    call("BTreeMap::from", [list("[", entries, "]")]),
                )
            }
        };
        out.assign(format!("let {name}: {ty}"), &value);
        name
    }

    fn value(&mut self, out: &mut Writer, offer: Offer, access: Access) -> Code {
        let slot = &self.model.exposure(offer).slot;
        let handle = Handle::of(&self.model.beans[offer.bean]);
        let captured = self
            .captured
            .iter()
            .find(|(other, _)| *other == offer)
            .map(|(_, name)| name.clone());
        let (owned, borrowed) = match &captured {
            Some(name) if handle == Handle::Arc => (
                call("Arc::clone", [format!("&{name}")]),
                chain(name, ".as_ref()"),
            ),
            Some(name) => (chain(name, ".clone()"), chain(name, ".as_ref()")),
            None => (
                code::slot(slot).then(".share()"),
                code::slot(slot).then(".borrowed()"),
            ),
        };
        let (owned, borrowed) = match (handle, access, captured) {
            (Handle::Arc, Access::Lazy, _) => return call("Lazy::ready", [owned]),
            (Handle::Arc, Access::Provider, _) => return call("Provider::shared", [owned]),
            (Handle::Lazy, Access::Provider, _) => return call("Provider::from_lazy", [owned]),
            (_, Access::Lazy | Access::Provider, _) => return owned,
            (Handle::Arc, ..) | (_, _, None) => (owned, borrowed),
            (_, _, Some(name)) => {
                let acquire = match handle {
                    Handle::Lazy => chain(name, ".get()"),
                    _ => chain(self.scope, call(".resolve", [format!("&{name}")])),
                };
                let acquire = acquire.then(".await?");
                if access == Access::Shared {
                    return acquire;
                }
                let held = self.names.claim(&format!("{slot}_shared"));
                out.assign(format!("let {held}"), &acquire);
                (Code::from(&held), chain(held, ".as_ref()"))
            }
        };
        match access {
            Access::Borrowed => borrowed,
            Access::Cloned => call("Clone::clone", [borrowed]),
            _ => owned,
        }
    }
}
