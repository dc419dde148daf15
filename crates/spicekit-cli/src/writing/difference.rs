//! Changes as `--diff` prints them.

use std::time::Duration;

use similar::TextDiff;

use super::folder::normalized;
use super::inspection::Change;

const MOST_LINES: usize = 200;
const MOST_BYTES_IN_A_LINE: usize = 500;

/// The lines of a unified diff from what a file holds to what it should, cut to a readable size.
pub fn unified_diff(path: &str, change: &Change) -> Vec<String> {
    let current = change.current.as_deref().map(normalized);
    let name = |side, exists| match exists {
        true => format!("{side}/{path}"),
        false => "/dev/null".to_owned(),
    };
    let diff = TextDiff::configure()
        // Past this the diff is still right, though it may be longer than it need be.
        .timeout(Duration::from_secs(1))
        .diff_lines(
            current.as_deref().unwrap_or_default(),
            change.planned.as_deref().unwrap_or_default(),
        )
        .unified_diff()
        .header(
            &name("a", current.is_some()),
            &name("b", change.planned.is_some()),
        )
        .to_string();
    let shorten = |line: &str| match line.len() > MOST_BYTES_IN_A_LINE {
        true => format!(
            "{}...",
            &line[..line.floor_char_boundary(MOST_BYTES_IN_A_LINE)]
        ),
        false => line.to_owned(),
    };
    let mut lines: Vec<String> = diff.lines().take(MOST_LINES).map(shorten).collect();
    let left_out = diff.lines().count() - lines.len();
    if left_out > 0 {
        lines.push(format!("... and {left_out} more lines"));
    }
    lines
}
