//! Generated files after real merges by git.

use std::fs;
use std::process::Command;

use spicekit_cli::writing::Reason;
use spicekit_compiler::plan::Plan;

use crate::generated_folder::{Package, plan, tree_of};

/// Git merges two of these cleanly in `far.rs`, with a conflict in `near.rs`, and both in `both.rs`.
fn with(ours: bool, theirs: bool) -> Plan {
    let line = |is_present, text| if is_present { text } else { "" };
    let (our_line, their_line) = (line(ours, "ours\n"), line(theirs, "theirs\n"));
    let far = format!("0\n{our_line}1\n2\n3\n4\n5\n{their_line}6");
    let near = format!("0\n{our_line}{their_line}1");
    let both = format!("{far}\n7\n8\n9\n10\n{near}");
    let mut files = vec![("both.rs", &*both), ("far.rs", &*far), ("near.rs", &*near)];
    files.extend(ours.then_some(("ours.rs", "1")));
    files.extend(theirs.then_some(("theirs.rs", "1")));
    plan(&files)
}

fn git(package: &Package, arguments: &str) -> bool {
    let output = Command::new("git")
        .args(["-c", "user.name=t", "-c", "user.email=t@example.com"])
        .args(arguments.split(' '))
        .env("GIT_CONFIG_GLOBAL", package.root.path().join("none"))
        .current_dir(&package.root)
        .output();
    output.unwrap().status.success()
}

fn commit(package: &Package, plan: &Plan) {
    package.generate(plan);
    assert!(git(package, "add -A") && git(package, "commit -m generate"));
}

fn conflicted_by(command: &str) -> Package {
    let package = Package::empty();
    assert!(git(&package, "init -b ours"));
    commit(&package, &with(false, false));
    assert!(git(&package, "switch -c theirs"));
    commit(&package, &with(false, true));
    assert!(git(&package, "switch ours"));
    commit(&package, &with(true, false));
    assert!(!git(&package, command));
    package
}

/// The plan after a merge need not be what git made of the two sides.
fn assert_recovers(package: &Package) {
    let next = plan(&[("both.rs", "new"), ("far.rs", "new"), ("near.rs", "new")]);
    package.generate(&next);
    assert_eq!(package.tree(), tree_of(&next, &[]));
}

#[test]
fn conflicts_are_resolved_by_generating() {
    for command in [
        "merge theirs",
        "-c merge.conflictStyle=diff3 merge theirs",
        "-c core.autocrlf=true merge theirs",
        "rebase theirs",
        "cherry-pick theirs",
    ] {
        assert_recovers(&conflicted_by(command));
    }
}

#[test]
fn a_merge_committed_with_one_side_of_each_conflict_is_mended_later() {
    let package = conflicted_by("merge theirs");
    assert!(git(
        &package,
        "checkout --ours src/spicegen/manifest.json src/spicegen/both.rs"
    ));
    assert!(git(&package, "checkout --theirs src/spicegen/near.rs"));
    assert!(git(&package, "commit -a -m merge"));
    assert!(git(&package, "commit --allow-empty -m later"));
    assert!(git(&package, "commit --allow-empty -m later"));
    assert_recovers(&package);
}

#[test]
fn a_line_typed_during_a_merge_is_refused() {
    for (path, reason) in [("near.rs", Reason::Conflicted), ("far.rs", Reason::Edited)] {
        let package = conflicted_by("merge theirs");
        package.edit(path, |text| text.replace("ours\n", "ours\n// mine\n"));
        package.assert_refuses(&with(true, true), path, reason);
    }
}

#[test]
fn without_the_repository_only_conflicts_whose_sides_are_recorded_are_resolved() {
    let package = conflicted_by("merge theirs");
    fs::remove_dir_all(package.root.path().join(".git")).unwrap();
    package.assert_refuses(&with(true, true), "both.rs", Reason::Conflicted);
}

#[test]
fn a_committed_manifest_stands_in_for_a_deleted_one() {
    let package = Package::empty();
    assert!(git(&package, "init"));
    commit(&package, &with(true, true));
    fs::remove_file(package.path("manifest.json")).unwrap();
    assert_recovers(&package);
}

#[test]
fn committing_an_edit_or_only_deleting_lines_does_not_make_it_generated() {
    let package = Package::empty();
    assert!(git(&package, "init"));
    commit(&package, &with(true, true));
    package.edit("far.rs", |text| text.replace("ours\n", ""));
    package.assert_refuses(&with(true, true), "far.rs", Reason::Edited);
    package.edit("far.rs", |text| text + "// mine\n");
    assert!(git(&package, "commit -a -m edit"));
    package.assert_refuses(&with(true, true), "far.rs", Reason::Edited);
}
