use std::net::TcpListener;

use expect_test::expect;

use crate::{
    receiver::{Received, Receiver, attributes, hex},
    subject::{CALLER, Line, run},
};

/// Puts a name in the place of each id that was drawn at random.
fn name_ids(text: &str, received: &Received) -> String {
    let mut text = text.to_owned();
    for span in &received.spans {
        text = text.replace(&hex(&span.span_id), &format!("<{}>", span.name));
        let trace = hex(&span.trace_id);
        if !CALLER.contains(&trace) {
            text = text.replace(&trace, &format!("<trace of {}>", span.name));
        }
    }
    text
}

fn show(log: &[Line], fields: &[&str]) -> String {
    let lines = log.iter().map(|line| {
        let values = fields.iter().filter_map(|name| line.get(*name)?.as_str());
        values.collect::<Vec<_>>().join(" | ") + "\n"
    });
    lines.collect()
}

fn own_lines(mut log: Vec<Line>) -> String {
    log.retain(|line| line["target"] == "spicekit_otel");
    show(&log, &["level", "message", "cause"])
}

#[test]
fn spans_reach_the_collector_by_the_end_of_the_shutdown() {
    let receiver = Receiver::answering(200);
    let endpoint = format!("{}/otlp/", receiver.endpoint);
    let mut log = run(&[("ENDPOINT", &endpoint)]);
    let received = receiver.received();

    let mut text = format!("{:?}\n{:?}\n", received.head, received.service);
    for span in &received.spans {
        let status = span.status.clone().unwrap_or_default().code();
        let events: Vec<_> = span.events.iter().map(|event| &event.name).collect();
        text += &format!(
            "{} {:?} {status:?} trace={} parent={} events={events:?}\n    {}\n",
            span.name,
            span.kind(),
            hex(&span.trace_id),
            hex(&span.parent_span_id),
            attributes(&span.attributes).join(" "),
        );
    }
    expect![[r#"
        ["POST /otlp/v1/traces HTTP/1.1", "content-type: application/x-protobuf", "x-api-key: planted secret", "x-team: a=b"]
        ["service.name=shop"]
        look up Internal Unset trace=0af7651916cd43dd8448eb211c80319c parent=<GET /orders/{id}> events=["calling"]
            table=orders
        GET /orders/{id} Server Unset trace=0af7651916cd43dd8448eb211c80319c parent=b7ad6b7169203331 events=[]
            http.request.method=GET http.response.status_code=IntValue(200) http.route=/orders/{id} request_id=continued spicekit.module=orders trace_id=0af7651916cd43dd8448eb211c80319c
        GET Server Unset trace=<trace of GET> parent= events=[]
            http.request.method=GET http.response.status_code=IntValue(404) request_id=malformed trace_id=<trace of GET>
        POST /broken Server Error trace=<trace of POST /broken> parent= events=["a request failed"]
            error.type=500 http.request.method=POST http.response.status_code=IntValue(500) http.route=/broken request_id=broken trace_id=<trace of POST /broken>
    "#]].assert_eq(&name_ids(&text, &received));

    // A trace that is not sampled is passed on all the same.
    let unsampled = log.remove(1);
    let outgoing: Vec<_> = (unsampled["traceparent"].as_str().unwrap().split('-')).collect();
    assert_eq!(
        (outgoing[1], outgoing[3], unsampled.get("tracestate")),
        ("1af7651916cd43dd8448eb211c80319c", "00", None)
    );
    let fields = [
        "message",
        "request_id",
        "trace_id",
        "traceparent",
        "tracestate",
    ];
    expect![[r#"
        calling | continued | 0af7651916cd43dd8448eb211c80319c | 00-0af7651916cd43dd8448eb211c80319c-<look up>-01 | vendor=1
        a request failed | broken | <trace of POST /broken>
        request answered | broken | <trace of POST /broken>
    "#]].assert_eq(&name_ids(&show(&log, &fields), &received));
}

#[test]
fn a_ratio_of_zero_keeps_only_what_a_caller_sampled() {
    let receiver = Receiver::answering(200);
    run(&[("ENDPOINT", &receiver.endpoint), ("RATIO", "0")]);
    let spans = receiver.received().spans;
    let names: Vec<_> = spans.iter().map(|span| span.name.as_str()).collect();
    assert_eq!(names, ["look up", "GET /orders/{id}"]);
}

#[test]
fn without_an_endpoint_nothing_is_traced() {
    let log = run(&[]);
    expect![[r#"
        calling | continued
        calling | unsampled
        a request failed | broken
        request answered | broken
    "#]]
    .assert_eq(&show(
        &log,
        &["message", "request_id", "trace_id", "traceparent"],
    ));
}

#[test]
fn a_collector_that_refuses_is_reported_once() {
    let receiver = Receiver::answering(401);
    let log = run(&[("ENDPOINT", &receiver.endpoint), ("FLOOD", "600")]);
    let lines = own_lines(log);
    let reports: Vec<_> = lines.lines().filter(|it| it.contains("cannot")).collect();
    assert_eq!(
        reports,
        ["WARN | cannot export traces | the collector answered 401 Unauthorized"]
    );
}

#[test]
fn a_collector_that_never_answers_holds_up_neither_requests_nor_the_exit() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", silent.local_addr().unwrap());
    // More spans than the queue holds.
    let log = run(&[
        ("ENDPOINT", &endpoint),
        ("FLOOD", "3000"),
        ("FLUSH_MS", "50"),
    ]);
    assert_eq!(
        own_lines(log).lines().last(),
        Some("WARN | the last spans were not exported")
    );
}

#[test]
fn a_name_among_the_resource_attributes_counts_unless_the_setting_gives_one() {
    let attributes = ("OTEL_RESOURCE_ATTRIBUTES", "service.name=orders");
    for (marker, name) in [("IS_UNNAMED", "orders"), ("IS_NAMED", "shop")] {
        let receiver = Receiver::answering(200);
        run(&[("ENDPOINT", &receiver.endpoint), attributes, (marker, "1")]);
        assert_eq!(
            receiver.received().service,
            [format!("service.name={name}")]
        );
    }
}
