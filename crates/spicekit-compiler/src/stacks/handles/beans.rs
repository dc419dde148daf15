//! Makes the beans of one Stack.

use spicekit_source::{Symbol, Type};

use super::{
    HandleTypes,
    declared::Declared,
    requests::{Request, Wanted, missing_visibility},
};
use crate::{
    context::Context,
    identifiers::snake,
    model::{
        Access, Bean, BeanId, Call, Constructor, Declaration, Dependency, Exposure, Model,
        NamedType, Offer, Options, Purpose, Recipe, Requirement, Scope, Shape, StackHandle,
        StackId, StackMember, TypeName,
    },
    stacks::CompiledStack,
    target::Target,
};

pub(super) struct Builder<'a> {
    pub(super) context: &'a Context<'a>,
    pub(super) target: &'a Target,
    pub(super) types: HandleTypes,
    pub(super) stack: &'a CompiledStack,
    pub(super) index: StackId,
    pub(super) model: &'a mut Model,
}

impl Builder<'_> {
    /// Returns each request's place with the bean that it gets.
    pub(super) fn build(
        mut self,
        declared: &Declared,
        requests: &[&Request],
    ) -> Vec<(usize, BeanId)> {
        let definition = self.add(StackHandle::Definition, Vec::new());
        let address = self.add(StackHandle::Address, Vec::new());
        let base = vec![
            self.taking(whole(definition), "definition"),
            self.taking(whole(address), "address"),
        ];

        let (mut names, mut inputs) = (Vec::new(), base.clone());
        for (name, offer) in &declared.resources {
            names.push(name.clone());
            inputs.push(self.taking(*offer, name));
        }
        let runtime = self.add(StackHandle::Runtime(names), inputs);
        // Resources run whether or not anything holds the runtime.
        let dependency = self.taking(whole(runtime), "runtime");
        self.model.requirements.push(Requirement {
            purpose: Purpose::StackRuntime,
            dependency,
        });

        let mut made = vec![
            (Wanted::Definition, definition),
            (Wanted::Address, address),
            (Wanted::Runtime, runtime),
        ];
        let is_nameable = missing_visibility(self.context, self.stack, self.target).is_none()
            && self
                .context
                .program
                .spell(&self.stack.marker, self.target.host)
                .is_ok();
        if self.stack.is_main && is_nameable {
            made.push((Wanted::Stack, self.add_stack(declared, base.clone())));
        }
        let mut ties = Vec::new();
        for request in requests {
            let known = made.iter().find(|(wanted, _)| *wanted == request.wanted);
            let bean = match (known, request.wanted) {
                (Some(&(_, bean)), _) => bean,
                (None, Wanted::Installed(place)) => {
                    let id = self.stack.installations[place].id.clone();
                    self.add(StackHandle::Installed(id), base.clone())
                }
                (None, _) => self.add_stack(declared, base.clone()),
            };
            made.push((request.wanted, bean));
            ties.push((request.place, bean));
        }
        ties
    }

    fn add_stack(&mut self, declared: &Declared, mut inputs: Vec<Dependency>) -> BeanId {
        let extensions = declared.extensions.iter();
        let mut beans: Vec<_> = extensions
            .map(|(package, name, id)| (Some(package.clone()), name.clone(), *id))
            .collect();
        for (id, bean) in self.model.beans.iter().enumerate() {
            if bean.further_stack() == Some(self.index)
                && bean.options.scope == Scope::Singleton
                && !matches!(bean.recipe, Recipe::Setting(_))
            {
                beans.push((None, bean.name.clone(), id));
            }
        }
        let mut members = Vec::new();
        for (extension_of, name, bean) in beans {
            for exposure in 0..self.model.beans[bean].exposures.len() {
                inputs.push(self.taking(Offer { bean, exposure }, &name));
                members.push(StackMember {
                    name: name.clone(),
                    extension_of: extension_of.clone(),
                });
            }
        }
        let marker = self.name(self.stack.marker.clone()).spelling.clone();
        self.add(StackHandle::Stack { marker, members }, inputs)
    }

    fn add(&mut self, handle: StackHandle, dependencies: Vec<Dependency>) -> BeanId {
        let types = &self.types;
        let (role, function, ty) = match &handle {
            StackHandle::Definition => ("definition".to_owned(), "", types.definition.clone()),
            StackHandle::Address => ("address".to_owned(), "address", types.address.clone()),
            StackHandle::Runtime(_) => ("runtime".to_owned(), "runtime", types.runtime.clone()),
            StackHandle::Installed(id) => {
                let role = snake(&format!("{id} installed"));
                (role, "installed", types.installed.clone())
            }
            StackHandle::Stack { .. } => {
                let ty = Type::Named {
                    definition: types.stack.clone(),
                    arguments: [self.stack.marker.clone()].into(),
                };
                ("stack".to_owned(), "stack", ty)
            }
        };
        let is_definition = handle == StackHandle::Definition;
        let path = match is_definition {
            true => format!(
                "crate::spicegen::stacks::{}",
                self.model.stacks[self.index].identifier
            ),
            false => format!("{}::stack::wiring::{function}", self.target.facade.1),
        };
        let marker = &self.stack.declaration;
        let bean = Bean {
            name: snake(&format!("{} {role}", self.stack.name)),
            declaration: Declaration {
                symbol: Symbol {
                    receiver: self.stack.name.clone(),
                    name: role,
                    ..marker.symbol.clone()
                },
                ..marker.clone()
            },
            annotation: marker.site.clone(),
            options: Options {
                fallback: true,
                clone: !is_definition,
                ..Options::default()
            },
            exposures: vec![Exposure {
                ty: self.name(ty),
                slot: String::new(),
            }],
            recipe: Recipe::Call(Constructor {
                call: Call {
                    path,
                    is_async: false,
                    fallible: !matches!(handle, StackHandle::Address | StackHandle::Stack { .. }),
                },
                returns_arc: is_definition,
                returns_cleanup: false,
            }),
            dependencies,
            deferred: false,
            on_start: None,
            on_stop: None,
            runner: None,
            duties: Vec::new(),
            facility: None,
            provenance: None,
        };
        let id = self.model.beans.len();
        self.model.beans.push(bean);
        self.model.stacks[self.index].handles.push((id, handle));
        id
    }

    /// A type that cannot be spelled has been reported where it is asked for.
    fn name(&self, key: Type) -> TypeName {
        let program = self.context.program;
        let display = program.display(&key);
        let spelling = program.spell(&key, self.target.host);
        TypeName::new(NamedType {
            spelling: spelling.unwrap_or_else(|_| display.clone()),
            key,
            display,
        })
    }

    fn taking(&self, offer: Offer, name: &str) -> Dependency {
        let site = &self.stack.declaration.site;
        Dependency {
            name: Some(name.to_owned()),
            site: site.clone(),
            parameter: site.clone(),
            is_written: false,
            taken_type: None,
            ty: self.model.exposure(offer).ty.clone(),
            shape: Shape::Single,
            access: Access::Shared,
            qualifiers: Vec::new(),
            fixed: true,
            within: None,
            is_installed: false,
            chosen: vec![offer],
        }
    }
}

fn whole(bean: BeanId) -> Offer {
    Offer { bean, exposure: 0 }
}
