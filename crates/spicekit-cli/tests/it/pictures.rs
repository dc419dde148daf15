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
    application("shop", APPLICATION)
}

/// A package that is only this `main.rs`.
pub(crate) fn application(name: &str, source: &str) -> Project {
    let project = Project::new(name);
    std::fs::remove_file(project.directory.join("src/lib.rs")).unwrap();
    project.write("src/main.rs", source);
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
    expect![[r#"
        $ spice graph
        > flowchart LR
        >   subgraph g0["shop::orders"]
        >     n0(["POST #47;orders#47;#123;id#125;"])
        >     n2("checkout")
        >     n5("receipts")
        >     n6{{"Placed"}}
        >   end
        >   subgraph g1["shop::payments"]
        >     n1("card")
        >     n3("invoice")
        >     n4("keys")
        >   end
        >   n1 --> n4
        >   n2 --> n1
        >   n2 -.-> n6
        >   n6 -.-> n5
        >   n0 --> n2
        [0]
        $ spice graph --format dot --focus shop::payments
        > digraph "shop" {
        >   graph [rankdir=LR, fontname=Helvetica, style=rounded, color=gray]
        >   node [shape=box, fontname=Helvetica]
        >   subgraph cluster_0 {
        >     label="shop::orders"
        >     n1 [label="checkout", style=rounded]
        >   }
        >   subgraph cluster_1 {
        >     label="shop::payments"
        >     n0 [label="card", style=rounded]
        >     n2 [label="invoice", style=rounded]
        >     n3 [label="keys", style=rounded]
        >   }
        >   n0 -> n3
        >   n1 -> n0
        > }
        [0]
        $ spice graph --focus receipts
        > flowchart LR
        >   subgraph g0["shop::orders"]
        >     n0("receipts")
        >     n1{{"Placed"}}
        >   end
        >   n1 -.-> n0
        [0]
    "#]]
    .assert_eq(&project().session(&lines));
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
    expect![[r#"
        $ spice graph --focus orders
        error: there is no module or bean named `orders`
        help: did you mean `shop::orders`?
        [1]
        $ spice graph --focus chekout
        error: there is no module or bean named `chekout`
        help: did you mean `checkout`?
        [1]
        $ spice graph --format json --focus checkout
        error: `--focus` is for diagrams; the JSON is always whole
        [2]
        $ spice graph
        error: there are several applications: shop/other, shop
        help: choose one with `--package` or `--bin`
        [2]
        $ spice graph --bin other
        > flowchart LR
        [0]
    "#]]
    .assert_eq(&text);
}

#[test]
fn the_json_says_why_a_bean_was_chosen() {
    let picture: Value = serde_json::from_str(&printed(&project(), "graph --format json")).unwrap();
    let nodes = picture["nodes"].as_array().unwrap();
    let node = |id: &str| nodes.iter().find(|node| node["id"] == id).unwrap();
    expect![[r#"
        {
          "gets": [
            "bean:card"
          ],
          "name": "processor",
          "reason": "it is primary",
          "rejected": [
            {
              "id": "bean:invoice",
              "reason": "`card` is primary"
            }
          ],
          "source": "src/main.rs:27:20",
          "type": "dyn shop::payments::Processor"
        }"#]]
    .assert_eq(&format!("{:#}", node("bean:checkout")["needs"][0]));
    let installations = nodes.iter().filter(|node| node["kind"] == "installation");
    expect![[r#"
        [
          {
            "doc": "",
            "facts": [
              {
                "label": "Version",
                "text": "0.1.0"
              },
              {
                "label": "Stack",
                "text": "`Shop` (main)"
              },
              {
                "label": "Left out",
                "text": "`retries` as `u8` is not built, because nothing needs it"
              }
            ],
            "group": null,
            "id": "installation:shop_stack/shop::parts::retries",
            "kind": "installation",
            "name": "shop::parts::retries",
            "needs": [],
            "source": "src/main.rs:43:35",
            "type": null
          }
        ]"#]]
    .assert_eq(&format!("{:#}", json!(Vec::from_iter(installations))));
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
    assert_eq!(printed(&project, "graph --html"), "");
    let page = project.read("page.html");
    assert!(page == project.read("spice-graph.html"));
    for private in ["hunter2", "swordfish", "é spice "] {
        assert!(!page.contains(private), "{private}");
    }
    let (_, data) = page.split_once(r#"type="application/json">"#).unwrap();
    let (data, _) = data.split_once('<').unwrap();
    let whole = printed(&project, "graph --format json");
    let parse = |text| serde_json::from_str::<Value>(text).unwrap();
    assert_eq!(parse(data), parse(&whole));
}
