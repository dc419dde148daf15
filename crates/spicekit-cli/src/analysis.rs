//! Calling the compiler, and showing what it found.

use anyhow::Context;
use spicekit_compiler::{Analysis, CargoError, Request, Selection, Service};
use spicekit_toolhost::Host;

use crate::arguments::NetworkArguments;
use crate::cargo;
use crate::failure::{Failure, Outcome};
use crate::shell::{Shell, count};
use crate::signals::Postponement;

/// Parsing recurses as deep as the source nests. Only the pages that are used take memory.
pub(crate) const STACK_SIZE: usize = 256 << 20;

/// Analyses the selected packages without the network.
pub(crate) fn analyze(shell: &mut Shell, selection: &Selection) -> Outcome<Analysis> {
    answer(
        shell,
        Request {
            selection: selection.clone(),
            ..Request::default()
        },
    )
}

/// Answers any request without the network.
pub(crate) fn answer(shell: &mut Shell, request: Request) -> Outcome<Analysis> {
    Ok(on_large_stack(shell, request, false)??)
}

/// Plans the generated files, after Cargo has fetched what is missing. Errors in the source fail it.
pub(crate) fn plan(
    shell: &mut Shell,
    selection: &Selection,
    network: NetworkArguments,
) -> Outcome<Analysis> {
    let request = Request {
        selection: selection.clone(),
        plan: true,
        ..Request::default()
    };
    let may_fetch = !network.is_offline();
    let analysis = match on_large_stack(shell, request.clone(), may_fetch)? {
        Err(CargoError::NotDownloaded { .. }) if may_fetch => {
            cargo::fetch(shell, selection, network)?;
            answer(shell, request)?
        }
        outcome => outcome?,
    };
    report(shell, &analysis)?;
    Ok(analysis)
}

fn on_large_stack(
    shell: &mut Shell,
    request: Request,
    may_fetch: bool,
) -> anyhow::Result<Result<Analysis, CargoError>> {
    let (sender, builds) = std::sync::mpsc::channel();
    let host = Host::new().may_fetch(may_fetch).on_build(move |build| {
        // The receiver outlives the analysis.
        let _ = sender.send(format!("tool {} v{}", build.tool.name, build.tool.version));
    });
    // A tool and its build have process groups of their own, which the terminal's Ctrl-C misses.
    let postponement = Postponement::begin().context("could not watch for signals")?;
    let cancellation = request.cancellation.clone();
    let thread = std::thread::Builder::new()
        .name("analysis".to_owned())
        .stack_size(STACK_SIZE)
        .spawn(move || {
            let mut service = Service::with_tools(host);
            service.leave_memory_to_exit();
            service.analyze(&request)
        })
        .context("could not start the analysis")?;
    let wait = || {
        // This ends when the service is dropped, and its tools with it.
        for tool in builds {
            shell.status("Building", tool);
        }
        thread.join()
    };
    let outcome = postponement.during(|_| cancellation.cancel(), wait);
    Ok(outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
}

/// Prints the diagnostics, and fails if any is an error.
pub(crate) fn report(shell: &mut Shell, analysis: &Analysis) -> Outcome {
    for diagnostic in &analysis.diagnostics {
        shell.diagnostic(diagnostic, &analysis.texts);
    }
    match analysis.diagnostics.iter().find(|found| found.is_error()) {
        None => Ok(()),
        Some(first) => Err(
            Failure::new(format!("found {}", findings(analysis))).with_help(format!(
                "for more about an error, run `spice explain {}`",
                first.code
            )),
        ),
    }
}

/// How many errors and warnings there are, in words. It is empty if there are none.
pub(crate) fn findings(analysis: &Analysis) -> String {
    let errors = analysis
        .diagnostics
        .iter()
        .filter(|found| found.is_error())
        .count();
    let kinds = [
        (errors, "error"),
        (analysis.diagnostics.len() - errors, "warning"),
    ];
    let present = kinds.into_iter().filter(|(number, _)| *number > 0);
    let words: Vec<String> = present.map(|(number, noun)| count(number, noun)).collect();
    words.join(" and ")
}

/// The binary's name, with its package's if that is another.
pub(crate) fn application_name(application: &spicekit_compiler::Application) -> String {
    match application.binary == application.package {
        true => application.binary.clone(),
        false => format!("{}/{}", application.package, application.binary),
    }
}
