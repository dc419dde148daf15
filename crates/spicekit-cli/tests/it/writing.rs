//! What guarded writing does when nothing is refused.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use expect_test::expect;
use spicekit_cli::writing::{self, Change, Options, Reason};

use crate::generated_folder::{FORCE, Package, plan, read_tree, tree_of};

#[test]
fn only_files_that_differ_are_touched() {
    let package = Package::generated(&plan(&[("a.rs", "1"), ("b.rs", "1")]));
    let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(86_400);
    let file = File::options()
        .write(true)
        .open(package.path("a.rs"))
        .unwrap();
    file.set_modified(long_ago).unwrap();

    let next = plan(&[("a.rs", "1"), ("b.rs", "2")]);
    package.generate(&next);

    assert_eq!(package.tree(), tree_of(&next, &[]));
    assert_eq!(
        fs::metadata(package.path("a.rs"))
            .unwrap()
            .modified()
            .unwrap(),
        long_ago
    );
    assert_eq!(writing::steps(&package.inspect(&next)), []);
}

#[test]
fn obsolete_files_and_emptied_folders_go_and_other_files_stay() {
    let package = Package::generated(&plan(&[("a/b/c.rs", "1"), ("d/e.rs", "1")]));
    let others = [("d/mine.rs", "fn mine() {}"), ("notes.txt", "mine")];
    others
        .iter()
        .for_each(|(path, text)| package.write(path, text));

    let next = plan(&[("mod.rs", "1")]);
    package.generate(&next);

    assert_eq!(package.tree(), tree_of(&next, &others));
}

#[test]
fn a_checkout_with_crlf_and_a_byte_order_mark_is_up_to_date_and_owned() {
    let first = plan(&[("a.rs", "1"), ("b.rs", "1")]);
    let package = Package::generated(&first);
    for path in ["a.rs", "b.rs", "manifest.json"] {
        package.edit(path, |text| {
            format!("\u{feff}{}", text.replace('\n', "\r\n"))
        });
    }
    assert_eq!(writing::steps(&package.inspect(&first)), []);

    let next = plan(&[("a.rs", "2")]);
    package.generate(&next);
    assert_eq!(package.tree(), tree_of(&next, &[]));
}

#[test]
fn a_deleted_file_or_manifest_comes_back() {
    let plan = plan(&[("a.rs", "1"), ("b/c.rs", "1")]);
    let package = Package::generated(&plan);
    for path in ["b/c.rs", "manifest.json"] {
        fs::remove_file(package.path(path)).unwrap();
        package.generate(&plan);
        assert_eq!(package.tree(), tree_of(&plan, &[]));
    }
}

#[test]
fn force_backs_up_only_what_may_be_handwritten_and_keeps_earlier_backups() {
    let package = Package::generated(&plan(&[("a/b.rs", "1"), ("c.rs", "1")]));
    let next = plan(&[("a/b.rs", "2"), ("c.rs", "2")]);
    let backups = package.root.path().join("backups");
    for text in ["first\r\n", "second"] {
        package.write("a/b.rs", text);
        let inspection = writing::inspect(&package.folder, &next, FORCE).unwrap();
        writing::back_up(&inspection, &backups).unwrap();
        assert_eq!(package.attempt(&next, FORCE), []);
    }
    assert_eq!(package.tree(), tree_of(&next, &[]));
    assert_eq!(
        format!("{:?}", read_tree(&backups)),
        r#"{"1/a/b.rs": "first\r\n", "2/a/b.rs": "second"}"#
    );
}

#[test]
fn relocation_takes_the_right_name_and_unedited_files() {
    let package = Package::generated(&plan(&[("a.rs", "1")]));
    let mut renamed = plan(&[("a.rs", "2")]);
    renamed.manifest.target.package = "store".to_owned();
    let from = |name| Options {
        force: false,
        previous_package: Some(name),
    };
    let foreign = Reason::OtherPackage {
        package: "shop".to_owned(),
    };
    package.assert_refuses(&renamed, "manifest.json", foreign.clone());
    assert_eq!(
        package.attempt(&renamed, from("other")),
        [("manifest.json".into(), foreign)]
    );
    package.edit("a.rs", |text| text + "// mine");
    assert_eq!(
        package.attempt(&renamed, from("shop")),
        [("a.rs".into(), Reason::Edited)]
    );
    package.edit("a.rs", |text| text.replace("// mine", ""));

    assert_eq!(package.attempt(&renamed, from("shop")), []);
    assert_eq!(package.tree(), tree_of(&renamed, &[]));
}

#[test]
fn a_diff_is_bounded_in_lines_and_in_width() {
    let change = Change {
        current: Some(b"same\r\nold\r\n".to_vec()),
        planned: Some(format!(
            "same\n{}\n{}",
            "é".repeat(1000),
            "new\n".repeat(1000)
        )),
        needs_backup: false,
    };
    let lines = writing::unified_diff("a.rs", &change);
    assert_eq!(lines[5], format!("+{}...", "é".repeat(249)));
    expect![[r#"
        --- a/a.rs
        +++ b/a.rs
        @@ -1,2 +1,1002 @@
         same
        -old
        +new
        ... and 806 more lines"#]]
    .assert_eq(&[&lines[..5], &lines[199..]].concat().join("\n"));
}
