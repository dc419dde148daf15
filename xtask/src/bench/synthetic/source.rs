//! The text of a synthetic application.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::graph::{Bean, Form, Graph};

const LINES_IN_A_MODULE: usize = 1_000;
const METHODS_IN_A_BEAN: usize = 4;
const NOUNS: [&str; 10] = [
    "Catalog", "Ledger", "Pricing", "Audit", "Orders", "Billing", "Shipping", "Gateway", "Client",
    "Portal",
];

pub(super) fn manifest(spicekit: &Path) -> Result<String> {
    // A JSON string is a TOML string too.
    let path = serde_json::to_string(spicekit)?;
    Ok(format!(
        r#"[package]
name = "synthetic"
version = "0.1.0"
edition = "2024"
publish = false

[dependencies]
spicekit = {{ path = {path}, features = ["web"] }}

[workspace]
"#
    ))
}

pub(super) fn module_declarations(graph: Graph) -> String {
    concatenate(graph.modules(), |module| {
        format!("mod {};\n", module_name(module))
    })
}

pub(super) fn main(graph: Graph) -> String {
    let modules = module_declarations(graph);
    format!(
        "#![allow(dead_code)]

{modules}mod spicegen;

#[spicekit::application]
fn main() -> std::process::ExitCode {{
    spicegen::main()
}}
"
    )
}

pub(super) fn module_name(module: usize) -> String {
    format!("area_{module:03}")
}

/// One module. With `added_parameter`, the constructor of its first service takes one more bean.
pub(super) fn module(graph: Graph, module: usize, added_parameter: Option<&str>) -> String {
    let beans = beans(graph, module, Style::Annotated, added_parameter);
    let rates = rate_count(&beans);
    beans + &rate_table(rates)
}

/// The same types and bodies as [`module`], with nothing of Spicekit's.
pub(super) fn plain_module(graph: Graph, module: usize) -> String {
    let rates = rate_count(&beans(graph, module, Style::Annotated, None));
    beans(graph, module, Style::Plain, None) + &rate_table(rates)
}

/// A module's text with `number` in a body that every wiring has to compile: a trait's method.
pub(super) fn with_body_edit(text: &str, number: u128) -> String {
    text.replacen(
        "::quote(self, amount)",
        &format!("::quote(self, amount + {})", number % 1_000_000_000),
        1,
    )
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Annotated,
    Plain,
}

fn rate_count(beans: &str) -> usize {
    LINES_IN_A_MODULE - beans.lines().count() - rate_table(0).lines().count()
}

fn beans(graph: Graph, module: usize, style: Style, mut added_parameter: Option<&str>) -> String {
    let used: BTreeSet<_> = graph
        .beans_in(module)
        .flat_map(|bean| graph.dependencies(bean))
        .collect();
    let mut text = "use std::sync::Arc;\n\n".to_owned();
    if style == Style::Annotated {
        text += "use spicekit::prelude::*;\n\n";
    }
    text += &concatenate(
        used.into_iter().filter(|bean| bean.module() != module),
        |bean| {
            format!(
                "use crate::{}::{};\n",
                module_name(bean.module()),
                public_name(bean)
            )
        },
    );
    for bean in graph.beans_in(module) {
        let dependencies = graph.dependencies(bean);
        let added = added_parameter.take_if(|_| bean.form() == Form::Service);
        text += &declaration(bean, &dependencies, style, added);
        text += &behaviour(bean, &dependencies);
    }
    text
}

fn declaration(
    bean: Bean,
    dependencies: &[Bean],
    style: Style,
    added_parameter: Option<&str>,
) -> String {
    let name = type_name(bean);
    let annotate = |annotation: &str| match style {
        Style::Annotated => format!("#[{annotation}]\n"),
        Style::Plain => String::new(),
    };
    let typed = |bean: Bean| format!("{}: {}", variable(bean), handle(bean));
    let fields = concatenate(dependencies, |&bean| format!("    {},\n", typed(bean)));
    let definition = |annotation: &str| {
        format!("\n/// Does the work of {name}.\n{annotation}pub struct {name} {{\n{fields}}}\n")
    };
    let mut parameters: Vec<_> = dependencies.iter().copied().map(typed).collect();
    parameters.extend(added_parameter.map(|name| {
        format!(
            "{name}: Arc<crate::{}::{}>",
            module_name(0),
            type_name(Bean(0))
        )
    }));
    let parameters = parameters.join(", ");
    let values = dependencies
        .iter()
        .copied()
        .map(variable)
        .collect::<Vec<_>>()
        .join(", ");
    let constructor = |options: &str| {
        format!(
            "
{}impl {name} {{
    pub fn new({parameters}) -> Self {{
        Self {{ {values} }}
    }}
}}
",
            annotate(&format!("service{options}"))
        )
    };
    // The annotation of a struct emits the constructor that is otherwise written by hand.
    let injected = |annotation: &str| match style {
        Style::Annotated => definition(&annotate(annotation)),
        Style::Plain => definition("") + &constructor(""),
    };
    let (function, interface) = (variable(bean), public_name(bean));
    match bean.form() {
        Form::Component => injected("component"),
        Form::Service => definition("") + &constructor(""),
        Form::Implementation => format!(
            "
pub trait {interface}: Send + Sync {{
    fn quote(&self, amount: u64) -> u64;
}}
{}{}
impl {interface} for {name} {{
    fn quote(&self, amount: u64) -> u64 {{
        {name}::quote(self, amount)
    }}
}}
",
            definition(""),
            constructor(&format!("(implements({interface}))")),
        ),
        Form::Function => format!(
            "{}
{}pub fn {function}({parameters}) -> Result<{name}, std::io::Error> {{
    Ok({name} {{ {values} }})
}}
",
            definition(""),
            annotate("bean")
        ),
        Form::Controller => {
            injected(&format!("controller(prefix = \"/{function}\")")) + &routes(&name, style)
        }
    }
}

fn routes(controller: &str, style: Style) -> String {
    let (web, get, post) = match style {
        Style::Annotated => (
            "spicekit::web",
            "    #[get(\"/{amount}\")]\n",
            "    #[post(\"/quotes\")]\n",
        ),
        Style::Plain => ("axum::extract", "", ""),
    };
    format!(
        "
impl {controller} {{
    /// Adds up the prices of all smaller amounts.
{get}    pub async fn find(&self, amount: {web}::Path<u64>) -> {web}::Json<u64> {{
        {web}::Json((0..amount.0).map(|amount| self.quote(amount)).sum())
    }}

    /// Quotes a price for each amount.
{post}    pub async fn list(&self, amounts: {web}::Json<Vec<u64>>) -> {web}::Json<Vec<u64>> {{
        {web}::Json(amounts.0.iter().map(|amount| self.quote(*amount)).collect())
    }}
}}
"
    )
}

/// What a bean's `quote` has to return, worked out without the application.
pub(super) fn quote(graph: Graph, bean: Bean, amount: u64) -> u64 {
    match graph.dependencies(bean).get((amount % 5) as usize) {
        Some(&dependency) => quote(graph, dependency, amount / 3),
        None if amount % 5 == 4 => amount / 2,
        None => amount,
    }
}

/// Ordinary methods, with the strings, comments and braces that a scan of bodies has to get past.
fn behaviour(bean: Bean, dependencies: &[Bean]) -> String {
    let arms = concatenate(dependencies.iter().enumerate(), |(index, &bean)| {
        format!(
            "            {index} => self.{}.quote(amount / 3),\n",
            variable(bean)
        )
    });
    let methods = concatenate(0..METHODS_IN_A_BEAN, |index| {
        format!(
            r#"
    /// Sums the entries of a report, passing over those that are not numbers.
    pub fn summarize_{index}(&self, report: &str) -> Option<String> {{
        let mut total = {seed}_u64;
        for (line, entry) in report.split('\n').enumerate() {{
            // A brace opens a remark, as in "{{ checked }}".
            let number = entry.split('{{').next()?.trim();
            match number.parse::<u64>() {{
                Ok(amount) if line % 2 == 0 => total += self.quote(amount),
                Ok(amount) => total = total.saturating_sub(amount),
                Err(_) => continue,
            }}
        }}
        (total > 0).then(|| format!("total: {{total}}"))
    }}
"#,
            seed = bean.0 + index
        )
    });
    format!(
        "
impl {} {{
    pub fn quote(&self, amount: u64) -> u64 {{
        match amount % 5 {{
{arms}            4 => amount / 2,
            _ => amount,
        }}
    }}
{methods}}}
",
        type_name(bean)
    )
}

/// A function with a line for each rate, which brings a module to its length.
fn rate_table(rates: usize) -> String {
    let arms = concatenate(0..rates, |region| {
        format!(
            "        {region} => amount * {} / 100,\n",
            100 + region % 27
        )
    });
    format!(
        "\npub fn with_tax(region: u32, amount: u64) -> u64 {{\n    match region {{\n{arms}        _ => amount,\n    }}\n}}\n"
    )
}

pub(super) fn type_name(bean: Bean) -> String {
    format!("{}{}", NOUNS[bean.0 % NOUNS.len()], bean.0)
}

/// The type or trait that other beans know this one by.
pub(super) fn public_name(bean: Bean) -> String {
    match bean.form() {
        Form::Implementation => format!("Processor{}", bean.0),
        _ => type_name(bean),
    }
}

fn handle(bean: Bean) -> String {
    let keyword = if bean.form() == Form::Implementation {
        "dyn "
    } else {
        ""
    };
    format!("Arc<{keyword}{}>", public_name(bean))
}

pub(super) fn variable(bean: Bean) -> String {
    type_name(bean).to_lowercase()
}

pub(super) fn concatenate<T>(
    items: impl IntoIterator<Item = T>,
    text: impl FnMut(T) -> String,
) -> String {
    items.into_iter().map(text).collect()
}
