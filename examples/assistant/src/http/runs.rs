//! Starts, follows and cancels runs.

use std::sync::Arc;

use futures_util::{Stream, StreamExt};
use serde::{Deserialize, Serialize};
use serde_json::json;
use spicekit::{
    agent::{Agent, ConversationId, Phase, RunId, RunRequest, Update, Usage},
    prelude::*,
    web::axum::{
        self,
        http::HeaderMap,
        response::sse::{Event, KeepAlive, Sse},
    },
};

use super::{owner, problem, wake};
use crate::{advice::advise, settings::AssistantSettings};

/// How many runs that have not ended a caller may have.
const MOST_OPEN_RUNS: usize = 16;

/// What to ask.
#[derive(Deserialize, garde::Validate)]
#[serde(deny_unknown_fields)]
pub struct NewRun {
    /// The prompt.
    #[garde(length(min = 1))]
    pub prompt: String,
    /// A conversation of yours to continue.
    #[garde(skip)]
    pub conversation: Option<ConversationId>,
}

/// A run, as it stands.
#[derive(Serialize)]
pub struct Run {
    /// Its id.
    pub id: RunId,
    /// The conversation that it belongs to.
    pub conversation: ConversationId,
    /// Whether it is running, waiting for an approval, or over.
    pub phase: Phase,
    /// The tokens so far.
    pub usage: Usage,
    /// The answer, once it has completed.
    pub answer: Option<String>,
    /// If it failed for want of a model, what the server's operator can do.
    pub advice: Option<String>,
}

/// Serves `/runs`.
#[controller(prefix = "/runs")]
pub struct RunController {
    agent: Agent,
    settings: Arc<AssistantSettings>,
}

impl RunController {
    /// Start a run, which goes on after the response.
    #[post("/")]
    #[authorize(all_scopes = ["runs"])]
    pub async fn start(
        &self,
        caller: Principal,
        Json(new): Json<NewRun>,
    ) -> Result<Created<Run>, Problem> {
        let runs = self.agent.runs(&owner(&caller)).await.map_err(problem)?;
        let open = Vec::from_iter(runs.iter().filter(|run| !run.phase.has_ended()));
        if open.len() >= MOST_OPEN_RUNS {
            // Only a run that is awake sees its approval expire, and so makes room.
            for run in open {
                wake(&self.agent, &caller, run.id).await.ok();
            }
            let detail = format!("you have {MOST_OPEN_RUNS} runs that have not ended");
            return Err(Problem::new(StatusCode::TOO_MANY_REQUESTS).with_detail(detail));
        }
        let request =
            RunRequest::new(owner(&caller), (), new.prompt).in_conversation(new.conversation);
        let id = self.agent.start(request).await.map_err(problem)?.id();
        Ok(Created::new(self.describe(&caller, id).await?).at(format!("/runs/{id}")))
    }

    /// Look up one of your runs.
    #[get("/{id}")]
    #[authorize(all_scopes = ["runs"])]
    pub async fn find(
        &self,
        caller: Principal,
        Path(id): Path<RunId>,
    ) -> Result<Json<Run>, Problem> {
        // A run that cannot go on can still be looked at.
        wake(&self.agent, &caller, id).await.ok();
        self.describe(&caller, id).await.map(Json)
    }

    /// Follow one of your runs, from its start or from after the header `Last-Event-ID`.
    #[get("/{id}/events")]
    #[authorize(all_scopes = ["runs"])]
    pub async fn events(
        &self,
        caller: Principal,
        Path(id): Path<RunId>,
        headers: HeaderMap,
    ) -> Result<
        Result<Sse<impl Stream<Item = Result<Event, axum::Error>> + use<>>, NoContent>,
        Problem,
    > {
        let (owner, after) = (owner(&caller), last_event_id(&headers)?);
        let status = self.agent.status(&owner, &id).await.map_err(problem)?;
        // Only a 204 keeps an `EventSource` from reconnecting for ever.
        if status.phase.has_ended() && after >= status.last_event {
            return Ok(Err(NoContent));
        }
        wake(&self.agent, &caller, id).await?;
        let updates = self
            .agent
            .events(&owner, &id, after)
            .await
            .map_err(problem)?;
        Ok(Ok(
            Sse::new(updates.map(event)).keep_alive(KeepAlive::default())
        ))
    }

    /// Ask one of your runs to stop.
    #[post("/{id}/cancel")]
    #[authorize(all_scopes = ["runs"])]
    pub async fn cancel(
        &self,
        caller: Principal,
        Path(id): Path<RunId>,
    ) -> Result<NoContent, Problem> {
        self.agent
            .cancel(&owner(&caller), &id)
            .await
            .map_err(problem)?;
        Ok(NoContent)
    }

    async fn describe(&self, caller: &Principal, id: RunId) -> Result<Run, Problem> {
        let status = self
            .agent
            .status(&owner(caller), &id)
            .await
            .map_err(problem)?;
        Ok(Run {
            id,
            conversation: status.conversation,
            phase: status.phase,
            usage: status.usage,
            answer: status.answer.as_deref().map(str::to_owned),
            advice: match status.phase {
                Phase::Failed(failure) => advise(failure, self.settings.provider),
                _ => None,
            },
        })
    }
}

fn last_event_id(headers: &HeaderMap) -> Result<u64, Problem> {
    let Some(value) = headers
        .get("last-event-id")
        .filter(|value| !value.is_empty())
    else {
        return Ok(0);
    };
    (value.to_str().ok().and_then(|text| text.parse().ok()))
        .ok_or_else(|| Problem::bad_request("Last-Event-ID must be the number of an event"))
}

/// Only numbered events have an id, since only they can be replayed. JSON keeps the model's line
/// breaks from being read as the stream's.
fn event(update: Update) -> Result<Event, axum::Error> {
    let named = |name: &str| Event::default().event(name);
    match update {
        Update::Event(event) => named(event.kind.name())
            .id(event.number.to_string())
            .json_data(event),
        Update::Text(text) => named("text").json_data(json!({ "text": text })),
        Update::Progress(progress) => named("progress").json_data(progress),
        Update::Lagged => named("lagged").json_data(json!({})),
        _ => Ok(Event::default().comment("")),
    }
}
