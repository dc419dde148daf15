//! Diagnostics as text.

use std::path::{Path, PathBuf};

use expect_test::expect;
use spicekit_cli::rendering::{Texts, render};
use spicekit_compiler::diagnostic::{Diagnostic, Edit, Fix, Lines, Location, Related, Severity};

const FILE: &str = "/home/ada/shop/src/orders.rs";

fn find(path: &str, text: &str, needle: &str) -> Location {
    let start = text.find(needle).unwrap();
    Lines::new(text).locate(Path::new(path), start..start + needle.len())
}

fn plain(diagnostic: &Diagnostic, files: &[(&str, &str)]) -> String {
    let texts: Texts = files
        .iter()
        .map(|(path, text)| (PathBuf::from(path), (*text).into()))
        .collect();
    let styled = render(diagnostic, &texts, Path::new("/home/ada/shop"));
    anstream::adapter::strip_str(&styled)
        .to_string()
        .replace('\\', "/")
}

fn with_fix(location: Location, replacement: &str) -> Diagnostic {
    let mut diagnostic = Diagnostic::error("spice.test.fault", "a fault", location.clone());
    diagnostic.label = Some("here".to_owned());
    diagnostic.fixes.push(Fix {
        title: "share it".to_owned(),
        safe: true,
        edits: vec![Edit {
            location,
            text: replacement.to_owned(),
        }],
    });
    diagnostic
}

#[test]
fn every_part_of_a_diagnostic_is_shown() {
    let text = "#[service]\npub struct Orders {\n    ledger: Ledger,\n}\n";
    let other = ("/home/ada/books/src/lib.rs", "\n\npub struct Ledger;");
    let mut diagnostic = with_fix(find(FILE, text, "Ledger"), "Arc<Ledger>");
    diagnostic.related = [
        (find(other.0, other.1, "Ledger"), "provided here"),
        (find(FILE, text, "Orders"), "wanted by this"),
        (find("/opt/lost.rs", "a\n b", "b"), "its text is missing"),
    ]
    .map(|(location, message)| Related {
        location,
        message: message.to_owned(),
    })
    .into();
    diagnostic.notes.push("a note\non two lines".to_owned());
    diagnostic.help.push("some help".to_owned());
    expect![[r#"
        error[spice.test.fault]: a fault
         --> src/orders.rs:3:13
          |
        2 | pub struct Orders {
          |            ------ wanted by this
        3 |     ledger: Ledger,
          |             ^^^^^^ here
          |
         ::: ../books/src/lib.rs:3:12
          |
        3 | pub struct Ledger;
          |            ------ provided here
         ::: /opt/lost.rs:2:2
          = note: its text is missing
          = note: a note
                  on two lines
          = help: some help
        help: share it
          |
        3 -     ledger: Ledger,
        3 +     ledger: Arc<Ledger>,
          |"#]]
    .assert_eq(&plain(&diagnostic, &[(FILE, text), other]));
}

#[test]
fn a_file_with_crlf_and_a_byte_order_mark_renders_as_a_clean_one() {
    let clean = "struct A(Ledger);\nstruct B(\n    Book,\n);\n";
    let saved = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    for needle in ["struct", "Ledger", "Book"] {
        let [left, right] = [clean, &saved]
            .map(|text| plain(&with_fix(find(FILE, text, needle), "X"), &[(FILE, text)]));
        assert_eq!(left, right);
    }
}

#[test]
fn carets_line_up_after_tabs_and_wide_characters() {
    let text = "\t注文: Ledger, // 🦀\n";
    let mut diagnostic = with_fix(find(FILE, text, "Ledger"), "Arc<Ledger>");
    diagnostic.severity = Severity::Warning;
    expect![[r#"
        warning[spice.test.fault]: a fault
         --> src/orders.rs:1:6
          |
        1 |     注文: Ledger, // 🦀
          |           ^^^^^^ here
          |
        help: share it
          |
        1 -     注文: Ledger, // 🦀
        1 +     注文: Arc<Ledger>, // 🦀
          |"#]]
    .assert_eq(&plain(&diagnostic, &[(FILE, text)]));
}

#[test]
fn control_characters_are_shown_and_not_obeyed() {
    let noise = "\x1b[2J\x07\u{9b}\u{202e}\r.";
    let (path, text) = (
        format!("/home/ada/shop/{noise}"),
        format!("/* {noise} */ Ledger"),
    );
    let mut diagnostic = with_fix(find(&path, &text, "Ledger"), noise);
    diagnostic.message = noise.to_owned();
    diagnostic.label = Some(noise.to_owned());
    diagnostic.notes.push(noise.to_owned());
    diagnostic.fixes[0].title = noise.to_owned();
    expect![[r#"
        error[spice.test.fault]: ␛[2J␇��␍.
         --> ␛[2J␇��␍.:1:17
          |
        1 | /* ␛[2J␇��␍. */ Ledger
          |                 ^^^^^^ ␛[2J␇��␍.
          |
          = note: ␛[2J␇��␍.
        help: ␛[2J␇��␍.
          |
        1 - /* ␛[2J␇��␍. */ Ledger
        1 + /* ␛[2J␇��␍. */ ␛[2J␇��␍.
          |"#]]
    .assert_eq(&plain(&diagnostic, &[(&path, &text)]));
}

#[test]
fn a_huge_line_is_cut_around_the_fault() {
    let text = format!("{0}Ledger{0}", "注é ".repeat(50_000));
    let diagnostic = with_fix(find(FILE, &text, "Ledger"), "Arc<Ledger>");
    expect![[r#"
        error[spice.test.fault]: a fault
         --> src/orders.rs:1:150001
          |
        1 | ... é 注é 注é 注é 注é 注é 注é 注é 注é 注é 注é 注é 注é 注é 注é Ledger注é 注é 注é 注é 注é 注é 注é 注é 注é 注é 注é 注é 注é 注é 注é 注é ...
          |                                                               ^^^^^^ here
          |
        help: share it"#]].assert_eq(&plain(&diagnostic, &[(FILE, &text)]));
}

#[test]
fn every_range_of_an_awkward_file_renders_at_its_line() {
    let long = format!("{0}\t{0}x\n", "注".repeat(45));
    for (text, stride) in [
        ("", 1),
        ("\u{feff}", 1),
        ("\u{feff}é\t注\r\n\r\n\u{301}\x1b\rx\n", 1),
        (&long, 13),
    ] {
        for start in (0..=text.len()).step_by(stride) {
            for end in (start..=text.len()).step_by(stride) {
                let location = Lines::new(text).locate(Path::new(FILE), start..end);
                let line = location.range.start.line;
                let rendered = plain(&with_fix(location, "a\nb"), &[(FILE, text)]);
                let origin = rendered
                    .lines()
                    .nth(1)
                    .unwrap()
                    .trim()
                    .rsplit_once(':')
                    .unwrap()
                    .0;
                assert_eq!(
                    origin,
                    format!("--> src/orders.rs:{line}"),
                    "{text:?} {start}..{end}"
                );
            }
        }
    }
}
