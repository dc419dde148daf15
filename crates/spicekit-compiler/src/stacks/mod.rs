//! From `stack!` declarations to checked Stacks, whose packages the catalog then reads.
//!
//! The rules are `spicekit-stack`'s. This stage turns source into their input ([`installs`]) and
//! their faults into diagnostics ([`faults`]). A statement that cannot be read is left out and the
//! rules still run on the rest, so that one pass shows every fault.

mod faults;
pub(crate) mod handles;
mod installs;
mod manifests;
mod stand_in;

use std::collections::BTreeMap;

use spicekit_sdk::Kind;
use spicekit_source::{
    CrateId, ItemId, ModuleId, Symbol, SymbolKind, Type,
    syntax::{Name, Path, Segment, Visibility},
};
use spicekit_stack::{Definition, FaultKind, SettingDefault};

pub(crate) use faults::RULES;
use installs::Statement;
use manifests::Manifests;

use crate::{
    annotations::{Annotations, Contribution},
    codes::Code,
    context::Context,
    model::Declaration,
    phrases,
    site::Site,
    target::Target,
};

pub(crate) const CODES: &[&Code] = &[
    &SYNTAX,
    &UNKNOWN_STACK,
    &installs::NOT_INSTALLABLE,
    &handles::HANDLE,
    &handles::UNUSED,
    &handles::declared::AMBIGUOUS_BEAN,
    &handles::declared::MISSING_BEAN,
    &handles::declared::UNDECLARED_RESOURCE,
];

const SYNTAX: Code = Code {
    id: "spice.stack.syntax",
    explanation: "A Stack is written `pub Name { install path; install path { form(arguments); } }`, \
        one to a macro call, under a name that no other Stack of the module has.",
};
const UNKNOWN_STACK: Code = Code {
    id: "spice.stack.unknown-stack",
    explanation: "`#[application(stack = …)]` and `Stack<…>` take a type that `spicekit::stack!` \
        declares in the application: in its binary, its library or a path dependency, and outside \
        any installable package.",
};

/// The Stacks that one application or library declares.
#[derive(Debug, Default, Clone)]
pub(crate) struct Stacks {
    /// By the path of their marker types.
    pub(crate) stacks: Vec<CompiledStack>,
    /// Whether the faults, if any, leave no doubt about which beans are installed.
    pub(crate) are_whole: bool,
}

/// A Stack that breaks no rule, or the [stand-in](stand_in) for one that does.
#[derive(Debug, Clone)]
pub(crate) struct CompiledStack {
    /// The name of its marker type.
    pub(crate) name: String,
    /// The `S` of `Stack<S>`.
    pub(crate) marker: Type,
    /// The marker type's, as written.
    pub(crate) visibility: Visibility,
    /// The `stack!` call.
    pub(crate) item: ItemId,
    /// The marker type, where `stack!` names it.
    pub(crate) declaration: Declaration,
    /// Whether `#[application(stack = …)]` names it.
    pub(crate) is_main: bool,
    /// Whether all its statements could be read, and its name is its own.
    is_whole: bool,
    pub(crate) definition: Definition,
    /// Its packages, in the order of the definition's: dependencies first.
    pub(crate) installations: Vec<Install>,
}

/// One `install` of a Stack.
#[derive(Debug, Clone)]
pub(crate) struct Install {
    /// The package's id.
    pub(crate) id: String,
    pub(crate) version: String,
    /// The path after `install`.
    pub(crate) site: Site,
    pub(crate) source: Source,
    /// The `PACKAGE` constant. A legacy installation has none.
    pub(crate) manifest: Option<ItemId>,
    /// The names of the beans that its manifest lists as agent extensions.
    pub(crate) extensions: Vec<String>,
    /// The defaults that its forms give to settings: by key, the value and where it is written.
    pub(crate) setting_defaults: BTreeMap<String, (SettingDefault, Site)>,
}

/// What an `install` names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    /// A crate's root, or a module.
    Module(ModuleId),
    /// A single provider: an annotated function, struct or impl block.
    Provider(ItemId),
}

impl Source {
    pub(crate) fn krate(self, context: &Context<'_>) -> CrateId {
        match self {
            Self::Module(module) => context.program.module(module).krate,
            Self::Provider(item) => context.crate_of(item),
        }
    }
}

/// Compiles every Stack among the annotations, and checks the selected package's own manifests.
pub(crate) fn compile(context: &Context<'_>, annotations: &Annotations) -> Stacks {
    let mut manifests = Manifests::default();
    let mut declared = BTreeMap::new();
    let calls = annotations.contributions.iter();
    let compiled: Vec<_> = calls
        .filter(|found| found.kind == Kind::Stack)
        .map(|call| compile_one(context, call, &mut manifests, &mut declared))
        .collect();
    let uninstalled = context.stage(|| manifests.check_uninstalled(context));
    let is_whole = |stack: &Option<CompiledStack>| stack.as_ref().is_some_and(|it| it.is_whole);
    let are_whole = uninstalled.is_some() && compiled.iter().all(is_whole);
    let mut stacks: Vec<CompiledStack> = compiled.into_iter().flatten().collect();
    stacks.sort_by(|a, b| a.declaration.symbol.cmp(&b.declaration.symbol));
    Stacks { stacks, are_whole }
}

fn compile_one(
    context: &Context<'_>,
    call: &Contribution,
    manifests: &mut Manifests,
    declared: &mut BTreeMap<Symbol, Site>,
) -> Option<CompiledStack> {
    let (program, item) = (context.program, call.item);
    let (syntax, errors) = program.parse_stack(item);
    for error in &errors {
        let site = call.site.with(error.span);
        context.report(SYNTAX.error(&site, error.message).help(error.help));
    }
    let syntax = syntax?;
    let (name, site) = (syntax.name.to_string(), call.site.with(syntax.name.span));
    let owner = program.module(program.module_of(item)).path.clone();
    let symbol = Symbol {
        kind: SymbolKind::Type,
        module: owner.clone(),
        receiver: String::new(),
        name: name.clone(),
    };
    // A binary and a library of one name have the same module paths, but not the same files.
    let twin = declared.insert(symbol.clone(), site.clone());
    let twin = twin.filter(|first| first.file.path == site.file.path);
    if let Some(first) = &twin {
        let diagnostic = SYNTAX.error(&site, format!("the Stack `{name}` is declared twice"));
        let diagnostic = diagnostic.related(first, "it is first declared here");
        context.report(diagnostic.help("rename one, or merge their `install` statements"));
    }

    let mut statements: Vec<Statement<'_>> = syntax
        .installs
        .iter()
        .filter_map(|written| installs::read(context, item, written, manifests))
        .collect();
    let inputs = statements.iter().map(|statement| statement.input.clone());
    let mut input = spicekit_stack::Declaration::new(&name, owner, inputs);
    input.incomplete = !errors.is_empty() || statements.len() < syntax.installs.len();
    let is_whole = !input.incomplete && twin.is_none();
    let outcome = spicekit_stack::compile_with(&input, |index, handler, forms| {
        let statement = &statements[index];
        let package = &statement.input.manifest.id;
        context.compile_forms(handler, &statement.site, package, forms)
    });
    let definition = match outcome {
        Ok(definition) => definition,
        Err(faults) => {
            // A handler's failure has been reported with its cause.
            faults
                .iter()
                .filter(|fault| fault.kind != FaultKind::HandlerFailed)
                .for_each(|fault| context.report(faults::position(context, fault, &statements)));
            stand_in::compile(input, &faults, &mut statements)?
        }
    };
    let installations = definition.installations.iter().filter_map(|installation| {
        let is_it = |statement: &&Statement<'_>| statement.input.manifest.id == installation.id;
        statements.iter().find(is_it).map(Statement::install)
    });
    Some(CompiledStack {
        marker: context.resolve(item, &own_path(&syntax.name).into())?,
        visibility: syntax.visibility.clone(),
        name,
        item,
        declaration: Declaration {
            symbol,
            site,
            docs: syntax.docs.clone(),
        },
        is_main: false,
        is_whole,
        installations: installations.collect(),
        definition,
    })
}

/// The path by which a module names what it declares.
fn own_path(name: &Name) -> Path {
    Path {
        global: false,
        span: name.span,
        segments: vec![Segment {
            name: name.clone(),
            arguments: Vec::new(),
        }],
    }
}

impl Stacks {
    /// The Stacks that these modules declare, with an application's main one marked.
    pub(crate) fn select(
        &self,
        context: &Context<'_>,
        annotations: &Annotations,
        modules: &[ModuleId],
        target: Option<&Target>,
    ) -> Self {
        let mut own = self.clone();
        own.stacks
            .retain(|stack| modules.contains(&context.program.module_of(stack.item)));
        let entries = annotations.contributions.iter().filter(|found| {
            found.kind == Kind::Application
                && target.is_some_and(|target| context.crate_of(found.item) == target.binary)
        });
        for entry in entries {
            for (path, span) in entry.values.paths("stack") {
                let ty = context
                    .program
                    .resolve_type(entry.item, &path.clone().into());
                match ty.ok().and_then(|ty| own.position(&ty)) {
                    Some(index) => own.stacks[index].is_main = true,
                    None => own.report_unknown(context, &entry.site.with(span), &path.to_string()),
                }
            }
        }
        own
    }

    /// The place of the Stack that has this marker type.
    fn position(&self, marker: &Type) -> Option<usize> {
        self.stacks.iter().position(|stack| stack.marker == *marker)
    }

    fn report_unknown(&self, context: &Context<'_>, site: &Site, written: &str) {
        let labels = self.stacks.iter();
        let labels: Vec<_> = labels
            .map(|stack| stack.declaration.symbol.label())
            .collect();
        let help = match labels.is_empty() {
            true => "declare one with `spicekit::stack! { pub Name { install …; } }`".to_owned(),
            false => format!("name or import {}", phrases::quoted_list(&labels, "or")),
        };
        let message = format!("`{written}` is not a Stack of this application");
        context.report(UNKNOWN_STACK.error(site, message).help(help));
    }
}
