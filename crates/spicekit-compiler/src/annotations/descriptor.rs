//! Finds the descriptor behind a macro's path, and decodes it.

use std::{cell::RefCell, rc::Rc};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use spicekit_sdk::{Argument, HandlerId, Kind, Target, ValueKind};
use spicekit_source::{
    CrateId, ItemId, ModuleId,
    syntax::{ItemKind, Path},
};

use crate::{codes::Code, context::Context, known, literal};

pub(super) const INVALID: Code = Code {
    id: "spice.annotation.descriptor",
    explanation: "An annotation is a re-export of a Spicekit macro with a `Definition` constant \
        beside it, named like it in upper case. The constant is missing, or asks for a \
        contribution that its arguments and targets cannot fill.",
};

/// An annotation's `Definition`, as read from its source.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Descriptor {
    /// The name of its re-export.
    #[serde(skip_deserializing)]
    pub name: String,
    /// What it may be written on.
    pub targets: Vec<Target>,
    /// What it accepts.
    pub arguments: Vec<Parameter>,
    /// What each use adds.
    pub contributes: Vec<Template>,
    /// Whether one item may carry it more than once.
    pub repeatable: bool,
    /// The logic that adds further contributions, or refuses a use.
    pub handler: Option<HandlerId>,
}

/// The owned form of [`Argument`].
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs, reason = "the fields are those of `Argument`")]
pub struct Parameter {
    pub name: String,
    pub about: String,
    pub kind: ValueKind,
    pub many: bool,
    pub required: bool,
    pub positional: bool,
    pub allowed: Vec<String>,
}

/// The owned form of [`spicekit_sdk::Template`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Template {
    /// What is contributed.
    pub kind: Kind,
    pub(super) fields: Vec<Field>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Field {
    pub(super) name: String,
    pub(super) value: Source,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) enum Source {
    Argument(String),
    Text(String),
    Integer(i64),
    Flag(bool),
}

impl Template {
    /// Whether an argument's values go to a field of the contribution.
    pub(crate) fn fills(&self, field: &str, argument: &str) -> bool {
        let mut sent = self
            .fields
            .iter()
            .filter(|other| matches!(&other.value, Source::Argument(from) if from == argument))
            .peekable();
        match sent.peek() {
            Some(_) => sent.any(|other| other.name == field),
            None => field == argument,
        }
    }
}

impl From<&Argument> for Parameter {
    fn from(argument: &Argument) -> Self {
        Self {
            name: argument.name.to_owned(),
            about: argument.about.to_owned(),
            kind: argument.kind,
            many: argument.many,
            required: argument.required,
            positional: argument.positional,
            allowed: argument
                .allowed
                .iter()
                .map(|&value| value.to_owned())
                .collect(),
        }
    }
}

/// What a macro's path leads to.
#[derive(Clone)]
pub(crate) enum Meaning {
    Annotation(Resolved),
    /// One of our macros with no descriptor beside any of its re-exports.
    Undescribed,
    /// An annotation whose descriptor has been reported.
    Broken,
    /// Another crate's macro.
    Foreign,
    /// No macro: a built-in attribute, a derive's helper, or a mistake.
    Nothing,
}

#[derive(Clone)]
pub(crate) struct Resolved {
    pub(crate) descriptor: Rc<Descriptor>,
    /// The descriptor's constant, which is the annotation's identity.
    pub(crate) constant: ItemId,
    /// Whether its macro strips helpers and emits the field constructor.
    pub(crate) prepares_item: bool,
}

impl Resolved {
    /// A bean or a settings struct needs what only the macro `provider` does to its item.
    pub(super) fn may_contribute(&self, kind: Kind) -> Result<(), String> {
        match self.prepares_item || !matches!(kind, Kind::Provider | Kind::Settings) {
            true => Ok(()),
            false => Err(
                "an annotation that makes a bean must re-export `spicekit::provider`".to_owned(),
            ),
        }
    }
}

/// The descriptors that have been decoded so far.
#[derive(Default)]
pub(crate) struct Descriptors {
    decoded: RefCell<FxHashMap<ItemId, Option<Rc<Descriptor>>>>,
}

impl Descriptors {
    pub(crate) fn meaning(&self, context: &Context<'_>, module: ModuleId, path: &Path) -> Meaning {
        let program = context.program;
        let Some(resolution) = program.resolve_macro(module, path) else {
            return Meaning::Nothing;
        };
        // A macro named `x_provider` does all that `provider` does, and emits more beside the item.
        let prepares_item = resolution.name == "provider" || resolution.name.ends_with("_provider");
        let ours = program.graph().get(resolution.krate).package.framework
            && (prepares_item || matches!(resolution.name.as_str(), "inert" | "accept" | "stack"));
        if !ours {
            return Meaning::Foreign;
        }
        // The re-export nearest to the user wins, so an annotation can be built on another.
        let constant = resolution.chain.iter().find_map(|(module, name)| {
            program
                .value_in(*module, &name.to_uppercase())
                .filter(|&item| {
                    self.decoded.borrow().contains_key(&item) || is_definition(context, item)
                })
        });
        let Some(constant) = constant else {
            return Meaning::Undescribed;
        };
        match self.decode(context, constant) {
            Some(descriptor) => Meaning::Annotation(Resolved {
                descriptor,
                constant,
                prepares_item,
            }),
            None => Meaning::Broken,
        }
    }

    pub(crate) fn decode(&self, context: &Context<'_>, constant: ItemId) -> Option<Rc<Descriptor>> {
        let mut decoded = self.decoded.borrow_mut();
        let descriptor = decoded.entry(constant).or_insert_with(|| {
            let name = context.program.item(constant).name.text.to_lowercase();
            literal::decode(context, constant, &[])
                .map(|descriptor| Rc::new(Descriptor { name, ..descriptor }))
        });
        descriptor.clone()
    }
}

/// Gives the author of a library's annotations the faults that reading them would meet.
pub(crate) fn check_declared(context: &Context<'_>) {
    let library = context.program.graph().library();
    let descriptors = Descriptors::default();
    for constant in library
        .into_iter()
        .flat_map(|krate| constants_of(context, krate))
    {
        descriptors.decode(context, constant);
    }
}

/// The descriptor constants that a crate defines.
pub(crate) fn constants_of(context: &Context<'_>, krate: CrateId) -> Vec<ItemId> {
    let program = context.program;
    let items = program
        .modules(krate)
        .into_iter()
        .flat_map(|module| program.items(module));
    items
        .copied()
        .filter(|&item| is_definition(context, item))
        .collect()
}

fn is_definition(context: &Context<'_>, item: ItemId) -> bool {
    let ItemKind::Const { ty, .. } = &context.program.item(item).kind else {
        return false;
    };
    let ty = context.program.resolve_type(item, ty);
    ty.is_ok_and(|ty| known::framework(&ty, "Definition").is_some())
}
