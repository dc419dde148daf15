//! Finds a package's applications: which crates belong to each, and where its wiring goes.

use std::path::Path;

use spicekit_sdk::Kind;
use spicekit_source::{
    CrateId, CrateKind, ModuleId,
    syntax::{ItemKind, Span},
};

use crate::{
    annotations::{Annotations, Contribution},
    codes::Code,
    context::Context,
    membership,
    model::Declaration,
    site::relative_path,
};

pub(crate) const CODES: &[&Code] = &[&ENTRY, &GENERATED_MODULE, &DEPENDENCY];

const ENTRY: Code = Code {
    id: "spice.application.entry",
    explanation: "An application's entry point is the plain `fn main()` at the root of a binary. \
        It calls `spicegen::main()`, which makes the async runtime itself.",
};
const GENERATED_MODULE: Code = Code {
    id: "spice.application.generated-module",
    explanation: "The wiring is written where `mod spicegen;` is declared: at the root of the \
        binary, or of the package's library so that `tests/` can build the application. Each \
        application needs a folder of its own, so further binaries are `src/bin/<name>/main.rs`.",
};
pub(crate) const DEPENDENCY: Code = Code {
    id: "spice.application.dependency",
    explanation: "Generated code names `spicekit`, so the package needs it as a dependency, with \
        the feature `web` if there are routes.",
};

/// One application of a package.
pub(crate) struct Target {
    pub(crate) binary: CrateId,
    /// The crate that declares the generated module.
    pub(crate) host: CrateId,
    /// The modules whose annotations count without being installed.
    pub(crate) modules: Vec<ModuleId>,
    pub(crate) entry: Declaration,
    /// The generated folder, relative to the package.
    pub(crate) directory: String,
    /// That of the package's library, if it holds another binary's wiring.
    pub(crate) library_directory: Option<String>,
    /// The facade crate, and what the host calls it.
    pub(crate) facade: (CrateId, String),
}

pub(crate) fn find(context: &Context<'_>, annotations: &Annotations) -> Vec<Target> {
    let mut targets: Vec<Target> = Vec::new();
    for marker in annotations
        .contributions
        .iter()
        .filter(|found| found.kind == Kind::Application)
    {
        let Some(target) = target(context, marker) else {
            continue;
        };
        if let Some(other) = targets
            .iter()
            .find(|other| other.directory == target.directory)
        {
            context.report(
                GENERATED_MODULE
                    .error(&marker.site, format!("two applications would be generated into `{}`", target.directory))
                    .related(&other.entry.site, "this is the other one")
                    .help("make this binary `src/bin/<name>/main.rs`, and declare `mod spicegen;` in it"),
            );
        }
        targets.push(target);
    }
    for &binary in context.program.graph().binaries() {
        let is_marker = |found: &Contribution| {
            found.kind == Kind::Application && context.crate_of(found.item) == binary
        };
        if let Some((location, _)) = context.program.generated_module(binary)
            && !annotations.contributions.iter().any(is_marker)
        {
            let warning = GENERATED_MODULE.warning(
                &context.site_in(binary, location),
                "nothing is generated here, because this binary is no application",
            );
            context.report(warning.help("put `#[spicekit::application]` on its `main` function"));
        }
    }
    check_library(context, &targets);
    targets
}

/// Warns of a generated module in the library that the applications' own ones leave without a file.
fn check_library(context: &Context<'_>, targets: &[Target]) {
    let graph = context.program.graph();
    let Some(library) = graph.library() else {
        return;
    };
    // A binary that was not selected may be the one that it is for.
    let is_written = graph
        .get(library)
        .root_file
        .with_file_name("spicegen")
        .join("guard.rs")
        .exists();
    if let Some((location, _)) = context.program.generated_module(library)
        && let Some(target) = targets.first()
        && targets.iter().all(|target| target.host != library)
        && (!is_written || target.directory == "src/spicegen")
    {
        let warning = GENERATED_MODULE.warning(
            &context.site_in(library, location),
            "no application is generated for this module, because the binary declares its own",
        );
        context.report(warning.help("remove one of the two `mod spicegen;`"));
    }
}

fn target(context: &Context<'_>, marker: &Contribution) -> Option<Target> {
    let program = context.program;
    let graph = program.graph();
    let binary = context.crate_of(marker.item);
    let item = program.item(marker.item);
    let written = &marker.written;
    if graph.get(binary).kind != CrateKind::Binary
        || program.module_of(marker.item) != program.root(binary)
        || item.name.text != "main"
    {
        let diagnostic = ENTRY.error(
            &marker.site,
            format!("`{written}` is not on a binary's `main` function"),
        );
        return context.reject(diagnostic.help("move it to `fn main()` in `src/main.rs`"));
    }
    let entry = context.declaration(marker.item);
    if let ItemKind::Function(signature) = &item.kind
        && (signature.is_async
            || !signature.parameters.is_empty()
            || !item.generics.parameters.is_empty())
    {
        let diagnostic = ENTRY.error(
            &entry.site,
            "an application's `main` is not `async` or generic, and has no parameters",
        );
        return context.reject(
            diagnostic.help("write `fn main() -> std::process::ExitCode { spicegen::main() }`"),
        );
    }

    let declared = |krate| Some((krate, program.generated_module(krate)?));
    let Some((host, (location, plain))) = declared(binary).or_else(|| declared(graph.library()?))
    else {
        // Before `main`, the declaration would take over its doc comment and attributes.
        let after_main = marker.site.with(Span {
            start: item.span.end,
            ..item.span
        });
        let line_end = if after_main.file.text.contains("\r\n") {
            "\r\n"
        } else {
            "\n"
        };
        return context.reject(
            GENERATED_MODULE
                .error(&marker.site, "the application has no module for its wiring")
                .note("declare it in the package's library instead if `tests/` should build the application")
                .suggest("declare it", &after_main, format!("{line_end}{line_end}mod spicegen;")),
        );
    };
    let site = context.site_in(host, location);
    if !plain {
        let diagnostic = GENERATED_MODULE.error(
            &site,
            "the generated module is not a plain declaration at the crate's root",
        );
        return context.reject(diagnostic.help(
            "write `mod spicegen;` in `main.rs` or `lib.rs`, with no body and no `#[path]`",
        ));
    }
    let directory_of = |krate| {
        let folder = graph.get(krate).root_file.parent().unwrap_or(Path::new(""));
        relative_path(&graph.package().directory, &folder.join("spicegen"))
    };
    let directory = directory_of(host);
    let library = graph
        .library()
        .filter(|&library| library != host && declared(library).is_some());
    if directory == "src/bin/spicegen" || directory.starts_with("../") {
        let diagnostic = GENERATED_MODULE.error(
            &site,
            format!("the wiring cannot be generated into `{directory}`"),
        );
        return context.reject(diagnostic.help(format!(
            "move this binary to `src/bin/{}/main.rs`",
            graph.get(binary).target_name
        )));
    }
    let Some((facade, name)) = context.facade(host) else {
        let diagnostic = DEPENDENCY.error(
            &site,
            format!("`{}` does not depend on `spicekit`", graph.package().name),
        );
        return context
            .reject(diagnostic.help("add `spicekit` to `[dependencies]` in its Cargo.toml"));
    };
    Some(Target {
        binary,
        host,
        modules: membership::own_modules(program, [binary]),
        entry,
        directory,
        library_directory: library.map(directory_of),
        facade: (facade, name.to_owned()),
    })
}
