use expect_test::expect;
use serde_json::json;

use super::fixture::Fixture;

#[test]
fn dependencies_have_the_names_that_source_uses() {
    let fixture = Fixture::new();
    fixture.root_manifest("dependencies.db = { package = 'acme-db', path = '../acme-db' }");
    fixture.library("../acme-db", "");
    fixture.library("../long-name", "[lib]\nname = 'short'");
    fixture.library("../unused", "");
    fixture.library("../codec@2.0.0", "");
    fixture.publish("codec@1.0.0", "");
    fixture.publish("codec@2.0.0", "[features]\nreleased = []");
    fixture.application("tool", "");
    fixture.application(
        "shop",
        "db.workspace = true
         long-name.path = '../../../long-name'
         unused = { path = '../../../unused', optional = true }
         old-codec = { package = 'codec', version = '1' }
         codec = { version = '2', features = ['released'] }
         fork = { package = 'codec', path = '../../../codec@2.0.0' }
         tool.path = '../tool'",
    );
    fixture.write("crates/shop/src/lib.rs", "");
    expect![[r#"
        shop
          Library shop 0.1.0 Path codec=codec@2.0.0 db=acme-db@0.1.0 fork=codec@2.0.0 kit=kit@0.1.0 old_codec=codec@1.0.0 short=long-name@0.1.0
          Library acme_db 0.1.0 Path
          Library codec 1.0.0 Registry
          Library codec 2.0.0 Path
          Library codec 2.0.0 Registry +released
          Library kit 0.1.0 Path
          Library short 0.1.0 Path
          Binary shop 0.1.0 Path codec=codec@2.0.0 db=acme-db@0.1.0 fork=codec@2.0.0 kit=kit@0.1.0 old_codec=codec@1.0.0 shop=shop@0.1.0 short=long-name@0.1.0
    "#]].assert_eq(&fixture.describe("-p shop"));

    let graph = &fixture.load("-p shop").unwrap().members[0];
    let dependencies = &graph.get(graph.library().unwrap()).dependencies;
    let released = dependencies
        .iter()
        .filter(|dependency| graph.get(dependency.id).features.contains("released"));
    assert_eq!(
        released
            .map(|dependency| &dependency.name)
            .collect::<Vec<_>>(),
        ["codec"]
    );
}

#[test]
fn tests_siblings_and_the_host_add_no_features() {
    let fixture = Fixture::new();
    fixture.library("../store", "[features]\ntests = []\nsibling = []\nscript = []\nmacro = []\n[dependencies]\nleaf.path = '../leaf'");
    fixture.library("../leaf", "");
    fixture.library("../derive", "[lib]\nproc-macro = true\n[dependencies]\nstore = { path = '../store', features = ['macro'] }");
    fixture.application(
        "admin",
        "store = { path = '../../../store', features = ['sibling'] }",
    );
    fixture.application(
        "shop",
        "derive.path = '../../../derive'
         store.path = '../../../store'
         [dev-dependencies]
         store = { path = '../../../store', features = ['tests'] }
         [build-dependencies]
         store = { path = '../../../store', features = ['script'] }",
    );
    expect![[r#"
        admin
          Library kit 0.1.0 Path
          Library store 0.1.0 Path +sibling leaf=leaf@0.1.0
          Library leaf 0.1.0 Path
          Binary admin 0.1.0 Path kit=kit@0.1.0 store=store@0.1.0
        shop
          ProcMacro derive 0.1.0 Path
          Library kit 0.1.0 Path
          Library store 0.1.0 Path leaf=leaf@0.1.0
          Library leaf 0.1.0 Path
          Binary shop 0.1.0 Path derive=derive@0.1.0 kit=kit@0.1.0 store=store@0.1.0
    "#]]
    .assert_eq(&fixture.describe(""));
}

#[test]
fn the_target_decides_on_dependencies() {
    let fixture = Fixture::new();
    fixture.library("../posix", "");
    fixture.library("../win32", "");
    fixture.application(
        "shop",
        "[target.'cfg(unix)'.dependencies]
         posix.path = '../../../posix'
         [target.'cfg(windows)'.dependencies]
         win32.path = '../../../win32'",
    );
    fixture.write(
        ".cargo/config.toml",
        "build.target = 'x86_64-pc-windows-gnu'",
    );
    expect![[r#"
        shop
          Library kit 0.1.0 Path
          Library win32 0.1.0 Path
          Binary shop 0.1.0 Path kit=kit@0.1.0 win32=win32@0.1.0
    "#]]
    .assert_eq(&fixture.describe(""));
    expect![[r#"
        shop
          Library kit 0.1.0 Path
          Library posix 0.1.0 Path
          Binary shop 0.1.0 Path kit=kit@0.1.0 posix=posix@0.1.0
    "#]]
    .assert_eq(&fixture.describe("--target aarch64-apple-darwin"));
}

#[test]
fn a_package_carries_what_its_manifest_says() {
    let fixture = Fixture::new();
    fixture.write(
        "crates/shop/Cargo.toml",
        "\u{feff}[package]\r\nname = 'my-shop'\r\nedition = '2018'\r\ndefault-run = 'my-shop'\r\n\
         metadata.spice.tools = ['audit']\r\n[dependencies]\r\nkit.workspace = true\r\n\
         [features]\r\nweb = ['kit/web']\r\n[[bin]]\r\nname = 'my-shop'\r\npath = '../../stärt.rs'\r\n",
    );
    fixture.write("stärt.rs", "");
    // The second load is from the cache.
    for workspace in [fixture.load("").unwrap(), fixture.load("").unwrap()] {
        assert_eq!(workspace.root, fixture.root);
        assert_eq!(
            workspace.cache_directory(),
            fixture.root.join("target/spice")
        );
        let graph = &workspace.members[0];
        let (package, binary) = (graph.package(), graph.get(graph.binaries()[0]));
        assert_eq!(package.directory, fixture.root.join("crates/shop"));
        assert_eq!(package.default_run.as_deref(), Some("my-shop"));
        assert_eq!(package.metadata, json!({ "tools": ["audit"] }));
        assert_eq!(
            json!(package.declared_features),
            json!({ "web": ["kit/web"] })
        );
        assert_eq!(
            (&*binary.name, binary.edition, graph.library()),
            ("my_shop", 2018, None)
        );
        assert_eq!(binary.root_file, fixture.root.join("stärt.rs"));
    }
}

#[test]
fn sources_that_only_tests_and_siblings_need_may_be_absent() {
    let fixture = Fixture::new();
    fixture.publish("codec@1.0.0", "[features]\nfast = []");
    fixture.publish("patched@1.0.0", "");
    fixture.library("../patched@1.0.1", "");
    fixture.root_manifest("[patch.crates-io]\npatched.path = '../patched@1.0.1'");
    // This registry lists `absent`, but has no archive of it.
    let listing = json!({ "name": "absent", "vers": "1.0.0", "deps": [], "features": { "more": [] }, "cksum": "0".repeat(64) });
    fixture.write("registry/index/ab/se/absent", &listing.to_string());
    fixture.write(
        ".cargo/config.toml",
        "registries.other.index = 'file:///other'
         source.other = { registry = 'file:///other', replace-with = 'local' }
         source.local.local-registry = 'registry'",
    );
    let absent = "absent = { version = '1', registry = 'other' }";
    fixture.application("admin", absent);
    fixture.application(
        "shop",
        &format!(
            "patched = '1'
             [target.'cfg(any(unix, windows))'.dependencies]
             my-codec = {{ package = 'codec', version = '1', optional = true }}
             [dev-dependencies]
             {absent}
             [features]
             fast = ['my-codec/fast', 'absent/more']"
        ),
    );
    expect![[r#"
        shop
          Library codec 1.0.0 Registry +fast
          Library kit 0.1.0 Path +web
          Library patched 1.0.1 Path
          Binary shop 0.1.0 Path +fast +my-codec kit=kit@0.1.0 my_codec=codec@1.0.0 patched=patched@1.0.1
    "#]].assert_eq(&fixture.describe("-p shop --features fast,kit/web"));
    assert!(fixture.load("-p admin").is_err());
}
