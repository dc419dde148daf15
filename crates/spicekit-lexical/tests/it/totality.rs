//! No text makes anything here panic or overflow the stack.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use spicekit_lexical::guard::{CrateDigest, digest_crate};
use spicekit_lexical::{Placements, tokens};

const PIECES: &[&str] = &[
    " ",
    "\n",
    "\r\n",
    "#",
    "!",
    "[",
    "]",
    "(",
    ")",
    "{",
    "}",
    "<",
    ">",
    "'",
    "\"",
    "\\",
    "r",
    "b",
    "é",
    "😀",
    "\u{2028}",
    "/",
    "*",
    "///",
    ",",
    ";",
    ":",
    "::",
    "=",
    "-",
    "1e",
    ".",
    "a",
    "#[bean]",
    "#[get]",
    "#[cfg",
    "#[cfg_attr(",
    "#[path=\"a\"]",
    "#[derive",
    " fn ",
    " impl ",
    " mod ",
    " struct ",
    " use ",
    " const ",
    " pub ",
    " extern ",
    " crate ",
    " Package",
    " include!",
    " stack!",
    " as ",
];

fn digest(text: &str) -> CrateDigest {
    digest_crate("a".as_ref(), &BTreeSet::from(["get".to_owned()]), &|path| {
        (path == "a").then(|| text.to_owned())
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_gives_ordered_tokens_and_a_digest(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..30)) {
        let text = pieces.concat();
        let mut end = 0;
        for token in tokens(&text) {
            prop_assert!(end <= token.start && !token.text(&text).is_empty());
            end = token.end;
        }
        prop_assert_eq!(digest(&format!(" {text}")), digest(&format!("\u{feff}// A remark.\n{text}")));
        prop_assert!(!Placements::new(text.clone()).is_on_item(text.len(), Some("a")));
    }
}

#[test]
fn deep_nesting_is_cut_off() {
    for (head, opening) in [
        ("", "mod a { #[inline] "),
        ("", "m! { mod "),
        ("#[bean] fn a", "("),
        ("#[bean] fn a(", "#[a("),
        ("#[", "cfg_attr(a, "),
        ("#[cfg(", "all("),
        ("use ", "a::{"),
    ] {
        let text = format!("#[bean] fn first() {{}} {head}{}", opening.repeat(2000));
        assert_eq!(Vec::from_iter(digest(&text).files.keys()), ["a"]);
        assert!(Placements::new(text).is_on_item(0, Some("first")));
    }
}
