//! Files are typed a character at a time.

use proptest::{
    prelude::Rng,
    test_runner::{RngAlgorithm, TestRng},
};
use spicekit_compiler::editor::{Answer, QueryKind};

use super::Editor;

const SOURCE: &str = r#"//! Café 🦀
use spicekit::prelude::*;
spicekit::module! { allowed_dependencies = [crate::stock] }
#[service(name = "🦀", scope = request)]
pub struct Größe {
    #[qualifier("fast")] /* é */
    mailer: std::sync::Arc<dyn crate::mail::Mailer>,
}
#[get("/")]
async fn home() -> char { '🦀' }
spicekit::stack! { Ai { install models { model(a, id = "é"); } } }
"#;
const SETTINGS: &str =
    "\u{feff}# 🦀\n[payments]\n\"api-key\" = '''é\n'''\n[[a.b]]\nc = [{ d = 1 }]\n";
const OTHER_KINDS: [QueryKind; 5] = [
    QueryKind::Hover,
    QueryKind::Signature,
    QueryKind::Definition,
    QueryKind::Implementation,
    QueryKind::References,
];

/// Asks at each keystroke, and now and then with the rest of the file there already. Returns how
/// often something was offered.
fn type_out(editor: &Editor, text: &str) -> usize {
    let text = text.replace('\n', "\r\n");
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let mut offers = 0;
    for (offset, _) in text.char_indices().chain([(text.len(), ' ')]) {
        let (typed, rest) = text.split_at(offset);
        let next_line = rest.find('\r').map_or("", |end| &rest[end..]);
        let rest = ["", "", next_line, rest][random.next_u32() as usize % 4];
        let (marked, current) = (format!("{typed}§{rest}"), format!("{typed}{rest}"));
        let completions = editor.completions(&marked);
        offers += usize::from(!completions.is_empty());
        for completion in completions {
            let range = completion.range;
            assert!((range.start..=range.end).contains(&offset), "{marked}");
            assert!(!current[range.clone()].contains('\n'), "{marked}");
            for edit in completion.additional_edits {
                assert!(current.is_char_boundary(edit.range.start), "{marked}");
                assert!(edit.range.end < range.start, "{marked}");
            }
        }
        let kind = OTHER_KINDS.get(random.next_u32() as usize % 12);
        match kind.map(|&kind| editor.ask(kind, &marked)) {
            Some(Answer::Hover { range, .. }) => assert!(current.get(range).is_some(), "{marked}"),
            Some(Answer::Places(places)) => {
                assert!(
                    places
                        .into_iter()
                        .all(|place| place.text.get(place.range).is_some())
                );
            }
            _ => {}
        }
    }
    offers
}

#[test]
fn every_keystroke_in_source_gets_a_usable_answer() {
    assert!(type_out(&Editor::new(), SOURCE) > 60);
}

#[test]
fn every_keystroke_in_settings_gets_a_usable_answer() {
    assert!(type_out(&Editor::on("shop/application.toml"), SETTINGS) > 10);
}
