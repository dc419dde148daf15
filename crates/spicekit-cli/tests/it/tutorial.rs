//! Follows docs/tutorial.md: writes its files, and runs its commands.

use std::path::Path;
use std::process::Command;

use crate::project::{Project, building};

const TUTORIAL: &str = include_str!("../../../../docs/tutorial.md");

/// Standard output, of a command that must succeed without a warning.
#[track_caller]
fn succeed(project: &Project, mut command: Command) -> String {
    let output = command.output().unwrap();
    let transcript = project.transcript(&output);
    assert!(
        output.status.success() && !transcript.contains("warning"),
        "{command:?}\n{transcript}"
    );
    String::from_utf8(output.stdout).unwrap()
}

/// Each step is generated. Only the last is built, since each has other dependencies, and it keeps
/// the files and tests of the others.
fn enter(shop: &Project, line: &str) {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    match Vec::from_iter(line.split(' '))[..] {
        ["spice", "new", "shop"] => drop(succeed(shop, shop.spice("new . --offline"))),
        ["spice", "run" | "generate"] => drop(succeed(shop, shop.spice("generate --offline"))),
        ["cd", "shop"] | ["cargo", "test"] => {}
        ["cargo", "add", ref arguments @ ..] => {
            let mut add = shop.command(env!("CARGO"), "add");
            for argument in arguments {
                match argument.strip_prefix("../spicekit/") {
                    Some(folder) => add.arg(checkout.join(folder).canonicalize().unwrap()),
                    None => add.arg(argument),
                };
            }
            succeed(shop, add);
        }
        ["rm", ref files @ ..] => {
            for file in files {
                std::fs::remove_file(shop.directory.join(file)).unwrap();
            }
        }
        _ => panic!("this test does not know the command `{line}`"),
    }
}

fn write(shop: &Project, block: &str) {
    let (comment, text) = block.split_once('\n').unwrap();
    let (_, place) = comment.split_once(' ').unwrap();
    match place.strip_prefix("Add to ") {
        Some(path) => shop.write(path, &(shop.read(path) + text)),
        None => shop.write(place, text),
    }
}

#[test]
fn the_tutorial_ends_in_a_shop_that_starts_and_passes_its_tests() {
    let shop = Project::vacant("shop");
    let page = TUTORIAL.replace("\r\n", "\n");
    for block in page.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("sh", lines) => lines.lines().for_each(|line| enter(&shop, line)),
            ("rust" | "toml", file) => write(&shop, file),
            // The tutorial's own tests make these requests.
            (language, _) => assert_eq!(language, "console"),
        }
    }

    let test = shop.command(env!("CARGO"), "test --test orders --test clerk");
    let report = succeed(&shop, building(test));
    assert_eq!(report.matches("ok. 1 passed").count(), 2, "{report}");
    succeed(&shop, building(shop.spice("run -- --check")));
    assert!(shop.directory.join("shop.db").is_file());
}
