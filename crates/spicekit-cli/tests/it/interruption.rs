//! Stopping after every step, and writing from two places at once.

use std::sync::mpsc;
use std::thread;

use spicekit_cli::writing::{self, Lock, Reason, Step};
use spicekit_compiler::plan::Plan;

use crate::generated_folder::{Package, plan, tree_of};

const MINE: (&str, &str) = ("kept/mine.rs", "fn mine() {}");

/// Between them they change, add and remove files and folders, and change a name's case and kind.
fn plans() -> [Plan; 3] {
    [
        plan(&[
            ("mod.rs", "1"),
            ("kept/a.rs", "1"),
            ("Old/deep/b.rs", "1"),
            ("kind", "1"),
        ]),
        plan(&[("mod.rs", "2"), ("old/b.rs", "2"), ("kind/c.rs", "2")]),
        plan(&[("mod.rs", "3"), ("new/deep/d.rs", "3")]),
    ]
}

/// Performs `count` steps, as a process would that is then killed. Says whether any were left.
fn stop_after(package: &Package, plan: &Plan, count: usize) -> bool {
    let inspection = package.inspect(plan);
    assert_eq!(inspection.refusals, []);
    let steps = writing::steps(&inspection);
    for step in steps.iter().take(count) {
        step.perform(&package.folder).unwrap();
    }
    // Writing is the one step that can be left half done.
    if let Some(Step::Write { path, content }) = steps.get(count) {
        package.write(path, &content[..content.len() / 2]);
    }
    count < steps.len()
}

#[test]
fn the_next_run_converges_after_any_step_whatever_it_plans() {
    let [first, second, third] = plans();
    for start in [None, Some(&first)] {
        for next in [&first, &second, &third] {
            for count in 0.. {
                let package = start.map_or_else(Package::empty, Package::generated);
                package.write(MINE.0, MINE.1);
                let was_cut_short = stop_after(&package, &second, count);
                package.generate(next);
                assert_eq!(
                    package.tree(),
                    tree_of(next, &[MINE]),
                    "after {count} steps"
                );
                if !was_cut_short {
                    break;
                }
            }
        }
    }
}

#[test]
fn a_run_that_follows_a_killed_one_may_be_killed_too() {
    let [first, second, third] = [
        plan(&[("a/a.rs", "1"), ("mod.rs", "1")]),
        plan(&[("b/b.rs", "2"), ("mod.rs", "2")]),
        plan(&[("mod.rs", "3")]),
    ];
    let first_steps = writing::steps(&Package::generated(&first).inspect(&second)).len();
    for first_count in 0..first_steps {
        for second_count in 0.. {
            let package = Package::generated(&first);
            stop_after(&package, &second, first_count);
            let was_cut_short = stop_after(&package, &third, second_count);
            package.generate(&first);
            assert_eq!(
                package.tree(),
                tree_of(&first, &[]),
                "{first_count}, {second_count}"
            );
            if !was_cut_short {
                break;
            }
        }
    }
}

#[test]
fn an_edit_made_after_a_kill_is_still_refused() {
    let [first, second, _] = plans();
    for count in 0.. {
        let package = Package::generated(&first);
        let was_cut_short = stop_after(&package, &second, count);
        package.edit("mod.rs", |text| text + "// mine\n");
        package.assert_refuses(&second, "mod.rs", Reason::Edited);
        if !was_cut_short {
            break;
        }
    }
}

#[test]
fn a_file_saved_during_the_run_is_kept() {
    let package = Package::generated(&plan(&[("a.rs", "1")]));
    let steps = writing::steps(&package.inspect(&plan(&[("a.rs", "2")])));
    package.write("a.rs", "mine");

    let outcome = steps
        .iter()
        .try_for_each(|step| step.perform(&package.folder));

    let path = package.path("a.rs");
    assert_eq!(
        outcome.unwrap_err().to_string(),
        format!(
            "`{}` changed while `spice` was writing; run it again",
            path.display()
        )
    );
    assert_eq!(package.tree()["a.rs"], "mine");
}

#[test]
fn a_second_writer_waits_for_the_first() {
    let [first, second, _] = plans();
    let package = Package::empty();
    let (root, target) = (package.root.path(), &package.root.path().join("target"));
    let held = Lock::acquire(root, target, &mut || panic!("nothing holds the lock")).unwrap();
    let (waiting, is_waiting) = mpsc::channel();
    thread::scope(|scope| {
        let (package, second) = (&package, &second);
        scope.spawn(move || {
            let _lock = Lock::acquire(root, target, &mut || waiting.send(()).unwrap()).unwrap();
            package.generate(second);
        });
        is_waiting.recv().unwrap();
        package.generate(&first);
        drop(held);
    });
    assert_eq!(package.tree(), tree_of(&second, &[]));
}
