//! Renders the registration of a bean's hooks, jobs, workers and runner.

use std::time::Duration;

use super::{
    code::{Code, call, string},
    settings::generated_constant,
    spelling::plain,
    writer::Writer,
};
use crate::model::{Access, Bean, Input, Job, Method, Model, Schedule, Trigger};

/// Registers the methods of the bean in the local variable `bean`.
pub(super) fn write(out: &mut Writer, model: &Model, bean: &Bean) {
    for (register, method) in [("on_start", &bean.on_start), ("on_stop", &bean.on_stop)] {
        if let Some(method) = method {
            write_registration(out, &format!("assembly.{register}("), method, "token", "()");
        }
    }
    for duty in &bean.duties {
        let Some(switch) = duty.switch() else {
            continue;
        };
        out.assign("let enabled", &generated_constant(model, &switch).into());
        let start = match &duty.trigger {
            Trigger::Job(job) => {
                write_job(out, &duty.name, job);
                "assembly.job(job, "
            }
            _ => {
                out.assign("let name", &string(&duty.name).into());
                "assembly.worker(name, enabled, "
            }
        };
        out.line("let owner = Arc::clone(&bean);");
        let head = format!(
            "{start}owner, |bean, {}| async move {{",
            token(&duty.method)
        );
        write_closure(out, &head, "});", &duty.method, &[]);
    }
    if let Some(method) = &bean.runner {
        write_registration(out, "assembly.runner(", method, "host", "ExitCode::SUCCESS");
    }
}

fn write_job(out: &mut Writer, name: &str, job: &Job) {
    let (constructor, when) = match &job.schedule {
        Schedule::FixedDelay(delay) => ("Job::fixed_delay", duration(*delay)),
        Schedule::Cron(expression) => ("Job::cron", string(expression).into()),
    };
    out.assign(
        "let job",
        &call(constructor, [string(name).into(), "enabled".into(), when]),
    );
    if let Some(delay) = job.initial_delay {
        out.assign("let job", &call("job.initial_delay", [duration(delay)]));
    }
    for (option, is_set) in [
        ("continue_on_error", job.continue_on_error),
        ("exclusive", job.exclusive),
    ] {
        if is_set {
            out.line(format!("let job = job.{option}();"));
        }
    }
}

fn duration(duration: Duration) -> Code {
    match (duration.as_secs(), duration.subsec_nanos()) {
        (seconds, 0) => call("Duration::from_secs", [seconds.to_string()]),
        (..=86_400, nanos) if nanos.is_multiple_of(1_000_000) => {
            call("Duration::from_millis", [duration.as_millis().to_string()])
        }
        (seconds, nanos) => call("Duration::new", [seconds.to_string(), nanos.to_string()]),
    }
}

/// The closure's parameter for the cancellation token.
pub(super) fn token(method: &Method) -> &'static str {
    if method.inputs.contains(&Input::Cancellation) {
        "token"
    } else {
        "_"
    }
}

/// Writes a closure that calls a method on `bean`, with these expressions as its payload.
pub(super) fn write_closure(
    out: &mut Writer,
    head: &str,
    end: &str,
    method: &Method,
    payload: &[String],
) {
    out.origin(&method.declaration, |out| {
        out.block(head, end, |out| {
            write_call(out, method, payload, "token", "()")
        })
    });
}

/// The local variable `outcome`, with its error as the run time takes it.
pub(super) fn with_cause(out: &mut Writer) -> String {
    format!("outcome.map_err(|error| {}!(error))", out.import("cause"))
}

fn write_registration(out: &mut Writer, start: &str, method: &Method, given: &str, success: &str) {
    let parameter = if method.inputs.is_empty() { "_" } else { given };
    let head = format!("{start}Arc::clone(&bean), |bean, {parameter}| async move {{");
    out.origin(&method.declaration, |out| {
        out.block(head, "});", |out| {
            write_call(out, method, &[], given, success)
        })
    });
}

fn write_call(out: &mut Writer, method: &Method, payload: &[String], given: &str, success: &str) {
    let receiver = if method.receiver == Access::Shared {
        "bean"
    } else {
        "&bean"
    };
    let inputs = method.inputs.iter().map(|input| match *input {
        Input::Cancellation if given == "token" => "token",
        Input::Cancellation => "host.cancellation()",
        Input::Arguments => "host.arguments().to_vec()",
        Input::Host => "host.clone()",
        Input::Payload(place) => &payload[place],
    });
    let invocation = call(
        plain(&method.call.path),
        std::iter::once(receiver).chain(inputs),
    )
    .awaited(method.call.is_async);
    match (method.call.fallible, method.returns_exit_code) {
        (true, returns_exit_code) => {
            out.assign("let outcome", &invocation);
            let outcome = with_cause(out);
            if returns_exit_code || success == "()" {
                return out.line(outcome);
            }
            out.line(outcome + "?;");
        }
        (false, true) => return out.expression(&call("Ok", [invocation]), ""),
        // The pattern stops compiling if an alias comes to mean a `Result`.
        (false, false) => out.assign("let ()", &invocation),
    }
    out.line(format!("Ok({success})"));
}
