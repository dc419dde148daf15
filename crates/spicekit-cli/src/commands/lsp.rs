//! `spice lsp`.

use std::io;

use anyhow::Context;
use spicekit_compiler::Service;
use spicekit_lsp::{Ending, Server};
use spicekit_toolhost::Host;

use crate::arguments::SelectionArguments;
use crate::failure::{Failure, Outcome};
use crate::shell::Shell;
use crate::signals::Postponement;

/// Serve an editor over standard input and output, beside rust-analyzer
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    selection: SelectionArguments,
}

pub(super) fn execute(arguments: Arguments, _shell: &mut Shell) -> Outcome {
    let new_service = || Service::with_tools(Host::new().may_fetch(false));
    let server = Server::new(arguments.selection.to_selection()?, new_service);
    let stop = server.stopper();
    // Tools have process groups of their own, so the server has to end them before it gives way.
    let postponement = Postponement::begin().context("could not watch for signals")?;
    let ending = postponement.during(move |_| stop(), || server.run(io::stdin(), io::stdout()));
    match ending.context("could not serve the editor")? {
        Ending::Orderly => Ok(()),
        Ending::Abrupt => Err(Failure::new("the editor left without sending `shutdown`")),
    }
}
