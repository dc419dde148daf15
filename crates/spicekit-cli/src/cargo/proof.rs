//! Explaining a failure of the generated `proof.rs`.
//!
//! That file has an `impl Key<N> for TYPE {}` and a use of `one::<TYPE, _>` for each type that the
//! analysis took as distinct. If two are one type, rustc cannot infer `N` for either use. It says
//! so twice for each, and one of the two errors points at the `impl`s that compete.

use std::collections::BTreeSet;
use std::path::Path;

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticSpan};

pub(super) const WAY_OUT: &str =
    "spell the type the same way in every provider and dependency, then build again";

/// The spellings that rustc found to be one type.
#[derive(Debug, Default)]
pub(super) struct ProofFailures {
    called: BTreeSet<String>,
    groups: BTreeSet<BTreeSet<String>>,
}

impl ProofFailures {
    /// Takes an error of rustc if it is a failure of the proof, and says whether it did.
    pub(super) fn absorb(&mut self, error: &Diagnostic) -> bool {
        let code = error.code.as_ref().map(|code| code.code.as_str());
        let call = error
            .spans
            .iter()
            .filter(|span| span.is_primary)
            .find_map(called_type);
        let (Some("E0283" | "E0284"), Some(call)) = (code, call) else {
            return false;
        };
        self.called.insert(call);
        let spans = error.children.iter().flat_map(|note| &note.spans);
        let group: BTreeSet<String> = spans.filter_map(implementing_type).collect();
        if group.len() > 1 {
            self.groups.insert(group);
        }
        true
    }

    /// One message for each type with several spellings.
    pub(super) fn explanations(&self) -> Vec<String> {
        let is_grouped = |name: &String| self.groups.iter().any(|group| group.contains(name));
        let grouped = self.groups.iter().map(|group| {
            let names: Vec<String> = group.iter().map(|name| format!("`{name}`")).collect();
            names.join(" and ")
        });
        let alone = self.called.iter().filter(|name| !is_grouped(name));
        grouped
            .chain(alone.map(|name| format!("`{name}` and another spelling")))
            .map(|names| {
                format!("Spicekit took {names} for different types, but they are one type")
            })
            .collect()
    }
}

fn called_type(span: &DiagnosticSpan) -> Option<String> {
    let text = proof_text(span)?;
    let (name, _) = text.split_once("one::<")?.1.rsplit_once(", _")?;
    Some(name.trim().to_owned())
}

fn implementing_type(span: &DiagnosticSpan) -> Option<String> {
    let text = proof_text(span)?;
    let (_, name) = text.strip_prefix("impl Key<")?.split_once(" for ")?;
    Some(name.trim_end_matches(['{', '}', ' ']).to_owned())
}

/// The lines of a span as one line, if they are in a generated proof.
fn proof_text(span: &DiagnosticSpan) -> Option<String> {
    let lines: Vec<&str> = span.text.iter().map(|line| line.text.trim()).collect();
    let is_proof = Path::new(&span.file_name).ends_with("spicegen/proof.rs");
    is_proof.then(|| lines.join(" "))
}

#[cfg(test)]
mod tests {
    use std::{fs, process::Command};

    use super::*;

    #[test]
    fn rustc_names_the_spellings_and_other_errors_pass() {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("spicegen")).unwrap();
        let proof = "
            trait Key<const I: usize> {}
            fn one<T: ?Sized + Key<I>, const I: usize>() {}
            type Pair = (u8, u8);
            impl Key<0> for Vec<Pair> {}
            impl Key<1> for Vec<(u8, u8)> {}
            impl Key<2> for u8 {}
            const _: fn() = one::<Vec<Pair>, _>;
            const _: fn() =
                one::<Vec<(u8, u8)>, _>;
            const _: fn() = one::<u8, _>;
            fn unrelated() -> u8 { true }";
        fs::write(folder.path().join("spicegen/proof.rs"), proof).unwrap();
        let output = Command::new("rustc")
            .args(["--crate-type=lib", "--emit=metadata", "--error-format=json"])
            .arg("spicegen/proof.rs")
            .current_dir(&folder)
            .output()
            .unwrap();

        let mut failures = ProofFailures::default();
        let passed: Vec<String> = serde_json::Deserializer::from_slice(&output.stderr)
            .into_iter::<Diagnostic>()
            .map(Result::unwrap)
            .filter(|error| !failures.absorb(error))
            .filter_map(|error| Some(error.code?.code))
            .collect();
        assert_eq!(passed, ["E0308"]);
        assert_eq!(
            failures.explanations(),
            [
                "Spicekit took `Vec<(u8, u8)>` and `Vec<Pair>` for different types, but they are one type"
            ]
        );
    }
}
