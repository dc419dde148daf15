//! Writes what an analysis found, as a snapshot.

use spicekit_compiler::{
    Analysis, Request,
    diagnostic::{Diagnostic, Fix, Location},
};

use super::{fixture::Header, model, project::Project};

/// The diagnostics and models of each of a project's selections.
pub(crate) fn snapshot(project: &Project) -> String {
    let mut blocks = Vec::new();
    for selection in &project.fixture.selections {
        if project.fixture.selections.len() > 1 {
            blocks.push(format!("--- select {}", selection.line));
        }
        let analysis = project
            .answer(
                selection,
                &Request {
                    plan: true,
                    ..Request::default()
                },
            )
            .unwrap();
        let report = Report {
            project,
            selection,
            analysis: &analysis,
        };
        blocks.extend(
            analysis
                .diagnostics
                .iter()
                .map(|diagnostic| report.diagnostic(diagnostic)),
        );
        blocks.extend(analysis.applications.iter().map(model::application));
        blocks.extend(
            analysis
                .libraries
                .iter()
                .map(|name| format!("library {name} verifies")),
        );
    }
    project.portable(&format!("{}\n", blocks.join("\n\n")))
}

/// The code and message of each diagnostic.
pub(crate) fn headlines(analysis: &Analysis) -> Vec<String> {
    analysis
        .diagnostics
        .iter()
        .map(|found| format!("{}: {}", found.code, found.message))
        .collect()
}

struct Report<'a> {
    project: &'a Project,
    selection: &'a Header,
    analysis: &'a Analysis,
}

impl Report<'_> {
    fn diagnostic(&self, diagnostic: &Diagnostic) -> String {
        let severity = if diagnostic.is_error() {
            "error"
        } else {
            "warning"
        };
        let mut lines = vec![format!(
            "{severity}[{}]: {}",
            diagnostic.code, diagnostic.message
        )];
        let label = diagnostic
            .label
            .as_ref()
            .map(|label| format!(": {label}"))
            .unwrap_or_default();
        lines.push(format!("at {}{label}", self.place(&diagnostic.location)));
        lines.extend(
            diagnostic
                .related
                .iter()
                .map(|other| format!("see {}: {}", self.place(&other.location), other.message)),
        );
        lines.extend(diagnostic.notes.iter().map(|note| format!("note: {note}")));
        lines.extend(diagnostic.help.iter().map(|help| format!("help: {help}")));
        for fix in &diagnostic.fixes {
            lines.extend(self.fix(fix));
        }
        lines.join("\n  ")
    }

    /// A position, and the text that would be underlined.
    fn place(&self, location: &Location) -> String {
        let (start, end) = (location.range.start, location.range.end);
        let text = &self.analysis.texts[&location.path][start.offset..end.offset];
        let path = self
            .project
            .portable(&location.path.to_string_lossy())
            .replace('\\', "/");
        format!(
            "{path}:{}:{} «{}»",
            start.line,
            start.column,
            text.replace('\r', "").replace('\n', "⏎")
        )
    }

    /// The lines that a fix changes, and the codes that are left after it.
    fn fix(&self, fix: &Fix) -> Vec<String> {
        let mut lines = vec![format!(
            "{}: {}",
            if fix.safe { "safe fix" } else { "fix" },
            fix.title
        )];
        let mut request = Request::default();
        let mut texts = std::collections::BTreeMap::new();
        let mut edits: Vec<_> = fix.edits.iter().collect();
        edits.sort();
        for edit in edits.into_iter().rev() {
            let (path, range) = (&edit.location.path, edit.location.range);
            let text = texts
                .entry(path)
                .or_insert_with(|| self.analysis.texts[path].to_string());
            text.replace_range(range.start.offset..range.end.offset, &edit.text);
            let changed = text
                .lines()
                .skip(range.start.line - 1)
                .take(edit.text.matches('\n').count() + 1);
            lines.extend(changed.map(|line| {
                format!("  | {}", line.trim_start_matches('\u{feff}').trim())
                    .trim_end()
                    .to_owned()
            }));
        }
        for (path, text) in texts {
            request.overlays.insert(path.clone(), text).unwrap();
        }
        let left = self
            .project
            .answer(self.selection, &request)
            .unwrap()
            .diagnostics;
        let before = &self.analysis.diagnostics;
        let new = left
            .iter()
            .filter(|found| before.iter().all(|old| old.message != found.message));
        let new: String = new
            .map(|found| format!(", now with {}", found.code))
            .collect();
        lines.push(format!("  leaves {} of {}{new}", left.len(), before.len()));
        lines
    }
}
