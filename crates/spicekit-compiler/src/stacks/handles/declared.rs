//! Matches the resources and agent extensions that manifests name with their beans.

use spicekit_source::{ItemId, ModuleId};
use spicekit_stack::Manifest;

use crate::{
    codes::Code,
    context::Context,
    diagnostic::Diagnostic,
    known, literal,
    model::{Bean, BeanId, Declaration, Model, Offer, Provenance, Reason, StackId, TypeName},
    site::Site,
    stacks::{Stacks, manifests::field_site},
};

pub(in crate::stacks) const AMBIGUOUS_BEAN: Code = Code {
    id: "spice.stack.ambiguous-bean",
    explanation: "A resource or an agent extension is one bean, and several of the application's \
        could replace the package's. Give one of them the name in the manifest, or mark it `primary`.",
};
pub(in crate::stacks) const MISSING_BEAN: Code = Code {
    id: "spice.stack.missing-bean",
    explanation: "Each of a manifest's `resources` is the name of one of the package's beans that \
        provides `dyn Resource`, and each of its `agent_extensions` the name of one of its beans. \
        The package has no such bean, or the bean lacks a dependency in this application.",
};
pub(in crate::stacks) const UNDECLARED_RESOURCE: Code = Code {
    id: "spice.stack.undeclared-resource",
    explanation: "A bean provides `dyn Resource`, but no manifest lists its name under \
        `resources`, so it would have no Ref and would never be started.",
};

/// The beans that the manifests of one Stack name, in the order of its installations.
#[derive(Default)]
pub(super) struct Declared {
    pub(super) resources: Vec<(String, Offer)>,
    /// The package's id, the name in its manifest, and the bean.
    pub(super) extensions: Vec<(String, String, BeanId)>,
}

/// One name in a manifest.
#[derive(Clone, Copy)]
struct Entry<'a> {
    name: &'a str,
    is_resource: bool,
    place: usize,
}

fn entries<'a>(
    resources: &'a [String],
    extensions: &'a [String],
) -> impl Iterator<Item = Entry<'a>> {
    let list = |names: &'a [String], is_resource| {
        names.iter().enumerate().map(move |(place, name)| Entry {
            name,
            is_resource,
            place,
        })
    };
    list(resources, true).chain(list(extensions, false))
}

impl Entry<'_> {
    /// The bean as what the manifest takes it for, if it is that.
    fn offer(self, model: &Model, bean: BeanId) -> Option<Offer> {
        let mut exposures = model.beans[bean].exposures.iter();
        let exposure =
            exposures.position(|offered| !self.is_resource || is_resource(&offered.ty))?;
        Some(Offer { bean, exposure })
    }

    fn site(self, context: &Context<'_>, manifest: ItemId) -> Site {
        let field = match self.is_resource {
            true => "resources",
            false => "agent_extensions",
        };
        field_site(context, manifest, field, Some(self.place))
    }

    fn message(self, package: &str) -> String {
        let what = match self.is_resource {
            true => "resource",
            false => "agent extension",
        };
        format!("the {what} `{}` of `{package}` has no bean", self.name)
    }

    /// Says what the package's author has to do. `namesake` has the name, and is no resource.
    fn advise(self, diagnostic: Diagnostic, namesake: Option<&Declaration>) -> Diagnostic {
        let name = self.name;
        match namesake {
            Some(bean) => diagnostic
                .related(&bean.site, "this does not provide `dyn Resource`")
                .help("add `implements(Resource)` to its annotation"),
            None if self.is_resource => diagnostic.help(format!(
                "the package needs a bean with `name = {name:?}` and `implements(Resource)`"
            )),
            None => diagnostic.help(format!("the package needs a bean with `name = {name:?}`")),
        }
    }
}

fn is_resource(ty: &TypeName) -> bool {
    known::is_framework_trait(&ty.key, "Resource")
}

/// Finds the beans that the manifests of a Stack name, and reports those that are not there.
pub(super) fn find(
    context: &Context<'_>,
    model: &Model,
    stacks: &Stacks,
    index: StackId,
) -> Declared {
    let stack = &stacks.stacks[index];
    let mut declared = Declared::default();
    let installations = stack
        .installations
        .iter()
        .zip(&stack.definition.installations);
    for (place, (install, installation)) in installations.enumerate() {
        let is_own = |origin: &Provenance| origin.stack_id == index && origin.installation == place;
        for entry in entries(&installation.resources, &installation.agent_extensions) {
            let beans = || model.beans.iter().enumerate();
            let own = || {
                beans().filter(|(_, bean)| {
                    bean.name == entry.name && bean.provenance.as_ref().is_some_and(is_own)
                })
            };
            let omissions = || {
                let omissions = model.omissions.iter();
                omissions.filter(|left| left.name == entry.name && is_own(&left.provenance))
            };
            // What a default backed off for takes its place, even if the default stays to be wrapped.
            let replacements = omissions().filter_map(|left| match &left.reason {
                Reason::Replaced(rival) | Reason::Yielded(rival) => beans().find(|(_, bean)| {
                    bean.name == rival.name && bean.declaration.site.locate() == rival.site.locate()
                }),
                _ => None,
            });
            let found = replacements
                .chain(own())
                .find_map(|(id, _)| entry.offer(model, id));
            if let Some(offer) = found {
                check_sole_heir(context, model, entry.name, offer);
            }
            match (found, install.manifest) {
                (Some(offer), _) if entry.is_resource => {
                    declared.resources.push((entry.name.to_owned(), offer));
                }
                (Some(offer), _) => {
                    let extension = (install.id.clone(), entry.name.to_owned(), offer.bean);
                    declared.extensions.push(extension);
                }
                (None, None) => {}
                (None, Some(manifest)) => {
                    let diagnostic = MISSING_BEAN
                        .error(&install.site, entry.message(&install.id))
                        .related(&entry.site(context, manifest), "its manifest names it here");
                    context.report(match omissions().next() {
                        Some(left) if matches!(left.reason, Reason::Unused) => {
                            entry.advise(diagnostic, Some(&left.declaration))
                        }
                        Some(left) => diagnostic
                            .related(&left.declaration.site, format!("this {}", left.reason))
                            .help("provide what that bean needs, or a bean of its name and type"),
                        None => entry
                            .advise(diagnostic, own().next().map(|(_, bean)| &bean.declaration)),
                    });
                }
            }
        }
    }
    declared
}

/// Reports an application's bean that took a manifest's name together with another.
fn check_sole_heir(context: &Context<'_>, model: &Model, name: &str, offer: Offer) {
    let (heir, ty) = (&model.beans[offer.bean], &model.exposure(offer).ty);
    let is_rival = |other: &&Bean| {
        !std::ptr::eq(*other, heir)
            && other.provenance.is_none()
            && other.answers_to(name)
            && other.options.primary == heir.options.primary
            && other.exposures.iter().any(|own| own.ty.key == ty.key)
    };
    if heir.provenance.is_none()
        && let Some(rival) = model.beans.iter().find(is_rival)
    {
        let message = format!("several beans could replace the default `{name}`");
        context.report(
            AMBIGUOUS_BEAN
                .error(&heir.declaration.site, message)
                .related(
                    &rival.declaration.site,
                    format!("`{}` fits too", rival.name),
                )
                .help(format!(
                    "give only one of them `name = {name:?}` or `primary`"
                )),
        );
    }
}

/// Reports each resource that no runtime would start.
pub(super) fn check_resources_run<'a>(
    context: &Context<'_>,
    model: &Model,
    stacks: &Stacks,
    declared: impl Iterator<Item = &'a Declared>,
) {
    let started: Vec<BeanId> = declared
        .flat_map(|found| found.resources.iter().map(|(_, offer)| offer.bean))
        .collect();
    let check_listed = |name: &str, declaration: &Declaration, origin: &Provenance| {
        let stack = &stacks.stacks[origin.stack_id];
        let listed = &stack.definition.installations[origin.installation].resources;
        if !listed.iter().any(|known| known == name) {
            let manifest = stack.installations[origin.installation].manifest;
            context.report(undeclared(context, name, declaration, manifest));
        }
    };
    for left in &model.omissions {
        if left.ty.as_ref().is_some_and(is_resource) {
            check_listed(&left.name, &left.declaration, &left.provenance);
        }
    }
    for (id, bean) in resource_beans(model) {
        // An application that injects resources runs them in a runtime of its own.
        let is_injected = || {
            model
                .dependencies()
                .any(|(_, wanted)| is_resource(&wanted.ty))
        };
        match &bean.provenance {
            Some(origin) => check_listed(&bean.name, &bean.declaration, origin),
            None if started.contains(&id) || is_injected() => {}
            None => context.report(undeclared(context, &bean.name, &bean.declaration, None)),
        }
    }
}

/// Holds a package's manifest to the model of that package alone, for its author.
pub(crate) fn check_package(context: &Context<'_>, model: &Model, package: ModuleId) {
    let Some(constant) = context.program.manifest_in(package) else {
        return;
    };
    let Some(manifest) = literal::decode::<Manifest>(context, constant, &[]) else {
        return;
    };
    for entry in entries(&manifest.resources, &manifest.agent_extensions) {
        let beans = model.beans.iter().enumerate();
        let named: Vec<_> = beans.filter(|(_, bean)| bean.name == entry.name).collect();
        if !named
            .iter()
            .any(|&(id, _)| entry.offer(model, id).is_some())
        {
            let site = entry.site(context, constant);
            let diagnostic = MISSING_BEAN.error(&site, entry.message(&manifest.id));
            context
                .report(entry.advise(diagnostic, named.first().map(|(_, bean)| &bean.declaration)));
        }
    }
    for (_, bean) in resource_beans(model) {
        if !manifest.resources.contains(&bean.name) {
            context.report(undeclared(
                context,
                &bean.name,
                &bean.declaration,
                Some(constant),
            ));
        }
    }
}

fn resource_beans(model: &Model) -> impl Iterator<Item = (BeanId, &Bean)> {
    let beans = model.beans.iter().enumerate();
    beans.filter(|(_, bean)| {
        bean.exposures
            .iter()
            .any(|offered| is_resource(&offered.ty))
    })
}

fn undeclared(
    context: &Context<'_>,
    name: &str,
    declaration: &Declaration,
    manifest: Option<ItemId>,
) -> Diagnostic {
    let message = format!("`{name}` provides `dyn Resource`, but no manifest lists it");
    let diagnostic = UNDECLARED_RESOURCE.error(&declaration.site, message);
    match manifest {
        Some(constant) => diagnostic
            .related(
                &field_site(context, constant, "resources", None),
                "this is its package's",
            )
            .help(format!("add {name:?} to the manifest's `resources`")),
        None => diagnostic.help(format!(
            "move it into a module whose `PACKAGE` has `resources: &[{name:?}]`, and install that"
        )),
    }
}
