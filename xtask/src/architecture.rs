//! Holds the dependencies between our crates to the table in ARCHITECTURE.md.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use serde_json::Value;

type Table = BTreeMap<String, BTreeSet<String>>;

fn documented(root: &Path) -> Table {
    let page = std::fs::read_to_string(root.join("ARCHITECTURE.md")).unwrap();
    let names = |cell: &str| -> Vec<String> {
        cell.split('`')
            .skip(1)
            .step_by(2)
            .map(str::to_owned)
            .collect()
    };
    let rows = page.lines().filter(|line| line.starts_with("| `spicekit"));
    rows.map(|row| {
        let cells: Vec<&str> = row.split('|').collect();
        (
            names(cells[1]).remove(0),
            names(cells[3]).into_iter().collect(),
        )
    })
    .collect()
}

fn declared(root: &Path) -> Table {
    let mut cargo = Command::new(env!("CARGO"));
    let output = cargo
        .args(["metadata", "--no-deps", "--offline", "--format-version=1"])
        .current_dir(root)
        .output();
    let metadata: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    let our_name = |value: &Value| {
        value["name"]
            .as_str()
            .filter(|name| name.starts_with("spicekit"))
            .map(str::to_owned)
    };
    let packages = metadata["packages"].as_array().unwrap().iter();
    packages
        .filter_map(|package| {
            let normal = package["dependencies"]
                .as_array()?
                .iter()
                .filter(|dependency| dependency["kind"].is_null());
            Some((our_name(package)?, normal.filter_map(our_name).collect()))
        })
        .collect()
}

#[test]
fn crates_depend_on_each_other_as_documented() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    assert_eq!(declared(&root), documented(&root));
}
