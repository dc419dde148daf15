//! The commands. Each is a module with `Arguments` and `execute`, and a line in the table below.

use crate::failure::Outcome;
use crate::shell::Shell;

mod annotations;
mod build;
mod completions;
mod dev;
mod explain;
mod generate;
mod graph;
mod lsp;
mod modules;
mod new;
mod run;
mod stack;
mod test;
mod verify;

macro_rules! commands {
    ($($variant:ident => $module:ident,)*) => {
        #[derive(Debug, clap::Subcommand)]
        pub(crate) enum Command {
            $($variant($module::Arguments),)*
        }

        impl Command {
            pub(crate) fn execute(self, shell: &mut Shell) -> Outcome {
                match self {
                    $(Self::$variant(arguments) => $module::execute(arguments, shell),)*
                }
            }
        }
    };
}

commands! {
    New => new,
    Verify => verify,
    Generate => generate,
    Build => build,
    Dev => dev,
    Run => run,
    Test => test,
    Modules => modules,
    Stack => stack,
    Explain => explain,
    Graph => graph,
    Annotations => annotations,
    Lsp => lsp,
    Completions => completions,
}
