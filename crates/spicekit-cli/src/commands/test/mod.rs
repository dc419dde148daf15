//! `spice test`.

mod of_module;

use std::num::NonZeroU32;
use std::time::Duration;

use spicekit_compiler::Selection;

use super::build::separate_builds;
use crate::analysis;
use crate::arguments::SelectionArguments;
use crate::cargo::testing::{self, TimeLimit};
use crate::failure::{Failure, Outcome};
use crate::shell::Shell;

/// Verify, then run the tests: all of them, or a module's and its dependencies'
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// Only the tests whose names contain this
    filter: Option<String>,
    /// Only the tests of this module, and of what it really depends on
    #[arg(long, value_name = "PATH")]
    module: Option<String>,
    /// Run the tests this many times, or until one fails
    #[arg(long, value_name = "N", default_value_t = NonZeroU32::MIN)]
    count: NonZeroU32,
    /// Stop the tests after this long in all, such as 90s or 5m. Compiling does not count
    #[arg(long, value_name = "DURATION", value_parser = positive_duration)]
    timeout: Option<Duration>,
    /// Options for the test binaries, such as --nocapture
    #[arg(last = true, value_name = "OPTIONS")]
    harness_options: Vec<String>,
    #[command(flatten)]
    selection: SelectionArguments,
}

/// One call of `cargo test`.
struct Run {
    /// What to say before it.
    announcement: Option<String>,
    suite: testing::Suite,
    /// What chooses among the suite's tests.
    filters: Vec<String>,
}

fn positive_duration(text: &str) -> Result<Duration, String> {
    match humantime::parse_duration(text) {
        Ok(Duration::ZERO) => Err("it must be longer than zero".to_owned()),
        parsed => parsed.map_err(|error| error.to_string()),
    }
}

pub(super) fn execute(arguments: Arguments, shell: &mut Shell) -> Outcome {
    let mut words = arguments.harness_options.iter();
    if arguments.module.is_some()
        && let Some(word) = words.find(|word| !word.starts_with('-'))
    {
        // The test binary would take it for one more name, which may be another module's.
        let message =
            format!("with `--module`, only options can follow `--`, and `{word}` is none");
        let help = "put a filter before `--`, and join a value to its option: `--test-threads=1`";
        return Err(Failure::usage(message).with_help(help));
    }
    let selection = arguments.selection.to_selection()?;
    let network = arguments.selection.network;
    let analysis = analysis::plan(shell, &selection, network)?;
    let runs = match &arguments.module {
        Some(id) => of_module::runs(shell, &analysis, id, &selection, &arguments)?,
        None => of_packages(shell, separate_builds(selection, &analysis), &arguments)?,
    };
    let mut limit = arguments.timeout.map(TimeLimit::new);
    for round in 1..=arguments.count.get() {
        if arguments.count.get() > 1 {
            shell.status("Round", format!("{round} of {}", arguments.count));
        }
        for run in &runs {
            if let Some(announcement) = &run.announcement {
                shell.status("Testing", announcement);
            }
            let words = run.filters.iter().chain(&arguments.harness_options);
            run.suite.run(shell, words, limit.as_mut())?;
        }
    }
    Ok(())
}

fn of_packages(shell: &Shell, builds: Vec<Selection>, arguments: &Arguments) -> Outcome<Vec<Run>> {
    let prepare = |selection| {
        let suite = testing::Suite::new(selection, arguments.selection.network);
        if arguments.timeout.is_some() {
            suite.compile(shell)?;
        }
        Ok(Run {
            announcement: None,
            suite,
            filters: arguments.filter.iter().cloned().collect(),
        })
    };
    builds.into_iter().map(prepare).collect()
}
