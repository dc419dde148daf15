use expect_test::expect;

use super::fixture::Fixture;
use crate::Cancellation;

#[test]
fn packages_are_selected_as_cargo_selects_them() {
    let fixture = Fixture::new();
    fixture.root_manifest("default-members = ['crates/shop']");
    fixture.application("shop", "");
    fixture.application("admin", "");
    fixture.library("crates/plain", "");
    fixture.write("docs/index.md", "");
    for (folder, arguments, members, skipped) in [
        ("", "", "shop", ""),
        ("docs", "", "shop", ""),
        ("crates/admin/src", "", "admin", ""),
        ("crates/admin/src", "--workspace", "admin shop", "plain"),
        (
            "crates/admin",
            "-p shop@0.1 -p plain -p sh*",
            "shop",
            "plain",
        ),
        (
            "docs",
            "--manifest-path ../crates/admin/Cargo.toml",
            "admin",
            "",
        ),
        ("", "--workspace --bin admin", "admin", ""),
        ("", "-p plain --keep-all", "plain", ""),
    ] {
        let workspace = fixture
            .load_in(folder, arguments, &Cancellation::new())
            .unwrap();
        let names: Vec<_> = workspace
            .members
            .iter()
            .map(|graph| &*graph.package().name)
            .collect();
        assert_eq!(
            (&*names.join(" "), &*workspace.skipped.join(" ")),
            (members, skipped),
            "{folder}: {arguments}"
        );
    }
}

#[test]
fn features_go_to_the_members_that_have_them_under_each_resolver() {
    for resolver in ["1", "3"] {
        let fixture = Fixture::new();
        let workspace = format!(
            "[workspace]\nresolver = '{resolver}'\nmembers = ['crates/*']\ndependencies.kit.path = '../kit'"
        );
        fixture.write(
            "Cargo.toml",
            &format!("{workspace}\n[package]\nname = 'top'\n[lib]\npath = 'top.rs'"),
        );
        fixture.write("top.rs", "");
        fixture.library("../driver", "");
        fixture.application(
            "admin",
            "[features]\ndefault = ['audit']\naudit = []\nmail = []",
        );
        fixture.application(
            "shop",
            "driver = { path = '../../../driver', optional = true }\n[features]\npg = ['dep:driver']\nmail = []",
        );
        expect![[r#"
            admin
              Library kit 0.1.0 Path +web
              Binary admin 0.1.0 Path +mail kit=kit@0.1.0
            shop
              Library driver 0.1.0 Path
              Library kit 0.1.0 Path +web
              Binary shop 0.1.0 Path +pg driver=driver@0.1.0 kit=kit@0.1.0
            top is skipped
        "#]]
        .assert_eq(&fixture.describe(
            "--workspace --no-default-features --features pg,admin/mail --features kit/web",
        ));
        assert_eq!(
            fixture.load("-p shop --all-features").unwrap().members[0].selected_features(),
            ["mail", "pg"]
        );
    }
}

#[test]
fn binaries_need_their_required_features() {
    let fixture = Fixture::new();
    fixture.application(
        "shop",
        "[features]\npg = []\n[[bin]]\nname = 'migrate'\nrequired-features = ['pg', 'kit/web']",
    );
    fixture.write("crates/shop/src/bin/migrate/main.rs", "");
    let binaries = |arguments| {
        let graph = &fixture.load(arguments).unwrap().members[0];
        graph
            .binaries()
            .iter()
            .map(|&id| graph.get(id).target_name.clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(binaries("--features pg"), ["shop"]);
    assert_eq!(binaries("--features pg,kit/web"), ["migrate", "shop"]);
    assert_eq!(binaries("--features pg,kit/web --bin migrate"), ["migrate"]);
    expect![[r#"
        Usage { message: "the binary `migrate` of `shop` requires features that are off; add `--features kit/web`" }
    "#]].assert_eq(&fixture.describe("--features pg --bin migrate"));
}

#[test]
fn unknown_names_get_the_nearest() {
    let fixture = Fixture::new();
    fixture.library("crates/store", "[features]\npostgres = []");
    fixture.application("shop", "store.path = '../store'\n[features]\nmail = []");
    let errors = [
        "-p shpo",
        "-p warehouse",
        "-p shop@2",
        "--bin shops",
        "-p store --bin shop",
        "--features mial",
        "--features shop/mial",
        "-p shop --features store/postgre",
        "--features kti/web",
    ];
    expect![[r#"
        Usage { message: "the workspace has no package `shpo`; did you mean `shop`?" }
        Usage { message: "the workspace has no package `warehouse`; choose from `shop`, `store`" }
        Usage { message: "the workspace has no package `shop@2`; did you mean `shop`?" }
        Usage { message: "the selected packages have no binary `shops`; did you mean `shop`?" }
        Usage { message: "the selected packages have no binary `shop`; add `--package shop`" }
        Usage { message: "the selected packages have no feature `mial`; did you mean `mail`?" }
        Usage { message: "the selected packages have no feature `shop/mial`; did you mean `shop/mail`?" }
        Usage { message: "the selected packages have no feature `store/postgre`; did you mean `store/postgres`?" }
        Usage { message: "the selected packages have no feature `kti/web`; did you mean `kit/web`?" }
    "#]].assert_eq(&errors.map(|arguments| fixture.describe(arguments)).concat());
}
