//! The table of results.

use std::time::Duration;

/// A number and its unit.
#[derive(Clone, Copy)]
pub(super) struct Quantity(pub(super) f64, pub(super) &'static str);

impl Quantity {
    pub(super) fn time(time: Duration) -> Self {
        Self(time.as_secs_f64() * 1e3, "ms")
    }

    pub(super) fn memory(bytes: u64) -> Self {
        Self(bytes as f64 / 1e6, "MB")
    }
}

/// One line of the table. Both quantities have one unit.
pub(super) struct Comparison {
    pub(super) work: (&'static str, Quantity),
    pub(super) beside: (&'static str, Quantity),
    pub(super) target: Target,
}

/// What the ratio of a line should be.
#[derive(Clone, Copy)]
pub(super) enum Target {
    AtMost(f64),
    AtLeast(f64),
    /// The line is there to be read beside the others.
    None,
}

impl Comparison {
    fn cells(&self) -> [String; 7] {
        let ((work, measured), (beside, reference)) = (self.work, self.beside);
        let show = |Quantity(value, unit)| format!("{value:.1} {unit}");
        let ratio = measured.0 / reference.0;
        let verdict = |is_met| if is_met { "met" } else { "MISSED" };
        let (target, result) = match self.target {
            Target::AtMost(most) => (format!("at most {most}"), verdict(ratio <= most)),
            Target::AtLeast(least) => (format!("at least {least}"), verdict(ratio >= least)),
            Target::None => (String::new(), ""),
        };
        [
            work.to_owned(),
            show(measured),
            beside.to_owned(),
            show(reference),
            format!("{ratio:.2}"),
            target,
            result.to_owned(),
        ]
    }
}

/// A Markdown table, aligned for the terminal.
pub(super) fn table(comparisons: &[Comparison]) -> String {
    let heading = [
        "Work", "Measured", "Beside", "Measured", "Ratio", "Target", "Result",
    ];
    let mut rows = vec![heading.map(str::to_owned)];
    rows.extend(comparisons.iter().map(Comparison::cells));
    let widths: [usize; 7] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).fold(0, usize::max));
    rows.insert(1, widths.map(|width| "-".repeat(width)));
    let line = |row: &[String; 7]| {
        let cells: Vec<_> = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell:width$}"))
            .collect();
        format!("| {} |\n", cells.join(" | "))
    };
    rows.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_shows_both_sides_the_ratio_and_the_verdict() {
        let comparison = |at_most| Comparison {
            work: ("ours", Quantity::time(Duration::from_millis(20))),
            beside: ("theirs", Quantity::time(Duration::from_millis(40))),
            target: Target::AtMost(at_most),
        };
        expect_test::expect![[r#"
            | Work | Measured | Beside | Measured | Ratio | Target       | Result |
            | ---- | -------- | ------ | -------- | ----- | ------------ | ------ |
            | ours | 20.0 ms  | theirs | 40.0 ms  | 0.50  | at most 0.5  | met    |
            | ours | 20.0 ms  | theirs | 40.0 ms  | 0.50  | at most 0.25 | MISSED |
        "#]]
        .assert_eq(&table(&[comparison(0.5), comparison(0.25)]));
    }
}
