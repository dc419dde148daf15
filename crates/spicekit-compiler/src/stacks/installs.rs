//! Finds what an `install` statement names, and turns it into the input of the rules.

use spicekit_sdk::Kind;
use spicekit_source::{
    CrateId, ItemId, ModuleId, Program,
    syntax::{Expr, ExprKind, FormSyntax, InstallSyntax, ItemKind, Path, Span},
};
use spicekit_stack::{Written, WrittenForm};

use super::{Install, Source, manifests::Manifests};
use crate::{
    annotations::descriptor::{Descriptors, Meaning},
    codes::Code,
    context::Context,
    diagnostic::Diagnostic,
    known, membership, phrases,
    site::Site,
};

pub(super) const NOT_INSTALLABLE: Code = Code {
    id: "spice.stack.not-installable",
    explanation: "`install` takes the path of a package, which is a crate or module that defines \
        `pub const PACKAGE: Package`. It also takes a crate or module of annotated items without a \
        manifest, or a single provider; these are legacy installations. A crate must be among the \
        `[dependencies]` of the crate that declares the Stack.",
};

/// An `install` statement that names something installable.
pub(super) struct Statement<'a> {
    /// The path after `install`.
    pub(super) site: Site,
    pub(super) source: Source,
    pub(super) manifest: Option<ItemId>,
    pub(super) forms: &'a [FormSyntax],
    pub(super) input: spicekit_stack::Install,
}

/// Reads a statement of the macro call `call`, or reports why it installs nothing.
pub(super) fn read<'a>(
    context: &Context<'_>,
    call: ItemId,
    written: &'a InstallSyntax,
    manifests: &mut Manifests,
) -> Option<Statement<'a>> {
    let program = context.program;
    let site = context.site(call, written.path.span);
    let source = locate(context, call, &written.path, &site)?;
    let version = &program.graph().get(source.krate(context)).package.version;
    let legacy = |id: &str| spicekit_stack::Install::legacy(id, version.as_str());
    let (manifest, mut input) = match source {
        Source::Provider(item) => (None, legacy(&program.symbol(item).label())),
        Source::Module(module) => match program.manifest_in(module) {
            Some(constant) => {
                let manifest = manifests.decode(context, constant)?;
                (Some(constant), spicekit_stack::Install::new(manifest))
            }
            None => {
                check_legacy_module(context, module, context.crate_of(call), &site)?;
                (None, legacy(&program.module(module).path))
            }
        },
    };
    input.forms = written.forms.iter().map(lower_form).collect();
    Some(Statement {
        site,
        source,
        manifest,
        forms: &written.forms,
        input,
    })
}

impl Statement<'_> {
    pub(super) fn install(&self) -> Install {
        let manifest = &self.input.manifest;
        let defaults = self.input.setting_defaults().into_iter().map(|default| {
            let site = self.site.with(self.value(default.form, default.argument));
            (default.key.clone(), (default, site))
        });
        Install {
            id: manifest.id.clone(),
            version: manifest.version.clone(),
            site: self.site.clone(),
            source: self.source,
            manifest: self.manifest,
            extensions: manifest.agent_extensions.clone(),
            setting_defaults: defaults.collect(),
        }
    }

    /// Where an argument's name is written, or its value if it has none.
    pub(super) fn argument(&self, form: usize, argument: usize) -> Span {
        let written = &self.forms[form].arguments[argument];
        match &written.kind {
            ExprKind::Assign { name, .. } => name.span,
            ExprKind::Call { path, .. } => path.span,
            _ => written.span,
        }
    }

    /// Where an argument's value is written.
    pub(super) fn value(&self, form: usize, argument: usize) -> Span {
        let written = &self.forms[form].arguments[argument];
        match &written.kind {
            ExprKind::Assign { value, .. } => value.span,
            _ => written.span,
        }
    }
}

fn locate(context: &Context<'_>, call: ItemId, path: &Path, site: &Site) -> Option<Source> {
    let program = context.program;
    let here = program.module_of(call);
    if let Some(module) = program.resolve_module(here, path) {
        return Some(Source::Module(module));
    }
    let candidates = provider_candidates(program, call, path);
    let Some(&named) = candidates.first() else {
        return context.reject(unresolved(context, call, path, site));
    };
    let descriptors = Descriptors::default();
    let makes_bean = |kind| matches!(kind, Kind::Provider | Kind::Settings);
    let provider = candidates
        .into_iter()
        .find(|&item| contributes(context, &descriptors, item, makes_bean));
    provider.map(Source::Provider).or_else(|| {
        context.reject(
            NOT_INSTALLABLE
                .error(site, format!("`{path}` is not a package or a provider"))
                .related(&context.name_site(named), "no annotation makes this a bean")
                .help("install the crate or module that has the `PACKAGE`, or annotate this item"),
        )
    })
}

/// The item that a path names and, for a type, the inherent impl blocks that may build it.
fn provider_candidates(program: &Program, call: ItemId, path: &Path) -> Vec<ItemId> {
    if let Some(value) = program.resolve_value(program.module_of(call), path) {
        return vec![value];
    }
    let Ok(ty) = program.resolve_type(call, &path.clone().into()) else {
        return Vec::new();
    };
    let Some(item) = known::head(&ty).and_then(|head| program.definition_item(head)) else {
        return Vec::new();
    };
    let modules = program.modules(program.module(program.module_of(item)).krate);
    let items = modules.into_iter().flat_map(|module| program.items(module));
    let blocks = items.copied().filter(|&other| {
        let written = program.item(other);
        matches!(&written.kind, ItemKind::Impl(block) if !written.attributes.is_empty()
            && program.resolve_type(other, &block.self_type).is_ok_and(|own| own == ty))
    });
    std::iter::once(item).chain(blocks).collect()
}

/// Whether an annotation on the item may make a contribution of a wanted kind.
fn contributes(
    context: &Context<'_>,
    descriptors: &Descriptors,
    item: ItemId,
    wanted: impl Fn(Kind) -> bool,
) -> bool {
    let module = context.program.module_of(item);
    let mut attributes = context.program.item(item).attributes.iter();
    attributes.any(
        |attribute| match descriptors.meaning(context, module, &attribute.path) {
            Meaning::Annotation(found) => {
                let mut templates = found.descriptor.contributes.iter();
                found.descriptor.handler.is_some() || templates.any(|made| wanted(made.kind))
            }
            Meaning::Broken | Meaning::Undescribed => true,
            Meaning::Foreign | Meaning::Nothing => false,
        },
    )
}

fn unresolved(context: &Context<'_>, call: ItemId, path: &Path, site: &Site) -> Diagnostic {
    let krate = context.program.graph().get(context.crate_of(call));
    let diagnostic = NOT_INSTALLABLE.error(site, format!("cannot find `{path}` to install"));
    let crates = krate.dependencies.iter().map(|other| other.name.as_str());
    match path.as_ident() {
        Some(name) => match phrases::nearest(name, crates) {
            Some(near) => diagnostic.suggest(format!("did you mean `{near}`?"), site, near),
            None => diagnostic.help(format!(
                "add it to the `[dependencies]` of `{}`, or write a module's path from `crate::`",
                krate.package.name
            )),
        },
        None => diagnostic.help("correct the path: it is resolved as in a `use` at this place"),
    }
}

/// Refuses a module that has no manifest by mistake, or that would add nothing.
fn check_legacy_module(
    context: &Context<'_>,
    module: ModuleId,
    from: CrateId,
    site: &Site,
) -> Option<()> {
    let program = context.program;
    let is_inside = |inner: ModuleId| program.ancestors(inner).any(|outer| outer == module);
    let written = site.text();
    let misplaced = Program::parse_path("self::PACKAGE")
        .and_then(|path| program.resolve_value(module, &path))
        .filter(|&item| is_inside(program.module_of(item)))
        .filter(|&item| {
            let is_static = matches!(program.item(item).kind, ItemKind::Static);
            is_static || program.manifest_in(program.module_of(item)) == Some(item)
        });
    if let Some(item) = misplaced {
        return context.reject(
            NOT_INSTALLABLE
                .error(site, format!("`{written}` does not define its manifest"))
                .related(&context.name_site(item), "this is a static or a re-export")
                .help(format!(
                    "write `pub const PACKAGE: Package` directly in `{written}`"
                )),
        );
    }
    let descriptors = Descriptors::default();
    let modules = membership::modules_under(program, module);
    let items = modules.iter().flat_map(|&inner| program.items(inner));
    let mut items = items.flat_map(|item| std::iter::once(item).chain(program.children(*item)));
    if items.any(|&item| contributes(context, &descriptors, item, |_| true)) {
        return Some(());
    }
    let packages = (program.modules(program.module(module).krate).into_iter())
        .filter(|&inner| is_inside(inner) && membership::is_package(program, inner))
        .filter_map(|inner| program.documented_module_path(inner, from));
    let packages = Vec::from_iter(packages);
    if packages.is_empty() {
        let message = format!("`{written}` has no manifest and no annotated item");
        let help = "remove this statement, or enable the crate's feature that adds its beans";
        return context.reject(NOT_INSTALLABLE.error(site, message).help(help));
    }
    let message = format!("`{written}` holds packages, but is not one itself");
    let diagnostic = NOT_INSTALLABLE.error(site, message);
    context.reject(
        packages
            .into_iter()
            .fold(diagnostic, |diagnostic, package| {
                diagnostic.suggest(format!("install `{package}`"), site, package)
            }),
    )
}

fn lower_form(form: &FormSyntax) -> WrittenForm {
    let mut written = WrittenForm::new(form.name.to_string());
    for argument in &form.arguments {
        written = match &argument.kind {
            ExprKind::Assign { name, value } => written.with(name.to_string(), lower(value)),
            ExprKind::Call { path, arguments } if path.as_ident().is_some() => {
                written.with(path.to_string(), lower_list(arguments))
            }
            _ => written.positional(lower(argument)),
        };
    }
    written
}

fn lower(value: &Expr) -> Written {
    match &value.kind {
        ExprKind::Text(text) => Written::Text(text.clone()),
        ExprKind::Bool(flag) => Written::Flag(*flag),
        ExprKind::Integer(number) => {
            i64::try_from(*number).map_or(Written::Other, Written::Integer)
        }
        ExprKind::Path(path) => path.as_ident().map_or(Written::Other, Written::word),
        ExprKind::List(elements) => lower_list(elements),
        _ => Written::Other,
    }
}

fn lower_list(elements: &[Expr]) -> Written {
    Written::List(elements.iter().map(lower).collect())
}
