//! Diagrams and pages in Mermaid, Graphviz and Chromium, by the scripts in `xtask/src/services/pictures`.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use crate::pictures::application;

const MAIN: &str = "mod spicegen;
#[spicekit::application]
fn main() -> std::process::ExitCode { spicegen::main() }
";

/// Markup, directives and keywords of every format, wherever an application can write text.
const HOSTILE: &str = r#"/// "] --> x; click x "https://example.invalid" %%{init: {}}%% <b>**bold**</b> direction TB
pub mod end {
    spicekit::module! {}
    use spicekit::prelude::*;
    /// </script><img src=x onerror=alert(1)><!-- [link](javascript:alert(1)) {policy}
    #[bean]
    pub fn click() -> u8 { 1 }
    #[bean(name = "\"] --> <b>x</b> `a` \\N &amp; #35; %% $$x$$ fa:fa-car direction TB")]
    pub fn __proto__(_: &u8) -> u16 { 1 }
    #[config(prefix = "end")]
    pub struct Style {
        /// <iframe src=x>
        #[setting(default = "</script><script>alert(1)</script>")]
        pub constructor: String,
    }
    #[get("/a/{id}/x**b**/_c_/'d';e&amp;(f)/$$g$$")]
    pub async fn subgraph(_: Path<u32>, _: std::sync::Arc<u16>) {}
}
/// end
pub mod graph {
    spicekit::module! { allowed_dependencies = [crate::end] }
    #[spicekit::bean]
    pub fn node(_: &crate::end::Style) -> u32 { 1 }
}
"#;

/// A hundred Rust modules of ten beans. Each bean needs the first, and one of half its number.
fn thousand_beans() -> String {
    let bean = |number: usize| {
        let half = number / 2;
        let fields = match number {
            0 => String::new(),
            _ => format!(
                "first: Arc<crate::m0::B0>, half: Arc<crate::m{}::B{half}>",
                half / 10
            ),
        };
        format!("#[spicekit::component] pub struct B{number} {{ {fields} }}\n")
    };
    let module = |number: usize| {
        let beans: String = (number * 10..number * 10 + 10).map(bean).collect();
        format!("pub mod m{number} {{ use std::sync::Arc;\n{beans}}}\n")
    };
    (0..100).map(module).collect()
}

#[test]
#[ignore = "needs Node.js, Chromium and Graphviz; run `cargo xtask services pictures`"]
fn diagrams_are_drawn_and_the_page_can_be_used() {
    let folder = PathBuf::from(std::env::var_os("SPICEKIT_TEST_PICTURES_FOLDER").unwrap());
    let outputs = folder.join("outputs");
    fs::create_dir_all(&outputs).unwrap();
    let hostile = application("hostile", &format!("{MAIN}{HOSTILE}"));
    let thousand = application("thousand", &format!("{MAIN}{}", thousand_beans()));
    let commerce = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/commerce");
    let in_commerce = |arguments: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_spice"));
        command.args(arguments.split(' ')).current_dir(commerce);
        command
    };
    for (ending, arguments) in [
        ("mmd", "graph"),
        ("dot", "graph --format dot"),
        ("json", "graph --format json"),
        ("modules.mmd", "modules --format mermaid"),
        ("modules.json", "modules --format json"),
    ] {
        let file = |name| File::create(outputs.join(format!("{name}.{ending}"))).unwrap();
        succeed(in_commerce(arguments).stdout(file("commerce")));
        succeed(hostile.spice(arguments).stdout(file("hostile")));
    }
    let page = "graph --html";
    succeed(in_commerce(page).arg(outputs.join("commerce.html")));
    succeed(hostile.spice(page).arg(outputs.join("hostile.html")));
    succeed(thousand.spice(page).arg(outputs.join("thousand.html")));
    succeed(
        Command::new("node")
            .arg("viewers.test.js")
            .current_dir(folder),
    );
}

fn succeed(command: &mut Command) {
    assert!(command.status().unwrap().success(), "{command:?}");
}
