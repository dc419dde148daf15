//! Renders who needs whom, from which the run time learns what an override leaves unbuilt.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::{
    code::{Code, INDENT, call, fits, list},
    phases::Phase,
    writer::Writer,
};
use crate::model::{BeanId, Consumer, Facility, Model, Offer, Recipe};

pub(super) fn render(model: &Model, phases: &[Phase]) -> Writer {
    // A background handle that nothing takes is no reason to build its owner.
    let taken = consumed_without(model, &BTreeSet::new());
    let is_follower = |&bean: &BeanId| {
        matches!(
            model.beans[bean].facility,
            Some(Facility::Background { .. })
        ) && !taken.contains(&Offer { bean, exposure: 0 })
    };
    let followers: BTreeSet<BeanId> = (0..model.beans.len()).filter(is_follower).collect();
    let consumed = consumed_without(model, &followers);
    let outside = model
        .dependencies()
        .filter(|(consumer, _)| !matches!(consumer, Consumer::Bean(..)));
    let mut pinned: BTreeSet<&str> = outside
        .flat_map(|(_, dependency)| &dependency.chosen)
        .map(|&offer| model.exposure(offer).slot.as_str())
        .collect();
    pinned.extend(
        model
            .beans
            .iter()
            .filter(|bean| bean.runner.is_some())
            .map(|bean| bean.slot()),
    );

    let about = "Marks the beans to build, consumers first, so that an override leaves out what only it needed.";
    let mut out = Writer::new("demand.rs", "demand", about);
    let mut sections = Vec::new();
    for phase in phases.iter().rev() {
        let marks: Vec<_> = phase
            .beans
            .iter()
            .rev()
            .filter(|id| !followers.contains(id))
            .flat_map(|&id| marks(model, id, &consumed))
            .collect();
        if !marks.is_empty() {
            sections.push((&phase.name, marks));
        }
    }
    let parameter = if model.beans.is_empty() {
        "_: &Components"
    } else {
        "beans: &Components"
    };
    out.function("pub(super) fn mark", &[parameter], None, |out| {
        for slot in pinned {
            write(out, &Mark::Pin(slot));
        }
        for (name, _) in &sections {
            out.expression(&call(name, ["beans"]), ";");
        }
        let settings = model
            .order
            .iter()
            .filter(|&&id| !matches!(model.beans[id].recipe, Recipe::Call(_)));
        settings
            .flat_map(|&id| marks(model, id, &consumed))
            .for_each(|mark| write(out, &mark));
        for handle in followers.iter().map(|&id| &model.beans[id]) {
            for owner in handle.needs() {
                write(
                    out,
                    &Mark::Follow(handle.slot(), &model.exposure(owner).slot),
                );
            }
        }
    });
    for (name, marks) in sections {
        out.gap();
        out.function(
            &format!("fn {name}"),
            &["beans: &Components"],
            None,
            |out| marks.iter().for_each(|mark| write(out, mark)),
        );
    }
    out
}

/// The offers that anything but these beans takes.
fn consumed_without(model: &Model, beans: &BTreeSet<BeanId>) -> FxHashSet<Offer> {
    model
        .dependencies()
        .filter(|(consumer, _)| !matches!(consumer, Consumer::Bean(id, _) if beans.contains(id)))
        .flat_map(|(_, dependency)| dependency.chosen.iter().copied())
        .collect()
}

/// One statement about slots.
enum Mark<'a> {
    /// It is wanted whatever happens.
    Pin(&'a str),
    /// It is wanted unless one of these views is overridden.
    Root(&'a str, Vec<&'a str>),
    /// If it has to be built, these are wanted.
    Needs(&'a str, Vec<&'a str>),
    /// It is wanted if this other one is built or overridden.
    Follow(&'a str, &'a str),
}

fn marks<'a>(model: &'a Model, id: BeanId, consumed: &FxHashSet<Offer>) -> Vec<Mark<'a>> {
    let bean = &model.beans[id];
    let is_consumed = |exposure: &usize| {
        consumed.contains(&Offer {
            bean: id,
            exposure: *exposure,
        })
    };
    let views = 1..bean.exposures.len();
    let slot = |exposure: usize| bean.exposures[exposure].slot.as_str();

    let consumed_views = views.clone().filter(is_consumed);
    let mut marks: Vec<Mark<'_>> = consumed_views
        .map(|view| Mark::Needs(slot(view), vec![bean.slot()]))
        .collect();
    if marks.is_empty() && !is_consumed(&0) && bean.runner.is_none() {
        marks.push(Mark::Root(bean.slot(), views.map(slot).collect()));
    }
    let needed: BTreeSet<&str> = bean
        .needs()
        .map(|offer| model.exposure(offer).slot.as_str())
        .collect();
    if !needed.is_empty() {
        marks.push(Mark::Needs(bean.slot(), needed.into_iter().collect()));
    }
    marks
}

fn write(out: &mut Writer, mark: &Mark<'_>) {
    let borrow = |slot: &&str| Code::from(format!("&beans.{slot}.demand"));
    match mark {
        Mark::Pin(slot) => {
            let pin = call(out.import("pin"), [borrow(slot)]);
            out.expression(&pin, ";");
        }
        Mark::Root(slot, views) => {
            let root = call(
                out.import("root"),
                [borrow(slot), list("&[", views.iter().map(borrow), "]")],
            );
            out.expression(&root, ";");
        }
        Mark::Follow(slot, owner) => {
            let follow = call(out.import("follow"), [borrow(slot), borrow(owner)]);
            out.expression(&follow, ";");
        }
        Mark::Needs(slot, others) => {
            let needs = out.import("needs");
            let line = format!("{needs}! {{ beans.{slot} => {} }}", others.join(", "));
            if fits(&line, INDENT, 0) {
                return out.line(line);
            }
            out.block(format!("{needs}! {{ beans.{slot} =>"), "}", |out| {
                others
                    .iter()
                    .for_each(|other| out.line(format!("{other},")));
            });
        }
    }
}
