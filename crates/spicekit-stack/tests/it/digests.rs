use proptest::{prelude::*, test_runner::RngSeed};
use spicekit_stack::{Dependency, Form, Install, Manifest, Package, wiring};

use crate::packages::{INFERENCE, STORE, ai, compile, inference, named, package, provider};

// These five were computed with sha256sum, from the encoding that docs/stack.md gives.
#[test]
fn digests_match_the_vectors() {
    let small = compile(vec![STORE.into()]).unwrap();
    let full = ai("small");
    let (store, inference) = (
        &small.installations[0],
        full.installation("inference").unwrap(),
    );
    let digests = [
        store.package_digest,
        store.digest,
        small.digest,
        inference.package_digest,
        inference.digest,
    ];
    assert_eq!(
        digests.map(|digest| digest.to_string()),
        [
            "6c595447eb081ef26d3980d29dc961e8acfb19b324c851bf2518fcb1524ee5cb",
            "90fa177217f73d82624a19d41e8c0d3d9a6869f311e3985968800c5e2814deeb",
            "08889822d78c50b41bf58bceac1c2c83f096d0d2743d7e1180d07e8ba0355c29",
            "48115628ec0d6770430a6ebbc76ad04cf1a2be41edfc566f72769083cb75ea68",
            "cfd3f30f7c276418c3923aa50b5d6f5ad9aeaabbddb6e7943146b310e4fe77f8"
        ]
    );
}

#[test]
fn documentation_and_spacing_are_no_part_of_a_digest() {
    let digest = |package: Package| Manifest::from(&package).digest();
    let plain = Package {
        spicekit: ">=0.1,<2",
        forms: &[Form {
            name: "f",
            ..Form::DEFAULT
        }],
        ..STORE
    };
    let worded = Package {
        spicekit: ">= 0.1, < 2",
        forms: &[Form {
            name: "f",
            about: "Words.",
            ..Form::DEFAULT
        }],
        ..STORE
    };
    assert_eq!(digest(plain), digest(worded));
}

#[test]
fn generated_source_rebuilds_the_definition() {
    const AI: wiring::StackLiteral = include!("../generated/ai.rs");
    let source = wiring::source(&ai("small")) + "\n";
    expect_test::expect_file!["../generated/ai.rs"].assert_eq(&source);
    assert_eq!(*AI.definition(), ai("small"));
    assert_eq!(AI.check(&INFERENCE), Ok(()));
    assert_eq!(
        AI.check(&Package {
            resources: &[],
            ..STORE
        })
        .unwrap_err()
        .to_string(),
        "the manifest of `store` has changed since `Ai` was compiled; run `spice generate`"
    );
}

fn installs() -> Vec<Install> {
    let slow = named("model", "slow")
        .with("id", "big")
        .with("stream", false);
    let agent = Package {
        requires: &[
            Dependency::Service("inference"),
            Dependency::Contract("models", "^2"),
        ],
        ..package("agent")
    };
    let inference = inference("small").form(provider("remote")).form(slow);
    vec![
        inference,
        STORE.into(),
        agent.into(),
        package("other").into(),
        Install::legacy("old", "1.0.0"),
    ]
}

/// Reorders everything whose order has no meaning.
fn shuffled(mut installs: Vec<Install>, keys: &[u8]) -> Vec<Install> {
    fn shuffle<T>(items: &mut [T], keys: &mut impl Iterator<Item = u8>) {
        for (last, key) in (1..items.len()).rev().zip(keys) {
            items.swap(last, usize::from(key) % (last + 1));
        }
    }
    let keys = &mut keys.iter().copied().cycle();
    shuffle(&mut installs, keys);
    for install in &mut installs {
        shuffle(&mut install.manifest.provides, keys);
        shuffle(&mut install.manifest.requires, keys);
        shuffle(&mut install.manifest.operations, keys);
        shuffle(&mut install.manifest.forms, keys);
        shuffle(&mut install.forms, keys);
        for form in &mut install.forms {
            let positional = form
                .arguments
                .iter()
                .take_while(|argument| argument.name.is_none())
                .count();
            shuffle(&mut form.arguments[positional..], keys);
        }
    }
    installs
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn order_changes_no_definition(keys: [u8; 32]) {
        prop_assert_eq!(compile(shuffled(installs(), &keys)).unwrap(), compile(installs()).unwrap());
    }

    #[test]
    fn order_changes_no_fault(keys: [u8; 32]) {
        let mut broken = installs();
        broken[1].manifest.requires.push(Dependency::Package("agent".into(), "*".into()));
        broken[3].manifest.resources.push("pool".into());
        broken[3].manifest.conflicts.push(Dependency::Service("inference".into()));
        broken[2].manifest.requires.push(Dependency::Service("mail".into()));
        broken.push(broken[2].clone());
        let messages = |installs| {
            let mut messages: Vec<_> = compile(installs).unwrap_err().iter().map(ToString::to_string).collect();
            messages.sort();
            messages
        };
        prop_assert_eq!(messages(broken.clone()).len(), 5);
        prop_assert_eq!(messages(shuffled(broken.clone(), &keys)), messages(broken));
    }
}
