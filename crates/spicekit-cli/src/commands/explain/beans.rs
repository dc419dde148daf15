//! Describes a bean or a type: who provides it, who uses it, and why selection went as it did.

use std::collections::BTreeSet;

use spicekit_compiler::model::{
    Bean, BeanId, Consumer, Dependency, Model, Recipe, Shape, TypeName,
};
use spicekit_compiler::selection::{Candidates, Outcome, Rule};
use spicekit_compiler::site::Site;

use super::defaults;

/// A paragraph for each bean with this name, or else for each type that it is the end of.
pub(super) fn describe(
    model: &Model,
    subject: &str,
    place: &dyn Fn(&Site) -> String,
) -> Vec<Vec<String>> {
    let describer = Describer {
        model,
        candidates: Candidates::new(model),
        place,
    };
    let named = model
        .beans
        .iter()
        .enumerate()
        .filter(|(_, bean)| bean.answers_to(subject) || bean.slot() == subject);
    let mut beans: Vec<_> = named.map(|(id, bean)| describer.bean(id, bean)).collect();
    beans.extend(defaults::left_out(model, subject, place));
    if !beans.is_empty() {
        return beans;
    }
    let mut seen = BTreeSet::new();
    let named = types(model)
        .filter(|ty| is_written_as(&ty.display, subject) || is_written_as(&ty.spelling, subject));
    // An alias or a renamed import is known only from the dependencies that use it.
    let requested = model
        .dependencies()
        .filter(|(_, dependency)| is_requested_as(dependency.site.text(), subject))
        .map(|(_, dependency)| &dependency.ty);
    let types = named.chain(requested).filter(|ty| seen.insert(&ty.key));
    types.map(|ty| describer.ty(ty)).collect()
}

/// The short names that can be asked about.
pub(super) fn subjects(model: &Model) -> impl Iterator<Item = &str> {
    let types = types(model).filter_map(|ty| ty.display.rsplit("::").next());
    model
        .beans
        .iter()
        .map(|bean| bean.name.as_str())
        .chain(model.omissions.iter().map(|default| default.name.as_str()))
        .chain(types)
}

fn types(model: &Model) -> impl Iterator<Item = &TypeName> {
    let provided = model
        .beans
        .iter()
        .flat_map(|bean| &bean.exposures)
        .map(|exposure| &exposure.ty);
    let omitted = model
        .omissions
        .iter()
        .filter_map(|default| default.ty.as_ref());
    provided
        .chain(model.dependencies().map(|(_, dependency)| &dependency.ty))
        .chain(omitted)
}

/// Whether each path in `subject` ends the same path of `display`. `dyn` and trailing arguments may be left out.
fn is_written_as(display: &str, subject: &str) -> bool {
    end_alike(&paths(display), &paths(subject))
}

/// The same for the text of a dependency, with or without its `Arc` and the like.
fn is_requested_as(dependency: &str, subject: &str) -> bool {
    const WRAPPERS: &[&str] = &[
        "Arc", "BTreeMap", "Lazy", "Option", "Provider", "String", "Vec",
    ];
    let [full, written] = [dependency, subject].map(|text| {
        let is_wrapper = |path: &&str| WRAPPERS.contains(&path.rsplit("::").next().unwrap_or(path));
        Vec::from_iter(paths(text).into_iter().skip_while(is_wrapper))
    });
    end_alike(&full, &written)
}

fn paths(text: &str) -> Vec<&str> {
    let words =
        text.split(|letter: char| !letter.is_alphanumeric() && !matches!(letter, '_' | ':'));
    words
        .filter(|word| !matches!(*word, "" | "dyn"))
        .map(|path| path.trim_start_matches("crate::"))
        .collect()
}

fn end_alike(full: &[&str], written: &[&str]) -> bool {
    let ends = |(full, written): (&&str, &&str)| {
        full.strip_suffix(*written)
            .is_some_and(|start| start.is_empty() || start.ends_with("::"))
    };
    (1..=full.len()).contains(&written.len()) && full.iter().zip(written).all(ends)
}

struct Describer<'a> {
    model: &'a Model,
    candidates: Candidates,
    place: &'a dyn Fn(&Site) -> String,
}

impl Describer<'_> {
    fn bean(&self, id: BeanId, bean: &Bean) -> Vec<String> {
        let mut lines = vec![format!("bean `{}`", bean.name)];
        let declaration = &bean.declaration;
        lines.push(format!(
            "  declared by `{}` at {}",
            declaration.symbol.label(),
            (self.place)(&declaration.site)
        ));
        lines.push(format!("  is {}", traits_of(bean)));
        for exposure in &bean.exposures {
            lines.push(format!(
                "  provides `{}`, as the component `{}`",
                exposure.ty.display, exposure.slot
            ));
        }
        lines.extend(defaults::of_bean(self.model, bean, self.place));
        for dependency in &bean.dependencies {
            lines.push(format!(
                "  needs `{}`{}",
                dependency.ty.display,
                self.request(dependency)
            ));
            self.selection(dependency, &mut lines);
        }
        let before = lines.len();
        for (consumer, dependency) in self.model.dependencies() {
            if dependency.chosen.iter().any(|offer| offer.bean == id) {
                lines.push(format!(
                    "  is used by {consumer}{}",
                    self.request(dependency)
                ));
            } else if bean
                .exposures
                .iter()
                .any(|exposure| exposure.ty.key == dependency.ty.key)
            {
                let losers = self
                    .candidates
                    .select(self.model, dependency)
                    .losers(self.model, dependency);
                for (_, reason) in losers
                    .into_iter()
                    .filter(|(loser, _)| std::ptr::eq(*loser, bean))
                {
                    lines.push(format!(
                        "  lost at {consumer}{}: {reason}",
                        self.request(dependency)
                    ));
                }
            }
        }
        if lines.len() == before {
            lines.push("  is used by no other bean".to_owned());
        }
        lines
    }

    fn ty(&self, ty: &TypeName) -> Vec<String> {
        let mut lines = vec![format!("type `{}`", ty.display)];
        let offers: Vec<_> = self.candidates.everywhere(&ty.key).collect();
        for bean in offers.iter().map(|offer| &self.model.beans[offer.bean]) {
            let from = bean
                .provenance
                .as_ref()
                .map(|provenance| format!(" of {provenance}"));
            lines.push(format!(
                "  is provided by `{}`{} at {}: {}",
                bean.name,
                from.unwrap_or_default(),
                (self.place)(&bean.declaration.site),
                traits_of(bean)
            ));
        }
        if offers.is_empty() {
            lines.push("  is provided by no bean".to_owned());
        }
        lines.extend(defaults::of_type(self.model, ty, self.place));
        let users: Vec<(Consumer<'_>, &Dependency)> = self
            .model
            .dependencies()
            .filter(|(_, dependency)| dependency.ty.key == ty.key)
            .collect();
        if users.is_empty() {
            lines.push("  is needed by no bean".to_owned());
        }
        for (consumer, dependency) in users {
            lines.push(format!(
                "  is needed by {consumer}{}",
                self.request(dependency)
            ));
            self.selection(dependency, &mut lines);
        }
        lines
    }

    fn request(&self, dependency: &Dependency) -> String {
        let name = dependency
            .name
            .as_ref()
            .map(|name| format!(" as `{name}`"))
            .unwrap_or_default();
        format!("{name} at {}", (self.place)(&dependency.site))
    }

    fn selection(&self, dependency: &Dependency, lines: &mut Vec<String>) {
        let selection = self.candidates.select(self.model, dependency);
        let Outcome::Chosen(offers, rule) = &selection.outcome else {
            return;
        };
        let reason = reason_for_choice(*rule, dependency, selection.candidates.len());
        let names: Vec<String> = offers
            .iter()
            .map(|offer| format!("`{}`", self.model.beans[offer.bean].name))
            .collect();
        lines.push(match names.is_empty() {
            true => "    gets nothing".to_owned(),
            false => format!("    gets {}: {reason}", names.join(", ")),
        });
        for (loser, reason) in selection.losers(self.model, dependency) {
            lines.push(format!("    not `{}`: {reason}", loser.name));
        }
    }
}

/// Why a dependency got what it did, out of this many candidates.
pub(crate) fn reason_for_choice(
    rule: Rule,
    dependency: &Dependency,
    candidates: usize,
) -> &'static str {
    match (rule, dependency.shape) {
        (Rule::Fixed, _) => "it is tied to that bean",
        (Rule::Primary, _) => "it is primary",
        (Rule::Unqualified, _) => "it alone has no further qualifier",
        (Rule::Name, _) => "it has the parameter's name",
        (Rule::Remaining, Shape::List | Shape::Map) => "a collection takes every bean that fits",
        (Rule::Remaining, _) if candidates == 1 => "it is the only candidate",
        (Rule::Remaining, _) => "it is the only one left",
    }
}

/// A bean's scope and the options that selection goes by, in words.
pub(crate) fn traits_of(bean: &Bean) -> String {
    let options = &bean.options;
    let mut traits = vec![match bean.recipe {
        Recipe::Call(_) => format!("a {} bean", options.scope.word()),
        _ => "bound from settings".to_owned(),
    }];
    let flags = [
        (bean.deferred, "built on first use"),
        (options.primary, "primary"),
        (options.fallback, "fallback"),
        (options.clone, "clone"),
    ];
    traits.extend(
        flags
            .into_iter()
            .filter(|(holds, _)| *holds)
            .map(|(_, word)| word.to_owned()),
    );
    traits.extend((options.order != 0).then(|| format!("order {}", options.order)));
    traits.extend(
        options
            .qualifiers
            .iter()
            .map(|qualifier| format!("qualifier {qualifier:?}")),
    );
    traits.extend(
        options
            .aliases
            .iter()
            .map(|alias| format!("alias {alias:?}")),
    );
    traits.join(", ")
}

#[cfg(test)]
mod tests {
    use super::is_written_as;

    #[test]
    fn a_type_is_found_by_the_ends_of_its_paths() {
        let subjects = [
            "Store",
            "dyn Store<Order>",
            "crate::data::Store",
            "ore",
            "Store<User>",
            "Order",
            "",
        ];
        let found =
            subjects.map(|subject| is_written_as("dyn shop::data::Store<shop::Order>", subject));
        assert_eq!(found, [true, true, true, false, false, false, false]);
    }
}
