use expect_test::expect;
use spicekit_stack::{Install, Package, Provides, Ref, RefKind, conformance};

use crate::packages::{STORE, ai, compile, inference, package};

#[test]
fn refs_of_every_kind_resolve_after_being_stored() {
    let stack = ai("small");
    let mut listed = String::new();
    for reference in stack.refs() {
        assert_eq!(
            stack.resolve(reference.kind, &reference.id).as_ref(),
            Ok(&reference)
        );
        let stored: Ref =
            serde_json::from_str(&serde_json::to_string(&reference).unwrap()).unwrap();
        listed += &format!("{stored} of {}\n", stack.verify(&stored).unwrap().id);
    }
    expect![[r#"
        package `shop::Clock` of shop::Clock
        package `store` of store
        resource `pool` of store
        package `inference` of inference
        contract `models` of inference
        service `inference` of inference
        operation `inference.complete` of inference
        operation `inference.embed` of inference
        action `models.unload` of inference
        resource `client` of inference
    "#]]
    .assert_eq(&listed);
}

#[test]
fn a_ref_that_does_not_resolve_says_why() {
    let client = ai("small").resolve(RefKind::Resource, "client").unwrap();
    let pool = ai("small").resolve(RefKind::Resource, "pool").unwrap();
    let with = |store: Package| compile(vec![Install::new(&store), inference("small")]).unwrap();
    let mut forged = pool.clone();
    forged.id = "client".into();
    let errors = [
        (ai("large"), &client),
        (ai("large"), &pool),
        (
            with(Package {
                version: "1.1.0",
                ..STORE
            }),
            &pool,
        ),
        (
            with(Package {
                actions: &["store.wipe"],
                ..STORE
            }),
            &pool,
        ),
        (compile(vec![STORE.into()]).unwrap(), &client),
        (conformance([STORE]).unwrap(), &pool),
        (ai("small"), &forged),
    ];
    let errors = errors.map(|(stack, reference)| stack.verify(reference).unwrap_err().to_string());
    expect![[r#"
        the Ref to resource `client` is stale: the forms of `inference` have changed; resolve its id again
        the Ref to resource `pool` is stale: another installation of the Stack has changed; resolve its id again
        the Ref to resource `pool` is stale: `store` was at version 1.0.0 and is at 1.1.0; resolve its id again
        the Ref to resource `pool` is stale: the manifest of `store` has changed; resolve its id again
        the Ref to resource `client` is stale: `inference` is no longer installed; resolve its id again
        the Ref to resource `pool` is foreign: it belongs to the Stack `shop::ai::Ai`, not to `spicekit::Conformance`
        the Ref to resource `client` was altered: `store` offers no such thing"#]].assert_eq(&errors.join("\n"));
}

#[test]
fn an_id_that_gives_no_single_ref_says_what_there_is() {
    let provides = &[Provides::Contract("cache", "1.0.0")];
    let stack = conformance([
        STORE,
        Package {
            provides,
            ..package("a")
        },
        Package {
            provides,
            ..package("b")
        },
    ])
    .unwrap();
    let errors = [
        (RefKind::Resource, "pol"),
        (RefKind::Package, "mail"),
        (RefKind::Action, "a.b"),
        (RefKind::Contract, "cache"),
    ];
    let errors = errors.map(|(kind, id)| stack.resolve(kind, id).unwrap_err().to_string());
    expect![[r#"
        the Stack `Conformance` has no resource `pol`; did you mean `pool`?
        the Stack `Conformance` has no package `mail`; it has `a`, `b` and `store`
        the Stack `Conformance` has no action `a.b`; install a package that offers it
        the contract `cache` is fulfilled by `a` and `b`; choose among them with `resolve_all`"#]]
    .assert_eq(&errors.join("\n"));
}

#[test]
fn an_identity_holds_no_configuration() {
    expect![[r#"
        {
          "id": "Ai",
          "owner": "shop::ai",
          "digest": "cbce88a3ee11dca0ac3bba38df8f72201a0f02f045e01cc393be10d519bc59ba",
          "installations": [
            {
              "id": "shop::Clock",
              "version": "0.2.0",
              "digest": "56a22aef3482c8a33788339cc9dc4d03fc547a9b9ca2ce7027ebdcf346b3ba5b"
            },
            {
              "id": "store",
              "version": "1.0.0",
              "digest": "90fa177217f73d82624a19d41e8c0d3d9a6869f311e3985968800c5e2814deeb"
            },
            {
              "id": "inference",
              "version": "0.3.4",
              "digest": "cfd3f30f7c276418c3923aa50b5d6f5ad9aeaabbddb6e7943146b310e4fe77f8"
            }
          ]
        }"#]]
    .assert_eq(&serde_json::to_string_pretty(&ai("small").identity()).unwrap());
}
