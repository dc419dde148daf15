//! Has rustc confirm the table, by compiling a crate with one small claim for each row. Claims
//! about another platform's modules are behind its `cfg`, and are checked only on that platform.

use std::{collections::BTreeMap, fs, process::Command};

use anyhow::{Context, Result, ensure};

use super::{
    platforms,
    table::{Row, Rows},
};

const PREAMBLE: &str = "\
#![allow(unused, deprecated)]
#![deny(ambiguous_glob_imports, ambiguous_glob_reexports)]
extern crate alloc;
use std::marker::PhantomData;
";

pub(super) fn confirm(rows: &Rows) -> Result<()> {
    let claims = rows
        .iter()
        .map(|(path, row)| (platforms::condition(path), claim(path, row)));
    let errors = compile(claims)?;
    ensure!(
        errors.is_empty(),
        "rustc rejects the table, which was not written:\n{errors}"
    );

    // A re-export taken for a definition would pass the claims above. So rustc must also reject
    // each claim that two definitions of one name are the same.
    let pairs = namesakes(rows);
    let errors = compile(
        pairs
            .iter()
            .map(|(first, second)| (None, same_item(first, second))),
    )?;
    for (index, (first, second)) in pairs.iter().enumerate() {
        let line = format!("proof.rs:{}:", PREAMBLE.lines().count() + index + 1);
        ensure!(
            errors.contains(&line),
            "`{first}` and `{second}` are one item, but the table has two"
        );
    }
    Ok(())
}

/// Compiles claims, one a line and each under its `cfg`, and returns rustc's errors.
fn compile(claims: impl Iterator<Item = (Option<String>, String)>) -> Result<String> {
    let mut source = PREAMBLE.to_owned();
    for (index, (condition, claim)) in claims.enumerate() {
        let condition = condition.as_deref().unwrap_or("true");
        source += &format!(
            "#[cfg({condition})] pub mod claim_{index} {{ use super::PhantomData; {claim} }}\n"
        );
    }
    let directory = tempfile::tempdir().context("cannot create a temporary folder")?;
    fs::write(directory.path().join("proof.rs"), source).context("cannot write the proof")?;
    let output = Command::new("rustc")
        .args([
            "--edition=2024",
            "--crate-type=lib",
            "--emit=metadata",
            "--out-dir",
        ])
        .args([directory.path(), &directory.path().join("proof.rs")])
        .output()
        .context("cannot run rustc")?;
    Ok(if output.status.success() {
        String::new()
    } else {
        String::from_utf8(output.stderr)?
    })
}

/// The pairs of types or traits that share a name and exist on every platform.
fn namesakes(rows: &Rows) -> Vec<(&str, &str)> {
    let mut by_name = BTreeMap::<_, Vec<&str>>::new();
    let mut pairs = Vec::new();
    for (path, row) in rows {
        if matches!(row, Row::Type { .. } | Row::Trait { .. })
            && platforms::condition(path).is_none()
        {
            let earlier = by_name.entry(path.rsplit("::").next()).or_default();
            pairs.extend(earlier.iter().map(|&other| (other, path.as_str())));
            earlier.push(path);
        }
    }
    pairs
}

fn claim(path: &str, row: &Row) -> String {
    match row {
        Row::Module => format!("use {path}::{{self as module}};"),
        Row::Use { original } => same_item(path, original),
        Row::Type {
            spelling,
            parameters,
        } => same_item(path, spelling) + &type_defaults(path, parameters),
        Row::Trait {
            spelling,
            parameters,
        } => same_item(path, spelling) + &trait_defaults(path, parameters),
        Row::Alias { target, parameters } => {
            let names = parameters.join(", ");
            // A primitive type takes no list of arguments, not even an empty one.
            let alias = if names.is_empty() {
                path.to_owned()
            } else {
                format!("{path}<{names}>")
            };
            same_type(&names, &alias, target)
        }
    }
}

/// Two globs may bring in one name only if they mean the same item. Unlike an equation of types,
/// this needs no arguments that meet the item's bounds, and works for traits and modules.
fn same_item(first: &str, second: &str) -> String {
    format!(
        "mod a {{ pub use {first} as Item; }} mod b {{ pub use {second} as Item; }} \
         pub use {{a::*, b::*}}; use self::Item as Both;"
    )
}

fn same_type(parameters: &str, first: &str, second: &str) -> String {
    format!("fn same<{parameters}>() {{ let _: PhantomData<{first}> = PhantomData::<{second}>; }}")
}

/// Leaving the defaults out gives the same type as writing them.
fn type_defaults(path: &str, parameters: &[String]) -> String {
    let Some((required, all)) = arguments(parameters) else {
        return String::new();
    };
    same_type(
        &required,
        &format!("{path}<{required}>"),
        &format!("{path}<{all}>"),
    )
}

/// A bound with the defaults left out gives the bound with them written.
fn trait_defaults(path: &str, parameters: &[String]) -> String {
    let Some((required, all)) = arguments(parameters) else {
        return String::new();
    };
    let all = all.replace("Self", "This");
    format!(
        "fn written<This: {path}<{all}>, {required}>() {{}} \
         fn omitted<This: {path}<{required}>, {required}>() {{ written::<This, {required}>() }}"
    )
}

/// The required arguments, and the same followed by the defaults, if there are any.
fn arguments(parameters: &[String]) -> Option<(String, String)> {
    let required = parameters
        .iter()
        .position(|parameter| parameter.contains(" = "))?;
    let all: Vec<&str> = parameters
        .iter()
        .map(|parameter| {
            parameter
                .split_once(" = ")
                .map_or(&**parameter, |(_, default)| default)
        })
        .collect();
    Some((all[..required].join(", "), all.join(", ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn accepts(path: &str, row: Row) -> bool {
        confirm(&Rows::from([(path.to_owned(), row)])).is_ok()
    }

    #[test]
    fn rustc_tells_true_rows_from_false_ones() {
        let re_export = |original: &str| {
            accepts(
                "std::sync::Weak",
                Row::Use {
                    original: original.to_owned(),
                },
            )
        };
        assert_eq!(
            ["alloc::sync::Weak", "alloc::rc::Weak"].map(re_export),
            [true, false]
        );

        let alias = |target: &str| {
            accepts(
                "std::ffi::c_short",
                Row::Alias {
                    target: target.to_owned(),
                    parameters: Vec::new(),
                },
            )
        };
        assert_eq!(["i16", "u16"].map(alias), [true, false]);

        let default = |parameter: &str| {
            let spelling = "std::ops::ControlFlow".to_owned();
            accepts(
                "core::ops::ControlFlow",
                Row::Type {
                    spelling,
                    parameters: vec!["B".to_owned(), parameter.to_owned()],
                },
            )
        };
        assert_eq!(["C = ()", "C = B"].map(default), [true, false]);
    }

    #[test]
    fn one_item_listed_as_two_is_refused() {
        let row = |path: &str| {
            (
                path.to_owned(),
                Row::Type {
                    spelling: path.to_owned(),
                    parameters: Vec::new(),
                },
            )
        };
        let rows = Rows::from(["core::time::Duration", "std::time::Duration"].map(row));
        assert_eq!(
            confirm(&rows).unwrap_err().to_string(),
            "`core::time::Duration` and `std::time::Duration` are one item, but the table has two"
        );
    }
}
