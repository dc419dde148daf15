//! Defaults agree with a naive statement of their rules, and leave no trace of the machine.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use spicekit_compiler::{model::Reason, plan::Plan, selection::Candidates};

use crate::harness::{findings::headlines, project::Project, seeded};

const TYPES: usize = 3;

/// A `bean` function. The application's take nothing, so that no case is an error.
#[derive(Debug, Clone)]
struct Provider {
    is_own: bool,
    ty: usize,
    name: u8,
    qualified: bool,
    fallback: bool,
    /// A type that it needs one unqualified bean of. It is a lower one, so there is no cycle.
    needs: Option<usize>,
}

fn providers() -> impl Strategy<Value = Vec<Provider>> {
    let rarely = || prop::bool::weighted(0.3);
    let provider = (rarely(), 0..TYPES, 0..3_u8, rarely(), rarely(), 0..TYPES);
    let provider = provider.prop_map(|(is_own, ty, name, qualified, fallback, needs)| Provider {
        is_own,
        ty,
        name,
        qualified,
        fallback,
        needs: (!is_own && needs < ty).then_some(needs),
    });
    prop::collection::vec(provider, 1..9)
}

fn fixture(providers: &[Provider]) -> String {
    let functions = |is_own: bool| {
        let chosen = providers
            .iter()
            .enumerate()
            .filter(|(_, provider)| provider.is_own == is_own);
        let lines = chosen.map(|(index, provider)| {
            let Provider { ty, name, .. } = provider;
            let qualifier = if provider.qualified { ", qualifier = \"q\"" } else { "" };
            let fallback = if provider.fallback { ", fallback" } else { "" };
            let needs: String = provider.needs.iter().map(|needed| format!("_: &kit::T{needed}")).collect();
            format!("#[spicekit::bean(name = \"n{name}\"{qualifier}{fallback})] pub fn f{index}({needs}) -> kit::T{ty} {{}}\n")
        });
        lines.collect::<String>()
    };
    let types: String = (0..TYPES)
        .map(|ty| format!("pub struct T{ty};\n"))
        .collect();
    format!(
        "--- src/main.rs\nmod spicegen;\nmod kit;\nspicekit::stack! {{ pub Main {{ install crate::kit; }} }}\n\
         #[spicekit::application(stack = Main)]\nfn main() {{}}\n{}\
         --- src/kit.rs\nuse crate::kit;\n{MANIFEST}\n{types}{}",
        functions(true),
        functions(false),
    )
}

const MANIFEST: &str = "use spicekit::stack::Package;\n\
    pub const PACKAGE: Package = Package { id: \"kit\", version: \"1.0.0\", ..Package::DEFAULT };";

/// What becomes of each default. Nothing consumes them, so one that survives the rules is unused.
fn naive_fates(providers: &[Provider]) -> BTreeMap<String, &'static str> {
    let alike = |a: &Provider, b: &Provider| (a.ty, a.qualified) == (b.ty, b.qualified);
    let mut fates = vec![None; providers.len()];
    for (index, default) in providers
        .iter()
        .enumerate()
        .filter(|(_, found)| !found.is_own)
    {
        let peers = providers
            .iter()
            .filter(|peer| !peer.is_own && alike(peer, default));
        let is_sole = peers
            .filter(|peer| peer.fallback == default.fallback)
            .count()
            == 1;
        let mut own = providers
            .iter()
            .filter(|own| own.is_own && alike(own, default));
        if own.any(|own| match (own.fallback, default.fallback) {
            (true, false) => false,
            (false, true) => true,
            _ => is_sole || own.name == default.name,
        }) {
            fates[index] = Some("replaced");
        }
    }
    let left = |fates: &[Option<&str>]| -> Vec<usize> {
        (0..fates.len())
            .filter(|&index| fates[index].is_none())
            .collect()
    };
    while let Some(index) = left(&fates).into_iter().find(|&index| {
        let is_missing = |needed| {
            left(&fates)
                .iter()
                .all(|&other| providers[other].ty != needed)
        };
        providers[index].needs.is_some_and(is_missing)
    }) {
        fates[index] = Some("dropped");
    }
    let survivors = left(&fates);
    let defaults = providers
        .iter()
        .enumerate()
        .filter(|(_, found)| !found.is_own);
    let named = defaults.map(|(index, default)| {
        let mut regular = survivors
            .iter()
            .map(|&other| &providers[other])
            .filter(|other| !other.is_own && !other.fallback);
        let yields = default.fallback && regular.any(|other| alike(other, default));
        (
            format!("f{index}"),
            fates[index].unwrap_or(if yields { "yielded" } else { "unused" }),
        )
    });
    named.collect()
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn each_default_has_the_fate_that_the_naive_rules_give(providers in providers()) {
        let analysis = Project::new(&fixture(&providers)).analyze();
        prop_assert_eq!(headlines(&analysis), Vec::<String>::new());
        let fates = analysis.applications[0].model.omissions.iter().map(|default| {
            let fate = match default.reason {
                Reason::Replaced(_) => "replaced",
                Reason::Dropped(_) => "dropped",
                Reason::Yielded(_) => "yielded",
                _ => "unused",
            };
            (default.declaration.symbol.name.clone(), fate)
        });
        prop_assert_eq!(BTreeMap::from_iter(fates), naive_fates(&providers));
    }
}

fn plan(options: &str) -> Plan {
    let fixture = format!(
        "--- package shop depends=kit\n--- src/main.rs\nmod spicegen;\n\
         spicekit::stack! {{ pub Main {{ install kit; }} }}\n\
         #[spicekit::application(stack = Main)]\nfn main() {{}}\n\
         #[spicekit::service]\npub struct Shop(std::sync::Arc<kit::Clock>);\n\
         --- package kit {options}\n--- src/lib.rs\n{MANIFEST}\n\
         #[spicekit::component]\npub struct Clock;\n#[spicekit::component]\npub struct Spare;\n"
    );
    Project::new(&fixture)
        .analyze()
        .applications
        .remove(0)
        .plan
        .unwrap()
}

#[test]
fn neither_the_folder_nor_the_version_of_a_registry_crate_reaches_generated_files() {
    assert_eq!(
        plan("registry version=1.0.0"),
        plan("registry version=1.0.1")
    );
}

#[test]
fn a_path_package_differs_from_a_registry_one_only_in_being_guarded() {
    let (path, registry) = (plan(""), plan("registry"));
    let differing = path
        .files
        .iter()
        .filter(|file| !registry.files.contains(file));
    assert_eq!(
        Vec::from_iter(differing.map(|file| file.path.as_str())),
        ["guard.rs"]
    );
    let guarded = |plan: &Plan| -> BTreeSet<String> {
        let lines = plan
            .files
            .iter()
            .filter(|file| file.path == "guard.rs")
            .flat_map(|file| file.content.lines());
        lines
            .filter_map(|line| {
                Some(
                    line.trim()
                        .strip_prefix("crate ")?
                        .split('"')
                        .nth(1)?
                        .to_owned(),
                )
            })
            .collect()
    };
    assert_eq!(
        Vec::from_iter(guarded(&path)),
        ["../kit/src/lib.rs", "src/main.rs"]
    );
    assert_eq!(Vec::from_iter(guarded(&registry)), ["src/main.rs"]);
}

#[test]
fn the_manifest_records_what_is_wired_from_each_installation() {
    let manifest = plan("registry").manifest;
    assert_eq!(
        serde_json::to_value(&manifest.installations).unwrap(),
        serde_json::json!([{
            "stack": "Main",
            "package": "kit",
            "version": "1.0.0",
            "legacy": false,
            "symbols": ["spice:symbol:v1|type|3:kit|0:|5:Clock"],
        }])
    );
    assert_eq!(manifest, serde_json::from_str(&manifest.to_json()).unwrap());
}

#[test]
fn a_qualified_bean_with_the_name_of_a_packages_parameter_loses_by_its_qualifier() {
    let project = Project::new(
        "--- package shop depends=kit\n--- src/main.rs\nmod spicegen;\n\
         spicekit::stack! { pub Main { install kit; } }\n\
         #[spicekit::application(stack = Main)]\nfn main() {}\n\
         #[spicekit::bean(qualifier = \"audit\")] pub fn pool() -> kit::Pool {}\n\
         #[spicekit::service] pub struct Orders(std::sync::Arc<kit::Schema>);\n\
         --- package kit registry\n--- src/lib.rs\npub struct Pool;\n\
         #[spicekit::bean] pub fn pool() -> Pool {}\n\
         #[spicekit::service] pub struct Schema { pool: std::sync::Arc<Pool> }\n",
    );
    let model = project.analyze().applications.remove(0).model;
    let schema = model.beans.iter().find(|bean| bean.name == "schema");
    let dependency = &schema.unwrap().dependencies[0];
    let losers = (Candidates::new(&model).select(&model, dependency)).losers(&model, dependency);
    let [(loser, reason)] = &losers[..] else {
        panic!("{losers:?}");
    };
    assert_eq!(loser.options.qualifiers, ["audit"]);
    assert_eq!(reason, "it has a qualifier that is not asked for");
}
