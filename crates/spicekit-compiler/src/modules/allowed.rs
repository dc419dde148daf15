//! Checks each module's `allowed_dependencies`, and writes the edits that change the list.

use std::collections::BTreeMap;

use spicekit_source::{
    ModuleId,
    syntax::{ItemKind, Path, Span},
};

use super::ownership::Ownership;
use crate::{
    annotations::Contribution, codes::Code, context::Context, diagnostic::Diagnostic, phrases,
    site::Site,
};

pub(super) const ALLOWED: Code = Code {
    id: "spice.modules.allowed-dependency",
    explanation: "Each entry of `allowed_dependencies` is the path of another module's root or of \
        one of its named interfaces, and is listed once. An interface can also be written as its \
        root's path and its name.",
};

const FIELD: &str = "allowed_dependencies";

/// For each root, the APIs that its module may use, each with its entry.
pub(super) type Allowed = BTreeMap<ModuleId, BTreeMap<ModuleId, Site>>;

pub(super) fn read(context: &Context<'_>, ownership: &Ownership<'_>) -> Allowed {
    let mut allowed = Allowed::new();
    for &(root, marker) in ownership.roots.values() {
        let entries = allowed.entry(root).or_default();
        for (path, span) in marker.values.paths(FIELD) {
            let site = marker.site.with(span);
            let Some(api) = resolve(context, ownership, root, path, &site) else {
                continue;
            };
            if ownership.owner(api) == Some(root) {
                let message = format!("`{}` cannot depend on itself", ownership.path(root));
                context.report(with_removal(ALLOWED.error(&site, message), marker, &site));
            } else if let Some(first) = entries.get(&api) {
                let message = format!("`{}` is allowed twice", ownership.api(api));
                let fault = ALLOWED
                    .error(&site, message)
                    .related(first, "it is first listed here");
                context.report(with_removal(fault, marker, &site));
            } else {
                entries.insert(api, site);
            }
        }
    }
    allowed
}

/// The root or named interface that an entry means.
fn resolve(
    context: &Context<'_>,
    ownership: &Ownership<'_>,
    root: ModuleId,
    path: &Path,
    site: &Site,
) -> Option<ModuleId> {
    let program = context.program;
    let module = program.resolve_module(root, path);
    if let Some(api) = module.filter(|&module| ownership.is_api(module)) {
        return Some(api);
    }
    let mut before = path.clone();
    let last = before.segments.pop()?.name;
    let parent = (!before.segments.is_empty()).then(|| program.resolve_module(root, &before));
    let parent = parent.flatten();
    let mut interfaces = parent
        .into_iter()
        .flat_map(|parent| ownership.interfaces_of(parent));
    if let Some((_, api, _)) = interfaces.find(|(name, ..)| name.replace('-', "_") == last.text) {
        return Some(api);
    }
    let owner = module.or(parent).and_then(|module| ownership.owner(module));
    let fault = match (module, owner) {
        (Some(_), Some(owner)) => ALLOWED
            .error(site, format!("`{path}` is internal to `{}`", ownership.path(owner)))
            .note(exposed_by(ownership, owner))
            .help("call `spicekit::named_interface!` in it, or list what is exposed instead"),
        (Some(_), None) => ALLOWED
            .error(site, format!("`{path}` is no module of this application"))
            .help("call `spicekit::module!` in it, or remove the entry: code in no module is open to all"),
        (None, _) => {
            let fault = ALLOWED.error(site, format!("`{path}` names no module or interface"));
            // An entry that a descriptor or a handler supplies has the whole call as its site.
            let is_written = ownership.marker(root).is_some_and(|marker| marker.site.span != site.span);
            if is_written && let Some(meant) = meant_by_id(context, ownership, root, path) {
                return context.reject(fault.suggest(format!("write `{meant}`"), site, meant));
            }
            let fault = fault.help("write the path of a root or an interface as in a `use`, such as `crate::inventory`");
            let siblings = ownership.roots.iter().filter_map(|(path, &(other, _))| {
                let is_sibling = other != root && program.module(other).parent == parent;
                path.rsplit("::").next().filter(|_| is_sibling)
            });
            let interfaces = parent.into_iter().flat_map(|parent| ownership.interfaces_of(parent));
            let names = siblings.chain(interfaces.map(|(name, ..)| name));
            match phrases::nearest(&last.text, names) {
                Some(name) if is_written && last.span.end == site.span.end && name != last.text => {
                    let name = name.replace('-', "_");
                    fault.suggest(format!("write `{name}`"), &site.with(last.span), name)
                }
                _ => fault,
            }
        }
    };
    context.reject(fault)
}

/// How to write the one API whose path, as reports show it, is this entry or ends with it.
fn meant_by_id(
    context: &Context<'_>,
    ownership: &Ownership<'_>,
    root: ModuleId,
    entry: &Path,
) -> Option<String> {
    let ending = format!("::{entry}");
    let others = ownership
        .roots
        .values()
        .filter(|&&(other, _)| other != root);
    let mut apis = others
        .flat_map(|&(other, _)| {
            let interfaces = ownership.interfaces_of(other);
            interfaces.map(|(_, api, _)| api).chain([other])
        })
        .filter(|&api| format!("::{}", ownership.path(api)).ends_with(&ending));
    let api = apis.next()?;
    apis.all(|other| other == api)
        .then(|| spell(context, root, api))?
}

/// A sentence that lists a module's APIs.
pub(super) fn exposed_by(ownership: &Ownership<'_>, root: ModuleId) -> String {
    let interfaces = ownership.interfaces_of(root);
    let mut paths = Vec::from_iter(interfaces.map(|(_, module, _)| ownership.path(module)));
    paths.sort_unstable();
    paths.dedup();
    let id = ownership.path(root);
    match paths.is_empty() {
        true => format!("`{id}` exposes only what its root declares or re-exports"),
        false => format!(
            "`{id}` exposes its root, and {}",
            phrases::quoted_list(paths, "and")
        ),
    }
}

/// What stands before an entry that is written in a list, rather than alone or by a descriptor.
fn list_before(marker: &Contribution, entry: Span) -> Option<&str> {
    let before = marker
        .site
        .file
        .text
        .get(..entry.start as usize)?
        .trim_end();
    (entry != marker.site.span && before.ends_with(['[', '(', ','])).then_some(before)
}

fn with_removal(fault: Diagnostic, marker: &Contribution, entry: &Site) -> Diagnostic {
    let Some(before) = list_before(marker, entry.span) else {
        return fault.help("remove the entry");
    };
    let text = &entry.file.text;
    let after = text[entry.span.end as usize..].trim_start();
    // A comment can hide the entry's comma, or end in one that is not the list's.
    let follows_comment = before
        .lines()
        .last()
        .is_some_and(|line| line.contains("//"));
    let span = match after.strip_prefix(',') {
        None if follows_comment || after.starts_with('/') => return fault.help("remove the entry"),
        Some(rest) => Span {
            end: (text.len() - rest.trim_start().len()) as u32,
            ..entry.span
        },
        None => Span {
            start: before
                .strip_suffix(',')
                .map_or(entry.span.start, |kept| kept.len() as u32),
            ..entry.span
        },
    };
    fault.safe_fix("remove the entry", &entry.with(span), "")
}

/// Says how to allow an API. Whether a module should have the dependency is its author's choice.
pub(super) fn with_addition(
    fault: Diagnostic,
    context: &Context<'_>,
    marker: &Contribution,
    api: ModuleId,
) -> Diagnostic {
    let Some(path) = spell(context, context.program.module_of(marker.item), api) else {
        return fault.help(format!("depend on its crate, and add it to `{FIELD}`"));
    };
    let title = format!("add `{path}` to `{FIELD}`");
    let ItemKind::MacroCall { body, .. } = context.program.item(marker.item).kind else {
        return fault.help(title);
    };
    let body = marker.site.with(body);
    let at = |offset| {
        body.with(Span {
            start: offset,
            end: offset,
        })
    };
    let packed: String = body.text().split_whitespace().collect();
    match marker.values.entries(FIELD).last() {
        Some(last) if list_before(marker, last.span).is_some() => {
            fault.suggest(title, &at(last.span.end), format!(", {path}"))
        }
        None if packed.is_empty() || packed == format!("{FIELD}=[]") => {
            fault.suggest(title, &body, format!(" {FIELD} = [{path}] "))
        }
        _ => fault.help(title),
    }
}

/// A Rust module's path as code in `viewer` writes it.
fn spell(context: &Context<'_>, viewer: ModuleId, module: ModuleId) -> Option<String> {
    let program = context.program;
    let (own, krate) = (program.module(viewer).krate, program.module(module).krate);
    let dependencies = &program.graph().get(own).dependencies;
    let first = match own == krate {
        true => "crate",
        false => {
            &dependencies
                .iter()
                .find(|dependency| dependency.id == krate)?
                .name
        }
    };
    let outward = program.ancestors(module);
    let declarations = outward.filter_map(|module| program.module(module).declaration);
    // The source keeps the `r#` of a keyword.
    let mut names =
        Vec::from_iter(declarations.map(|item| context.name_site(item).text().to_owned()));
    names.push(first.to_owned());
    names.reverse();
    Some(names.join("::"))
}
