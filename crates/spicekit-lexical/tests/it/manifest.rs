//! Which edits of a `Cargo.toml` change its digest.

use std::fs;

use spicekit_lexical::guard::digest_manifest;

const WORKSPACE: &str = r#"
[workspace.dependencies]
store = { path = "store", features = ["pg"] }
mail = { path = "mail" }
serde = "1"
"#;

const PACKAGE: &str = r#"
[package]
version = "0.1.0"
[features]
default = ["audit"]
audit = ["store/audit"]
[dependencies]
store.workspace = true
mail = { path = "../mail" }
spicekit = { path = "/checkout" }
# end
"#;

fn digest(old: &str, new: &str) -> Option<String> {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir(root.path().join("app")).unwrap();
    fs::write(root.path().join("Cargo.toml"), WORKSPACE.replace(old, new)).unwrap();
    fs::write(
        root.path().join("app/Cargo.toml"),
        PACKAGE.replace(old, new),
    )
    .unwrap();
    digest_manifest(&root.path().join("app/Cargo.toml"))
}

#[test]
fn path_dependencies_and_their_features_count() {
    for (old, new) in [
        ("# end", "cache = { path = \"../cache\" }"),
        (
            "# end",
            "[target.'cfg(unix)'.dependencies.cache]\npath = \"../cache\"",
        ),
        ("store.workspace = true", ""),
        (
            "store.workspace = true",
            "store = { workspace = true, features = [\"tls\"] }",
        ),
        ("[\"pg\"]", "[\"sqlite\"]"),
        ("\"../mail\"", "\"../post\""),
        ("\"../mail\"", "\"../mail\", default-features = false"),
        ("\"../mail\"", "\"../mail\", optional = true"),
        ("store/audit", "store/log"),
        ("default = [\"audit\"]", ""),
    ] {
        assert_ne!(
            digest(old, new).unwrap(),
            digest("\n", "\n").unwrap(),
            "{old} -> {new}"
        );
    }
}

#[test]
fn nothing_else_counts() {
    for (old, new) in [
        ("# end", "anyhow = \"1\"\nserde.workspace = true"),
        (
            "# end",
            "[dev-dependencies]\nfake = { path = \"../fake\" }\n[build-dependencies.b]\npath = \"b\"",
        ),
        (
            "[dependencies]",
            "json = [\"dep:json\", \"serde/std\"]\n[dependencies]\njson = { version = \"1\", optional = true }",
        ),
        ("0.1.0", "0.2.0"),
        ("{ path = \"../mail\" }", "{ workspace = true }"),
        ("{ path = \"/checkout\" }", "\"1\""),
        ("\n", "\r\n"),
        ("\n[package]", "\u{feff}[package]"),
    ] {
        assert_eq!(
            digest(old, new).unwrap(),
            digest("\n", "\n").unwrap(),
            "{old} -> {new}"
        );
    }
}

#[test]
fn a_broken_manifest_has_no_digest() {
    assert_eq!(digest("[package]", "[package"), None);
}
