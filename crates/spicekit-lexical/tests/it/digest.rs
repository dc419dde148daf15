//! Which edits of one file change its digest.

use std::collections::BTreeSet;

use spicekit_lexical::guard::{CrateDigest, digest_crate, is_well_known};

const SOURCE: &str = r####"
use std::sync::Arc;
use spicekit::prelude::*;
use spicekit::bean as factory;
use rocket::{Route, put};

spicekit::module! { allowed_dependencies = [crate::stock] }
named_interface!("spi");
spicekit::stack! { pub Ai { install models; } }
const LIMITS: &[u8] = &[1];
const RETRIES: u8 = 3;
pub const AUDITED: sdk::Definition = Definition { limits: LIMITS, ..Definition::DEFAULT };
pub const PACKAGE: Package = Package { id: "shop" };

/// The settings.
#[config(prefix = "payments")]
#[derive(Clone)]
pub struct Settings {
    /// How long to wait.
    #[setting(default = "5s")]
    pub timeout: Duration,
}

struct Nested {
    /// The region.
    #[setting(key = "region")]
    region: String,
}

#[factory(clone)]
pub fn http(settings: &Settings, pool: Pool<A, { 1 }>) -> Client<{ 2 }> { connect() }

#[cfg(feature = "card")]
#[service(implements(Processor))]
impl Card {
    pub fn new(http: Client) -> Self { Self { http } }
    #[on_start]
    async fn warm(&self) {}
    fn charge(&self) {}
}

#[service(constructor = open)]
impl Store {
    fn open(path: PathBuf) -> Self { Self::new(0) }
    fn new(size: u8) -> Self { Self }
}

impl Orders {
    #[get("/orders")]
    fn list(&self, Query(page): Query<Page>) {}
}

#[put("/foreign")]
fn foreign() {}

mod inner { #[bean] fn first() -> A {} #[bean] fn second() -> B {} }
// end
"####;

fn digest(text: &str) -> CrateDigest {
    let foreign = BTreeSet::from(["put".to_owned(), "other::wrap".to_owned()]);
    digest_crate("main.rs".as_ref(), &foreign, &|path| {
        (path == "main.rs").then(|| text.to_owned())
    })
}

/// The edits among `edits` for which "the digest changes" is not `should_change`.
fn surprises<'a>(edits: &[(&'a str, &'a str)], should_change: bool) -> Vec<(&'a str, &'a str)> {
    let before = digest(SOURCE);
    let is_surprising = |(old, new): &(&str, &str)| {
        assert!(SOURCE.contains(old), "the source has no `{old}`");
        let after = digest(&SOURCE.replace(old, new));
        (after.files != before.files || after.conditions != before.conditions) != should_change
    };
    edits.iter().copied().filter(is_surprising).collect()
}

#[test]
fn edits_that_can_change_the_wiring_change_the_digest() {
    let edits = [
        ("// end", "#[bean] fn added() -> C {}"),
        ("// end", "#[cfg_attr(unix, bean)] fn added() -> C {}"),
        (
            "// end",
            "#[cfg(any(test, unix))] #[bean] fn added() -> C {}",
        ),
        ("// end", "#[command] fn added() {}"),
        (
            "// end",
            "use audit::instrument; #[instrument] fn added() {}",
        ),
        ("// end", "use spicekit::module as boundary; boundary! {}"),
        (
            "// end",
            "fn never() -> ! { loop {} } #[bean] fn added() -> C {}",
        ),
        (
            "// end",
            "const LESS: bool = 1 < 2; #[bean] fn added() -> C {}",
        ),
        ("// end", "trait Port { #[on_start] fn start(&self); }"),
        ("// end", "#[topic] enum Event { A }"),
        ("#[bean] fn second() -> B {}", ""),
        (
            "#[bean] fn second() -> B {} }",
            "} #[bean] fn second() -> B {}",
        ),
        (
            "#[bean] fn first() -> A {} #[bean] fn second() -> B {}",
            "#[bean] fn second() -> B {} #[bean] fn first() -> A {}",
        ),
        ("mod inner", "mod renamed"),
        ("mod inner", "#[cfg(unix)] mod inner"),
        ("mod inner {", "mod inner { #![cfg(unix)]"),
        ("(clone)", "(clone, primary)"),
        ("feature = \"card\"", "feature = \"cash\""),
        ("pub fn http", "fn http"),
        ("pub fn http", "pub async fn http"),
        ("settings: &", "options: &"),
        ("settings: &", "settings: &mut "),
        ("settings: &", "#[qualifier(\"a\")] settings: &"),
        ("Client<{ 2 }>", "Client<{ 3 }>"),
        ("#[derive(Clone)]", ""),
        (
            "pub timeout: Duration,",
            "pub timeout: Duration, retries: u8",
        ),
        ("\"5s\"", "\"6s\""),
        ("How long to wait.", "The wait."),
        ("The region.", "The area."),
        ("impl Orders", "impl Invoices"),
        ("impl Orders", "#[cfg(unix)] impl Orders"),
        ("Query(page)", "Query(offset)"),
        ("new(http: Client)", "new(http: Client, log: Log)"),
        ("open(path: PathBuf)", "open()"),
        ("#[on_start]", "#[on_stop]"),
        ("crate::stock", "crate::billing"),
        ("\"spi\"", "\"api\""),
        ("install models;", ""),
        ("limits: LIMITS", "limits: &[]"),
        ("&[1]", "&[2]"),
        ("\"shop\"", "\"store\""),
        ("bean as factory", "inert as factory"),
        ("use rocket::{Route, put};", "use spicekit::put;"),
        ("use rocket::{Route, put};", ""),
        (
            "// end",
            "mod more { use spicekit::prelude::*; #[put] fn ours() {} }",
        ),
        (
            "// end",
            "use spicekit as other; #[other::wrap] fn ours() {}",
        ),
        ("// end", "use rocket::get;"),
    ];
    assert_eq!(surprises(&edits, true), []);
}

#[test]
fn other_edits_leave_the_digest_alone() {
    let edits = [
        (
            "connect()",
            r###"let _ = ('}', "}\"", r#"}"\"#, b'{', '\''); /* } */ 'a: loop {} // }
            "###,
        ),
        ("\n", "\r\n"),
        (
            "\nuse std::sync::Arc;",
            "\u{feff}//! A module.\n#![allow(unused)] use std::sync::Arc;",
        ),
        (
            "/// The settings.",
            "/** Other words. */ #[doc = \"More.\"] #[doc(hidden)]",
        ),
        ("#[on_start]", "/// Warms up.\n#[on_start] // now"),
        (
            "    pub timeout: Duration,",
            "// A remark.\n#[allow(unused)] pub timeout : Duration",
        ),
        (
            "pool: Pool<A, { 1 }>)",
            "\n    pool: Pool<\n A,\n {1},\n>,\n)",
        ),
        ("implements(Processor))", "\n implements(Processor,),\n)"),
        ("[crate::stock] }", "[crate::stock,], }"),
        ("settings: &", "mut settings: &"),
        ("Query(page)", "Query(mut page)"),
        (
            "#[derive(Clone)]",
            "#[derive(Debug, Clone)] #[derive(PartialEq)]",
        ),
        (
            "fn charge(&self) {}",
            "#[inline] pub fn charge(&self, amount: u8) {} const FEE: u8 = 1;",
        ),
        ("new(size: u8)", "new(size: u16)"),
        (
            "impl Orders {",
            "#[async_trait] #[allow(clippy::all)] impl Orders { fn helper() {}",
        ),
        (
            "#[on_start]",
            "#[tracing::instrument(skip(self))] #[on_start] #[expect(unused)] #[rustfmt::skip]",
        ),
        ("RETRIES: u8 = 3", "RETRIES: u8 = 4"),
        ("fn foreign()", "fn renamed(a: u8)"),
        (
            "use rocket::{Route, put};",
            "use rocket::put; use ::rocket::{self, Route};",
        ),
        (
            "// end",
            "use spicekit::{service, web::get}; use std::fmt::*; use store::*; use a::B;",
        ),
        (
            "// end",
            "use tracing::{error, instrument}; #[instrument] fn helper() {}",
        ),
        (
            "// end",
            "#[other::wrap] fn helper() {} struct Plain(u8); mod absent; mod empty {}",
        ),
        (
            "// end",
            "#[derive(Serialize)] #[serde(tag = \"a\")] struct Dto { /** A. */ #[garde(skip)] a: u8 }",
        ),
        (
            "// end",
            "#[derive(thiserror::Error)] #[error(\"a\")] struct Fault(#[from] Cause);",
        ),
        (
            "// end",
            "#[derive(Parser)] #[command(version)] struct Cli { #[arg(long)] setting: u8 }",
        ),
        (
            "// end",
            "#[derive(JsonSchema, Type)] #[schemars(inline)] #[sqlx(transparent)] enum Id {}",
        ),
        (
            "// end",
            "macro_rules! make { () => { #[bean] fn made() {} } } thread_local! { static A: u8 = 1; }",
        ),
        (
            "// end",
            "#[cfg(test)] mod tests { #[bean] fn fake() {} } #[cfg(test)] use mock::get;",
        ),
        ("// end", "mod tests { #![cfg(test)] #[bean] fn fake() {} }"),
        (
            "// end",
            "#[cfg(all(unix, test))] #[bean] fn fake() {} #[cfg_attr(test, bean)] fn real() {}",
        ),
        (
            "// end",
            "#[test] #[traced] fn a() {} #[serial] #[tokio::test] async fn b() {}",
        ),
        ("fn charge(&self) {}", "#[cfg(test)] fn new() -> Self {}"),
    ];
    assert_eq!(surprises(&edits, false), []);
}

/// Committed guards hold these digests, so a new value here needs a new `guard::VERSION`.
#[test]
fn the_digest_is_stable() {
    assert_eq!(
        Vec::from_iter(digest(SOURCE).files),
        [("main.rs".to_owned(), "aa80bc2ac417109c".to_owned())]
    );
}

#[test]
fn conditions_are_those_that_gate_annotated_items() {
    let text = r#"
        #[cfg(windows)] fn plain() {}
        #[cfg(feature = "empty")] mod empty {}
        #[cfg(all( unix,feature="a", ))] mod gated {
            #[cfg_attr(feature = "b", service)]
            #[cfg_attr(docsrs, doc(hidden))]
            struct A { #[cfg(not(feature = "c"))] a: u8, #[cfg(test)] b: u8 }
            impl A { #[cfg(debug_assertions)] #[get] fn a() {} #[cfg(miri)] fn b() {} }
        }"#;
    let expected = [
        r#"all(unix, feature = "a")"#,
        "debug_assertions",
        r#"feature = "b""#,
        r#"not(feature = "c")"#,
    ];
    assert_eq!(Vec::from_iter(digest(text).conditions), expected);
}

#[test]
fn no_built_in_annotation_is_well_known() {
    let paths = "application management logging runner bean component service repository configuration \
        controller config get post put patch delete authorize cacheable transactional on_start on_stop \
        scheduled background worker listener topic stage tool model_provider clippy \
        inline serde ::tracing::instrument clippy::msrv";
    let well_known: Vec<_> = paths
        .split(' ')
        .filter(|path| is_well_known(path))
        .collect();
    assert_eq!(
        well_known,
        ["inline", "serde", "::tracing::instrument", "clippy::msrv"]
    );
}
