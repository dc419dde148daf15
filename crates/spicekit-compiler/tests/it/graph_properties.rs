//! The compiler agrees with the plain rules of `random_graph`.

use proptest::prelude::*;

use crate::{
    harness::{findings::headlines, project::Project, seeded},
    random_graph::{Graph, any_graph, valid_graph},
};

const CYCLE: &str = "spice.graph.cycle";

fn parameters(graph: &Graph, bean: usize) -> std::ops::Range<usize> {
    0..graph.0[bean].parameters.len()
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn valid_graphs_get_the_same_beans_order_and_laziness(graph in valid_graph()) {
        let names = |beans: Vec<usize>| beans.into_iter().map(|id| graph.name(id)).collect::<Vec<_>>();
        let expected = graph.order().into_iter().map(|id| {
            let got: Vec<_> = parameters(&graph, id).map(|index| names(graph.select(id, index).unwrap())).collect();
            (graph.name(id), graph.is_deferred(id), got)
        });

        let analysis = Project::new(&graph.plain_fixture()).analyze();
        prop_assert!(!analysis.has_errors(), "{:?}", headlines(&analysis));
        let model = &analysis.applications[0].model;
        let found = model.order.iter().map(|&id| &model.beans[id]).map(|bean| {
            let got = bean.dependencies.iter().map(|wanted| wanted.chosen.iter().map(|offer| model.beans[offer.bean].name.clone()).collect());
            (bean.name.clone(), bean.deferred, got.collect::<Vec<Vec<_>>>())
        });
        prop_assert_eq!(Vec::from_iter(found), Vec::from_iter(expected));
    }

    #[test]
    fn one_pass_reports_every_faulty_parameter_and_every_cycle(graph in any_graph()) {
        let analysis = Project::new(&graph.plain_fixture()).analyze();
        let (cycles, faults): (Vec<_>, Vec<_>) = analysis.diagnostics.iter().filter(|found| found.is_error()).partition(|found| found.code == CYCLE);
        let beans = 0..graph.0.len();

        let mut found = Vec::from_iter(faults.iter().map(|fault| {
            let line = analysis.texts[&fault.location.path].lines().nth(fault.location.range.start.line - 1).unwrap();
            (line.rsplit("// ").next().unwrap().to_owned(), fault.code)
        }));
        found.sort();
        let all = beans.clone().flat_map(|id| parameters(&graph, id).map(move |index| (id, index)));
        let expected = all.filter_map(|(id, index)| Some((format!("{id}.{index}"), graph.select(id, index).err()?)));
        prop_assert_eq!(found, Vec::from_iter(expected));

        // Beans that reach each other get one report: a shortest cycle through their lowest symbol.
        let distances = graph.distances();
        let tied = |a: usize, b: usize| distances[a][b].is_some() && distances[b][a].is_some();
        let lowest = beans.clone().filter(|&id| tied(id, id) && beans.clone().all(|other| !tied(id, other) || graph.symbol(id) <= graph.symbol(other)));
        let expected = Vec::from_iter(lowest.map(|id| (id, id, distances[id][id].unwrap())));
        let mut found = Vec::new();
        for cycle in cycles {
            let names = cycle.message.split_once(": ").unwrap().1.split(" → ");
            let path: Vec<usize> = names.map(|name| name[1..].parse().unwrap()).collect();
            prop_assert!(path.windows(2).all(|step| graph.needs(step[0]).contains(&step[1])), "{}", cycle.message);
            found.push((path[0], path[path.len() - 1], path.len() - 1));
        }
        found.sort();
        prop_assert_eq!(found, expected);
        prop_assert_eq!(analysis.applications.is_empty(), analysis.has_errors());
    }
}
