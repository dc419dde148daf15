//! Renders the expressions that turn beans into the arguments which a function asks for.
//!
//! Code that runs during assembly reads the slots. Code that runs later, such as a lazy bean's
//! factory or a route's handler, works on handles that it captured from them.

use super::{
    code::{Code, call, list, string},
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
    model: &'a Model,
    pub(super) names: Names,
    /// The captured handles. With none, beans come from their slots.
    captured: Vec<(Offer, String)>,
    /// The variable that resolves request and session beans.
    scope: &'static str,
}

impl<'a> Locals<'a> {
    pub(super) fn new(model: &'a Model) -> Self {
        let names = Names::reserving(&[
            "assembly", "bean", "beans", "cleanup", "factory", "handle", "handler", "inputs",
            "outcome", "owner", "response", "scope",
        ]);
        Self {
            model,
            names,
            captured: Vec::new(),
            scope: "",
        }
    }

    /// Takes a handle from the slot of each bean that the dependencies get.
    pub(super) fn capture<'d>(
        &mut self,
        out: &mut Writer,
        dependencies: impl Iterator<Item = &'d Dependency>,
        scope: &'static str,
    ) -> Vec<String> {
        self.scope = scope;
        for &offer in dependencies.flat_map(|dependency| &dependency.chosen) {
            if !self.captured.iter().any(|(other, _)| *other == offer) {
                let slot = &self.model.exposure(offer).slot;
                let name = self.names.claim(&format!("{slot}_handle"));
                out.assign(format!("let {name}"), &format!("beans.{slot}.get()").into());
                self.captured.push((offer, name));
            }
        }
        self.captured.iter().map(|(_, name)| name.clone()).collect()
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
        let ty = &dependency.ty.spelling;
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
            Some(name) if handle == Handle::Arc => {
                (format!("Arc::clone(&{name})"), format!("{name}.as_ref()"))
            }
            Some(name) => (format!("{name}.clone()"), String::new()),
            None => (
                format!("beans.{slot}.get()"),
                format!("beans.{slot}.borrowed()"),
            ),
        };
        let (owned, borrowed) = match (handle, access, captured) {
            (Handle::Arc, Access::Lazy, _) => return call("Lazy::ready", [owned]),
            (Handle::Arc, Access::Provider, _) => return call("Provider::shared", [owned]),
            (Handle::Lazy, Access::Provider, _) => return call("Provider::from_lazy", [owned]),
            (_, Access::Lazy | Access::Provider, _) => return owned.into(),
            (Handle::Arc, ..) | (_, _, None) => (owned, borrowed),
            (_, _, Some(name)) => {
                let acquire = match handle {
                    Handle::Lazy => format!("{name}.get().await?"),
                    _ => format!("{}.resolve(&{name}).await?", self.scope),
                };
                if access == Access::Shared {
                    return acquire.into();
                }
                let held = self.names.claim(&format!("{slot}_shared"));
                out.assign(format!("let {held}"), &acquire.into());
                (held.clone(), format!("{held}.as_ref()"))
            }
        };
        match access {
            Access::Borrowed => borrowed.into(),
            Access::Cloned => call("Clone::clone", [borrowed]),
            _ => owned.into(),
        }
    }
}
