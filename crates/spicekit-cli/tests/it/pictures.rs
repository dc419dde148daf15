//! `spice graph`. `cargo xtask services pictures` has the real readers of its formats.

use expect_test::expect;
use serde_json::{Value, json};

use crate::project::Project;

const APPLICATION: &str = r#"mod spicegen;
mod payments {
    use spicekit::prelude::*;
    #[config(prefix = "payments")]
    pub struct Keys {
        #[setting(default = "hunter2")]
        pub key: Secret<String>,
        #[setting(default = "3")]
        pub tries: u8,
    }
    pub trait Processor: Send + Sync {}
    /// </script><!-- Takes "cards".
    #[service(implements(Processor), primary)]
    pub struct Card { keys: std::sync::Arc<Keys> }
    impl Processor for Card {}
    #[service(implements(Processor))]
    pub struct Invoice;
    impl Processor for Invoice {}
}
mod orders {
    use std::sync::Arc;
    use spicekit::prelude::*;
    #[topic]
    pub struct Placed;
    #[service]
    pub struct Checkout {
        processor: Arc<dyn crate::payments::Processor>,
        placed: Arc<spicekit::Publisher<Placed>>,
    }
    #[component]
    pub struct Receipts;
    impl Receipts {
        #[listener]
        pub fn send(&self, _: &Placed) {}
    }
    #[post("/orders/{id}")]
    pub async fn place(_: Path<u32>, checkout: Arc<Checkout>) {}
}
mod parts {
    #[spicekit::bean]
    pub fn retries() -> u8 { 3 }
}
spicekit::stack! { Shop { install parts::retries; } }
#[spicekit::application(stack = Shop)]
fn main() -> std::process::ExitCode { spicegen::main() }
"#;

fn project() -> Project {
    let project = Project::new("shop");
    std::fs::remove_file(project.directory.join("src/lib.rs")).unwrap();
    project.write("src/main.rs", APPLICATION);
    project
}

fn printed(project: &Project, arguments: &str) -> String {
    let output = project.spice(arguments).output().unwrap();
    assert!(output.status.success(), "{}", project.transcript(&output));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn diagrams_show_all_or_one_neighbourhood() {
    let lines = [
        "graph",
        "graph --format dot --focus shop::payments",
        "graph --focus receipts",
    ];
    expect![[""]].assert_eq(&project().session(&lines));
}

#[test]
fn what_cannot_be_drawn_is_refused() {
    let project = project();
    let mut text = project.session(&[
        "graph --focus orders",
        "graph --focus chekout",
        "graph --format json --focus checkout",
    ]);
    project.write(
        "src/bin/other/main.rs",
        "mod spicegen;\n#[spicekit::application]\nfn main() -> std::process::ExitCode { spicegen::main() }\n",
    );
    text += &project.session(&["graph", "graph --bin other"]);
    expect![[""]].assert_eq(&text);
}

#[test]
fn the_json_says_why_a_bean_was_chosen() {
    let picture: Value = serde_json::from_str(&printed(&project(), "graph --format json")).unwrap();
    let nodes = picture["nodes"].as_array().unwrap();
    let node = |id: &str| nodes.iter().find(|node| node["id"] == id).unwrap();
    expect![[""]].assert_eq(&format!("{:#}", node("bean:checkout")["needs"][0]));
    let installations = nodes.iter().filter(|node| node["kind"] == "installation");
    expect![[""]].assert_eq(&format!("{:#}", json!(Vec::from_iter(installations))));
    for edge in picture["edges"].as_array().unwrap() {
        for end in ["from", "to"] {
            assert!(nodes.iter().any(|node| node["id"] == edge[end]), "{edge}");
        }
    }
    let default = |id: &str| &node(id)["facts"][1]["text"];
    assert_eq!(default("setting:payments.key"), "not shown");
    assert_eq!(default("setting:payments.tries"), "\"3\"");
}

#[test]
fn the_page_holds_the_json_and_nothing_private() {
    let project = project();
    project.write("application.toml", "[payments]\nkey = \"swordfish\"\n");
    assert_eq!(printed(&project, "graph --html page.html"), "");
    let page = project.read("page.html");
    assert!(page == printed(&project, "graph --html"));
    for private in ["hunter2", "swordfish", "é spice "] {
        assert!(!page.contains(private), "{private}");
    }
    let (_, data) = page.split_once(r#"type="application/json">"#).unwrap();
    let (data, _) = data.split_once('<').unwrap();
    let whole = printed(&project, "graph --format json");
    let parse = |text| serde_json::from_str::<Value>(text).unwrap();
    assert_eq!(parse(data), parse(&whole));
}
