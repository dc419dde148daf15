//! The shape of a synthetic application.
//!
//! The first three beans depend on nothing. The rest form layers of equal size, and each bean
//! depends on one of the layer below and on two more from any lower layer. The number of layers is
//! fixed, so a larger application is wider and no deeper.

use std::ops::Range;

const BEANS_IN_A_MODULE: usize = 10;
const DEPENDENCIES: usize = 3;

/// Well below the depth at which rustc's check for `Send` overflows.
const LAYERS: usize = 30;

#[derive(Clone, Copy)]
pub(super) struct Graph {
    beans: usize,
}

/// A bean, by its number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Bean(pub(super) usize);

/// How a bean is declared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Component,
    Service,
    /// A service that others know only by its trait.
    Implementation,
    Function,
    Controller,
}

impl Bean {
    pub(super) fn module(self) -> usize {
        self.0 / BEANS_IN_A_MODULE
    }

    pub(super) fn form(self) -> Form {
        match self.0 % BEANS_IN_A_MODULE {
            _ if self.0 % 100 == 99 => Form::Controller,
            0..4 => Form::Component,
            4..7 => Form::Service,
            7 => Form::Implementation,
            _ => Form::Function,
        }
    }
}

impl Graph {
    pub(super) fn new(beans: usize) -> Self {
        assert!(
            beans > 0 && beans.is_multiple_of(100),
            "beans come in hundreds"
        );
        Self { beans }
    }

    pub(super) fn beans(self) -> impl DoubleEndedIterator<Item = Bean> {
        (0..self.beans).map(Bean)
    }

    pub(super) fn modules(self) -> Range<usize> {
        0..self.beans / BEANS_IN_A_MODULE
    }

    pub(super) fn beans_in(self, module: usize) -> impl Iterator<Item = Bean> {
        (module * BEANS_IN_A_MODULE..(module + 1) * BEANS_IN_A_MODULE).map(Bean)
    }

    pub(super) fn dependencies(self, bean: Bean) -> Vec<Bean> {
        let Some(position) = bean.0.checked_sub(DEPENDENCIES) else {
            return Vec::new();
        };
        let width = (self.beans - DEPENDENCIES).div_ceil(LAYERS);
        let layer_start = bean.0 - position % width;
        let mut state = bean.0 as u64;
        let mut chosen = Vec::new();
        while chosen.len() < DEPENDENCIES {
            let lowest = if chosen.is_empty() {
                layer_start.saturating_sub(width)
            } else {
                0
            };
            // A fixed sequence keeps the application the same from one measurement to the next.
            state = state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1);
            let candidate = Bean(lowest + (state >> 33) as usize % (layer_start - lowest));
            if candidate.form() != Form::Controller && !chosen.contains(&candidate) {
                chosen.push(candidate);
            }
        }
        chosen
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn beans_have_three_earlier_dependencies_and_chains_stay_short() {
        for beans in [1_000, 10_000] {
            let graph = Graph::new(beans);
            let mut depths: Vec<usize> = Vec::new();
            for bean in (0..beans).map(Bean) {
                let dependencies = graph.dependencies(bean);
                assert_eq!(dependencies.len(), if bean.0 < 3 { 0 } else { 3 });
                let deepest = dependencies
                    .iter()
                    .map(|dependency| depths[dependency.0])
                    .max();
                depths.push(deepest.unwrap_or(0) + 1);
            }
            assert_eq!(depths.iter().max(), Some(&31));
        }
    }
}
