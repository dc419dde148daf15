//! The text of the wirings that are not ours: by hand, with shaku, and with nject.
//!
//! Each builds every bean once, keeps it, and gives an axum router. They share `main`.

use std::collections::BTreeSet;

use super::graph::{Bean, Form, Graph};
use super::source::{
    concatenate, module_declarations, module_name, public_name, type_name, variable,
};

const BEANS_IN_A_PART: usize = 32;

/// The dependencies of [`main`].
pub(super) const SERVER: &str = r#"axum = { version = "0.8", default-features = false, features = ["http1", "json", "tokio"] }
tokio = { version = "1", features = ["macros", "net", "rt-multi-thread", "signal"] }
"#;

const IMPORTS: &str = "use std::{io, sync::Arc};\n\nuse axum::{Router, routing};\n";

pub(super) fn main(graph: Graph) -> String {
    format!(
        r#"#![allow(dead_code)]

{}mod wiring;

#[tokio::main]
async fn main() -> std::io::Result<()> {{
    let beans = wiring::build()?;
    let router = wiring::router(&beans);
    let address = std::env::var("ADDRESS").unwrap_or_else(|_| "127.0.0.1:8080".to_owned());
    let listener = tokio::net::TcpListener::bind(address).await?;
    eprintln!("listening on http://{{}}", listener.local_addr()?);
    let shutdown = async {{
        let _ = tokio::signal::ctrl_c().await;
    }};
    axum::serve(listener, router).with_graceful_shutdown(shutdown).await
}}
"#,
        module_declarations(graph)
    )
}

/// A function for every 32 beans, which borrows the earlier parts that it needs and returns its own.
pub(super) fn by_hand(graph: Graph) -> String {
    let part_of = |bean: Bean| bean.0 / BEANS_IN_A_PART;
    let beans = Vec::from_iter(graph.beans());
    let (mut parts, mut fields, mut calls, mut names) =
        (String::new(), String::new(), String::new(), Vec::new());
    for (part, beans) in beans.chunks(BEANS_IN_A_PART).enumerate() {
        let needed = beans.iter().flat_map(|&bean| graph.dependencies(bean));
        let earlier: BTreeSet<_> = needed.map(part_of).filter(|&other| other != part).collect();
        let argument = |bean| match part_of(bean) {
            other if other == part => format!("{}.clone()", variable(bean)),
            other => format!("part_{other}.{}.clone()", variable(bean)),
        };
        let statements = concatenate(beans, |&bean| {
            let value = construction(graph, bean, argument, "?");
            format!(
                "    let {}: {} = Arc::new({value});\n",
                variable(bean),
                handle(bean)
            )
        });
        parts += &format!(
            "\nstruct Part{part} {{\n{}}}\n\nfn part_{part}({}) -> io::Result<Part{part}> {{\n{statements}    Ok(Part{part} {{ {} }})\n}}\n",
            concatenate(beans, |&bean| format!(
                "    {}: {},\n",
                variable(bean),
                handle(bean)
            )),
            separated(&earlier, |other| format!("part_{other}: &Part{other}")),
            separated(beans.iter().copied(), variable),
        );
        let borrowed = separated(&earlier, |other| format!("&part_{other}"));
        calls += &format!("    let part_{part} = part_{part}({borrowed})?;\n");
        fields += &format!("    part_{part}: Part{part},\n");
        names.push(format!("part_{part}"));
    }
    format!(
        "{IMPORTS}\npub struct Beans {{\n{fields}}}\n\npub fn build() -> io::Result<Beans> {{\n{calls}    Ok(Beans {{ {} }})\n}}\n{}{parts}",
        names.join(", "),
        router(graph, |bean| format!(
            "beans.part_{}.{}.clone()",
            part_of(bean),
            variable(bean)
        ))
    )
}

/// One module. shaku's derive gives only `dyn` interfaces, which would make every call virtual, so
/// `Component` is implemented by hand.
pub(super) fn shaku(graph: Graph) -> String {
    let components = concatenate(graph.beans(), |bean| {
        let argument = |_| "Beans::build_component(context)".to_owned();
        format!(
            "
impl Component<Beans> for {} {{
    type Interface = {};
    type Parameters = ();

    fn build({}: &mut ModuleBuildContext<Beans>, (): ()) -> Box<Self::Interface> {{
        Box::new({})
    }}
}}
",
            path(bean),
            interface(bean),
            if graph.dependencies(bean).is_empty() {
                "_"
            } else {
                "context"
            },
            construction(graph, bean, argument, ".unwrap()"),
        )
    });
    format!(
        "{IMPORTS}use shaku::{{Component, HasComponent, ModuleBuildContext}};

shaku::module! {{
    pub Beans {{
        components = [{}],
        providers = []
    }}
}}

pub fn build() -> io::Result<Beans> {{
    Ok(Beans::builder().build())
}}
{}{components}",
        separated(graph.beans(), path),
        router(graph, |_| "beans.resolve()".to_owned())
    )
}

/// One provider. nject builds a new value for each use, so a `OnceLock` holds each shared bean.
pub(super) fn nject(graph: Graph) -> String {
    let provides = concatenate(graph.beans(), |bean| {
        format!(
            "#[provide({}, self.{}.get_or_init(|| Arc::new({})).clone())]\n",
            handle(bean),
            variable(bean),
            construction(graph, bean, |_| "self.provide()".to_owned(), ".unwrap()"),
        )
    });
    format!(
        "{IMPORTS}
#[nject::provider]
{provides}#[derive(Default)]
pub struct Beans {{
{}}}

pub fn build() -> io::Result<Beans> {{
    let beans = Beans::default();
{}    Ok(beans)
}}
{}",
        concatenate(graph.beans(), |bean| format!(
            "    {}: std::sync::OnceLock<{}>,\n",
            variable(bean),
            handle(bean)
        )),
        concatenate(graph.beans(), |bean| format!(
            "    beans.provide::<{}>();\n",
            handle(bean)
        )),
        router(graph, |_| "beans.provide()".to_owned())
    )
}

/// Closures hold the controllers, since a `State` of each type would compile the router again.
fn router(graph: Graph, controller: impl Fn(Bean) -> String) -> String {
    let controllers = graph.beans().filter(|bean| bean.form() == Form::Controller);
    let routes = concatenate(controllers, |bean| {
        let routes = [("{amount}", "get", "find"), ("quotes", "post", "list")];
        concatenate(routes, |(path, method, handler)| {
            format!(
                "    let controller: {} = {};
    let handler = move |input| async move {{ controller.{handler}(input).await }};
    let router = router.route(\"/{}/{path}\", routing::{method}(handler));
",
                handle(bean),
                controller(bean),
                variable(bean)
            )
        })
    });
    format!(
        "\npub fn router(beans: &Beans) -> Router {{\n    let router = Router::new();\n{routes}    router\n}}\n"
    )
}

/// The call of a bean's constructor. `unwrap` follows one that can fail.
fn construction(
    graph: Graph,
    bean: Bean,
    argument: impl Fn(Bean) -> String,
    unwrap: &str,
) -> String {
    let arguments = separated(graph.dependencies(bean), argument);
    match bean.form() {
        Form::Function => format!(
            "crate::{}::{}({arguments}){unwrap}",
            module_name(bean.module()),
            variable(bean)
        ),
        _ => format!("{}::new({arguments})", path(bean)),
    }
}

fn path(bean: Bean) -> String {
    format!("crate::{}::{}", module_name(bean.module()), type_name(bean))
}

fn interface(bean: Bean) -> String {
    match bean.form() {
        Form::Implementation => format!(
            "dyn crate::{}::{}",
            module_name(bean.module()),
            public_name(bean)
        ),
        _ => path(bean),
    }
}

fn handle(bean: Bean) -> String {
    format!("Arc<{}>", interface(bean))
}

fn separated<T>(items: impl IntoIterator<Item = T>, text: impl FnMut(T) -> String) -> String {
    Vec::from_iter(items.into_iter().map(text)).join(", ")
}
