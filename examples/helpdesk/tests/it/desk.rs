//! The real application, with a database of its own and no socket.

use std::{sync::Arc, time::Duration};

use helpdesk::spicegen::Application;
use serde_json::{Value, json};
use spicekit::{
    agent::{Message, Reply, ScriptedModel},
    web::Principal,
};
use tempfile::TempDir;

/// Waits for a value. Only a test that has already failed waits for long.
pub(crate) async fn eventually<T>(what: &str, mut look: impl AsyncFnMut() -> Option<T>) -> T {
    let waiting = async {
        loop {
            match look().await {
                Some(found) => return found,
                None => tokio::time::sleep(Duration::from_millis(25)).await,
            }
        }
    };
    let found = tokio::time::timeout(Duration::from_secs(120), waiting).await;
    found.unwrap_or_else(|_| panic!("gave up waiting until {what}"))
}

pub(crate) fn person(tenant: &str, subject: &str) -> Principal {
    Principal::new(subject).with_claim("tenant", tenant)
}

pub(crate) fn staff(tenant: &str, subject: &str) -> Principal {
    person(tenant, subject).with_roles(["staff"])
}

pub(crate) struct Desk {
    pub(crate) application: Application,
    _folder: TempDir,
}

impl Desk {
    /// Its model takes a prompt for a tool's name and arguments, and answers with the result.
    pub(crate) async fn open() -> Self {
        let model = ScriptedModel::from_fn(|request| match request.messages.last().unwrap() {
            Message::Tool { result, .. } => Reply::text(result.content()),
            Message::User(prompt) => {
                let (tool, arguments) = prompt.split_once(' ').unwrap();
                Reply::call(tool, serde_json::from_str::<Value>(arguments).unwrap())
            }
            _ => panic!("the model was asked to follow its own reply"),
        });
        let folder = tempfile::tempdir().unwrap();
        let file = |name| format!("sqlite:{}", folder.path().join(name).display());
        let application = Application::builder()
            .set("oidc.development", "true")
            .set("oidc.development-port", "0")
            .set("sql.url", file("helpdesk.db"))
            .set("journal.url", file("journal.db"))
            .overrides(|beans| beans.model.set(Arc::new(model)))
            .passive()
            .build()
            .await
            .unwrap();
        application.start().await.unwrap();
        Self {
            application,
            _folder: folder,
        }
    }

    pub(crate) async fn get(&self, caller: &Principal, path: &str) -> (u16, Value) {
        let request = self.application.http().client().get(path);
        let response = request.principal(caller.clone()).await;
        (response.status().as_u16(), response.json())
    }

    pub(crate) async fn post(&self, caller: &Principal, path: &str, body: Value) -> u16 {
        let request = self.application.http().client().post(path).json(&body);
        request.principal(caller.clone()).await.status().as_u16()
    }

    /// Gives the run's path.
    pub(crate) async fn ask(&self, caller: &Principal, tool: &str, arguments: Value) -> String {
        let question = json!({ "prompt": format!("{tool} {arguments}") });
        let request = self
            .application
            .http()
            .client()
            .post("/runs")
            .json(&question);
        let response = request.principal(caller.clone()).await;
        assert_eq!(response.status(), 201);
        response.headers()["location"].to_str().unwrap().to_owned()
    }

    pub(crate) async fn refund(&self, caller: &Principal, order: u32, cents: i64) -> String {
        self.ask(caller, "refund", json!({ "order": order, "cents": cents }))
            .await
    }

    pub(crate) async fn answer(&self, caller: &Principal, run: &str) -> String {
        eventually("the run has an answer", async || {
            Some(self.get(caller, run).await.1["answer"].as_str()?.to_owned())
        })
        .await
    }

    /// The path of the first approval that the north's staff get.
    pub(crate) async fn approval(&self) -> String {
        eventually("staff are asked", async || {
            let (_, calls) = self.get(&staff("north", "clerk"), "/approvals").await;
            Some(format!("/approvals/{}", calls[0]["id"].as_str()?))
        })
        .await
    }

    /// What has been paid back on all of a customer's orders.
    pub(crate) async fn refunded(&self, caller: &Principal) -> i64 {
        let (_, orders) = self.get(caller, "/orders").await;
        let orders = orders.as_array().unwrap().iter();
        orders
            .map(|order| order["refunded_cents"].as_i64().unwrap())
            .sum()
    }
}
