//! Gives types and functions the paths under which generated code can reach them.

use spicekit_source::{ItemId, Type, Unnameable, syntax::Span};

use super::Catalog;
use crate::{
    codes::Code,
    diagnostic::Diagnostic,
    identifiers::escaped,
    membership,
    model::{NamedType, TypeName},
    site::Site,
};

pub(super) const UNREACHABLE: Code = Code {
    id: "spice.provider.unreachable",
    explanation: "Generated code is ordinary Rust in the module `spicegen`, so it must be able to \
        name every provider, bean type, hook and handler. Widen the visibility that the message \
        names, re-export the item, or add the dependency. If `spicegen` is in the package's \
        library, nothing in the binary can be wired.",
};

impl Catalog<'_> {
    /// Names a type that is written at `site`. If generated code cannot, that is reported once.
    pub(super) fn type_name(&self, ty: &Type, site: &Site) -> TypeName {
        let program = self.context.program;
        let mut names = self.names.borrow_mut();
        if let Some(name) = names.get(ty) {
            return name.clone();
        }
        let name = names.entry(ty.clone()).or_insert_with(|| {
            let display = program.display(ty);
            if self.target.is_none() {
                let definitions = ty.definitions();
                let items = definitions
                    .iter()
                    .filter_map(|part| program.definition_item(part));
                items.for_each(|item| self.check_exported(item));
            }
            let spelling = self
                .target
                .and_then(|target| self.reached(program.spell(ty, target.host), &display, site));
            TypeName::new(NamedType {
                key: ty.clone(),
                spelling: spelling.unwrap_or_else(|| display.clone()),
                display,
            })
        });
        name.clone()
    }

    /// The path of a free function, or of a function of `owner`'s impl block.
    pub(super) fn function_path(&self, function: ItemId, owner: Option<&Type>) -> String {
        let (context, program) = (self.context, self.context.program);
        let site = context.name_site(function);
        let Some(target) = self.target else {
            self.check_exported(function);
            return site.text().to_owned();
        };
        let Some(owner) = owner else {
            let label = program.symbol(function).label();
            return self
                .reached(program.spell_item(function, target.host), &label, &site)
                .unwrap_or(label);
        };
        if !program.visible_from(function, target.host) {
            let visibility = if context.crate_of(function) == target.host {
                "pub(crate)"
            } else {
                "pub"
            };
            let message = format!(
                "generated code cannot call `{}`",
                program.symbol(function).label()
            );
            context.report(widen(
                UNREACHABLE.error(&site, message).label("this is private"),
                &site,
                visibility,
            ));
        }
        associated(&self.type_name(owner, &site), &escaped(site.text()))
    }

    /// Whether generated code can see the crate that an annotated item is in.
    pub(super) fn check_crate(&self, item: ItemId) -> Option<()> {
        match self.target {
            Some(target)
                if target.host != target.binary && self.context.crate_of(item) == target.binary =>
            {
                let site = self.context.name_site(item);
                self.context.reject(
                    UNREACHABLE
                        .error(&site, format!("`{}` is in the binary, but the wiring is generated into the library", site.text()))
                        .help("move it to the library, or move `mod spicegen;` to the binary"),
                )
            }
            _ => Some(()),
        }
    }

    /// Tells the author of a package what an application that installs it could not name. It is a
    /// warning, since a public alias of a type would serve too.
    fn check_exported(&self, item: ItemId) {
        let (context, program) = (self.context, self.context.program);
        if Some(context.crate_of(item)) != program.graph().library()
            || !membership::is_in_package(program, program.module_of(item))
            || program.is_exported(item)
        {
            return;
        }
        let site = context.name_site(item);
        let message = format!(
            "an application that installs this package could not name `{}`",
            site.text()
        );
        let help = "make it `pub`, and re-export it if its module is private";
        context.report(UNREACHABLE.warning(&site, message).help(help));
    }

    fn reached(
        &self,
        outcome: Result<String, Unnameable>,
        what: &str,
        site: &Site,
    ) -> Option<String> {
        let reason = match outcome {
            Ok(spelling) => return Some(spelling),
            Err(reason) => reason,
        };
        let diagnostic = UNREACHABLE.error(site, format!("generated code cannot name `{what}`"));
        self.context.reject(match reason {
            Unnameable::Private { name, location, visibility } => {
// One private module hides many beans, and one edit frees them all.
if !self.private_names.borrow_mut().insert((location.file, location.span.start)) {
return None;
}
let private = self.context.site_at(location);
let diagnostic = match private.locate() == diagnostic.location {
true => diagnostic.label("this is private"),
false => diagnostic.related(&private, format!("`{name}` is private")),
};
widen(diagnostic, &private, visibility)
},
            Unnameable::MissingDependency { package, version } => diagnostic.help(format!(
                "add `{package}` ({version}) to the dependencies of `{}`, or re-export the item from a crate that it has",
                self.context.program.graph().package().name,
            )),
            Unnameable::Other { message } => diagnostic.note(message).help("wrap it in a public struct of your own"),
        })
    }
}

/// Says to widen the visibility of the item whose name is at `name`, with the edit if it is plain.
fn widen(diagnostic: Diagnostic, name: &Site, visibility: &str) -> Diagnostic {
    let advice = format!("make `{}` `{visibility}`", name.text());
    let text = name
        .file
        .text
        .get(..name.span.start as usize)
        .unwrap_or_default();
    let line = text
        .rsplit(['\n', '\u{feff}'])
        .next()
        .unwrap_or_default()
        .trim_start();
    let keywords = match line.strip_prefix("pub(") {
        Some(rest) => rest
            .split_once(')')
            .map_or("", |(_, after)| after.trim_start()),
        None => line,
    };
    let is_keyword = |word| {
        matches!(
            word,
            "async" | "const" | "enum" | "fn" | "mod" | "struct" | "trait" | "type"
        )
    };
    if keywords.is_empty() || !keywords.split_whitespace().all(is_keyword) {
        return diagnostic.help(advice);
    }
    let [start, end] = [line, keywords].map(|rest| (text.len() - rest.len()) as u32);
    diagnostic.suggest(
        advice,
        &name.with(Span { start, end }),
        format!("{visibility} "),
    )
}

/// The path of a type's associated function.
pub(super) fn associated(ty: &TypeName, function: &str) -> String {
    match ty.spelling.contains(['<', ' ']) {
        true => format!("<{}>::{function}", ty.spelling),
        false => [&ty.spelling, "::", function].concat(),
    }
}
