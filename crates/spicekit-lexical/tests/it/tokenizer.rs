use spicekit_lexical::TokenKind::{self, *};
use spicekit_lexical::{Delimiter, tokens};

fn lex(text: &str) -> Vec<(TokenKind, &str)> {
    tokens(text)
        .map(|token| (token.kind, token.text(text)))
        .collect()
}

#[test]
fn each_form_is_one_token() {
    let cases: &[(TokenKind, &[&str])] = &[
        (
            Identifier,
            &[
                "a", "_", "r#type", "größe", "名前", "b", "br", "crate", "r2",
            ],
        ),
        (Lifetime, &["'a", "'static", "'_", "'r#fn", "'é"]),
        (
            Character,
            &[
                "'a'",
                "'\"'",
                r"'\''",
                r"'\\'",
                r"'\u{1_F600}'",
                r"b'\xff'",
                "'é'",
                "'😀'",
                "'}'",
            ],
        ),
        (
            String,
            &[
                r#""""#,
                r#""a\"b\\""#,
                "b\"a\"",
                "c\"a\"",
                r#"r"\""#,
                r###"r##"a"#b"##"###,
                r##"br#"""#"##,
                r##"cr#"}"#"##,
                "\"a\r\n// b\"",
            ],
        ),
        (
            Number,
            &["1", "1_000u64", "1.5", "1.5e-3f32", "2E+4", "0xFE"],
        ),
        (OuterDoc, &["/// a", "///", "/** a /* b */ */"]),
        (InnerDoc, &["//! a", "/*! a */"]),
        (Unterminated, &["\"a", "\"a\\", "r#\"a\"", "/* /* */", "'"]),
    ];
    for (kind, texts) in cases {
        for text in *texts {
            assert_eq!(lex(text), [(*kind, *text)]);
        }
    }
}

#[test]
fn neighbours_stay_apart() {
    let texts = |text| {
        lex(text)
            .into_iter()
            .map(|(_, text)| text)
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(
        texts("1..2 1.max(2) 0xE-1"),
        "1 . . 2 1 . max ( 2 ) 0xE - 1"
    );
    assert_eq!(texts("<'a,'b>->&'a''b"), "< 'a , 'b > - > & 'a' 'b");
    assert_eq!(texts("a\u{2028}b\u{85}c"), "a b c");
}

#[test]
fn comments_and_file_headers_are_skipped() {
    assert_eq!(
        lex("\u{feff}#!/bin/run '\n//// a\n/**/ /*** b */ /* /* c */ */ d // e"),
        [(Identifier, "d")]
    );
    assert_eq!(lex("/// a\r\n"), [(OuterDoc, "/// a")]);
    assert_eq!(
        lex("#! ["),
        [
            (Punctuation(b'#'), "#"),
            (Punctuation(b'!'), "!"),
            (Open(Delimiter::Bracket), "[")
        ]
    );
}
