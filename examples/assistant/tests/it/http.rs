//! Runs and approvals through the router, with real tokens for two users.

use assistant::spicegen::Application;
use expect_test::expect;
use futures_util::StreamExt;
use serde_json::{Value, json};
use spicekit::{
    agent::{ModelError, ModelErrorKind, Reply, ScriptedModel},
    web::{Principal, TestRequest, axum::http::Method},
};
use tokio::time::timeout;

use crate::folder::{Folder, PATIENCE};

/// The application, with a model that writes a file and then answers twice.
async fn serve(folder: &Folder) -> Application {
    let write = Reply::call("write_file", json!({"path": "new.txt", "content": "hello"}));
    let model = ScriptedModel::new([write, Reply::text("Done.\n\nid: 99"), Reply::text("Again.")]);
    folder
        .application(model, &[("oidc.development", "true")])
        .await
}

struct User<'a>(&'a Application, Principal);

impl<'a> User<'a> {
    fn new(application: &'a Application, name: &str) -> Self {
        Self(
            application,
            Principal::new(name).with_scopes(["runs", "approvals"]),
        )
    }

    fn request(&self, method: Method, path: &str) -> TestRequest {
        let authenticator = self.0.components().oidc_authenticator.get();
        let token = authenticator.development_token(&self.1).unwrap();
        let request = self.0.http().client().request(method, path);
        request.header("authorization", format!("Bearer {token}"))
    }

    fn get(&self, path: &str) -> TestRequest {
        self.request(Method::GET, path)
    }

    fn post(&self, path: &str, body: Value) -> TestRequest {
        self.request(Method::POST, path).json(&body)
    }

    /// Gives the run's path.
    async fn start(&self, body: Value) -> String {
        let started = self.post("/runs", body).await;
        assert_eq!(started.status(), 201);
        started.headers()["location"].to_str().unwrap().to_owned()
    }

    /// Starts a run and waits until it asks. Gives the paths of the run and of the approval.
    async fn start_until_asked(&self) -> (String, String) {
        let run = self.start(json!({"prompt": "Write"})).await;
        let events = self.get(&format!("{run}/events")).streaming().await;
        let (mut chunks, mut seen) = (events.into_body().into_data_stream(), String::new());
        while !seen.contains("interaction_started") {
            let chunk = timeout(PATIENCE, chunks.next()).await.unwrap();
            seen += str::from_utf8(&chunk.unwrap().unwrap()).unwrap();
        }
        let pending: Value = self.get("/approvals").await.json();
        assert_eq!(pending[0]["tool"], "write_file");
        (
            run,
            format!("/approvals/{}", pending[0]["id"].as_str().unwrap()),
        )
    }

    async fn finished(&self, run: &str) -> Value {
        timeout(PATIENCE, self.get(&format!("{run}/events")))
            .await
            .unwrap();
        self.get(run).await.json()
    }
}

#[tokio::test]
async fn an_approved_run_streams_on_from_the_last_event_and_can_be_continued() {
    let folder = Folder::new();
    let application = serve(&folder).await;
    let ada = User::new(&application, "ada");
    let (run, approval) = ada.start_until_asked().await;
    assert_eq!(folder.text("new.txt"), None);
    let after = |id: &str| {
        ada.get(&format!("{run}/events"))
            .header("last-event-id", id)
    };

    let events = after("6").streaming().await.into_body();
    assert_eq!(
        ada.post(&approval, json!({"approve": true})).await.status(),
        204
    );
    let events = spicekit::web::axum::body::to_bytes(events, usize::MAX);
    let events = timeout(PATIENCE, events).await.unwrap().unwrap();
    let events = str::from_utf8(&events).unwrap();
    expect![[r#"
        event: interaction_ended
        id: 7
        data: {"run":"RUN","number":7,"type":"interaction_ended","approval":"RUN.4","outcome":"approved"}

        event: progress
        data: {"call":0,"text":"write new.txt"}

        event: tool_ended
        id: 8
        data: {"run":"RUN","number":8,"type":"tool_ended","call":0,"tool":"write_file","outcome":"completed"}

        event: turn_ended
        id: 9
        data: {"run":"RUN","number":9,"type":"turn_ended","turn":1}

        event: turn_started
        id: 10
        data: {"run":"RUN","number":10,"type":"turn_started","turn":2}

        event: model_started
        id: 11
        data: {"run":"RUN","number":11,"type":"model_started","turn":2}

        event: text
        data: {"text":"Done.\n\nid: 99"}

        event: model_ended
        id: 12
        data: {"run":"RUN","number":12,"type":"model_ended","turn":2,"stop":"end","usage":{"input_tokens":0,"output_tokens":0}}

        event: turn_ended
        id: 13
        data: {"run":"RUN","number":13,"type":"turn_ended","turn":2}

        event: run_ended
        id: 14
        data: {"run":"RUN","number":14,"type":"run_ended","phase":"completed","usage":{"input_tokens":0,"output_tokens":0}}

    "#]].assert_eq(&events.replace(&run["/runs/".len()..], "RUN"));
    assert_eq!(folder.text("new.txt").unwrap(), "hello");
    assert_eq!(
        ada.post(&approval, json!({"approve": true})).await.status(),
        409
    );
    assert_eq!(after("14").await.status(), 204);
    assert_eq!(after("soon").await.status(), 400);

    let conversation = &ada.finished(&run).await["conversation"];
    let next = ada
        .start(json!({"prompt": "More", "conversation": conversation}))
        .await;
    assert_eq!(ada.finished(&next).await["answer"], "Again.");
}

#[tokio::test]
async fn one_user_cannot_read_continue_cancel_or_approve_anothers_run() {
    let folder = Folder::new();
    let application = serve(&folder).await;
    let [ada, bob] = ["ada", "bob"].map(|name| User::new(&application, name));
    let (run, approval) = ada.start_until_asked().await;
    let before: Value = ada.get(&run).await.json();
    let continuation = json!({"prompt": "More", "conversation": before["conversation"]});
    for request in [
        bob.get(&run),
        bob.get(&format!("{run}/events")),
        bob.post("/runs", continuation.clone()),
        bob.post(&format!("{run}/cancel"), json!({})),
        bob.post(&approval, json!({"approve": true})),
    ] {
        assert_eq!(request.await.status(), 404);
    }
    assert_eq!(bob.get("/approvals").await.json::<Value>(), json!([]));
    assert_eq!(ada.get(&run).await.json::<Value>(), before);
    assert_eq!(ada.post("/runs", continuation).await.status(), 409);

    assert_eq!(
        ada.post(&format!("{run}/cancel"), json!({})).await.status(),
        204
    );
    assert_eq!(
        ada.finished(&run).await["phase"],
        json!({"failed": "cancelled"})
    );
    assert_eq!(folder.text("new.txt"), None);
}

#[tokio::test]
async fn a_denied_call_changes_nothing_and_the_run_goes_on() {
    let folder = Folder::new();
    let application = serve(&folder).await;
    let ada = User::new(&application, "ada");
    let (run, approval) = ada.start_until_asked().await;
    let denial = json!({"approve": false, "reason": "not there"});
    assert_eq!(ada.post(&approval, denial).await.status(), 204);
    assert_eq!(ada.finished(&run).await["phase"], "completed");
    assert_eq!(folder.text("new.txt"), None);
}

#[tokio::test]
async fn every_route_needs_a_token_with_its_scope() {
    let folder = Folder::new();
    let application = serve(&folder).await;
    let (run, approval) = User::new(&application, "ada").start_until_asked().await;
    let without_scopes = User(&application, Principal::new("ada"));
    for (method, path) in [
        (Method::POST, "/runs"),
        (Method::GET, &run),
        (Method::GET, &format!("{run}/events")),
        (Method::POST, &format!("{run}/cancel")),
        (Method::GET, "/approvals"),
        (Method::POST, &approval),
    ] {
        let anonymous = application.http().client().request(method.clone(), path);
        assert_eq!(anonymous.await.status(), 401, "{path}");
        assert_eq!(
            without_scopes.request(method, path).await.status(),
            403,
            "{path}"
        );
    }
}

#[tokio::test]
async fn bad_requests_are_refused_and_a_missing_model_is_explained() {
    let folder = Folder::new();
    let absent = Reply::error(ModelError::new(ModelErrorKind::Unreachable, "refused"));
    let settings = [("oidc.development", "true")];
    let application = folder
        .application(ScriptedModel::new([absent]), &settings)
        .await;
    let ada = User::new(&application, "ada");
    assert_eq!(ada.get("/runs/first").await.status(), 400);
    for body in [
        json!({"prompt": ""}),
        json!({"prompt": "Hello", "owner": "bob"}),
    ] {
        assert_eq!(ada.post("/runs", body).await.status(), 422);
    }
    let failed = ada
        .finished(&ada.start(json!({"prompt": "Hello"})).await)
        .await;
    assert_eq!(failed["phase"], json!({"failed": {"model": "unreachable"}}));
    assert!(
        failed["advice"]
            .as_str()
            .unwrap()
            .starts_with("Start a local model")
    );
}

#[tokio::test]
async fn a_caller_has_a_limit_of_open_runs() {
    let folder = Folder::new();
    let application = serve(&folder).await;
    let (ada, prompt) = (User::new(&application, "ada"), json!({"prompt": "Write"}));
    for _ in 0..16 {
        ada.start(prompt.clone()).await;
    }
    assert_eq!(ada.post("/runs", prompt.clone()).await.status(), 429);
    User::new(&application, "bob").start(prompt).await;
}

#[tokio::test]
async fn an_approval_outlives_its_server() {
    let folder = Folder::new();
    let first = serve(&folder).await;
    let (run, approval) = User::new(&first, "ada").start_until_asked().await;
    first.components().agent.get().park().await;
    first.stop().await.unwrap();

    let second = serve(&folder).await;
    let ada = User::new(&second, "ada");
    assert_eq!(
        ada.post(&approval, json!({"approve": true})).await.status(),
        204
    );
    timeout(PATIENCE, ada.get(&format!("{run}/events")))
        .await
        .unwrap();
    assert_eq!(folder.text("new.txt").unwrap(), "hello");
}
