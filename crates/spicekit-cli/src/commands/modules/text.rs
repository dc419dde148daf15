//! The modules, for a person to read.

use anstyle::Style;
use spicekit_compiler::modules::Module;
use spicekit_compiler::site::Site;

use super::View;
use crate::shell::{LITERAL, Shell};

pub(super) fn print(shell: &mut Shell, view: &View) -> anyhow::Result<()> {
    let modules = view.graph.modules.iter();
    let mut sections: Vec<_> = modules
        .map(|module| (module.id.as_str(), describe(shell, module)))
        .collect();
    let indented = |paths: &[String]| paths.iter().map(|path| format!("  {path}")).collect();
    if !view.graph.unassigned.is_empty() {
        sections.push(("In no module", indented(&view.graph.unassigned)));
    }
    if let Some(focus) = &view.focus {
        sections.push(("Dependencies first", indented(&focus.order)));
    }
    for (index, (title, lines)) in sections.into_iter().enumerate() {
        if index > 0 {
            shell.print(Style::new(), "")?;
        }
        shell.print(LITERAL, title)?;
        shell.print(Style::new(), lines.join("\n"))?;
    }
    Ok(())
}

fn describe(shell: &Shell, module: &Module) -> Vec<String> {
    let position = |site: &Site| {
        let line = site.locate().range.start.line;
        format!("{}:{line}", shell.path(&site.file.path))
    };
    let summary = module.doc.lines().map(str::trim);
    let summary: Vec<_> = summary.take_while(|line| !line.is_empty()).collect();
    let about = (!summary.is_empty()).then(|| summary.join(" "));
    let interfaces = module.interfaces.iter();
    let interfaces = interfaces.map(|interface| format!("{} ({})", interface.name, interface.path));
    let uses = module.observed.iter().map(|used| match &used.edges[..] {
        [] => used.api.to_string(),
        [only] => format!("{} ({})", used.api, position(&only.site)),
        [first, rest @ ..] => {
            let first = position(&first.site);
            format!("{} ({first} and {} more)", used.api, rest.len())
        }
    });
    let unused = (module.allowed.iter())
        .filter(|api| module.observed.iter().all(|used| used.api != **api))
        .map(ToString::to_string);
    let rows: [(&str, Vec<String>); 6] = [
        ("about", about.into_iter().collect()),
        ("declared", vec![position(&module.site)]),
        ("owns", module.members.clone()),
        ("exposes", interfaces.collect()),
        ("uses", uses.collect()),
        ("may also use", unused.collect()),
    ];
    let lines = rows.into_iter().flat_map(|(title, values)| {
        let titles = std::iter::once(title).chain(std::iter::repeat(""));
        (titles.zip(values)).map(|(title, value)| format!("  {title:<12}  {value}"))
    });
    lines.collect()
}
