//! Renders the beans that the compiler adds for topics, caches and background methods.

use super::{
    code::{self, call, string, tuple},
    methods::{token, write_closure},
    settings::generated_constant,
    spelling::plain,
    writer::Writer,
};
use crate::{
    identifiers::Names,
    model::{Bean, Facility, Method, Model, cache_keys},
};

/// Writes `let bean = …;`. `arguments` are the variables that hold the bean's dependencies.
pub(super) fn write(
    out: &mut Writer,
    model: &Model,
    bean: &Bean,
    facility: &Facility,
    arguments: &[String],
) {
    match facility {
        Facility::Publisher(listeners) => {
            let (observers, owners) = arguments.split_at(arguments.len() - listeners.len());
            let pattern = if arguments.is_empty() {
                "let topic"
            } else {
                "let mut topic"
            };
            out.assign(
                pattern,
                &call("assembly.topic", [string(&bean.declaration.symbol.label())]),
            );
            for observers in observers {
                out.expression(&call("topic.observers", [observers]), ";");
            }
            for (listener, owner) in listeners.iter().zip(owners) {
                out.assign(
                    "let (name, owner)",
                    &tuple([&string(&listener.name), owner]),
                );
                let head = "topic.listen(name, owner, |bean, event| async move {";
                write_closure(out, head, "});", &listener.method, &["&event".to_owned()]);
            }
            out.line("let bean = topic.publisher();");
        }
        Facility::Cache(name) => {
            let [capacity, ttl] = cache_keys(name).map(|key| generated_constant(model, &key));
            let store = arguments.first().map_or("None", String::as_str);
            out.assign(
                "let outcome",
                &call("assembly.cache", [&string(name), &capacity, &ttl, store]),
            );
            out.line("let bean = outcome?;");
        }
        Facility::Background { name, method } => {
            out.assign("let (name, owner)", &tuple([&string(name), &arguments[0]]));
            let payload = payload_names(method, &mut Names::reserving(&["bean", "token"]));
            let task = match &payload[..] {
                [only] => only.clone(),
                all => format!("({})", all.join(", ")),
            };
            let head = format!(
                "let task = |bean: Arc<{}>, {task}, {}| async move {{",
                plain(&bean.dependencies[0].ty.spelling),
                token(method)
            );
            write_closure(out, &head, "};", method, &payload);
            out.line("let bean = assembly.background(name, owner, task);");
        }
    }
}

fn payload_names(method: &Method, names: &mut Names) -> Vec<String> {
    method
        .payload
        .iter()
        .map(|(name, _)| names.claim(name))
        .collect()
}

fn tasks(model: &Model) -> impl Iterator<Item = (&Bean, &str, &Method)> {
    model.beans.iter().filter_map(|bean| match &bean.facility {
        Some(Facility::Background { name, method }) => Some((bean, name.as_str(), &**method)),
        _ => None,
    })
}

pub(super) fn has_tasks(model: &Model) -> bool {
    tasks(model).next().is_some()
}

/// The trait that gives `Application` a method for each background method.
pub(super) fn render_submit(model: &Model) -> Option<Writer> {
    let mut functions = Names::default();
    let signatures: Vec<_> = tasks(model)
        .map(|(bean, name, method)| {
            let names = payload_names(method, &mut Names::reserving(&["beans", "handle"]));
            let typed = names
                .iter()
                .zip(&method.payload)
                .map(|(name, (_, ty))| format!("{name}: {}", plain(&ty.spelling)));
            let parameters: Vec<String> =
                std::iter::once("&self".to_owned()).chain(typed).collect();
            (
                bean,
                format!("async fn {}", functions.claim(&format!("submit {name}"))),
                parameters,
                names,
            )
        })
        .collect();
    if signatures.is_empty() {
        return None;
    }
    const OUTPUT: &str = "Result<(), SubmitError>";
    let mut out = Writer::new(
        "submit.rs",
        "submit",
        "Submits background methods from outside the graph.",
    );
    out.line("/// A method for each background method. Each waits for a free place, and not for the task.");
    out.line("#[allow(async_fn_in_trait, clippy::too_many_arguments)]");
    out.block("pub trait Submit {", "}", |out| {
        for (bean, head, parameters, _) in &signatures {
            out.line(format!(
                "/// Submits `{}`.",
                bean.declaration.symbol.label()
            ));
            out.signature(
                head,
                &parameters.iter().map(String::as_str).collect::<Vec<_>>(),
                OUTPUT,
            );
        }
    });
    out.gap();
    out.block("impl Submit for super::Application {", "}", |out| {
        for (bean, head, parameters, names) in &signatures {
            out.gap();
            out.origin(&bean.declaration, |out| {
                out.function(
                    head,
                    &parameters.iter().map(String::as_str).collect::<Vec<_>>(),
                    Some(OUTPUT),
                    |out| {
                        out.line("let beans = self.components();");
                        // An override may have left the handle out, which `get` explains.
                        out.assign("let handle", &code::slot(bean.slot()).then(".get()"));
                        out.expression(
                            &code::chain("handle", call(".submit", [tuple(names)])).then(".await"),
                            "",
                        );
                    },
                );
            });
        }
    });
    Some(out)
}
