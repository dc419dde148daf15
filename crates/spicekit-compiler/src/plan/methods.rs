//! Renders the registration of a bean's hooks and runner.

use super::{code::call, spelling::plain, writer::Writer};
use crate::model::{Access, Bean, Input, Method};

/// Registers the methods of the bean in the local variable `bean`.
pub(super) fn write(out: &mut Writer, bean: &Bean) {
    for (register, method) in [("on_start", &bean.on_start), ("on_stop", &bean.on_stop)] {
        if let Some(method) = method {
            write_one(out, register, method, "token", "()");
        }
    }
    if let Some(method) = &bean.runner {
        write_one(out, "runner", method, "host", "ExitCode::SUCCESS");
    }
}

/// The local variable `outcome`, with its error as the run time takes it.
pub(super) fn with_cause(out: &mut Writer) -> String {
    format!("outcome.map_err(|error| {}!(error))", out.import("cause"))
}

fn write_one(out: &mut Writer, register: &str, method: &Method, given: &str, success: &str) {
    let receiver = if method.receiver == Access::Shared {
        "bean"
    } else {
        "&bean"
    };
    let inputs = method.inputs.iter().map(|input| match input {
        Input::Cancellation if given == "token" => "token",
        Input::Cancellation => "host.cancellation()",
        Input::Arguments => "host.arguments().to_vec()",
        Input::Host => "host.clone()",
    });
    let invocation = call(
        plain(&method.call.path),
        std::iter::once(receiver).chain(inputs),
    )
    .awaited(method.call.is_async);
    let given = if method.inputs.is_empty() { "_" } else { given };
    out.origin(&method.declaration, |out| {
        out.block(
            format!("assembly.{register}(Arc::clone(&bean), |bean, {given}| async move {{"),
            "});",
            |out| {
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
            },
        );
    });
}
