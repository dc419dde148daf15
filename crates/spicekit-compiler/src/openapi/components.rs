//! Writes the schemas that have been referred to, and names them.
//!
//! A type has up to three forms: output, validated input, and input that nothing validates. Forms
//! that come out equal share a name. Since schemas refer to each other, also in cycles, all forms
//! of a type start in one class, and a class is split until its forms agree on the classes that
//! they refer to.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use serde_json::{Map, Value};
use spicekit_source::{Definition, Type};

use super::{
    rules::Rule,
    schemas::{Schemas, documented},
    shape::Direction,
};

/// The name of the schema of Spicekit's own problems.
pub(super) const PROBLEM: &str = "Problem";

/// Returns the schemas by name, and puts those names into the references of `paths`.
pub(super) fn finish(mut schemas: Schemas<'_>, paths: &mut Value) -> Map<String, Value> {
    let (types, mut bodies) = (schemas.types, Vec::new());
    while let Some(&form) = schemas.forms.get(bodies.len()) {
        let named = &types[form.named];
        let rules: &[Rule] = if form.is_validated {
            &[Rule::Dive]
        } else {
            &[]
        };
        schemas.embedding = vec![form.named];
        bodies.push(documented(schemas.schema(&named.shape, rules), &named.docs));
    }
    let forms = schemas.forms;
    let type_of = |form: usize| &types[forms[form].named].ty;
    let classes = classes(&mut bodies, type_of);

    let mut by_type: BTreeMap<&Type, Vec<usize>> = BTreeMap::new();
    (0..forms.len()).for_each(|form| by_type.entry(type_of(form)).or_default().push(form));
    let ambiguous = ambiguous_names(by_type.keys().copied());
    let mut taken = BTreeSet::from([PROBLEM.to_owned()]);
    let mut names: FxHashMap<usize, String> = FxHashMap::default();
    for (ty, mut own) in by_type {
        let base = unique(&mut taken, type_name(ty, &ambiguous));
        let direction = |form: usize| types[forms[form].named].direction;
        own.sort_by_key(|&form| (direction(form), !forms[form].is_validated));
        let mut suffixes = match direction(own[0]) {
            Direction::Output => ["", "-Input", "-Unvalidated"].iter(),
            Direction::Input => ["", "-Unvalidated"].iter(),
        };
        for form in own {
            let name = || format!("{base}{}", suffixes.next().unwrap_or(&""));
            names.entry(classes[form]).or_insert_with(name);
        }
    }

    let name = |form: usize| &names[&classes[form]];
    let mut resolve = |reference: &mut Value, form: usize| {
        *reference = format!("#/components/schemas/{}", name(form)).into();
    };
    each_reference(paths, &mut resolve);
    let named = bodies.into_iter().enumerate().map(|(form, mut body)| {
        each_reference(&mut body, &mut resolve);
        (name(form).clone(), body)
    });
    named.collect()
}

/// For each form, a number that it shares with the equal forms of its type.
fn classes<'a>(bodies: &mut [Value], type_of: impl Fn(usize) -> &'a Type) -> Vec<usize> {
    fn numbered<K: Eq + std::hash::Hash>(keys: impl Iterator<Item = K>) -> Vec<usize> {
        let mut first = FxHashMap::default();
        let numbers = keys
            .enumerate()
            .map(|(place, key)| *first.entry(key).or_insert(place));
        numbers.collect()
    }
    let mut references = vec![Vec::new(); bodies.len()];
    let mut classes = numbered(bodies.iter_mut().enumerate().map(|(form, body)| {
        body.sort_all_objects();
        let mut outline = body.clone();
        each_reference(&mut outline, &mut |reference, target| {
            references[form].push(target);
            *reference = Value::Null;
        });
        (type_of(form), outline.to_string())
    }));
    loop {
        let split = numbered(references.iter().zip(&classes).map(|(targets, class)| {
            (
                class,
                Vec::from_iter(targets.iter().map(|&target| classes[target])),
            )
        }));
        if split == classes {
            return classes;
        }
        classes = split;
    }
}

/// Visits each `$ref` that is still the place of a form.
fn each_reference(value: &mut Value, visit: &mut impl FnMut(&mut Value, usize)) {
    match value {
        Value::Array(elements) => elements
            .iter_mut()
            .for_each(|element| each_reference(element, visit)),
        Value::Object(members) => {
            for (name, member) in members {
                match member.as_u64() {
                    Some(form) if name == "$ref" => visit(member, form as usize),
                    _ => each_reference(member, visit),
                }
            }
        }
        _ => {}
    }
}

/// The names that more than one definition has.
fn ambiguous_names<'a>(types: impl Iterator<Item = &'a Type>) -> BTreeSet<String> {
    let definitions: BTreeSet<Definition> = types.flat_map(Type::definitions).collect();
    let mut seen = BTreeSet::from([PROBLEM]);
    let names = definitions.iter().map(Definition::name);
    names
        .filter(|name| !seen.insert(name))
        .map(str::to_owned)
        .collect()
}

/// `Page_Cat` for `Page<Cat>`, and `shop.pets.Cat` if there is another `Cat`.
fn type_name(ty: &Type, ambiguous: &BTreeSet<String>) -> String {
    let (head, parts): (String, Vec<&Type>) = match ty {
        Type::Named {
            definition,
            arguments,
        } => {
            let name = match ambiguous.contains(definition.name()) {
                true => definition.path().replace("::", "."),
                false => definition.name().to_owned(),
            };
            let is_written = |argument: &&Type| {
                ["RandomState", "Global"]
                    .iter()
                    .all(|name| crate::known::standard(argument, name).is_none())
            };
            (name, arguments.iter().filter(is_written).collect())
        }
        Type::Reference { inner, .. } => return type_name(inner, ambiguous),
        Type::Primitive(name) | Type::Const(name) if name != "!" => (name.to_string(), Vec::new()),
        Type::Tuple(parts) if parts.is_empty() => ("Unit".to_owned(), Vec::new()),
        Type::Tuple(parts) => ("Tuple".to_owned(), parts.iter().collect()),
        Type::Slice(element) => ("Slice".to_owned(), vec![element]),
        Type::Array { element, length } => ("Array".to_owned(), vec![element, length]),
        _ => ("Any".to_owned(), Vec::new()),
    };
    // OpenAPI allows only ASCII in these names, and the hyphen is kept for suffixes.
    let letters = head.chars().map(|letter| match letter {
        'a'..='z' | 'A'..='Z' | '0'..='9' | '_' | '.' => letter.to_string(),
        _ => format!("u{:04X}", u32::from(letter)),
    });
    let parts = parts
        .into_iter()
        .map(|part| format!("_{}", type_name(part, ambiguous)));
    letters.chain(parts).collect()
}

/// The name, with a number after it if it is taken.
pub(super) fn unique(taken: &mut BTreeSet<String>, name: String) -> String {
    let (mut candidate, mut number) = (name.clone(), 1);
    while !taken.insert(candidate.clone()) {
        number += 1;
        candidate = format!("{name}_{number}");
    }
    candidate
}
