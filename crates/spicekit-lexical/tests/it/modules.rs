//! Which files of a crate the digest reaches.

use std::collections::BTreeSet;
use std::path::Path;

use spicekit_lexical::guard::{CrateDigest, digest_crate};

const BEAN: &str = "#[bean] fn a() {}";

fn digest(files: &[(&str, &str)]) -> CrateDigest {
    let read = |path: &Path| {
        let (_, text) = files
            .iter()
            .find(|(name, _)| path == Path::new("my shop").join(name))?;
        Some((*text).to_owned())
    };
    digest_crate(
        "my shop/src/main.rs".as_ref(),
        &BTreeSet::from(["get".to_owned()]),
        &read,
    )
}

#[test]
fn modules_are_found_where_rustc_finds_them() {
    let root = r#"
        mod spicegen; mod flat; pub(crate) mod folder; mod r#type; mod missing;
        #[cfg(test)] mod tests; mod only_tests;
        #[path = "../gr\u{f6}ße.rs"] mod size;
        #[cfg_attr(unix, path = r"unix.rs")] mod system;
        #[path = "elsewhere"] mod inline { mod deep; }
        include!("parts/included.rs");
        cfg_if! { if #[cfg(windows)] { mod chosen; } else { mod otherwise; } }"#;
    let found = [
        "../größe.rs",
        "beside.rs",
        "chosen.rs",
        "elsewhere/deep.rs",
        "flat/child.rs",
        "flat/inline/named.rs",
        "flat/spicegen.rs",
        "folder/child.rs",
        "otherwise.rs",
        "parts/part.rs",
        "system.rs",
        "type.rs",
        "unix.rs",
    ];
    let paths: Vec<String> = found
        .iter()
        .chain(&["spicegen/mod.rs", "tests.rs", "undeclared.rs"])
        .map(|name| format!("src/{name}").replace("src/../", ""))
        .collect();
    let mut files = vec![
        ("src/main.rs", root),
        (
            "src/flat.rs",
            r#"mod child; mod spicegen; #[path = "beside.rs"] mod b; mod inline { #[path = "named.rs"] mod c; }"#,
        ),
        ("src/folder/mod.rs", "mod child;"),
        ("src/parts/included.rs", "mod part;"),
        ("src/only_tests.rs", "#![cfg(test)] #[bean] fn a() {}"),
    ];
    files.extend(paths.iter().map(|path| (path.as_str(), BEAN)));
    let digest = digest(&files);
    assert_eq!(Vec::from_iter(digest.files.keys()), found);
    assert_eq!(Vec::from_iter(digest.conditions), ["unix", "windows"]);
}

#[test]
fn a_file_is_digested_as_the_module_that_it_is() {
    let with_root = |root| {
        digest(&[
            ("src/main.rs", root),
            ("src/a.rs", BEAN),
            ("src/b.rs", BEAN),
        ])
        .files
    };
    let before = with_root("mod a; mod b;");
    assert_eq!(before, with_root("pub mod b; #[path = \"./a.rs\"] mod a;"));
    assert_ne!(before, with_root("#[path = \"a.rs\"] mod c; mod b;"));
    assert_ne!(before, with_root("#[cfg(unix)] mod a; mod b;"));
    assert_ne!(
        before,
        with_root("mod a; mod b; #[path = \"a.rs\"] mod again;")
    );
}

#[test]
fn a_foreign_name_is_followed_through_the_crate() {
    for import in ["use crate::prelude::get;", "use crate::prelude::*;"] {
        let user = format!("{import} #[get] fn a() {{}}");
        let with_prelude = |prelude| {
            digest(&[
                ("src/main.rs", "mod prelude; mod user;"),
                ("src/prelude.rs", prelude),
                ("src/user.rs", &user),
            ])
        };
        assert_ne!(
            with_prelude("pub use rocket::get;"),
            with_prelude("pub use spicekit::get;")
        );
        assert_ne!(
            with_prelude("pub use rocket::*;"),
            with_prelude("pub use spicekit::*;")
        );
        assert_eq!(
            with_prelude("pub use rocket::get;"),
            with_prelude("pub use rocket::{get, Route};")
        );
    }
}

#[test]
fn cycles_and_repeated_mounts_end() {
    let cycle = digest(&[(
        "src/main.rs",
        "#[path = \"main.rs\"] mod a; include!(\"main.rs\"); #[bean] fn a() {}",
    )]);
    assert_eq!(cycle, digest(&[("src/main.rs", BEAN)]));

    // Each file mounts the next one twice, without end.
    let read = |path: &Path| {
        let next = path.to_str()?.parse::<u32>().ok()? + 1;
        Some(format!(
            "#[path = \"{next}\"] mod a; #[path = \"{next}\"] mod b;"
        ))
    };
    assert_eq!(
        digest_crate("0".as_ref(), &BTreeSet::new(), &read),
        CrateDigest::default()
    );
}
