use expect_test::expect;
use spicekit_stack::{
    Argument, Declaration, Dependency, Form, Literal, Manifest, Package, Provides, Reference,
    ValueKind, compile, conformance, verify_installable,
};

use crate::packages::{INFERENCE, package, show};

fn faults<const N: usize>(packages: [Package; N]) -> String {
    show(conformance(packages).unwrap_err().faults)
}

#[test]
fn packages_follow_what_they_require_and_then_their_ids() {
    let stack = conformance([
        Package {
            requires: &[Dependency::Service("s"), Dependency::Contract("c", "^2")],
            ..package("a")
        },
        Package {
            provides: &[Provides::Contract("c", "1.0.0")],
            ..package("z")
        },
        Package {
            provides: &[Provides::Contract("c", "2.3.0")],
            requires: &[Dependency::Contract("c", "^2")],
            ..package("y")
        },
        Package {
            provides: &[Provides::Service("s")],
            requires: &[Dependency::Package("x", "*")],
            ..package("b")
        },
        Package {
            version: "1.0.0-rc.1",
            ..package("x")
        },
    ]);
    let installations = stack.unwrap().installations;
    let order: Vec<_> = installations
        .iter()
        .map(|it| format!("{}<{}", it.id, it.depends_on.concat()))
        .collect();
    assert_eq!(order, ["x<", "b<x", "y<", "a<by", "z<"]);
}

#[test]
fn a_manifest_is_checked_without_what_it_requires() {
    assert_eq!(
        verify_installable(&INFERENCE),
        Ok(Manifest::from(&INFERENCE))
    );
}

#[test]
fn every_malformed_field_is_reported() {
    const BROKEN: Package = Package {
        id: "My Package",
        version: "1.0",
        spicekit: "~> 0.1",
        provides: &[
            Provides::Service("s"),
            Provides::Service("s"),
            Provides::Contract("c", ""),
        ],
        requires: &[Dependency::Service("t")],
        conflicts: &[Dependency::Service("t")],
        operations: &["complete"],
        actions: &["a.b.c"],
        forms: &[Form {
            name: "model",
            arguments: &[
                Argument {
                    name: "kind",
                    kind: ValueKind::Path,
                    ..Argument::DEFAULT
                },
                Argument {
                    name: "kind",
                    ..Argument::DEFAULT
                },
            ],
            references: &[Reference {
                argument: "host",
                form: "provider",
            }],
            ..Form::DEFAULT
        }],
        metadata: &[("key", Literal::Null), ("key", Literal::Null)],
        ..Package::DEFAULT
    };
    expect![[r#"
        error[spice.stack.invalid-manifest]: in the manifest of `My Package`, the id `My Package` is malformed
          help: write lower-case ASCII letters, digits, `-` and `_`, starting with a letter; dots may join several such names
          at 0 Manifest("id", None)
        error[spice.stack.invalid-manifest]: in the manifest of `My Package`, the version `1.0` is malformed
          help: write three numbers, as in "1.0.0", or `env!("CARGO_PKG_VERSION")`
          at 0 Manifest("version", None)
        error[spice.stack.invalid-manifest]: in the manifest of `My Package`, the version requirement `~> 0.1` is malformed
          help: write it as Cargo does: "^1.2", ">=1, <3" or "*"
          at 0 Manifest("spicekit", None)
        error[spice.stack.invalid-manifest]: in the manifest of `My Package`, the service `s` is listed twice
          help: remove one
          at 0 Manifest("provides", Some(1))
        error[spice.stack.invalid-manifest]: in the manifest of `My Package`, the version is empty
          help: write three numbers, as in "1.0.0", or `env!("CARGO_PKG_VERSION")`
          at 0 Manifest("provides", Some(2))
        error[spice.stack.invalid-manifest]: in the manifest of `My Package`, it conflicts with something that it requires
          help: remove one of the two
          at 0 Manifest("conflicts", Some(0))
        error[spice.stack.invalid-manifest]: in the manifest of `My Package`, the operation `complete` has no namespace
          help: write `My Package.complete`
          at 0 Manifest("operations", Some(0))
        error[spice.stack.invalid-manifest]: in the manifest of `My Package`, the action `a.b.c` is not a provider and an action
          help: write two names and a dot, as in `jobs.cancel`
          at 0 Manifest("actions", Some(0))
        error[spice.stack.invalid-manifest]: in the manifest of `My Package`, `model`'s argument `kind` takes a path, which is not portable data
          help: take a string or a bare name, and get code from a bean
          at 0 Manifest("forms", Some(0))
        error[spice.stack.invalid-manifest]: in the manifest of `My Package`, `model`'s argument `kind` is listed twice
          help: remove one
          at 0 Manifest("forms", Some(0))
        error[spice.stack.invalid-manifest]: in the manifest of `My Package`, `model`'s argument `host` refers to a form but is not declared as a bare name
          help: list it under `arguments`, with `kind: ValueKind::Word`
          at 0 Manifest("forms", Some(0))
        error[spice.stack.invalid-manifest]: in the manifest of `My Package`, `model`'s argument `host` refers to `provider`, which is not a named form
          help: declare that form, with `named: true`
          at 0 Manifest("forms", Some(0))
        error[spice.stack.invalid-manifest]: in the manifest of `My Package`, the key `key` is listed twice
          help: remove one
          at 0 Manifest("metadata", Some(1))
    "#]].assert_eq(&show(verify_installable(&BROKEN).unwrap_err().faults));
}

#[test]
fn all_faults_between_packages_come_in_one_pass() {
    const NEEDS: &[Dependency] = &[
        Dependency::Package("stor", "*"),
        Dependency::Service("mail"),
        Dependency::Contract("cache", "*"),
        Dependency::Package("store", "^2"),
        Dependency::Contract("rows", "^3"),
    ];
    const OWNER: Package = Package {
        provides: &[
            Provides::Service("jobs"),
            Provides::Contract("rows", "2.0.0"),
        ],
        operations: &["jobs.list"],
        actions: &["jobs.cancel"],
        resources: &["client"],
        ..package("store")
    };
    expect![[r#"
        error[spice.stack.missing-dependency]: `needy` requires the package `stor`, which is not installed
          help: add an `install` statement for it; the Stack has `store`, which is spelled differently
          at 0 Manifest("requires", Some(0))
        error[spice.stack.missing-dependency]: `needy` requires the service `mail`, which no installed package provides
          help: install a package that provides it
          at 0 Manifest("requires", Some(1))
        error[spice.stack.missing-dependency]: `needy` requires the contract `cache`, which no installed package provides
          help: install a package that provides it
          at 0 Manifest("requires", Some(2))
        error[spice.stack.incompatible-dependency]: `needy` requires the package `store` at `^2`, but 1.0.0 is installed
          help: install a version that meets `^2`, or another release of `needy`
          at 0 Manifest("requires", Some(3))
          and 1 Install: this is 1.0.0
        error[spice.stack.incompatible-dependency]: `needy` requires the contract `rows` at `^3`, but `store` provides 2.0.0 and `twin` provides 2.0.0
          help: install a version that meets `^3`, or another release of `needy`
          at 0 Manifest("requires", Some(4))
          and 1 Manifest("provides", Some(1)): this is 2.0.0
          and 2 Manifest("provides", Some(1)): this is 2.0.0
        error[spice.stack.duplicate-owner]: the action `jobs.cancel` is owned by `store` and `twin`
          help: install one of them, or put them in different Stacks
          at 2 Manifest("actions", Some(0))
          and 1 Manifest("actions", Some(0)): `store` owns it too
        error[spice.stack.duplicate-owner]: the operation `jobs.list` is owned by `store` and `twin`
          help: install one of them, or put them in different Stacks
          at 2 Manifest("operations", Some(0))
          and 1 Manifest("operations", Some(0)): `store` owns it too
        error[spice.stack.duplicate-owner]: the service `jobs` is owned by `store` and `twin`
          help: install one of them, or put them in different Stacks
          at 2 Manifest("provides", Some(0))
          and 1 Manifest("provides", Some(0)): `store` owns it too
        error[spice.stack.duplicate-owner]: the resource `client` is owned by `store` and `twin`
          help: install one of them, or put them in different Stacks
          at 2 Manifest("resources", Some(0))
          and 1 Manifest("resources", Some(0)): `store` owns it too
        error[spice.stack.conflict]: `rival` conflicts with `store` 1.0.0
          help: install one of them, or put them in different Stacks
          at 3 Manifest("conflicts", Some(0))
          and 1 Install: it conflicts with this
    "#]].assert_eq(&faults([
        Package {
            requires: NEEDS,
            ..package("needy")
        },
        OWNER,
        Package {
            id: "twin",
            ..OWNER
        },
        Package {
            conflicts: &[
                Dependency::Package("store", "<2"),
                Dependency::Package("twin", ">1"),
            ],
            ..package("rival")
        },
    ]));
}

#[test]
fn another_contract_or_spicekit_is_refused_once() {
    let found = conformance([
        Package {
            contract: 2,
            operations: &["?"],
            ..package("future")
        },
        Package {
            spicekit: "<0.0.1",
            ..package("past")
        },
        Package {
            requires: &[
                Dependency::Package("future", "^1"),
                Dependency::Service("of_future"),
            ],
            ..package("user")
        },
    ]);
    let text = found
        .unwrap_err()
        .to_string()
        .replace(spicekit_stack::SPICEKIT_VERSION, "VERSION");
    expect![[r#"
        error[spice.stack.unsupported-contract]: `future` is written for version 2 of the Stack's contract
          help: use a release of it for version 1, which this Spicekit reads
        error[spice.stack.incompatible-spicekit]: `past` needs Spicekit `<0.0.1`, and this is VERSION
          help: change the version of the package, or of Spicekit"#]].assert_eq(&text);
}

#[test]
fn a_cycle_is_a_closed_path_and_those_behind_it_are_not_blamed() {
    expect![[r#"
        error[spice.stack.cycle]: packages require each other: b -> c -> d -> b
          help: drop one of these requirements, or move what they share into a package of its own
          at 3 Manifest("requires", Some(0))
          and 2 Manifest("requires", Some(0)): `c` requires `d`
          and 1 Manifest("requires", Some(0)): `d` requires `b`
        error[spice.stack.cycle]: packages require each other: e -> e
          help: drop one of these requirements, or move what they share into a package of its own
          at 4 Manifest("requires", Some(0))
    "#]]
    .assert_eq(&faults([
        Package {
            requires: &[Dependency::Package("b", "*")],
            ..package("a")
        },
        Package {
            requires: &[Dependency::Package("b", "*")],
            provides: &[Provides::Service("s")],
            ..package("d")
        },
        Package {
            requires: &[Dependency::Service("s")],
            ..package("c")
        },
        Package {
            requires: &[Dependency::Package("c", "*")],
            ..package("b")
        },
        Package {
            requires: &[Dependency::Package("e", "*")],
            ..package("e")
        },
    ]));
}

#[test]
fn one_mistake_is_one_fault() {
    let twice = Package {
        resources: &["pool"],
        provides: &[Provides::Service("s")],
        ..package("twice")
    };
    expect![[r#"
        error[spice.stack.duplicate-package]: the package `twice` is installed more than once
          help: keep one `install` statement, with all the forms in its block
          at 1 Install
          and 0 Install: it is also installed here
        error[spice.stack.invalid-manifest]: in the manifest of `vague`, the version `one` is malformed
          help: write three numbers, as in "1.0.0", or `env!("CARGO_PKG_VERSION")`
          at 2 Manifest("version", None)
        error[spice.stack.conflict]: `east` conflicts with `west` 1.0.0
          help: install one of them, or put them in different Stacks
          at 4 Manifest("conflicts", Some(0))
          and 5 Install: it conflicts with this
    "#]].assert_eq(&faults([
        twice,
        twice,
        Package {
            version: "one",
            ..package("vague")
        },
        Package {
            requires: &[Dependency::Package("vague", "^1"), Dependency::Service("s")],
            ..package("user")
        },
        Package {
            conflicts: &[Dependency::Package("west", "*")],
            resources: &["gate"],
            ..package("east")
        },
        Package {
            conflicts: &[Dependency::Package("east", "*")],
            resources: &["gate"],
            ..package("west")
        },
    ]));
}

#[test]
fn nothing_is_missing_from_an_incomplete_declaration() {
    let user = Package {
        requires: &[Dependency::Service("mail")],
        ..package("user")
    };
    let mut declaration = Declaration::new("Ai", "shop", [user]);
    assert_eq!(compile(&declaration).unwrap_err().len(), 1);
    declaration.incomplete = true;
    assert_eq!(compile(&declaration).err(), None);
}

#[test]
fn a_manifest_read_from_source_equals_its_constant() {
    const WRITTEN: Package = Package {
        provides: &[Provides::Contract("c", "1.0.0"), Provides::Service("s")],
        forms: &[Form {
            name: "pool",
            settings: spicekit_stack::FormSettings::Under("db"),
            arguments: &[Argument {
                name: "size",
                kind: ValueKind::Integer,
                ..Argument::DEFAULT
            }],
            ..Form::DEFAULT
        }],
        metadata: &[(
            "a",
            Literal::Map(&[("b", Literal::List(&[Literal::Null, Literal::Integer(1)]))]),
        )],
        ..package("sql")
    };
    let read = serde_json::json!({
        "id": "sql",
        "version": "1.0.0",
        "provides": [{ "Contract": ["c", "1.0.0"] }, { "Service": "s" }],
        "forms": [{ "name": "pool", "settings": { "Under": "db" }, "arguments": [{ "name": "size", "kind": "Integer" }] }],
        "metadata": [["a", { "Map": [["b", { "List": ["Null", { "Integer": 1 }] }]] }]],
    });
    assert_eq!(
        serde_json::from_value::<Manifest>(read).unwrap(),
        Manifest::from(&WRITTEN)
    );
}
