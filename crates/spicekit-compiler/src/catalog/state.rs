//! Finds the bean that a route's extractors get as their state.
//!
//! An extractor's impl says what it needs: one type (`impl FromRequestParts<AppState>`), or any
//! state that some types can be taken from (`where Key: FromRef<S>`). The state is the bean that
//! serves all of a route's extractors.

use spicekit_lexical::{TokenKind, tokens};
use spicekit_source::{
    ItemId, Program, Type,
    syntax::{GenericArgument, ItemKind},
};

use super::{
    Catalog,
    extractors::{EXTRACTOR_TRAITS, Extractor, is_built_in},
    injection::classify,
};
use crate::{
    annotations::Contribution,
    codes::Code,
    known,
    model::{Dependency, Scope},
    phrases,
};

pub(super) const STATE: Code = Code {
    id: "spice.route.state",
    explanation: "A route's extractors share one state, which is a singleton marked `clone`, or \
        an `Arc` of any singleton. Its type is inferred from the extractors' impls. Where that \
        fails, name it in the route's annotation, as in `#[get(\"/\", state = AppState)]`.",
};

#[derive(Default)]
struct Needs {
    /// Types that the state must be.
    exactly: Vec<Type>,
    /// Types that it must give through `FromRef`.
    parts: Vec<Type>,
}

impl Catalog<'_> {
    /// The route's state, if it needs one.
    pub(super) fn state(
        &self,
        route: &Contribution,
        extractors: &[Extractor<'_>],
    ) -> Option<Option<Dependency>> {
        let context = self.context;
        let (ty, site) = match route.values.paths("state").next() {
            Some((path, span)) => (
                context.resolve(route.item, &path.clone().into())?,
                route.site.with(span),
            ),
            None => {
                let (mut needs, mut first) = (Needs::default(), None);
                for extractor in extractors {
                    self.add_needs(&extractor.ty, &mut needs);
                    first = first
                        .or((needs.exactly.len() + needs.parts.len() > 0)
                            .then_some(&extractor.site));
                }
                let Some(site) = first else { return Some(None) };
                let Some(ty) = self.serving(&needs) else {
                    let types = needs
                        .exactly
                        .iter()
                        .chain(&needs.parts)
                        .map(|ty| context.program.display(ty));
                    let message = format!(
                        "no single state gives the extractors {}",
                        phrases::quoted_list(types, "and")
                    );
                    let help = "make a `clone` bean that has them all through `FromRef`, and name it with `state = …` in the route's annotation";
                    return context.reject(STATE.error(site, message).help(help));
                };
                (ty, site.clone())
            }
        };
        let (shape, access, target) = classify(&ty);
        let mut beans = self
            .by_type
            .get(target)
            .into_iter()
            .flatten()
            .map(|&id| &self.model.beans[id]);
        if let Some(bean) = beans.find(|bean| bean.options.scope != Scope::Singleton) {
            let diagnostic = STATE.error(
                &site,
                format!(
                    "`{}` is a {} bean, so it cannot be a route's state",
                    bean.name,
                    bean.options.scope.word()
                ),
            );
            return context.reject(
                diagnostic.help("remove its `scope`, or take it as a parameter of the handler"),
            );
        }
        Some(Some(Dependency {
            name: Some("state".to_owned()),
            ty: self.type_name(target, &site),
            parameter: site.clone(),
            is_written: false,
            taken_type: None,
            site,
            shape,
            access,
            qualifiers: Vec::new(),
            fixed: false,
            within: None,
            is_installed: false,
            chosen: Vec::new(),
        }))
    }

    /// Whether the `T` of a `State<T>` is no bean itself, but a bean gives it through `FromRef`.
    pub(super) fn is_part_of_a_state(&self, extractor: &Type) -> bool {
        let part = known::foreign(extractor, "axum", "State").and_then(<[Type]>::first);
        part.is_some_and(|part| !self.is_provided(part) && !self.states_with(part).is_empty())
    }

    fn is_provided(&self, ty: &Type) -> bool {
        let (_, _, target) = classify(ty);
        let mut exposures = self.model.beans.iter().flat_map(|bean| &bean.exposures);
        self.by_type.contains_key(target) || exposures.any(|exposure| exposure.ty.key == *target)
    }

    fn serving(&self, needs: &Needs) -> Option<Type> {
        if let Some(first) = needs.exactly.first() {
            return needs
                .exactly
                .iter()
                .all(|ty| ty == first)
                .then(|| first.clone());
        }
        let first = needs.parts.first()?;
        let gives =
            |state: &Type, part: &Type| state == part || self.states_with(part).contains(state);
        let own = needs
            .parts
            .iter()
            .filter(|part| self.is_provided(part))
            .cloned();
        let mut states = own.chain(self.states_with(first));
        let serving = states.find(|state| needs.parts.iter().all(|part| gives(state, part)));
        // With one type that nothing gives, the graph has the better message.
        serving.or_else(|| {
            needs
                .parts
                .iter()
                .all(|part| part == first)
                .then(|| first.clone())
        })
    }

    /// The beans' types from which `FromRef` gives this one.
    fn states_with(&self, part: &Type) -> Vec<Type> {
        let program = self.context.program;
        let is_for_the_part = |&block: &ItemId| self.self_type(block).as_ref() == Some(part);
        let written = self
            .impls_named(part, &["FromRef"])
            .into_iter()
            .filter(is_for_the_part)
            .filter_map(|block| self.trait_argument(block));
        let derived = self.model.beans.iter().map(|bean| &bean.ty().key).filter(|state| {
            self.derived(state, "FromRef").is_some_and(|(item, _)| {
                matches!(&program.item(item).kind, ItemKind::Struct(fields)
                    if fields.fields.iter().any(|field| program.resolve_type(item, &field.ty).is_ok_and(|ty| ty == *part)))
            })
        });
        written
            .filter(|state| self.is_provided(state))
            .chain(derived.cloned())
            .collect()
    }

    fn add_needs(&self, extractor: &Type, needs: &mut Needs) {
        if let Some([part]) = known::foreign(extractor, "axum", "State") {
            return needs.parts.push(part.clone());
        }
        if let Type::Tuple(members) = extractor {
            return members
                .iter()
                .for_each(|member| self.add_needs(member, needs));
        }
        if is_built_in(extractor) {
            return;
        }
        // With impls for several states, none of them is the one that the extractor needs.
        let blocks = self.impls_named(extractor, EXTRACTOR_TRAITS);
        let states: Vec<_> = blocks
            .iter()
            .map(|&block| self.trait_argument(block))
            .collect();
        match states.first() {
            Some(Some(Type::Parameter(_))) => needs
                .parts
                .extend(self.bounded_by_from_ref(blocks[0], extractor)),
            Some(Some(state))
                if !known::is_unit(state)
                    && !state.has_parameters()
                    && states.iter().all(|other| *other == states[0]) =>
            {
                needs.exactly.push(state.clone());
            }
            _ => {}
        }
    }

    fn self_type(&self, block: ItemId) -> Option<Type> {
        let program = self.context.program;
        let ItemKind::Impl(written) = &program.item(block).kind else {
            return None;
        };
        program.resolve_type(block, &written.self_type).ok()
    }

    /// The `S` of `impl Trait<S> for …`.
    fn trait_argument(&self, block: ItemId) -> Option<Type> {
        match self.trait_of(block)?.segments.last()?.arguments.first()? {
            GenericArgument::Type(ty) => self.context.program.resolve_type(block, ty).ok(),
            _ => None,
        }
    }

    /// The `T` of each `T: FromRef<S>` in an impl's header, as it is for this use of the extractor.
    fn bounded_by_from_ref(&self, block: ItemId, extractor: &Type) -> Vec<Type> {
        let program = self.context.program;
        let site = self.context.site(block, program.item(block).span);
        let bounded = bounded_by(site.text(), "FromRef").into_iter();
        let types = bounded.filter_map(|text| {
            program
                .resolve_type(block, &Program::parse_path(text)?.into())
                .ok()
        });
        types
            .filter_map(|ty| match (&ty, self.self_type(block)?, extractor) {
                (
                    Type::Parameter(_),
                    Type::Named {
                        arguments: general, ..
                    },
                    Type::Named { arguments, .. },
                ) => arguments
                    .get(general.iter().position(|argument| *argument == ty)?)
                    .cloned(),
                _ => Some(ty).filter(|ty| !ty.has_parameters()),
            })
            .collect()
    }
}

/// The left sides of an item's `where` predicates that mention a trait.
fn bounded_by<'t>(item: &'t str, name: &str) -> Vec<&'t str> {
    let (mut found, mut start, mut subject, mut depth) = (Vec::new(), None, None, 0);
    for token in tokens(item).take_while(|token| token.text(item) != "{") {
        let (before, after) = (&item[..token.start], &item[token.end..]);
        match (token.kind, token.text(item)) {
            (TokenKind::Identifier, "where") => start = Some(token.end),
            (TokenKind::Identifier, word) if word == name => found.extend(subject),
            (_, "<" | "(") => depth += 1,
            (_, ">" | ")") if !before.ends_with('-') => depth -= 1,
            (_, ",") if depth == 0 => (start, subject) = (start.and(Some(token.end)), None),
            (_, ":") if depth == 0 && !before.ends_with(':') && !after.starts_with(':') => {
                subject = start.map(|start| item[start..token.start].trim());
            }
            _ => {}
        }
    }
    found
}

#[cfg(test)]
mod tests {
    #[test]
    fn predicates_are_split_outside_brackets() {
        let item = "impl<S: Send> X<S> for Y where a::Map<K, V>: Sync + axum::FromRef<S>, S: Fn() -> u8, K: FromRef<S> { Z: FromRef }";
        assert_eq!(super::bounded_by(item, "FromRef"), ["a::Map<K, V>", "K"]);
    }
}
