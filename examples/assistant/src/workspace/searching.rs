//! Finds the lines that match a pattern.

use std::path::{Path, PathBuf};

use regex::Regex;
use spicekit::CancellationToken;

use super::{FileError, Lines, Workspace};

const SKIPPED_FOLDERS: [&str; 4] = [".git", ".venv", "node_modules", "target"];
const FILE_LIMIT: usize = 8 * 1024 * 1024;
const LINE_LIMIT: usize = 240;

impl Workspace {
    /// The matching lines of every text file, as `path:number:line`. Links are not followed.
    pub fn search(&self, pattern: &str, stop: &CancellationToken) -> Result<String, FileError> {
        let pattern = Regex::new(pattern)?;
        let mut lines = Lines::default();
        let mut incomplete = 0;
        let mut pending = vec![(PathBuf::new(), true)];
        while let Some((path, is_folder)) = pending.pop() {
            if lines.is_full || stop.is_cancelled() {
                break;
            }
            let is_complete = match is_folder {
                true => matches!(
                    self.push_children(&path, &mut pending),
                    Ok(()) | Err(FileError::Journal)
                ),
                false => self.search_file(&path, &pattern, &mut lines),
            };
            incomplete += usize::from(!is_complete);
        }
        let mut text = lines.finish("nothing matches");
        if incomplete > 0 {
            text += &format!("[too large or unreadable to search in full: {incomplete}]\n");
        }
        Ok(text)
    }

    fn push_children(
        &self,
        path: &Path,
        pending: &mut Vec<(PathBuf, bool)>,
    ) -> Result<(), FileError> {
        for (name, kind) in self.entries(&Path::new(".").join(path))?.into_iter().rev() {
            let is_skipped = SKIPPED_FOLDERS.iter().any(|skipped| name == *skipped);
            if kind.is_file() || (kind.is_dir() && !is_skipped) {
                pending.push((path.join(name), kind.is_dir()));
            }
        }
        Ok(())
    }

    /// Says whether all of the file's text was searched.
    fn search_file(&self, path: &Path, pattern: &Regex, lines: &mut Lines) -> bool {
        let excerpt = match self.excerpt(path, FILE_LIMIT) {
            Ok(excerpt) => excerpt,
            Err(error) => return matches!(error, FileError::Binary),
        };
        for (number, line) in (1_usize..).zip(excerpt.text.lines()) {
            if let Some(found) = pattern.find(line) {
                let shown = around(line, found.start());
                lines.push(&format!("{}:{number}:{shown}", path.display()));
            }
        }
        !excerpt.is_cut
    }
}

/// A long line, as in a minified file, is shown only near its match.
fn around(line: &str, at: usize) -> String {
    if line.len() <= LINE_LIMIT {
        return line.to_owned();
    }
    let start = line.floor_char_boundary(at.saturating_sub(LINE_LIMIT / 4));
    let end = line.floor_char_boundary(start + LINE_LIMIT);
    let dots = |is_cut| if is_cut { "…" } else { "" };
    let (before, after) = (dots(start > 0), dots(end < line.len()));
    format!("{before}{}{after}", &line[start..end])
}
