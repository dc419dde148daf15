//! What guarded writing refuses. Each refusal is also checked to change nothing.

use std::fs;

use spicekit_cli::writing::{self, Folder, Options, Reason};
use spicekit_compiler::plan::MARKER;

use crate::generated_folder::{FORCE, Package, plan, tree_of};

#[test]
fn an_edited_file_is_neither_replaced_nor_removed() {
    let package = Package::generated(&plan(&[("a.rs", "1"), ("b.rs", "1")]));
    package.edit("a.rs", |text| text + "// mine\n");
    package.assert_refuses(
        &plan(&[("a.rs", "1"), ("b.rs", "2")]),
        "a.rs",
        Reason::Edited,
    );
    package.assert_refuses(&plan(&[("b.rs", "2")]), "a.rs", Reason::Edited);
}

#[test]
fn unowned_files_are_refused_in_the_way_or_with_the_marker() {
    let package = Package::empty();
    package.write("mod.rs", "fn mine() {}");
    package.assert_refuses(&plan(&[("mod.rs", "1")]), "mod.rs", Reason::Handwritten);
    package.write("mod.rs", &format!("{MARKER}\nfn mine() {{}}"));
    package.assert_refuses(&plan(&[("a.rs", "1")]), "mod.rs", Reason::Unrecorded);
}

#[test]
fn a_file_and_a_folder_do_not_replace_each_other() {
    let package = Package::empty();
    package.write("routes", "mine");
    package.write("a.rs/mine", "mine");
    package.assert_refuses(&plan(&[("routes/a.rs", "1")]), "routes", Reason::Obstacle);
    package.assert_refuses(&plan(&[("a.rs", "1")]), "a.rs", Reason::Obstacle);
}

#[test]
fn a_module_file_beside_the_folder_is_refused() {
    let package = Package::generated(&plan(&[]));
    fs::write(package.root.path().join("src/spicegen.rs"), "fn mine() {}").unwrap();
    package.assert_refuses(
        &plan(&[("mod.rs", "1")]),
        "src/spicegen.rs",
        Reason::ModuleFile,
    );
}

#[test]
fn unportable_paths_are_refused() {
    let cases: [(&[&str], _); 4] = [
        (
            &["../main.rs", "/a.rs", "a/./b.rs"],
            "it does not stay inside its folder",
        ),
        (
            &["..\\a.rs", "c:a.rs", "a\n.rs"],
            "it has a character that Windows forbids",
        ),
        (
            &["a./b.rs", "a.rs "],
            "Windows drops a dot or a space at the end of a name",
        ),
        (
            &["aux.rs", "CON/a.rs", "com1.x.rs", "lpt².rs"],
            "it names a device on Windows",
        ),
    ];
    let package = Package::empty();
    for (paths, fault) in cases {
        for path in paths {
            package.assert_refuses(&plan(&[(path, "1")]), path, Reason::Unportable { fault });
        }
    }
    package.generate(&plan(&[
        ("auxiliary.rs", "1"),
        ("com.rs", "1"),
        ("com12.rs", "1"),
    ]));

    let mut outside = plan(&[]);
    outside.directory = "../spicegen".to_owned();
    let folder = Folder::open(package.root.path(), &outside.directory).unwrap();
    let inspection = writing::inspect(&folder, &outside, Options::default()).unwrap();
    assert_eq!(
        inspection.refusals[0].reason,
        Reason::Unportable { fault: cases[0].1 }
    );
}

#[test]
fn names_that_differ_only_in_case_are_refused() {
    let collision = |other| Reason::CaseCollision {
        other: format!("src/spicegen/{other}"),
    };
    let package = Package::empty();
    package.assert_refuses(
        &plan(&[("É/a.rs", "1"), ("é/b.rs", "1")]),
        "é",
        collision("É"),
    );
    package.write("Mod.rs", "mine");
    package.assert_refuses(&plan(&[("mod.rs", "1")]), "Mod.rs", collision("mod.rs"));
}

#[test]
#[cfg(unix)]
fn nothing_is_written_or_removed_through_a_link() {
    let first = plan(&[("a.rs", "1"), ("b/c.rs", "1"), ("old.rs", "1")]);
    let next = plan(&[("a.rs", "2"), ("b/c.rs", "2")]);
    for path in ["", "a.rs", "b", "old.rs", "manifest.json"] {
        let package = Package::generated(&first);
        let moved = package.root.path().join("src/moved");
        fs::rename(package.path(path), &moved).unwrap();
        std::os::unix::fs::symlink(moved, package.path(path)).unwrap();
        let shown = if path.is_empty() {
            "src/spicegen"
        } else {
            path
        };
        assert_eq!(
            package.attempt(&next, FORCE),
            [(shown.to_owned(), Reason::Link)]
        );
    }
}

#[test]
fn a_manifest_that_is_newer_foreign_or_damaged_is_refused() {
    let plan = plan(&[("a.rs", "1")]);
    let stored = plan.manifest.to_json();
    let damaged = |cause: &str| Reason::DamagedManifest {
        cause: cause.to_owned(),
    };
    let moved = Reason::OtherFolder {
        directory: "src/bin/a/spicegen".to_owned(),
    };
    let cases = [
        (
            r#"{"schema": 2, "files": 7}"#.to_owned(),
            Reason::NewerSchema { schema: 2 },
        ),
        (stored.replace("src/spicegen", "src/bin/a/spicegen"), moved),
        (
            String::new(),
            damaged("EOF while parsing a value at line 1 column 0"),
        ),
        (
            stored.replace("a.rs", "../main.rs"),
            damaged("it lists `../main.rs`, and it does not stay inside its folder"),
        ),
    ];
    for (text, reason) in cases {
        let package = Package::generated(&plan);
        package.write("manifest.json", &text);
        package.assert_refuses(&plan, "manifest.json", reason.clone());
        if reason.yields_to_force() {
            assert_eq!(package.attempt(&plan, FORCE), []);
            assert_eq!(package.tree(), tree_of(&plan, &[]));
        }
    }
}
