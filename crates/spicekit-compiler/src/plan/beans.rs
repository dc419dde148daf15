//! Renders the function that fills the slots of one bean.

use super::{
    arguments::{Handle, Locals},
    code::{self, Code, call, chain, list, string, tuple},
    facilities, methods,
    phases::{INLINE, OUTCOME, PARAMETERS, step_effects},
    spelling::plain,
    stacks,
    writer::Writer,
};
use crate::model::{Bean, Constructor, Model, Scope};

pub(super) fn write(out: &mut Writer, model: &Model, bean: &Bean, constructor: &Constructor) {
    let (slot, symbol) = (bean.slot(), &bean.declaration.symbol);
    let (is_async, fallible) = step_effects(bean);
    out.line(match bean.options.scope {
        _ if bean.facility.is_some() => format!("/// Builds the handle of `{}`.", symbol.label()),
        Scope::Singleton if bean.deferred => format!(
            "/// Prepares `{}`, which is built on first use.",
            symbol.label()
        ),
        Scope::Singleton => format!("/// Builds `{}`.", symbol.label()),
        Scope::Prototype => format!(
            "/// Prepares `{}`, which is built for each acquisition.",
            symbol.label()
        ),
        scope => format!(
            "/// Prepares `{}`, which is built once a {}.",
            symbol.label(),
            scope.word()
        ),
    });
    out.line(INLINE);
    let head = format!(
        "pub(crate) {}fn {slot}",
        if is_async { "async " } else { "" }
    );
    out.function(&head, &PARAMETERS, fallible.then_some(OUTCOME), |out| {
        let names = [
            string(&bean.name),
            string(model.modules.label(&symbol.module)),
        ];
        out.assign("let (name, module)", &list("(", names, ")"));
        out.assign("let symbol", &string(&symbol.id()).into());
        let identity = [&format!("&beans.{slot}.demand"), "name", "symbol", "module"];
        out.branch(
            "if",
            &call("assembly.begin", identity),
            |out| match Handle::of(bean) {
                Handle::Arc => write_now(out, model, bean, constructor),
                Handle::Lazy | Handle::Provider => write_later(out, model, bean, constructor),
            },
        );
        write_views(out, bean);
        if fallible {
            out.line("Ok(())");
        }
    });
}

fn write_now(out: &mut Writer, model: &Model, bean: &Bean, constructor: &Constructor) {
    let mut built = write_construction(out, &mut Locals::new(model), bean, constructor, "assembly");
    if bean.on_start.is_some()
        || bean.runner.is_some()
        || bean.duties.iter().any(|duty| duty.switch().is_some())
    {
        if !constructor.returns_arc {
            out.assign("let bean", &std::mem::replace(&mut built, "bean".into()));
        }
        methods::write(out, model, bean);
    }
    write_provide(out, bean.slot(), built);
}

fn write_later(out: &mut Writer, model: &Model, bean: &Bean, constructor: &Constructor) {
    let mut locals = Locals::new(model);
    let (captured, handles): (Vec<String>, Vec<Code>) = locals
        .capture(bean.dependencies.iter(), "owner")
        .into_iter()
        .unzip();
    let uses_owner = constructor.returns_cleanup
        || bean
            .dependencies
            .iter()
            .any(|dependency| locals.needs_scope(dependency));
    let owner = if uses_owner { "owner" } else { "_" };
    let inputs = if captured.is_empty() { "()" } else { "inputs" };
    if !captured.is_empty() {
        out.assign("let inputs", &tuple(handles));
    }
    let start = match bean.options.scope {
        Scope::Singleton => "assembly.lazy(".to_owned(),
        scope => format!("assembly.scoped(Lifetime::{scope:?}, "),
    };
    out.block(
        format!("let handle = {start}{inputs}, |{inputs}, {owner}| async move {{"),
        "});",
        |out| {
            if !captured.is_empty() {
                out.destructure(&captured, "inputs");
            }
            let built = write_construction(out, &mut locals, bean, constructor, "owner");
            out.expression(&call("Ok", [built]), "");
        },
    );
    write_provide(out, bean.slot(), "handle".into());
}

/// Writes the call of the constructor, and returns the expression of the bean in its `Arc`.
fn write_construction(
    out: &mut Writer,
    locals: &mut Locals<'_>,
    bean: &Bean,
    constructor: &Constructor,
    owner: &str,
) -> Code {
    let arguments: Vec<String> = bean
        .dependencies
        .iter()
        .map(|dependency| locals.bind(out, dependency))
        .collect();
    if let Some(facility) = &bean.facility {
        facilities::write(out, locals.model, bean, facility, &arguments);
        return "Arc::new(bean)".into();
    }
    let function = plain(&constructor.call.path);
    let mut value = match locals.model.stack_handle(bean) {
        Some(handle) => stacks::construction(out, handle, bean, &function, &arguments),
        None => call(function, arguments).awaited(constructor.call.is_async),
    };
    if constructor.call.fallible {
        out.assign("let outcome", &value);
        value = format!("{}?", methods::with_cause(out)).into();
    }
    out.assign(
        if constructor.returns_cleanup {
            "let (bean, cleanup)"
        } else {
            "let bean"
        },
        &value,
    );
    if constructor.returns_cleanup {
        out.line(format!("{owner}.on_cleanup(cleanup);"));
    }
    if constructor.returns_arc {
        "bean".into()
    } else {
        "Arc::new(bean)".into()
    }
}

/// The coercion to each trait is also the proof that the bean implements it.
fn write_views(out: &mut Writer, bean: &Bean) {
    let views = &bean.exposures[1..];
    if views.is_empty() {
        return;
    }
    out.branch(
        "if let Some(bean) =",
        &code::slot(bean.slot()).then(".try_get()"),
        |out| {
            for (index, view) in views.iter().enumerate() {
                let own = if index + 1 == views.len() {
                    "bean".into()
                } else {
                    chain("bean", ".clone()")
                };
                if Handle::of(bean) == Handle::Arc {
                    write_provide(out, &view.slot, own);
                } else {
                    let convert = format!(".map(|bean| bean as Arc<{}>)", plain(&view.ty.spelling));
                    out.assign("let view", &own.then(convert));
                    write_provide(out, &view.slot, "view".into());
                }
            }
        },
    );
}

fn write_provide(out: &mut Writer, slot: &str, value: Code) {
    out.expression(&code::slot(slot).then(call(".provide", [value])), ";");
}
