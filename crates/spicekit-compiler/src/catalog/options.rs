//! Merges the options that the annotations on one provider give.

use spicekit_sdk::Kind;

use super::Catalog;
use crate::{
    annotations::{Contribution, REPEATED, arguments::INVALID},
    model::{Options, Scope},
};

/// A provider's contribution, and the metadata that other annotations add to it.
pub(super) struct Described<'a>(pub(super) Vec<&'a Contribution>);

impl<'a> Catalog<'a> {
    pub(super) fn describe(&self, provider: &'a Contribution) -> Described<'a> {
        Described(
            std::iter::once(provider)
                .chain(self.on_item(provider.item, Kind::BeanMetadata))
                .collect(),
        )
    }

    /// The explicit name, if there is one, and the other options.
    pub(super) fn options(&self, described: &Described<'a>) -> (Option<String>, Options) {
        let context = self.context;
        let single = |field: &str| {
            let mut givers = described
                .0
                .iter()
                .filter(|found| found.values.span(field).is_some());
            let first = givers.next()?;
            for again in givers {
                let diagnostic = REPEATED.error(
                    &again.site_of(field),
                    format!("two annotations give this bean's `{field}`"),
                );
                context.report(
                    diagnostic
                        .related(&first.site_of(field), "this is the other one")
                        .help("keep one"),
                );
            }
            Some(&first.values)
        };
        let flag = |field| described.0.iter().any(|found| found.values.flag(field));
        let texts = |field| {
            let mut texts: Vec<String> = described
                .0
                .iter()
                .flat_map(|found| found.values.texts(field))
                .map(str::to_owned)
                .collect();
            texts.sort();
            texts.dedup();
            texts
        };
        for found in &described.0 {
            for field in ["name", "aliases", "qualifier"] {
                for (text, entry) in found.values.texts(field).zip(found.values.entries(field)) {
                    if text.trim().is_empty() || text.contains(char::is_control) {
                        let diagnostic = INVALID.error(
                            &found.site.with(entry.span),
                            format!("`{field}` is blank or holds a control character"),
                        );
                        context.report(diagnostic.help("write a short name, such as \"card\""));
                    }
                }
            }
        }
        let scope = single("scope").and_then(|values| values.text("scope"));
        let options = Options {
            aliases: texts("aliases"),
            qualifiers: texts("qualifier"),
            primary: flag("primary"),
            fallback: flag("fallback"),
            order: single("order")
                .and_then(|values| values.integer("order"))
                .unwrap_or(0),
            scope: [Scope::Prototype, Scope::Request, Scope::Session]
                .into_iter()
                .find(|known| Some(known.word()) == scope)
                .unwrap_or_default(),
            clone: flag("clone"),
        };
        if options.primary && options.fallback {
            let diagnostic = INVALID.error(
                &described.0[0].site_of("fallback"),
                "a bean cannot be both `primary` and `fallback`",
            );
            context
                .report(diagnostic.help(
                    "keep `primary` to win over other beans, or `fallback` to yield to them",
                ));
        }
        (
            single("name")
                .and_then(|values| values.text("name"))
                .map(str::to_owned),
            options,
        )
    }
}
