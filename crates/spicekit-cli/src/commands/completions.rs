//! `spice completions`.

use anstyle::Style;
use clap::CommandFactory;

use crate::failure::Outcome;
use crate::shell::Shell;

/// Print a script that completes commands and options in a shell
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// The shell that will read the script
    shell: clap_complete::Shell,
}

pub(super) fn execute(arguments: Arguments, shell: &mut Shell) -> Outcome {
    let mut command = crate::arguments::Arguments::command();
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "spice", &mut script);
    Ok(shell.print(Style::new(), String::from_utf8_lossy(&script).trim_end())?)
}
