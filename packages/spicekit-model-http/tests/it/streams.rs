//! What real servers send, and what has to come of it.

use serde_json::{Value, json};
use spicekit::agent::{Message, ModelErrorKind as Kind, Part, StopReason, Usage};

use crate::api::{Api, BOTH, block_delta, block_start, call_chunk, chunk, look, sse};

#[tokio::test]
async fn a_new_id_starts_a_new_call_whatever_the_index() {
    for api in BOTH {
        for index in [json!(0), Value::Null] {
            let stream = api.call(index.clone(), "a", &["{\"n\"", ":1}"])
                + &api.call(index, "b", &["{\"n\"", ":2}"])
                + &api.end();
            let response = api.read(stream).await.unwrap();
            assert_eq!(
                response.parts,
                [look("a", r#"{"n":1}"#), look("b", r#"{"n":2}"#)]
            );
            assert_eq!(response.stop, StopReason::ToolCalls);
        }
    }
}

#[tokio::test]
async fn fragments_may_interleave_and_repeat_their_id_and_name() {
    let fragment = |index: u8, id: &str, text: &str| {
        let function = json!({ "name": "look", "arguments": text });
        call_chunk(json!({ "index": index, "id": id, "function": function }))
    };
    let stream = sse([
        fragment(0, "a", "{\"n\":"),
        fragment(1, "b", "{\"n\":"),
        fragment(0, "a", "{}}"),
        fragment(1, "", "2}"),
        fragment(1, "b", ""),
    ]);
    let response = Api::OpenAi.read(stream + &Api::OpenAi.end()).await.unwrap();
    assert_eq!(
        response.parts,
        [look("a", r#"{"n":{}}"#), look("b", r#"{"n":2}"#)]
    );
}

#[tokio::test]
async fn calls_without_ids_or_with_one_id_get_their_own() {
    let whole = |n| call_chunk(json!({ "function": { "name": "look", "arguments": { "n": n } } }));
    let mut streams = vec![(Api::OpenAi, sse([whole(1), whole(2)]))];
    for api in BOTH {
        let stream = api.call(0, "a", &[r#"{"n":1}"#]) + &api.call(1, "a", &[r#"{"n":2}"#]);
        streams.push((api, stream));
    }
    for (api, stream) in streams {
        let response = api.read(stream + &api.end()).await.unwrap();
        let calls: Vec<_> = response.calls().collect();
        let arguments: Vec<_> = calls.iter().map(|call| &*call.arguments).collect();
        assert_eq!(arguments, [r#"{"n":1}"#, r#"{"n":2}"#]);
        assert!(calls[0].id != calls[1].id && !calls[0].id.as_str().is_empty());
    }
}

#[tokio::test]
async fn empty_arguments_are_an_object_only_after_a_clean_end() {
    for api in BOTH {
        let call = api.call(0, "a", &[""]);
        let response = api.read(call.clone() + &api.end()).await.unwrap();
        assert_eq!(response.parts, [look("a", "{}")]);
        assert_eq!(api.read(call).await.unwrap_err().kind(), Kind::Interrupted);
    }
}

#[tokio::test]
async fn a_call_that_the_token_limit_cuts_is_reported_and_left_out() {
    let cases = [
        (r#"{"path":"no"#, ["length", "max_tokens"]),
        ("", ["length", "max_tokens"]),
        (r#"{"path":"no"#, ["tool_calls", "tool_use"]),
    ];
    for api in BOTH {
        for (arguments, reasons) in cases {
            let stream = api.text(&["Looking."])
                + &api.call(1, "a", &["{}"])
                + &api.call(2, "b", &[arguments])
                + &api.stop(reasons)
                + api.last_event();
            let response = api.read(stream).await.unwrap();
            assert_eq!(response.stop, StopReason::Truncated);
            assert_eq!(response.parts, [Part::Text("Looking.".into())]);
        }
    }
}

#[tokio::test]
async fn whole_but_malformed_arguments_are_left_for_the_model_to_correct() {
    for api in BOTH {
        let response = api.read(api.call(0, "a", &["{n: 1}"]) + &api.end()).await;
        assert_eq!(response.unwrap().parts, [look("a", "{n: 1}")]);
    }
}

#[tokio::test]
async fn openai_nulls_blanks_and_unknown_members_are_accepted() {
    let stream = sse([
        json!({ "choices": [], "prompt_filter_results": [{}], "usage": null, "error": null }),
        chunk(json!({ "role": "assistant", "content": null, "tool_calls": null, "refusal": "" })),
        json!({ "choices": [{ "delta": { "content": "Hi", "novel": 1 }, "finish_reason": "" }] }),
    ]);
    let unfinished = Api::OpenAi.read(stream.clone()).await;
    assert_eq!(unfinished.unwrap_err().kind(), Kind::Interrupted);

    let usage = json!({ "choices": [], "usage": { "prompt_tokens": 7, "completion_tokens": 2 } });
    let stream = format!("\u{feff}: busy\n\n{stream}{}data: [DONE]\n\n", sse([usage]));
    let response = Api::OpenAi.read(stream).await.unwrap();
    assert_eq!(response.parts, [Part::Text("Hi".into())]);
    assert_eq!(
        (response.stop, response.usage),
        (StopReason::End, Usage::new(7, 2))
    );
}

#[tokio::test]
async fn anthropic_unknown_events_and_a_call_without_input_are_accepted() {
    let usage = json!({ "input_tokens": 5, "cache_read_input_tokens": 20, "output_tokens": 1 });
    let stream = sse([
        json!({ "type": "message_start", "message": { "content": null, "usage": usage } }),
        json!({ "type": "ping" }),
        json!({ "type": "novel", "index": "x", "delta": 3 }),
        block_start(0, json!({ "type": "novel_block" })),
        block_delta(0, json!({ "type": "novel_delta" })),
        block_start(1, json!({ "type": "tool_use", "id": "a", "name": "look" })),
        block_start(
            2,
            json!({ "type": "tool_use", "id": "b", "name": "look", "input": { "n": 1 } }),
        ),
        json!({ "type": "message_delta", "usage": { "input_tokens": null, "output_tokens": 9 } }),
    ]);
    let response = Api::Anthropic
        .read(stream + &Api::Anthropic.end())
        .await
        .unwrap();
    assert_eq!(response.parts, [look("a", "{}"), look("b", r#"{"n":1}"#)]);
    assert_eq!(response.usage, Usage::new(25, 9));
}

/// The history in which a stream's answer stands, after a journey through JSON.
async fn history_after(api: Api, thinking: String) -> Vec<Message> {
    let stream = thinking + &api.call(5, "a", &["{}"]) + &api.end();
    let answer = Message::Assistant(api.read(stream).await.unwrap().parts.into());
    serde_json::from_value(json!([Message::user("Hi"), answer])).unwrap()
}

#[tokio::test]
async fn signed_thinking_goes_back_unchanged_and_only_to_anthropic() {
    let redacted = json!({ "type": "redacted_thinking", "data": "c2VjcmV0" });
    let thinking = sse([
        block_start(0, json!({ "type": "thinking", "thinking": "", "novel": 1 })),
        block_delta(0, json!({ "type": "thinking_delta", "thinking": " So\n" })),
        block_delta(0, json!({ "type": "thinking_delta", "thinking": "é " })),
        block_delta(0, json!({ "type": "signature_delta", "signature": "c2ln" })),
        block_start(1, redacted.clone()),
        block_start(
            2,
            json!({ "type": "thinking", "thinking": "Unsigned", "signature": "" }),
        ),
    ]);
    let history = history_after(Api::Anthropic, thinking).await;
    let expected = json!([
        { "type": "thinking", "thinking": " So\né ", "signature": "c2ln", "novel": 1 },
        redacted,
        { "type": "tool_use", "id": "a", "name": "look", "input": {} },
    ]);
    assert_eq!(
        Api::Anthropic.messages(&history).await[1]["content"],
        expected
    );
    assert!(
        !Api::OpenAi
            .messages(&history)
            .await
            .to_string()
            .contains("c2")
    );
}

#[tokio::test]
async fn reasoning_goes_back_unchanged_and_only_to_its_server() {
    let detail = |text: &str, signature: Value| json!({ "type": "reasoning.text", "index": 0, "text": text, "signature": signature });
    let thinking = sse([
        chunk(json!({ "reasoning_details": [detail("So ", Value::Null)] })),
        chunk(json!({ "reasoning_details": [detail("then", json!("c2ln"))] })),
        chunk(json!({ "reasoning_content": "Hm" })),
    ]);
    let history = history_after(Api::OpenAi, thinking).await;
    let message = &Api::OpenAi.messages(&history).await[1];
    assert_eq!(
        message["reasoning_details"],
        json!([detail("So then", json!("c2ln"))])
    );
    assert_eq!(message["reasoning_content"], "Hm");
    assert!(
        !Api::Anthropic
            .messages(&history)
            .await
            .to_string()
            .contains("c2ln")
    );
}

#[tokio::test]
async fn an_error_event_is_classified_by_the_event() {
    let cases = [
        (json!({ "type": "overloaded_error" }), Kind::Unavailable),
        (json!({ "type": "rate_limit_error" }), Kind::RateLimited),
        (
            json!({ "type": "authentication_error" }),
            Kind::Unauthorized,
        ),
        (
            json!({ "type": "invalid_request_error" }),
            Kind::InvalidRequest,
        ),
        (json!({ "code": "insufficient_quota" }), Kind::Quota),
        (json!({ "code": 429 }), Kind::RateLimited),
        (
            json!({ "code": 400, "type": "exceed_context_size_error" }),
            Kind::TooLarge,
        ),
        (json!("it broke"), Kind::Unavailable),
    ];
    for api in BOTH {
        for (error, kind) in &cases {
            let wrapped = sse([json!({ "type": "error", "error": error })]);
            for event in [wrapped, format!("event: error\ndata: {error}\n\n")] {
                let outcome = api.read(api.text(&["Hi"]) + &event + &api.end()).await;
                assert_eq!(outcome.unwrap_err().kind(), *kind, "{api:?} {event}");
            }
        }
    }
    let unknown_field = "error: {\"code\": 400}\n\ndata: [DONE]\n\n";
    let outcome = Api::OpenAi.read(unknown_field.to_owned()).await;
    assert_eq!(outcome.unwrap_err().kind(), Kind::Protocol);
}

#[tokio::test]
async fn a_refusal_is_reported_without_its_calls() {
    for api in BOTH {
        let stream = api.call(0, "a", &["{}"]) + &api.stop(["content_filter", "refusal"]);
        let response = api.read(stream).await.unwrap();
        assert_eq!(
            (response.stop, response.parts),
            (StopReason::Refused, vec![])
        );
    }
    let stream = sse([chunk(json!({ "refusal": "No." }))]) + &Api::OpenAi.end();
    let response = Api::OpenAi.read(stream).await.unwrap();
    assert_eq!(
        (response.stop, response.text()),
        (StopReason::Refused, "No.".into())
    );
}

#[tokio::test]
async fn a_malformed_event_is_an_error_that_does_not_quote_it() {
    for api in BOTH {
        for data in ["private", "\"private\""] {
            let error = api.read(format!("data: {data}\n\n")).await.unwrap_err();
            assert_eq!(error.kind(), Kind::Protocol);
            assert!(!format!("{error} {error:?}").contains("private"));
        }
    }
}
