//! Reading the output of `cargo tree`.

use std::collections::{BTreeSet, HashMap};

use super::CargoError;

/// With these, a line reads `2|default,std|serde v1.0.0 (source)|`, and ends in ` (*)` if the
/// package's dependencies were listed before.
pub(super) const ARGUMENTS: [&str; 4] = [
    "tree",
    "--edges=normal",
    "--prefix=depth",
    "--format=|{f}|{p}|",
];

/// The packages that run on the target, and the procedural macros that they use. The first is the
/// root.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Tree(pub(super) Vec<Node>);

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Node {
    pub(super) name: String,
    pub(super) version: String,
    /// A folder, a git address or a registry's name. Empty for crates.io.
    pub(super) source: String,
    pub(super) features: BTreeSet<String>,
    pub(super) children: Vec<usize>,
}

impl Tree {
    pub(super) fn parse(output: &str) -> Result<Self, CargoError> {
        let unreadable = |line: &str| CargoError::Failed {
            message: format!("could not understand this output of `cargo tree`: `{line}`"),
        };
        let mut nodes: Vec<Node> = Vec::new();
        let mut indexes = HashMap::new();
        // The nodes above the current line. A procedural macro is never among them, which drops
        // the lines below it: they describe the host, where a package can have other features.
        let mut ancestors: Vec<usize> = Vec::new();
        for line in output.lines().filter(|line| !line.is_empty()) {
            let (depth, package, is_macro, node) =
                parse_line(line).ok_or_else(|| unreadable(line))?;
            if depth > ancestors.len() {
                continue;
            }
            ancestors.truncate(depth);
            let index = *indexes.entry(package).or_insert_with(|| {
                nodes.push(node);
                nodes.len() - 1
            });
            if let Some(&parent) = ancestors.last() {
                nodes[parent].children.push(index);
            }
            if depth == 0 || !is_macro {
                ancestors.push(index);
            }
        }
        if nodes.is_empty() {
            Err(unreadable(output))
        } else {
            Ok(Self(nodes))
        }
    }
}

fn parse_line(line: &str) -> Option<(usize, &str, bool, Node)> {
    let (depth, rest) = line.split_once('|')?;
    let (features, rest) = rest.split_once('|')?;
    let (package, _) = rest.rsplit_once('|')?;
    let (name, rest) = package.split_once(" v")?;
    let (version, rest) = rest.split_once(' ').unwrap_or((rest, ""));
    let after_marker = rest.strip_prefix("(proc-macro)");
    let source = after_marker.unwrap_or(rest).trim_start();
    let node = Node {
        name: name.to_owned(),
        version: version.to_owned(),
        source: source
            .strip_prefix('(')
            .and_then(|rest| rest.strip_suffix(')'))
            .unwrap_or(source)
            .to_owned(),
        features: features.split_terminator(',').map(str::to_owned).collect(),
        children: Vec::new(),
    };
    Some((depth.parse().ok()?, package, after_marker.is_some(), node))
}
