//! Random applications, and what the documented rules make of them.
//!
//! The rules are written here in the plainest way, and share no code with the compiler.

use proptest::{collection::vec, option, prelude::*, sample::subsequence};

const STRUCTS: usize = 4;
const TRAITS: usize = 3;
pub(crate) const MODULES: usize = 3;
const LABELS: &[&str] = &["red", "blue"];
const ALIASES: &[&str] = &["p0", "p1", "p2"];

#[derive(Debug, Clone)]
pub(crate) struct Graph(pub(crate) Vec<Bean>);

#[derive(Debug, Clone)]
pub(crate) struct Bean {
    module: usize,
    /// Makes the order of names differ from that of symbols.
    initial: char,
    /// Types are numbered: first the structs, then the traits.
    returns: usize,
    implements: Vec<usize>,
    qualifiers: Vec<&'static str>,
    aliases: Vec<&'static str>,
    primary: bool,
    fallback: bool,
    order: i8,
    /// Parameter `n` is named `p<n>`.
    pub(crate) parameters: Vec<Parameter>,
}

#[derive(Debug, Clone)]
pub(crate) struct Parameter {
    ty: usize,
    wrapper: Wrapper,
    lazy: bool,
    qualifier: Option<&'static str>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Wrapper {
    Bare,
    Option,
    Vec,
    Map,
}

pub(crate) fn any_graph() -> impl Strategy<Value = Graph> {
    let wrapper = prop::sample::select(
        &[
            Wrapper::Bare,
            Wrapper::Bare,
            Wrapper::Option,
            Wrapper::Vec,
            Wrapper::Map,
        ][..],
    );
    let parameter = (
        0..STRUCTS + TRAITS,
        wrapper,
        prop::bool::weighted(0.3),
        option::weighted(0.25, prop::sample::select(LABELS)),
    )
        .prop_map(|(ty, wrapper, lazy, qualifier)| Parameter {
            ty,
            wrapper,
            lazy,
            qualifier,
        });
    let traits = subsequence(Vec::from_iter(STRUCTS..STRUCTS + TRAITS), 0..=2);
    let options = (
        subsequence(LABELS, 0..=2),
        subsequence(ALIASES, 0..=1),
        0..5,
        -1..=1_i8,
    );
    let bean = (
        0..MODULES,
        prop::char::range('a', 'e'),
        0..STRUCTS,
        traits,
        options,
        vec(parameter, 0..=3),
    )
        .prop_map(
            |(
                module,
                initial,
                returns,
                implements,
                (qualifiers, aliases, rank, order),
                parameters,
            )| Bean {
                module,
                initial,
                returns,
                implements,
                qualifiers,
                aliases,
                primary: rank == 0,
                fallback: rank == 1,
                order,
                parameters,
            },
        );
    vec(bean, 1..=10).prop_map(Graph)
}

/// Few random graphs are valid, so this changes or drops the parameters that make one faulty.
pub(crate) fn valid_graph() -> impl Strategy<Value = Graph> {
    any_graph().prop_map(|mut graph| {
        for bean in 0..graph.0.len() {
            for parameter in std::mem::take(&mut graph.0[bean].parameters) {
                graph.0[bean].parameters.push(parameter);
                let last = graph.0[bean].parameters.len() - 1;
                let distances = graph.distances_among(bean + 1);
                if graph.select(bean, last).is_err() || distances[bean][bean].is_some() {
                    graph.0[bean].parameters.pop();
                }
            }
        }
        graph
    })
}

impl Graph {
    pub(crate) fn name(&self, bean: usize) -> String {
        format!("{}{bean}", self.0[bean].initial)
    }

    /// Sorts as the provider's symbol does.
    pub(crate) fn symbol(&self, bean: usize) -> (usize, String) {
        (self.0[bean].module, format!("make{bean}"))
    }

    /// The beans that a parameter gets, or the code of its fault.
    pub(crate) fn select(&self, bean: usize, index: usize) -> Result<Vec<usize>, &'static str> {
        let parameter = &self.0[bean].parameters[index];
        let mut found: Vec<usize> = (0..self.0.len()).collect();
        found.retain(|&id| {
            self.0[id].returns == parameter.ty || self.0[id].implements.contains(&parameter.ty)
        });
        found.retain(|&id| {
            parameter
                .qualifier
                .is_none_or(|label| self.0[id].qualifiers.contains(&label))
        });
        if found.iter().any(|&id| !self.0[id].fallback) {
            found.retain(|&id| !self.0[id].fallback);
        }
        if matches!(parameter.wrapper, Wrapper::Vec | Wrapper::Map) {
            found.sort_by_key(|&id| (self.0[id].order, self.name(id)));
            return Ok(found);
        }
        if found.is_empty() && parameter.wrapper == Wrapper::Bare {
            return Err("spice.graph.missing-dependency");
        }
        let primary: Vec<usize> = found
            .iter()
            .copied()
            .filter(|&id| self.0[id].primary)
            .collect();
        let named: Vec<usize> = found
            .iter()
            .copied()
            .filter(|&id| self.0[id].aliases.contains(&ALIASES[index]))
            .collect();
        if found.is_empty() {
            return Ok(found);
        }
        [found, primary, named]
            .into_iter()
            .find(|rule| rule.len() == 1)
            .ok_or("spice.graph.ambiguous-dependency")
    }

    pub(crate) fn needs(&self, bean: usize) -> Vec<usize> {
        (0..self.0[bean].parameters.len())
            .flat_map(|index| self.select(bean, index).unwrap_or_default())
            .collect()
    }

    /// The fewest steps, at least one, from each bean to each other.
    pub(crate) fn distances(&self) -> Vec<Vec<Option<usize>>> {
        self.distances_among(self.0.len())
    }

    /// The same, with only the parameters of the first `count` beans.
    fn distances_among(&self, count: usize) -> Vec<Vec<Option<usize>>> {
        let size = self.0.len();
        let mut distances = vec![vec![None; size]; size];
        for (from, row) in distances.iter_mut().enumerate().take(count) {
            self.needs(from)
                .into_iter()
                .for_each(|to| row[to] = Some(1));
        }
        for through in 0..size {
            for (from, to) in (0..size * size).map(|pair| (pair / size, pair % size)) {
                let detour = distances[from][through]
                    .zip(distances[through][to])
                    .map(|(a, b)| a + b);
                distances[from][to] = distances[from][to].into_iter().chain(detour).min();
            }
        }
        distances
    }

    /// Takes the ready bean with the lowest symbol, again and again.
    pub(crate) fn order(&self) -> Vec<usize> {
        let mut order = Vec::new();
        loop {
            let ready = (0..self.0.len()).filter(|id| {
                !order.contains(id) && self.needs(*id).iter().all(|need| order.contains(need))
            });
            let Some(next) = ready.min_by_key(|&id| self.symbol(id)) else {
                return order;
            };
            order.push(next);
        }
    }

    /// Whether something wants a bean, and nothing that is built at start-up wants it directly.
    pub(crate) fn is_deferred(&self, bean: usize) -> bool {
        let all = (0..self.0.len())
            .flat_map(|id| (0..self.0[id].parameters.len()).map(move |index| (id, index)));
        let wanting: Vec<_> = all
            .filter(|&(id, index)| self.select(id, index).is_ok_and(|got| got.contains(&bean)))
            .collect();
        !wanting.is_empty()
            && wanting
                .iter()
                .all(|&(id, index)| self.0[id].parameters[index].lazy || self.is_deferred(id))
    }

    /// The fixture, with its modules and its providers written in these orders.
    pub(crate) fn fixture(&self, modules: &[usize], beans: &[usize]) -> String {
        let mut text = String::new();
        for &module in modules {
            text += &format!(
                "--- src/m{module}.rs\nuse std::{{collections::BTreeMap, sync::Arc}};\nuse spicekit::prelude::*;\nuse crate::types::*;\n"
            );
            text.extend(
                beans
                    .iter()
                    .filter(|&&id| self.0[id].module == module)
                    .map(|&id| self.provider(id)),
            );
        }
        text += "--- src/types.rs\n";
        text.extend((0..STRUCTS).map(|ty| format!("pub struct T{ty};\n")));
        text.extend((STRUCTS..STRUCTS + TRAITS).map(|ty| {
            format!("pub trait T{ty}: Send + Sync {{}}\nimpl<T: Send + Sync> T{ty} for T {{}}\n")
        }));
        text
    }

    pub(crate) fn plain_fixture(&self) -> String {
        self.fixture(
            &Vec::from_iter(0..MODULES),
            &Vec::from_iter(0..self.0.len()),
        )
    }

    /// Each parameter stands on a line of its own, which ends with `// <bean>.<index>`.
    fn provider(&self, id: usize) -> String {
        let bean = &self.0[id];
        let mut options = vec![format!(
            "name = {:?}, order = {}, aliases = {:?}",
            self.name(id),
            bean.order,
            bean.aliases
        )];
        options.extend(
            bean.implements
                .iter()
                .map(|ty| format!("implements(T{ty})")),
        );
        options.extend(
            bean.qualifiers
                .iter()
                .map(|label| format!("qualifier = {label:?}")),
        );
        options.extend(bean.primary.then(|| "primary".to_owned()));
        options.extend(bean.fallback.then(|| "fallback".to_owned()));
        let parameters = bean
            .parameters
            .iter()
            .enumerate()
            .map(|(index, parameter)| {
                let handle = if parameter.lazy { "Lazy" } else { "Arc" };
                let inner = format!(
                    "{handle}<{}T{}>",
                    if parameter.ty < STRUCTS { "" } else { "dyn " },
                    parameter.ty
                );
                let ty = match parameter.wrapper {
                    Wrapper::Bare => inner,
                    Wrapper::Option => format!("Option<{inner}>"),
                    Wrapper::Vec => format!("Vec<{inner}>"),
                    Wrapper::Map => format!("BTreeMap<String, {inner}>"),
                };
                let qualifier = parameter
                    .qualifier
                    .map(|label| format!("#[qualifier({label:?})] "))
                    .unwrap_or_default();
                format!("    {qualifier}p{index}: {ty}, // {id}.{index}\n")
            });
        let (options, parameters) = (options.join(", "), parameters.collect::<String>());
        format!(
            "#[bean({options})]\npub fn make{id}(\n{parameters}) -> T{0} {{ T{0} }}\n",
            bean.returns
        )
    }
}
