//! Definitions, implementations and references.

use spicekit_compiler::{
    Request,
    editor::{
        Answer, Query,
        QueryKind::{Definition, Implementation, References},
    },
};

use super::{Editor, SHOP};
use crate::{harness::project::Project, ui};

const CONSUMER: &str = "#[spicekit::bean]
pub fn report(#[qualifier(\"slow\")] mai§ler: &dyn crate::mail::Mailer) -> String { todo!() }
";

#[test]
fn an_annotation_leads_to_its_descriptor() {
    let (editor, text) = (Editor::new(), "use spicekit::bean as b;\n#[§b]\nfn f() {}");
    assert_eq!(editor.places(Definition, text), ["providers.rs: BEAN"]);
    assert_eq!(editor.places(Implementation, text), ["providers.rs: BEAN"]);
}

#[test]
fn an_annotation_leads_to_its_handler_in_the_binary_of_its_tool() {
    let mut editor = Editor::new();
    let tool = editor.project.root().join("audit/src/main.rs");
    std::fs::write(tool, "fn main() {}\nfn offer() {}\n").unwrap();
    let text = "#[audit::off§er]\nstruct A;";
    assert_eq!(editor.places(Definition, text), ["lib.rs: OFFER"]);
    assert_eq!(editor.places(Implementation, text), ["main.rs: offer"]);
    // A tool that the package does not list is not run.
    editor.project = Project::new(&SHOP.replace(" tools=audit", ""));
    assert_eq!(editor.places(Implementation, text), ["lib.rs: OFFER"]);
}

#[test]
fn an_injection_point_leads_to_the_chosen_provider() {
    let editor = Editor::new();
    assert_eq!(editor.places(Definition, CONSUMER), ["mail.rs: Pigeon"]);
    let unqualified = CONSUMER.replace("#[qualifier(\"slow\")]", "");
    assert_eq!(
        editor.places(Implementation, &unqualified),
        ["mail.rs: Smtp"]
    );
    assert_eq!(
        editor.hover(CONSUMER),
        "Gets the singleton bean `pigeon` from `shop::mail::Pigeon`."
    );
}

#[test]
fn a_provider_leads_to_its_consumers_while_other_files_are_broken() {
    let mut editor = Editor::on("shop/src/mail.rs");
    let root = editor.project.root().to_owned();
    let broken = format!(
        "fn half() {{\n    let text = (1,\n}}\n#[spicekit::component(nonsense)]\npub struct B;\n{}fn open() {{ \"",
        CONSUMER.replace('§', "")
    );
    let overlays = &mut editor.request.overlays;
    overlays
        .insert(root.join("shop/src/edited.rs"), broken)
        .unwrap();
    let mail = std::fs::read_to_string(root.join(editor.file)).unwrap();
    assert_eq!(
        editor.places(References, &mail.replace("struct Pigeon", "struct Pi§geon")),
        ["edited.rs: mailer: &dyn crate::mail::Mailer"]
    );
    assert_eq!(
        editor.places(References, &mail.replace("primary", "prim§ary")),
        ["mail.rs: mailer: Arc<dyn Mailer>"]
    );
}

#[test]
fn an_ambiguity_has_a_safe_fix_where_the_name_tells_which_bean_is_meant() {
    let safe_edits = |field: &str| {
        let text = SHOP
            .replace(", primary", "")
            .replace("mailer: Arc", &format!("{field}: Arc"));
        let analysis = Project::new(&text).analyze();
        let mut diagnostics = analysis.diagnostics.into_iter();
        let ambiguity = diagnostics.find(|found| found.code == "spice.graph.ambiguous-dependency");
        let fixes = ambiguity.unwrap().fixes;
        assert_eq!(fixes.len(), 2);
        let safe = fixes.into_iter().filter(|fix| fix.safe);
        Vec::from_iter(safe.flat_map(|fix| fix.edits).map(|edit| edit.text))
    };
    assert_eq!(safe_edits("slow"), ["#[qualifier(\"slow\")] "]);
    assert_eq!(safe_edits("mailer"), [""; 0]);
}

/// A question runs later stages on what earlier ones refused, which analysis never does.
#[test]
fn no_fault_in_a_program_stops_a_question() {
    for fixture in ui::files("txt") {
        let project = ui::load(&fixture);
        let package = &project.fixture.packages[0];
        let folder = project.root().join(package.header.subject());
        let query = Query {
            path: folder.join(package.files[0].0.subject()),
            offset: 0,
            kind: References,
        };
        if let Answer::Places(places) = project.query(&Request::default(), &query) {
            let mut places = places.into_iter();
            assert!(
                places.all(|place| place.text.get(place.range).is_some()),
                "{}",
                fixture.display()
            );
        }
    }
}
