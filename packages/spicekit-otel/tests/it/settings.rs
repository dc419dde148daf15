use expect_test::expect;
use spicekit_otel::{OtelSettings, PACKAGE, otel_traces};

use crate::subject::settings;

#[test]
fn the_manifest_is_installable() {
    spicekit::stack::verify_installable(&PACKAGE).unwrap();
}

#[tokio::test]
async fn bad_settings_are_refused_without_being_quoted() {
    let changes: [fn(&mut OtelSettings); 9] = [
        |it| it.endpoint = Some(" ".to_owned()),
        |it| it.endpoint = Some("localhost:4318".to_owned()),
        |it| it.endpoint = Some("planted".to_owned()),
        |it| it.endpoint = Some("http://user:planted@127.0.0.1".to_owned()),
        |it| it.endpoint = Some("http://127.0.0.1/?key=planted".to_owned()),
        |it| it.headers = Some("a=b,planted".into()),
        |it| it.headers = Some("a=planted%0d%0ab: c".into()),
        |it| it.sampling_ratio = 1.5,
        |it| it.sampling_ratio = f64::NAN,
    ];
    let mut outcomes = String::new();
    for change in changes {
        let mut settings = settings();
        change(&mut settings);
        outcomes += &match otel_traces(&settings).await {
            Ok((traces, _)) => format!("enabled: {}\n", traces.is_enabled()),
            Err(error) => format!("{error}\n"),
        };
    }
    expect![[r#"
        enabled: false
        `otel.endpoint` must be an http or https URL, such as http://localhost:4318
        `otel.endpoint` must be an http or https URL, such as http://localhost:4318
        `otel.endpoint` cannot have a user, a password or a query; use `otel.headers`
        `otel.endpoint` cannot have a user, a password or a query; use `otel.headers`
        entry 2 of `otel.headers` must be `name=value`, with a valid header name and value
        entry 1 of `otel.headers` must be `name=value`, with a valid header name and value
        `otel.sampling-ratio` must be between 0 and 1
        `otel.sampling-ratio` must be between 0 and 1
    "#]]
    .assert_eq(&outcomes);
}
