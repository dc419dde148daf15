//! Builds a program from one text that holds several crates and files.
//!
//! `//- crate NAME [OPTION..]` starts a crate, and its root file. The last crate is the selected
//! one. `//- PATH` starts another file, under the crate's `src`. The options are `bin`,
//! `proc-macro`, `registry`, `edition=N`, `version=V`, `feature=F` and `dep=[NAME:]CRATE[@VERSION]`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use spicekit_source::syntax::ItemKind;
use spicekit_source::{
    Cancellation, CrateGraph, CrateId, ItemId, Location, Origin, Overlays, Package, Program,
    Summaries, Unnameable,
};

pub(crate) fn load(fixture: &str) -> (Program, CrateId) {
    let (mut builder, mut overlays, mut crates) =
        (CrateGraph::builder(), Overlays::default(), BTreeMap::new());
    let (mut directory, mut selected) = (String::new(), None);
    for section in fixture.split("//- ").skip(1) {
        let (header, text) = section.split_once('\n').unwrap();
        let mut file = header.trim();
        if let ["crate", name, options @ ..] = &*header.split_whitespace().collect::<Vec<_>>() {
            let values = |key: &'static str| {
                options
                    .iter()
                    .filter_map(move |option| option.strip_prefix(key))
            };
            let label = values("version=")
                .next()
                .map_or(name.to_string(), |version| format!("{name}@{version}"));
            directory = format!("/{label}");
            let mut package = Package::local(name, &directory);
            package.version = values("version=").next().unwrap_or("0.1.0").to_owned();
            if options.contains(&"registry") {
                package.origin = Origin::Registry;
            }
            file = if options.contains(&"bin") {
                "main.rs"
            } else {
                "lib.rs"
            };
            let id = match file {
                "main.rs" => builder.binary(package, name, "src/main.rs"),
                _ if options.contains(&"proc-macro") => builder.proc_macro(package, "src/lib.rs"),
                _ => builder.library(package, "src/lib.rs"),
            };
            builder.get_mut(id).edition = values("edition=")
                .next()
                .map_or(2024, |edition| edition.parse().unwrap());
            for feature in values("feature=") {
                builder.feature(id, feature);
            }
            for dependency in values("dep=") {
                let (name, target) = dependency
                    .split_once(':')
                    .unwrap_or((dependency, dependency));
                builder.depend(id, name, crates[target]);
            }
            crates.insert(label, id);
            selected = Some(id);
        }
        overlays
            .insert(format!("{directory}/src/{file}").into(), text.to_owned())
            .unwrap();
    }
    let graph = Arc::new(builder.build(selected.unwrap()));
    let program = Program::load(
        graph,
        &overlays,
        &Summaries::default(),
        None,
        &Cancellation::new(),
    );
    (program.unwrap(), selected.unwrap())
}

/// A library that is one file.
pub(crate) fn load_file(text: &str) -> (Program, CrateId) {
    load(&format!("//- crate app\n{text}"))
}

pub(crate) fn place(program: &Program, location: Location) -> String {
    let text = program.text(location.file);
    let line = text[..location.span.start as usize].matches('\n').count() + 1;
    let path = program
        .path(location.file)
        .to_string_lossy()
        .replace('\\', "/");
    format!("{path}:{line} `{}`", &text[location.span.range()])
}

/// The functions and methods named `probe`, by module.
pub(crate) fn probes(program: &Program, krate: CrateId) -> Vec<ItemId> {
    let items = program
        .modules(krate)
        .into_iter()
        .flat_map(|module| program.items(module));
    let members = items.flat_map(|item| std::iter::once(item).chain(program.children(*item)));
    members
        .copied()
        .filter(|&item| program.item(item).name.text == "probe")
        .collect()
}

pub(crate) fn problems(program: &Program) -> String {
    let line = |problem: &spicekit_source::SourceProblem| {
        let (at, help) = (
            place(program, problem.location),
            problem.help.as_deref().unwrap(),
        );
        format!("{:?} at {at}: {}; {help}\n", problem.kind, problem.message)
    };
    program.problems().iter().map(line).collect()
}

/// The problems, then for each probe its attributes' macros and its parameters' types. Equal keys
/// have one number.
pub(crate) fn report(program: &Program, krate: CrateId) -> String {
    let (mut report, mut keys) = (problems(program), Vec::new());
    for probe in probes(program, krate) {
        let (item, module) = (program.item(probe), program.module_of(probe));
        let ItemKind::Function(signature) = &item.kind else {
            continue;
        };
        writeln!(report, "{}", program.symbol(probe).label()).unwrap();
        let attributes = item
            .attributes
            .iter()
            .map(|attribute| attribute.path.clone());
        for path in attributes.chain(
            program
                .buried_attributes(module)
                .into_iter()
                .map(|(path, _)| path),
        ) {
            let chain = program
                .resolve_macro(module, &path)
                .map(|found| found.chain);
            let links = chain
                .iter()
                .flatten()
                .map(|(module, name)| format!(" > {}::{name}", program.module(*module).path));
            writeln!(report, "  #[{path}]{}", links.collect::<String>()).unwrap();
        }
        for parameter in &signature.parameters {
            let outcome = match program.resolve_type(probe, &parameter.ty) {
                Err(error) => format!(
                    "{:?} at {}: {error}",
                    error.kind,
                    place(program, error.location)
                ),
                Ok(key) => {
                    if !keys.contains(&key) {
                        keys.push(key.clone());
                    }
                    let spelling =
                        program
                            .spell(&key, krate)
                            .unwrap_or_else(|error| match &error {
                                Unnameable::Private { location, .. } => {
                                    format!("({error}, at {})", place(program, *location))
                                }
                                _ => format!("({error})"),
                            });
                    let number = keys.iter().position(|known| *known == key).unwrap();
                    format!(
                        "#{number}{} {} | {spelling}",
                        if key.is_opaque() { " opaque" } else { "" },
                        program.display(&key)
                    )
                }
            };
            writeln!(report, "  {} => {outcome}", parameter.ty).unwrap();
        }
    }
    report
}
