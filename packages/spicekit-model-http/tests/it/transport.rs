//! Retries, timeouts, cancellation and limits.

use std::time::Duration;

use serde_json::{Value, json};
use spicekit::{
    CancellationToken,
    agent::{Message, ModelError, ModelErrorKind as Kind, ModelRequest},
};
use spicekit_model_http::Transport;
use tokio::net::TcpSocket;

use crate::{
    api::{Api, BOTH, BRISK, KEY, ONCE, ask, look, sse},
    server::{Ending, Reply, Server},
};

const MOMENT: Duration = Duration::from_millis(50);

fn refusal(status: u16, error: Value) -> Reply {
    Reply::json(status, json!({ "error": error }))
}

/// The error from a server that always gives this reply, and the number of requests.
async fn failure(api: Api, transport: Transport, reply: Reply) -> (ModelError, usize) {
    let server = Server::start(vec![reply; 5]).await;
    let error = ask(&*api.model(&server.url, transport))
        .await
        .0
        .unwrap_err();
    (error, server.requests().len())
}

#[tokio::test]
async fn a_retry_after_of_days_is_capped_and_the_retries_are_counted_once() {
    let busy = refusal(429, json!({ "type": "rate_limit_error" })).header("retry-after", "259200");
    for api in BOTH {
        let (error, requests) = failure(api, BRISK, busy.clone()).await;
        assert_eq!((error.kind(), requests), (Kind::RateLimited, 3));
    }
}

#[tokio::test]
async fn what_cannot_pass_is_not_retried() {
    let capped = json!({
        "type": "rate_limit_error",
        "details": { "error_code": "enforced_spend_limit_reached" },
    });
    let cases = [
        (429, json!({ "code": "insufficient_quota" }), Kind::Quota),
        (429, capped, Kind::Quota),
        (402, json!({}), Kind::Quota),
        (
            400,
            json!({ "message": "Your credit balance is too low." }),
            Kind::Quota,
        ),
        (
            401,
            json!({ "type": "invalid_request_error" }),
            Kind::Unauthorized,
        ),
        (404, json!("no such model"), Kind::InvalidRequest),
        (
            400,
            json!({ "code": "context_length_exceeded" }),
            Kind::TooLarge,
        ),
        (200, json!({ "code": 402 }), Kind::Quota),
    ];
    for api in BOTH {
        for (status, body, kind) in &cases {
            let (error, requests) = failure(api, BRISK, refusal(*status, body.clone())).await;
            assert_eq!((error.kind(), requests), (*kind, 1), "{status} {body}");
        }
        let (error, requests) = failure(api, BRISK, Reply::json(200, json!({}))).await;
        assert_eq!((error.kind(), requests), (Kind::Protocol, 1));
    }
}

#[tokio::test]
async fn a_retry_starts_afresh() {
    let overloaded = sse([json!({ "type": "error", "error": { "type": "overloaded_error" } })]);
    for api in BOTH {
        let server = Server::start([
            Reply::json(503, Value::Null),
            Reply::stream(api.text(&[""]) + &overloaded),
            Reply::stream(api.call(0, "a", &["{\"n"])).ending(Ending::Dropped),
            Reply::stream(api.call(0, "b", &["{}"]) + &api.end()),
        ]);
        let model = api.model(
            &server.await.url,
            Transport {
                retries: 3,
                ..BRISK
            },
        );
        assert_eq!(ask(&*model).await.0.unwrap().parts, [look("b", "{}")]);
    }
}

#[tokio::test]
async fn nothing_is_retried_once_text_was_streamed() {
    for api in BOTH {
        let cut = Reply::stream(api.text(&["Hel"])).ending(Ending::Dropped);
        let (error, requests) = failure(api, BRISK, cut).await;
        assert_eq!((error.kind(), requests), (Kind::Interrupted, 1));
    }
}

#[tokio::test]
async fn silence_and_slowness_time_out() {
    let idle = Transport {
        idle_timeout: MOMENT,
        ..ONCE
    };
    let total = Transport {
        timeout: MOMENT,
        ..ONCE
    };
    for (transport, words) in [(idle, "was silent for 50ms"), (total, "took over 50ms")] {
        for ending in [Ending::Mute, Ending::Stalled] {
            let reply = Reply::stream(Api::OpenAi.text(&["Hel"])).ending(ending);
            let (error, _) = failure(Api::OpenAi, transport, reply).await;
            assert_eq!(error.kind(), Kind::Timeout);
            assert!(error.to_string().ends_with(words), "{error}");
        }
    }
}

#[tokio::test]
async fn cancelling_closes_the_connection() {
    for api in BOTH {
        let server =
            Server::start([Reply::stream(api.text(&["Hel"])).ending(Ending::Stalled)]).await;
        let model = api.model(&server.url, BRISK);
        let (history, cancellation) = ([Message::user("Hi")], CancellationToken::new());
        let request = ModelRequest::new(&history, &cancellation);
        // The second request finds its token cancelled already, and sends nothing.
        for _ in 0..2 {
            let outcome = model.complete(request, &|_| cancellation.cancel()).await;
            assert_eq!(outcome.unwrap_err().kind(), Kind::Cancelled);
        }
        server.hung_up.notified().await;
        assert_eq!(server.requests().len(), 1);
    }
}

#[tokio::test]
async fn cancelling_ends_the_wait_for_a_retry() {
    let server = Server::start([refusal(429, json!({})).header("retry-after", "600")]).await;
    let patient = Transport {
        max_retry_wait: Duration::MAX,
        ..BRISK
    };
    let model = Api::OpenAi.model(&server.url, patient);
    let (history, cancellation) = ([Message::user("Hi")], CancellationToken::new());
    let answer = model.complete(ModelRequest::new(&history, &cancellation), &|_| ());
    let (outcome, ()) = tokio::join!(answer, async {
        server.asked.notified().await;
        tokio::time::sleep(MOMENT).await;
        cancellation.cancel();
    });
    assert_eq!(outcome.unwrap_err().kind(), Kind::Cancelled);
}

#[tokio::test]
async fn a_line_without_end_is_refused_at_the_limit() {
    let endless = Reply::stream(format!("data: {}", "x".repeat(5000))).ending(Ending::Stalled);
    let small = Transport {
        max_response_bytes: 4096,
        ..BRISK
    };
    let (error, requests) = failure(Api::Anthropic, small, endless).await;
    assert_eq!((error.kind(), requests), (Kind::TooLarge, 1));
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    for api in BOTH {
        let other = Server::start([api.hello()]).await;
        let redirect = Reply::json(307, Value::Null).header("location", &other.url);
        let (error, requests) = failure(api, BRISK, redirect).await;
        assert_eq!((error.kind(), requests), (Kind::Protocol, 1));
        assert!(other.requests().is_empty());
    }
}

#[tokio::test]
async fn a_server_that_is_down_is_named_without_its_query() {
    // The port is ours, and nothing listens on it.
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}/v1", socket.local_addr().unwrap());
    let model = Api::OpenAi.model(&format!("{url}?token=private"), BRISK);
    let error = ask(&*model).await.0.unwrap_err();
    assert_eq!(error.kind(), Kind::Unreachable);
    let shown = format!("{error} {error:?}");
    assert!(
        shown.contains(&url) && !shown.contains("private"),
        "{shown}"
    );
}

#[tokio::test]
async fn the_words_of_a_server_are_kept_apart_and_without_the_key() {
    let body = json!({ "code": "private", "message": format!("private\x1b{KEY}") });
    let (error, _) = failure(Api::OpenAi, BRISK, refusal(400, body)).await;
    assert!(!format!("{error} {error:?}").contains("private"));
    assert_eq!(error.provider_message(), Some("private <key>"));
}
