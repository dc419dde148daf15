//! Checks an `install` block against the forms that its package declares.

use std::collections::{BTreeMap, BTreeSet};

use super::arguments::{self, Bound};
use crate::{Fault, FaultKind, FormValues, Install, ManifestForm, Part, Value, Written, wording};

/// The block's forms, sorted.
pub(super) fn check(index: usize, install: &Install) -> Result<Vec<FormValues>, Vec<Fault>> {
    let declared = &install.manifest.forms;
    let mut faults = Vec::new();
    let mut bound: Vec<(usize, &ManifestForm, Bound)> = Vec::new();
    // The forms that a misspelt or nameless statement may have been meant as.
    let mut doubtful = BTreeSet::new();
    let mut first_uses = BTreeMap::new();
    for (position, written) in install.forms.iter().enumerate() {
        let place = Part::Form(position).of(index);
        let Some(form) = declared.iter().find(|form| form.name == written.name) else {
            let fault = unknown(index, position, install);
            doubtful.extend(fault.suggestion.clone());
            faults.push(fault);
            continue;
        };
        let values = arguments::bind(index, position, form, written, &mut faults);
        if form.named && values.name.is_none() {
            doubtful.insert(form.name.clone());
        }
        let name = values.name.clone().filter(|_| form.repeatable);
        if !form.repeatable || name.is_some() {
            let first = *first_uses
                .entry((&form.name, name.clone()))
                .or_insert(place);
            if first != place {
                let (message, help) = match name {
                    Some(name) => (
                        format!("two `{}` forms are named `{name}`", form.name),
                        "rename one",
                    ),
                    None => (
                        format!("`{}` is written twice", form.name),
                        "keep one, with all the arguments",
                    ),
                };
                let fault = Fault::new(FaultKind::DuplicateForm, place, message, help);
                faults.push(fault.related(first, "the first is here"));
            }
        }
        bound.push((position, form, values));
    }
    for form in declared.iter().filter(|form| form.required) {
        let is_used = bound.iter().any(|(_, used, _)| used.name == form.name);
        if !is_used && doubtful.insert(form.name.clone()) {
            faults.push(Fault::new(
                FaultKind::MissingForm,
                Part::Install.of(index),
                format!("`{}` needs the form `{}`", install.manifest.id, form.name),
                format!("add `{};` to its block", arguments::form_usage(form)),
            ));
        }
    }
    for (position, form, values) in &bound {
        for reference in form
            .references
            .iter()
            .filter(|link| !doubtful.contains(&link.form))
        {
            let targets = bound
                .iter()
                .filter(|(_, form, _)| form.name == reference.form);
            let names: BTreeSet<_> = targets
                .filter_map(|(.., values)| values.name.as_deref())
                .collect();
            for (argument, value) in values.given.get(&reference.argument).into_iter().flatten() {
                let Some(name) = value.as_text().filter(|name| !names.contains(name)) else {
                    continue;
                };
                let help = match names.is_empty() {
                    true => format!("add `{}({name}, ..);` to the block", reference.form),
                    false => format!("write {}", wording::list(&names, "or")),
                };
                let message = format!("no `{}` of this block is named `{name}`", reference.form);
                let place = Part::Value(*position, *argument).of(index);
                let mut fault = Fault::new(FaultKind::DanglingReference, place, message, help)
                    .suggest(wording::nearest(name, names.iter().copied()));
                // The place of a list is the whole of it, which one name must not replace.
                if matches!(
                    install.forms[*position].arguments[*argument].value,
                    Written::List(_)
                ) {
                    fault.suggestion = None;
                }
                faults.push(fault);
            }
        }
    }
    if !faults.is_empty() {
        return Err(faults);
    }
    let mut forms: Vec<_> = bound
        .into_iter()
        .map(|(_, form, values)| FormValues {
            form: form.name.clone(),
            arguments: values
                .values(form)
                .map(|(name, _, value)| (name.into(), value))
                .collect::<BTreeMap<String, Value>>(),
            name: values.name,
        })
        .collect();
    forms.sort();
    Ok(forms)
}

fn unknown(index: usize, position: usize, install: &Install) -> Fault {
    let (manifest, name) = (&install.manifest, &install.forms[position].name);
    let names = manifest.forms.iter().map(|form| &form.name);
    let help = if install.legacy {
        "only a package with a manifest has forms; remove the block".into()
    } else if manifest.forms.is_empty() {
        "it declares no form; remove the block".into()
    } else {
        format!("it has {}", wording::list(names.clone(), "and"))
    };
    let message = format!("`{}` has no form `{name}`", manifest.id);
    Fault::new(
        FaultKind::UnknownForm,
        Part::Form(position).of(index),
        message,
        help,
    )
    .suggest(wording::nearest(name, names))
}
