//! Writes the standard library's everyday types as people do.

use spicekit_lexical::tokens;

/// The paths of names that are in every edition's prelude, or that a file imports when it uses them.
const EVERYDAY: [&str; 10] = [
    "std::boxed::Box",
    "std::collections::BTreeMap",
    "std::marker::Send",
    "std::marker::Sync",
    "std::ops::Fn",
    "std::option::Option",
    "std::result::Result",
    "std::string::String",
    "std::sync::Arc",
    "std::vec::Vec",
];

/// A type or a function's path, with each everyday path cut to its last name.
pub(super) fn plain(spelling: &str) -> String {
    let (mut text, mut copied) = (String::new(), 0);
    for token in tokens(spelling).filter(|token| token.text(spelling) == "std") {
        let (before, rest) = spelling.split_at(token.start);
        let is_whole = |path: &&&str| {
            let after = rest.strip_prefix(**path);
            after.is_some_and(|after| !after.starts_with(unicode_ident::is_xid_continue))
        };
        if let Some(path) = EVERYDAY
            .iter()
            .find(is_whole)
            .filter(|_| !before.ends_with("::"))
        {
            text += &spelling[copied..token.start];
            copied = token.start + path.rfind(':').map_or(0, |colon| colon + 1);
        }
    }
    text + &spelling[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_paths_are_cut() {
        let spellings = [
            "std::option::Option<std::vec::Vec<std::string::String>>",
            "dyn std::ops::FnMut() + std::marker::Send",
            "crate::std::vec::Vec<my_std::vec::Vec>",
        ];
        assert_eq!(
            spellings.map(plain),
            [
                "Option<Vec<String>>",
                "dyn std::ops::FnMut() + Send",
                "crate::std::vec::Vec<my_std::vec::Vec>"
            ]
        );
    }
}
