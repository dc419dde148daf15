//! The package of docs/writing-a-package.md, taken from a git URL by the application of that page.

use std::path::{Path, PathBuf};
use std::process::Command;

use expect_test::expect;

use crate::project::{Project, building};

const GUIDE: &str = include_str!("../../../../docs/writing-a-package.md");

/// Joins the guide's application. It keeps the first Ref that it sees in a file, and in every run
/// resolves that one before and after killing the resource.
const SABOTEUR: &str = r#"
use std::sync::atomic::{AtomicU64, Ordering};
use std::{error::Error, fs};

use spicekit::prelude::*;
use spicekit::stack::{Ref, RefKind, Stack};

#[component]
pub struct Saboteur {
    stack: Stack<crate::Office>,
}

impl Saboteur {
    #[on_start]
    pub async fn strike(&self) -> Result<(), Box<dyn Error + Send + Sync>> {
        if !fs::exists("ref.json")? {
            let current = self.stack.resolve(RefKind::Resource, "ticket_counter")?;
            fs::write("ref.json", serde_json::to_vec(&current)?)?;
        }
        let stored: Ref = serde_json::from_slice(&fs::read("ref.json")?)?;
        let address = self.stack.address();
        match address.resolve::<AtomicU64>(&stored).await {
            Ok(first) => {
                first.store(555, Ordering::Relaxed);
                address.kill(&stored)?;
                let second = address.resolve::<AtomicU64>(&stored).await?;
                println!("killed {first:?}, and the same Ref gives {second:?}");
            }
            Err(error) => println!("{error}"),
        }
        Ok(())
    }
}
"#;

/// Writes the guide's code blocks whose first line is a comment with a path in this package.
fn from_the_guide(name: &str) -> Project {
    let project = Project::vacant(name);
    for block in GUIDE.split("```").skip(1).step_by(2) {
        let mut lines = block.lines().skip(1);
        let path = lines.next().unwrap().trim_start_matches(['/', '#', ' ']);
        if let Some(path) = path.strip_prefix(&format!("{name}/")) {
            project.write(path, &(lines.collect::<Vec<_>>().join("\n") + "\n"));
        }
    }
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let spicekit = format!("{:?}", crates.join("spicekit"));
    project.replace("Cargo.toml", "\"../spicekit/crates/spicekit\"", &spicekit);
    project.write("Cargo.lock", include_str!("../../../../Cargo.lock"));
    project
}

#[track_caller]
fn succeed(project: &Project, command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", project.transcript(&output));
    String::from_utf8(output.stdout).unwrap()
}

/// Publishes the package, and returns its URL. The URL and the commit are the same in every run, so
/// Cargo's home keeps one copy, and the build is reused.
fn publish(package: &Project) -> String {
    let remote = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("acme-tickets.git");
    std::fs::create_dir_all(&remote).unwrap();
    let git = |arguments: &str| {
        let mut git = Command::new("git");
        git.args(arguments.split(' '))
            .current_dir(&package.directory)
            .env_clear()
            .envs(std::env::vars_os().filter(|(name, _)| name.eq_ignore_ascii_case("PATH")))
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_DIR", &remote)
            .env("GIT_WORK_TREE", &package.directory);
        for role in ["AUTHOR", "COMMITTER"] {
            git.env(format!("GIT_{role}_NAME"), "Acme")
                .env(format!("GIT_{role}_EMAIL"), "acme@example.com")
                .env(format!("GIT_{role}_DATE"), "2020-01-01T00:00:00Z");
        }
        succeed(package, &mut git)
    };
    // Offline, Cargo fetches not even a local repository. So it is fetched for a crate that needs
    // no registry, which the repository holds beside the package.
    let manifest = |name| format!("[package]\nname = '{name}'\nedition = '2024'\n");
    package.write("empty/Cargo.toml", &manifest("acme-empty"));
    package.write("empty/src/lib.rs", "");
    git("init --quiet --initial-branch=main");
    git("read-tree --empty");
    git("add Cargo.toml src empty");
    let tree = git("write-tree");
    let commit = git(&format!("commit-tree -m Publish {}", tree.trim()));
    git(&format!("update-ref HEAD {}", commit.trim()));

    let url = format!("{:?}", format!("file://{}", remote.display()));
    let fetcher = Project::vacant("fetcher");
    let dependency = format!("[dependencies]\nacme-empty = {{ git = {url} }}\n");
    fetcher.write("Cargo.toml", &(manifest("fetcher") + &dependency));
    fetcher.write("src/lib.rs", "");
    let mut fetch = fetcher.command(env!("CARGO"), "fetch");
    succeed(&fetcher, fetch.env("CARGO_NET_OFFLINE", "false"));
    url
}

/// What `spice` prints, and then its exit code.
fn spice(project: &Project, arguments: &str) -> String {
    project.transcript(&building(project.spice(arguments)).output().unwrap())
}

/// What the application prints, without its log.
fn run(project: &Project, arguments: &str) -> String {
    let command = project.spice(&format!("run --quiet -- {arguments}"));
    succeed(project, &mut building(command))
}

/// This writes the tool's binary, so it must not run beside the application's analysis.
fn check_as_the_author(package: &Project) {
    let test = package.command(env!("CARGO"), "test --quiet --test manifest");
    let output = building(test).output().unwrap();
    let warnings = String::from_utf8_lossy(&output.stderr);
    assert_eq!((output.status.code(), &*warnings), (Some(0), ""));
    assert_eq!(spice(package, "verify --quiet"), "[0]\n");
}

#[test]
fn a_package_from_git_acts_only_once_installed_and_its_refs_are_fenced() {
    let package = from_the_guide("acme-tickets");
    check_as_the_author(&package);
    let url = publish(&package);
    let office = from_the_guide("post-office");
    let written = "\"https://example.com/acme-tickets.git\" }";
    office.replace(
        "Cargo.toml",
        written,
        &format!("{url} }}\nserde_json = \"1\""),
    );
    succeed(&office, &mut office.command(env!("CARGO"), "tree"));
    let installed = office.read("src/main.rs");

    // A dependency alone gives its annotations, and none of its beans.
    let (before, rest) = installed.split_once("spicekit::stack! {").unwrap();
    let (_, after) = rest.split_once("\n}\n").unwrap();
    let uninstalled = format!("{before}{}", after.replace("(stack = Office)", ""));
    office.write("src/main.rs", &uninstalled);
    expect![[r#"
        error[spice.graph.missing-dependency]: no bean provides `acme_tickets::Tickets`
          --> src/main.rs:22:14
           |
        22 |     tickets: Arc<Tickets>,
           |              ^^^^^^^^^^^^ needed for `tickets` of `door`
           |
           = help: the package `acme_tickets` gives its beans only to an application that installs it in its `stack!`
           = help: write a `#[bean]` function that returns it

        error: found 1 error
        help: for more about an error, run `spice explain spice.graph.missing-dependency`
        [1]
    "#]].assert_eq(&spice(&office, "verify --quiet"));

    office.write("src/main.rs", &installed);
    assert_eq!(run(&office, ""), "E100\n");
    assert_eq!(run(&office, "--set tickets.first=7"), "E7\n");

    // The tool's own refusal is shown at the annotation.
    office.replace("src/main.rs", "parcel_queue", "parcels");
    expect![[r#"
        error[spice.tool.finding]: the name of a queue ends with `_queue`
          --> src/main.rs:22:1
           |
        22 | #[queue]
           | ^^^^^^^^
           |
           = note: this comes from the handler `queue` of the tool `acme-tickets`
           = help: call it `parcels_queue`

        error: found 1 error
        help: for more about an error, run `spice explain spice.tool.finding`
        [1]
    "#]]
    .assert_eq(&spice(&office, "verify --quiet"));

    let modules = "mod format;\nmod saboteur;\n";
    office.write("src/main.rs", &format!("{modules}{installed}"));
    office.write("src/saboteur.rs", SABOTEUR);
    assert_eq!(
        run(&office, ""),
        "killed 555, and the same Ref gives 100\nE-00100\n"
    );
    // A setting changes no digest, so the Ref of the last run still resolves.
    assert_eq!(
        run(&office, "--set tickets.first=7"),
        "killed 555, and the same Ref gives 7\nE-00007\n"
    );

    office.replace("src/main.rs", "first = 100", "first = 200");
    assert_eq!(
        run(&office, ""),
        "the Ref to resource `ticket_counter` is stale: the forms of `tickets` have changed; \
         resolve its id again\nE-00200\n"
    );
}
