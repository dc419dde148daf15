//! Reads background methods, and adds the handle through which each is submitted.

use spicekit_sdk::Kind;
use spicekit_source::Type;

use super::{Catalog, methods::Form};
use crate::{
    codes::Code,
    model::{Access, Facility, Input},
};

pub(super) const BACKGROUND: Code = Code {
    id: "spice.jobs.background",
    explanation: "A background method takes `&self`, any owned values and perhaps a \
        `CancellationToken`, and returns nothing or `Result<(), E>`. It runs after its caller has \
        gone on, so it can neither borrow from the caller nor give it a result.",
};

const FORM: Form = Form {
    code: &BACKGROUND,
    inputs: &[Input::Cancellation],
    takes_payload: true,
    may_return_exit_code: false,
    usage: "take `&self`, owned values and at most a `CancellationToken`, and return nothing or `Result<(), E>`",
};

impl Catalog<'_> {
    pub(super) fn add_background_methods(&mut self) {
        for found in self.of_kind(Kind::Background) {
            let Some((owners, method)) = self.singleton_method(found, &FORM) else {
                continue;
            };
            let site = &method.declaration.site;
            if let Some((name, _)) = method
                .payload
                .iter()
                .find(|(_, ty)| matches!(ty.key, Type::Reference { .. }))
            {
                let diagnostic = BACKGROUND.error(
                    site,
                    format!("`{name}` is borrowed, but the task outlives its caller"),
                );
                self.context
                    .report(diagnostic.help("take an owned value, or an `Arc`"));
                continue;
            }
            let arguments = one_or_tuple(
                method
                    .payload
                    .iter()
                    .map(|(_, ty)| ty.key.clone())
                    .collect(),
            );
            let Some(ty) = self.handle_type(found.item, "Background", arguments) else {
                continue;
            };
            for owner in owners {
                let function = &method.declaration.symbol.name;
                let name = format!("{}.{function}", self.model.beans[owner].name);
                let facility = Facility::Background {
                    name,
                    method: method.clone().into(),
                };
                let dependency = self.tied_to(owner, Access::Shared, site.clone());
                let id = self.add_facility(found, function.clone(), &ty, facility);
                self.model.beans[id].dependencies.push(dependency);
            }
        }
    }
}

pub(super) fn one_or_tuple(types: Vec<Type>) -> Type {
    <[Type; 1]>::try_from(types).map_or_else(|types| Type::Tuple(types.into()), |[only]| only)
}
