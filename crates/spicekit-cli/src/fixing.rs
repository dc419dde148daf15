//! Applying the safe fixes of diagnostics to the workspace's files.
//!
//! A fix is a set of byte ranges in the text that was analysed, so it holds for that text alone. A
//! round takes the fixes that do not touch each other, and writes them if their files are still
//! that text. The next round analyses again, which finds the fixes that had to wait, and the faults
//! that the mended ones hid.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use spicekit_compiler::diagnostic::{Diagnostic, Edit, Fix};
use spicekit_compiler::{Analysis, Selection};

use crate::failure::Outcome;
use crate::shell::Shell;
use crate::{analysis, cargo};

/// Stops fixes that undo each other.
const MOST_ROUNDS: usize = 10;

/// Applies safe fixes until none is left, and returns the analysis of the result.
pub(crate) fn fix(shell: &mut Shell, selection: &Selection) -> Outcome<Analysis> {
    let mut analysis = analysis::analyze(shell, selection)?;
    let packages = Packages::find(selection)?;
    for _ in 0..MOST_ROUNDS {
        let fixes = choose(&analysis.diagnostics, |path| packages.own(path));
        if fixes.is_empty() {
            break;
        }
        let edits = fixes.iter().flat_map(|(_, fix)| &fix.edits);
        apply(edits, |path| analysis.texts.get(path).map(|text| &**text))?;
        for (diagnostic, fix) in fixes {
            let place = &diagnostic.location;
            let (path, line) = (shell.path(&place.path), place.range.start.line);
            let texts: Vec<&str> = fix.edits.iter().map(|edit| &*edit.text).collect();
            let change = match texts.concat() {
                text if text.is_empty() => fix.title.clone(),
                text => format!("wrote `{text}`"),
            };
            let fault = &diagnostic.message;
            shell.status("Fixed", format!("{path}:{line}: {fault} ({change})"));
        }
        analysis = analysis::analyze(shell, selection)?;
    }
    Ok(analysis)
}

/// The folders of the workspace's members, with links resolved.
struct Packages(Vec<PathBuf>);

impl Packages {
    fn find(selection: &Selection) -> anyhow::Result<Self> {
        let metadata = cargo::members(&selection.directory, selection.manifest_path.as_deref())
            .context("could not list the workspace's members")?;
        let packages = metadata.packages.iter();
        let folders = packages.filter_map(|it| it.manifest_path.parent()?.canonicalize().ok());
        Ok(Self(folders.collect()))
    }

    /// Whether the nearest package around a file is a member. A vendored one, for example, is not.
    fn own(&self, path: &Path) -> bool {
        let path = path.canonicalize().unwrap_or_default();
        let package = path.ancestors().find(|it| it.join("Cargo.toml").is_file());
        package.is_some_and(|package| self.0.iter().any(|member| member == package))
    }
}

/// The fixes of one round. Two safe fixes for one fault are a choice, so neither is taken.
fn choose(diagnostics: &[Diagnostic], is_own: impl Fn(&Path) -> bool) -> Vec<(&Diagnostic, &Fix)> {
    let mut chosen: Vec<(&Diagnostic, &Fix)> = Vec::new();
    for diagnostic in diagnostics {
        let mut safe = diagnostic.fixes.iter().filter(|fix| fix.safe);
        let (Some(fix), None) = (safe.next(), safe.next()) else {
            continue;
        };
        let is_free = |edit: &Edit| {
            let mut taken = chosen.iter().flat_map(|(_, fix)| &fix.edits);
            is_own(&edit.location.path) && !taken.any(|other| touch(edit, other))
        };
        if fix.edits.iter().all(is_free) {
            chosen.push((diagnostic, fix));
        }
    }
    chosen
}

fn bytes(edit: &Edit) -> Range<usize> {
    edit.location.range.start.offset..edit.location.range.end.offset
}

/// Neighbours count, since each may rely on a separator that the other removes.
fn touch(first: &Edit, second: &Edit) -> bool {
    let (one, other) = (bytes(first), bytes(second));
    first.location.path == second.location.path && one.start <= other.end && other.start <= one.end
}

/// Writes every new text beside its file, and only then renames them, so a refusal changes nothing.
fn apply<'a>(
    edits: impl Iterator<Item = &'a Edit>,
    analysed: impl Fn(&Path) -> Option<&'a str>,
) -> anyhow::Result<()> {
    let mut files: BTreeMap<&Path, Vec<&Edit>> = BTreeMap::new();
    for edit in edits {
        files.entry(&edit.location.path).or_default().push(edit);
    }
    let failed = |path: &Path| format!("could not fix `{}`", path.display());
    let mut staged = Vec::new();
    for (path, edits) in files {
        let stage = || {
            let text = analysed(path).context("it was not analysed")?;
            // Renaming onto a link would replace the link.
            let place = path.canonicalize()?;
            let permissions = fs::metadata(&place)?.permissions();
            ensure!(!permissions.readonly(), "it is read-only");
            let mut file = tempfile::NamedTempFile::new_in(place.parent().unwrap_or(&place))?;
            file.write_all(edited(text, edits)?.as_bytes())?;
            file.as_file().set_permissions(permissions)?;
            file.as_file().sync_all()?;
            Ok((place, text, file))
        };
        staged.push(stage().with_context(|| failed(path))?);
    }
    for (place, text, _) in &staged {
        if fs::read(place).with_context(|| failed(place))? != text.as_bytes() {
            bail!("{}: it changed meanwhile; try again", failed(place));
        }
    }
    for (place, _, file) in staged {
        file.persist(&place).with_context(|| failed(&place))?;
    }
    Ok(())
}

fn edited(text: &str, mut edits: Vec<&Edit>) -> anyhow::Result<String> {
    const MISFIT: &str = "a fix does not fit its text";
    edits.sort_by_key(|edit| bytes(edit).start);
    let (mut result, mut copied) = (String::new(), 0);
    for edit in edits {
        result += text.get(copied..bytes(edit).start).context(MISFIT)?;
        result += &edit.text;
        copied = bytes(edit).end;
    }
    Ok(result + text.get(copied..).context(MISFIT)?)
}

#[cfg(test)]
mod tests {
    use spicekit_compiler::diagnostic::Location;

    use super::*;

    fn edit(path: &Path, range: Range<usize>, text: &str) -> Edit {
        let mut location = Location::start_of(path);
        (location.range.start.offset, location.range.end.offset) = (range.start, range.end);
        let text = text.to_owned();
        Edit { location, text }
    }

    #[test]
    fn a_round_takes_no_choice_and_no_fix_that_touches_another() {
        let fault = |name: &str, fixes: &[(bool, Range<usize>)]| {
            let path = Path::new("a.rs");
            let mut found = Diagnostic::error("spice.test", name, Location::start_of(path));
            found.fixes.extend(fixes.iter().map(|(safe, range)| Fix {
                title: String::new(),
                safe: *safe,
                edits: vec![edit(path, range.clone(), "")],
            }));
            found
        };
        let faults = [
            fault("first", &[(true, 0..4)]),
            fault("overlapping", &[(true, 2..6)]),
            fault("adjacent", &[(true, 4..4)]),
            fault("a guess", &[(false, 10..11)]),
            fault("a choice", &[(true, 20..21), (true, 22..23)]),
            fault("safe beside a guess", &[(false, 30..31), (true, 5..6)]),
        ];
        let chosen = choose(&faults, |_| true);
        let names: Vec<&str> = chosen.iter().map(|(it, _)| &*it.message).collect();
        assert_eq!(names, ["first", "safe beside a guess"]);
    }

    #[test]
    fn a_file_saved_after_the_analysis_keeps_every_file_as_it_is() {
        let folder = tempfile::tempdir().unwrap();
        let paths = ["a.rs", "b.rs"].map(|name| folder.path().join(name));
        fs::write(&paths[0], "old").unwrap();
        fs::write(&paths[1], "saved").unwrap();
        let edits = paths.each_ref().map(|path| edit(path, 0..1, "x"));

        let error = apply(edits.iter(), |_| Some("old")).unwrap_err();

        assert!(error.to_string().ends_with("meanwhile; try again"));
        let texts = paths.map(|path| fs::read_to_string(path).unwrap());
        assert_eq!(texts, ["old", "saved"]);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
    }
}
