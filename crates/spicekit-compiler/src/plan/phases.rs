//! Cuts the construction order into phases, and renders the calls in that order.
//!
//! One function that builds every bean takes rustc more than linear time, so a phase has at most 32.
//! A phase ends after a bean whose name has a certain hash, rather than after a count, so that a new
//! bean leaves the other phases as they are.

use super::{code::call, units::Units, writer::Writer};
use crate::{
    identifiers::stable_hash,
    model::{Bean, BeanId, Model, Recipe, Scope},
};

const LONGEST: usize = 32;
const USUAL: u32 = 16;

pub(super) const PARAMETERS: [&str; 2] = ["beans: &mut Components", "assembly: &mut Assembly"];
pub(super) const OUTCOME: &str = "Result<(), Cause>";

/// Goes on each small function that takes `Components`. rustc describes every bean's type again in
/// the debug information of each module whose code mentions that struct, which is quadratic. An
/// inlined function is compiled with its caller, so that few modules do.
pub(super) const INLINE: &str = "#[inline(always)]";

pub(super) struct Phase {
    pub(super) name: String,
    pub(super) beans: Vec<BeanId>,
}

/// Settings are bound before any phase, and are in none.
pub(super) fn split(model: &Model) -> Vec<Phase> {
    let built: Vec<BeanId> = model
        .order
        .iter()
        .copied()
        .filter(|&id| matches!(model.beans[id].recipe, Recipe::Call(_)))
        .collect();
    let may_end = built.len() > LONGEST;
    let runs = built.split_inclusive(|&id| {
        may_end && stable_hash(model.beans[id].slot()).is_multiple_of(USUAL)
    });
    let phases = runs.flat_map(|run| run.chunks(LONGEST));
    phases
        .map(|beans| Phase {
            name: format!("from_{}", model.beans[beans[0]].slot()),
            beans: beans.to_vec(),
        })
        .collect()
}

/// Whether the step that sets a bean's slot is `async`, and whether it can fail.
pub(super) fn step_effects(bean: &Bean) -> (bool, bool) {
    match &bean.recipe {
        Recipe::Call(constructor) if !bean.deferred && bean.options.scope == Scope::Singleton => {
            (constructor.call.is_async, constructor.call.fallible)
        }
        _ => (false, false),
    }
}

pub(super) fn render(model: &Model, units: &Units, phases: &[Phase]) -> Writer {
    let is_async = |phase: &Phase| {
        phase
            .beans
            .iter()
            .any(|&id| step_effects(&model.beans[id]).0)
    };
    let mut out = Writer::new(
        "assembly.rs",
        "assembly",
        "Builds the beans, each after those that it needs.",
    );
    let parameters = if phases.is_empty() {
        ["_: &mut Components", "_: &mut Assembly"]
    } else {
        PARAMETERS
    };
    out.function(
        "pub(super) async fn construct",
        &parameters,
        Some(OUTCOME),
        |out| {
            for phase in phases {
                let step = call(&phase.name, ["beans", "assembly"]);
                // Boxing keeps the future of this function, and so the stack, small.
                out.expression(
                    &if is_async(phase) {
                        call("Box::pin", [step]).awaited(true)
                    } else {
                        step
                    },
                    "?;",
                );
            }
            out.line("Ok(())");
        },
    );
    for phase in phases {
        out.gap();
        // The optimizer would otherwise put the phases together again.
        if phases.len() > 1 {
            out.line("#[inline(never)]");
        }
        let head = format!(
            "{}fn {}",
            if is_async(phase) { "async " } else { "" },
            phase.name
        );
        out.function(&head, &PARAMETERS, Some(OUTCOME), |out| {
            for bean in phase.beans.iter().map(|&id| &model.beans[id]) {
                let (is_async, fallible) = step_effects(bean);
                let step =
                    call(units.path(bean, bean.slot()), ["beans", "assembly"]).awaited(is_async);
                out.expression(&step, if fallible { "?;" } else { ";" });
            }
            out.line("Ok(())");
        });
    }
    out
}
