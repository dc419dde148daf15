use std::{collections::BTreeMap, fs, net::SocketAddr, num::NonZeroU8, sync::Arc, time::Duration};

use expect_test::expect;
use serde::{Deserialize, de::DeserializeOwned};

use super::*;
use crate::{Lazy, Slot, wiring::pin};

const TIMEOUT: Setting = Setting {
    key: "payments.timeout",
    variable: "SPICE_PAYMENTS_TIMEOUT",
    default: Some("5s"),
    check: Some(check::<Duration>),
    ..Setting::DEFAULT
};
const API_KEY: Setting = Setting {
    key: "payments.api-key",
    variable: "SPICE_PAYMENTS_API_KEY",
    required: true,
    secret: true,
    check: Some(check::<Secret<String>>),
    ..Setting::DEFAULT
};
const ANY: Setting = Setting {
    key: "any",
    variable: "SPICE_ANY",
    type_name: "Any",
    ..Setting::DEFAULT
};

fn resolve(sources: &Sources) -> Settings {
    Settings::resolve(&[&[TIMEOUT, API_KEY], &[ANY]], sources)
}

fn file(text: &str) -> Sources {
    Sources::default().with_toml("application.toml", text)
}

fn problems(sources: &Sources) -> String {
    resolve(sources).binder().finish().unwrap_err().to_string()
}

fn from_text<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let settings = resolve(&Sources::default().with("any", text));
    settings.get(&ANY).map_err(|error| error.to_string())
}

fn from_file<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let settings = resolve(&file(text));
    settings.get(&ANY).map_err(|error| error.to_string())
}

#[derive(Debug, Deserialize, PartialEq)]
enum Mode {
    FastPath,
    Retry(u8),
}

#[derive(Debug, Deserialize, PartialEq)]
struct Pool {
    max_size: u8,
    idle: Option<Duration>,
}

#[test]
fn each_layer_wins_over_those_before_it() {
    let defaults = Sources::default();
    let base = file("\n[payments]\ntimeout = '1s'");
    let profile = (base.clone()).with_toml("application-ci.toml", "payments.timeout = '2s'");
    let variables = [("SPICE_PAYMENTS_TIMEOUT", "3s"), ("SPICE_UNKNOWN", "x")];
    let environment = profile.clone().with_environment(variables);
    let set = environment.clone().with("payments.timeout", "4s");
    let seen = [defaults, base, profile, environment, set].map(|sources| {
        let settings = resolve(&sources);
        let timeout: Duration = settings.get(&TIMEOUT).unwrap();
        format!("{timeout:?} {}", settings.report()[2].source)
    });
    let expected = [
        "5s default",
        "1s application.toml:3",
        "2s application-ci.toml:1",
        "3s SPICE_PAYMENTS_TIMEOUT",
        "4s --set",
    ];
    assert_eq!(seen, expected);
}

#[test]
fn the_wanted_type_decides_how_a_scalar_is_read() {
    for written in ["1.10", "0x1F", "1_000", "+5", "true", "2026-01-02", "1e3"] {
        assert_eq!(
            from_file(&format!("any = {written} # note")),
            Ok(written.to_owned())
        );
    }
    assert_eq!(from_file("any = 0x1F"), Ok(31_u8));
    assert_eq!(from_file("any = '80'"), Ok(80_u16));
    assert_eq!(from_file("any = 2"), Ok(2.0_f32));
    assert_eq!(from_text(" -1_000 "), Ok(-1000_i32));
    assert_eq!(from_text(&u128::MAX.to_string()), Ok(u128::MAX));
    assert_eq!(from_text("Off"), Ok(false));
    assert_eq!(from_text(" a, b "), Ok(" a, b ".to_owned()));
    assert_eq!(from_text("1h 30m"), Ok(Duration::from_secs(5400)));
    assert_eq!(from_text("fast-path"), Ok(Mode::FastPath));
    assert_eq!(from_text("{ retry = 2 }"), Ok(Mode::Retry(2)));
    assert_eq!(from_text(""), Ok(None::<u8>));
    assert_eq!(from_file(""), Ok(None::<u8>));
    assert_eq!(from_file("any = ''"), Ok(Some(String::new())));
}

#[test]
fn collections_come_from_toml_or_from_text() {
    assert_eq!(from_text("1, 2,"), Ok(vec![1, 2]));
    assert_eq!(from_text(""), Ok(Vec::<u8>::new()));
    assert_eq!(from_text(r#"["a,b"]"#), Ok(vec!["a,b".to_owned()]));
    assert_eq!(from_file("any = ['1s']"), Ok(vec![Duration::from_secs(1)]));
    let addresses: [SocketAddr; 2] = ["[::1]:1", "[::1]:2"].map(|text| text.parse().unwrap());
    assert_eq!(from_text("[::1]:1,[::1]:2"), Ok(addresses));
    let pool = || Pool {
        max_size: 4,
        idle: Some(Duration::from_millis(1500)),
    };
    assert_eq!(from_text("{ max_size = 4, idle = '1s 500ms' }"), Ok(pool()));
    assert_eq!(
        from_file("[any.7]\nmax-size = 4\nidle = '1500ms'"),
        Ok(BTreeMap::from([(7, pool())]))
    );
}

#[test]
fn a_bad_value_is_described_and_never_shown() {
    #[derive(Debug, Deserialize)]
    #[serde(try_from = "String")]
    struct Quoting;
    impl TryFrom<String> for Quoting {
        type Error = String;
        fn try_from(text: String) -> Result<Self, String> {
            Err(format!("cannot use {}", text.to_uppercase()))
        }
    }
    let messages = [
        from_text::<u8>("hunter2").unwrap_err(),
        from_text::<f32>("1e99").unwrap_err(),
        from_text::<NonZeroU8>("0").unwrap_err(),
        from_text::<char>("hunter2").unwrap_err(),
        from_text::<Mode>("hunter2").unwrap_err(),
        from_text::<SocketAddr>("hunter2").unwrap_err(),
        from_text::<Quoting>("hunter2").unwrap_err(),
        from_text::<Vec<String>>("[hunter2]").unwrap_err(),
        from_text::<(u8, u8)>("1,2,3").unwrap_err(),
        from_text::<BTreeMap<String, bool>>("{ hunter2 = 7 }").unwrap_err(),
        from_file::<String>("any = ['hunter2']").unwrap_err(),
        from_file::<Pool>("[any]\nmax-size = 1\nhunter2 = 1").unwrap_err(),
        from_file::<Pool>("[any]").unwrap_err(),
        from_file::<Vec<Pool>>("[[any]]\nmax-size = 1\nidle = 30").unwrap_err(),
        from_file::<u8>("").unwrap_err(),
    ];
    expect![[r#"
        invalid setting `any` (--set): expected a whole number from 0 to 255
        invalid setting `any` (--set): expected a number, such as 0.5
        invalid setting `any` (--set): expected a nonzero u8
        invalid setting `any` (--set): expected a character
        invalid setting `any` (--set): expected one of `FastPath`, `Retry`
        invalid setting `any` (--set): expected an IP address and a port, such as 127.0.0.1:8080
        invalid setting `any` (--set): expected a valid `Any`
        invalid setting `any` (--set): expected a list, such as a,b or ["a", "b"]
        invalid setting `any` (--set): expected a list of length 2
        invalid setting `any.*` (--set): expected true or false
        invalid setting `any` (application.toml:1): expected a string
        invalid setting `any` (application.toml:3): unknown field; the fields are `max_size`, `idle`
        invalid setting `any` (application.toml:1): the field `max_size` is missing
        invalid setting `any[0].idle` (application.toml:3): expected a duration with a unit, such as "5s" or "1h 30m"
        missing setting `any`: add it to application.toml, set SPICE_ANY, or pass --set any=<value>"#]].assert_eq(&messages.join("\n"));
}

#[test]
fn all_problems_are_reported_together() {
    let text = "timeout = 1\n[payments]\ntimeout = 30\napi_key = 'hunter2'\ntimeuot = 1\n[empty]";
    let sources = file(text)
        .with("payments", "1")
        .with("any.team", "1")
        .with("line\nbreak", "1");
    expect![[r#"
        8 problems in settings:
          unknown setting `timeout` (application.toml:1): did you mean `payments.timeout`?
          unknown setting `payments.api_key` (application.toml:4): did you mean `payments.api-key`?
          unknown setting `payments.timeuot` (application.toml:5): did you mean `payments.timeout`?
          unknown setting `payments` (--set): it is a group of settings, such as `payments.api-key`
          unknown setting `any.team` (--set): `any` is one setting, so give its whole value
          unknown setting `line\nbreak` (--set): the application has no such key
          invalid setting `payments.timeout` (application.toml:3): expected a duration with a unit, such as "5s" or "1h 30m"
          missing setting `payments.api-key`: set SPICE_PAYMENTS_API_KEY, or name a file that holds it in SPICE_PAYMENTS_API_KEY_FILE"#]].assert_eq(&problems(&sources));
}

#[test]
fn a_broken_file_is_not_quoted_and_makes_nothing_missing() {
    let messages = [
        "[payments]\r\napi-key = hunter2\r\n",
        "payments.api-key = \"hunter2",
        "payments.api-key = 'a'\n'payments.api-key' = 'b'",
        &format!("any = {}", "[".repeat(100_000)),
    ]
    .map(|text| problems(&file(text)));
    expect![[r#"
        invalid TOML (application.toml:2): string values must be quoted, expected literal string
        invalid TOML (application.toml:1): invalid basic string, expected `"`
        invalid setting `payments.api-key` (application.toml:2): this file sets it twice
        invalid TOML (application.toml:1): cannot recurse further; max recursion depth met"#]]
    .assert_eq(&messages.join("\n"));
}

#[test]
fn reports_and_debug_output_hold_no_secret() {
    #[derive(Deserialize)]
    struct Flattened {
        #[serde(flatten)]
        tokens: BTreeMap<String, Secret<String>>,
    }
    let sources = file("any.token = 'hunter2'")
        .with_environment([("SPICE_PAYMENTS_API_KEY", "hunter2")])
        .with("payments.timeout", "1s");
    let settings = resolve(&sources);
    let unread = format!("{settings:?}");
    let mut binder = settings.binder();
    let flattened: Flattened = binder.value(&ANY).unwrap();
    assert_eq!(flattened.tokens["token"].expose(), "hunter2");
    expect![[r#"
        Sources { layers: [File("application.toml"), Environment, Set("payments.timeout")], reads_secret_files: false }
        {"any": "<redacted> (application.toml:1)", "payments.api-key": "<redacted> (SPICE_PAYMENTS_API_KEY)", "payments.timeout": "<redacted> (--set)"}
        {"any": "<redacted> (application.toml:1)", "payments.api-key": "<redacted> (SPICE_PAYMENTS_API_KEY)", "payments.timeout": "1s (--set)"}
        Binder { problems: [], .. }"#]].assert_eq(&format!("{sources:?}\n{unread}\n{settings:?}\n{binder:?}"));
}

#[test]
fn a_secret_comes_from_a_file_only_on_request() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("clé secrète");
    let sources = Sources::default().with_environment([("SPICE_PAYMENTS_API_KEY_FILE", &path)]);
    let read = |sources: &Sources| match resolve(sources).get::<String>(&API_KEY) {
        Ok(text) => format!("{text:?}"),
        Err(error) => error.to_string(),
    };
    let contents = [
        b"a\n\n".to_vec(),
        b"\xEF\xBB\xBFa\r\n".to_vec(),
        vec![0xFF],
        vec![b'a'; 2 << 20],
    ];
    let mut seen = Vec::new();
    for content in contents {
        fs::write(&path, content).unwrap();
        seen.push(read(&sources.clone().with_secret_files()));
    }
    seen.push(read(&sources));
    let both = ["SPICE_PAYMENTS_API_KEY", "SPICE_PAYMENTS_API_KEY_FILE"].map(|name| (name, &path));
    seen.push(read(&sources.with_environment(both).with_secret_files()));
    expect![[r#"
        "a\n"
        "a"
        invalid setting `payments.api-key` (SPICE_PAYMENTS_API_KEY_FILE): cannot read the file that it names: it is not UTF-8 text; save it as UTF-8
        invalid setting `payments.api-key` (SPICE_PAYMENTS_API_KEY_FILE): cannot read the file that it names: it is larger than the limit of 1 MiB
        missing setting `payments.api-key`: set SPICE_PAYMENTS_API_KEY, or name a file that holds it in SPICE_PAYMENTS_API_KEY_FILE
        invalid setting `payments.api-key` (SPICE_PAYMENTS_API_KEY_FILE): SPICE_PAYMENTS_API_KEY is set too; unset one of them"#]].assert_eq(&seen.join("\n"));
}

#[test]
fn a_folder_holds_the_base_file_and_the_profiles() {
    let folder = tempfile::Builder::new()
        .prefix("réglages 1")
        .tempdir()
        .unwrap();
    let folder = folder.path();
    let read = |folder: &std::path::Path, profile| {
        let settings = resolve(&Sources::from_directory(folder, profile)?);
        let timeout: Duration = settings.get(&TIMEOUT)?;
        Ok::<_, SettingsError>(format!("{timeout:?} {}", settings.report()[2].source))
    };
    let mut seen = vec![read(folder, None)];
    let saved_on_windows = "\u{feff}[payments]\r\ntimeout = '1s'\r\n";
    fs::write(folder.join("application.toml"), saved_on_windows).unwrap();
    fs::write(
        folder.join("application-ci.toml"),
        "'payments.timeout' = '2s'",
    )
    .unwrap();
    seen.extend(["", "ci", "prod", "../ci"].map(|profile| read(folder, Some(profile))));
    seen.push(read(&folder.join("absent"), None));
    let seen: Vec<_> = seen
        .into_iter()
        .map(|result| result.unwrap_or_else(|error| error.to_string()))
        .collect();
    let prefix = format!("{}{}", folder.display(), std::path::MAIN_SEPARATOR);
    expect![[r#"
        5s default
        1s application.toml:2
        2s application-ci.toml:1
        the profile `prod` has no file `application-prod.toml`: correct the name, or create the file (it may be empty)
        the profile "../ci" is not a plain name: use letters, digits, `-`, `_` and `.`, and choose the folder with --config-dir
        there is no settings folder `absent`: give --config-dir a folder that exists"#]].assert_eq(&seen.join("\n").replace(&prefix, ""));
}

#[test]
fn a_multi_line_string_is_the_same_in_a_crlf_file() {
    let text = "any = \"\"\"\r\none\r\ntwo\\r\\n\"\"\"\r\n";
    assert_eq!(from_file(text), Ok("one\ntwo\r\n".to_owned()));
}

fn wanted<H>() -> Slot<H>
where
    Slot<H>: Default,
{
    let slot = Slot::default();
    pin(&slot);
    slot
}

#[test]
fn only_a_needed_bean_is_bound() {
    let settings = Settings::resolve(&[&[ANY]], &Sources::default());
    let mut binder = settings.binder();
    let (mut unwanted, mut overridden, mut needed) = (Slot::default(), wanted(), wanted());
    overridden.set(Arc::new(7));
    binder.bind(&mut unwanted, |binder| binder.value::<u8>(&ANY));
    binder.bind(&mut overridden, |binder| binder.value::<u8>(&ANY));
    binder.bind(&mut needed, |binder| binder.value_or_default::<u8>(&ANY));
    assert_eq!(binder.finish(), Ok(()));
    let beans = [unwanted, overridden, needed].map(|slot| slot.try_get().as_deref().copied());
    assert_eq!(beans, [None, Some(7), Some(0)]);
}

#[tokio::test]
async fn a_deferred_bean_fails_now_if_bad_and_on_use_if_missing() {
    let mut seen = Vec::new();
    for text in ["any = 7", "any = 'seven'", ""] {
        let settings = Settings::resolve(&[&[ANY]], &file(text));
        let mut binder = settings.binder();
        let mut slot = wanted::<Lazy<u8>>();
        binder.defer(&mut slot, |binder| binder.value(&ANY));
        seen.push(match binder.finish() {
            Err(error) => format!("now: {error}"),
            Ok(()) => match slot.get().get().await {
                Ok(value) => value.to_string(),
                Err(error) => format!("on use: {error}"),
            },
        });
    }
    expect![[r#"
        7
        now: invalid setting `any` (application.toml:1): expected a whole number from 0 to 255
        on use: construction of `settings` failed: missing setting `any`: add it to application.toml, set SPICE_ANY, or pass --set any=<value>"#]].assert_eq(&seen.join("\n"));
}
