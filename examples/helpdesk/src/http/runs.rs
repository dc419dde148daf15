//! What a customer does: ask, follow and cancel.

use futures_util::{Stream, StreamExt, future::ready};
use serde::{Deserialize, Serialize};
use spicekit::{
    agent::{Agent, ConversationId, Phase, RunId, RunRequest, Update},
    prelude::*,
    web::axum::{
        self,
        http::HeaderMap,
        response::sse::{Event, KeepAlive, Sse},
    },
};

use super::refusal;
use crate::customer::Customer;

/// What to ask.
#[derive(Deserialize, garde::Validate)]
#[serde(deny_unknown_fields)]
pub struct Question {
    /// Your words.
    #[garde(length(chars, min = 1, max = 10_000))]
    pub prompt: String,
    /// An earlier conversation to go on with.
    #[garde(skip)]
    pub conversation: Option<ConversationId>,
}

/// The agent's work on one question.
#[derive(Serialize)]
pub struct Run {
    /// Its id.
    pub id: RunId,
    /// Its conversation.
    pub conversation: ConversationId,
    /// Whether it is running, waiting for staff, or over.
    pub phase: Phase,
    /// The answer, once there is one.
    pub answer: Option<String>,
}

/// Serves `/runs`.
#[controller(prefix = "/runs")]
pub struct RunController {
    agent: Agent<Customer>,
}

impl RunController {
    /// Ask the agent. Its run goes on after the response.
    #[post("/")]
    #[authorize(authenticated)]
    pub async fn ask(
        &self,
        caller: Principal,
        Json(question): Json<Question>,
    ) -> Result<Created<Run>, Problem> {
        let customer = Customer::of(&caller)?;
        let request = RunRequest::new(customer.owner(), customer, question.prompt);
        let started = self
            .agent
            .start(request.in_conversation(question.conversation))
            .await;
        let started = started.map_err(refusal)?;
        let run = Run {
            id: started.id(),
            conversation: started.conversation(),
            phase: Phase::Running,
            answer: None,
        };
        Ok(Created::new(run).at(format!("/runs/{}", started.id())))
    }

    /// Look up a run of yours.
    #[get("/{id}")]
    #[authorize(authenticated)]
    pub async fn find(
        &self,
        caller: Principal,
        Path(id): Path<RunId>,
    ) -> Result<Json<Run>, Problem> {
        let owner = Customer::of(&caller)?.owner();
        let status = self.agent.status(&owner, &id).await.map_err(refusal)?;
        Ok(Json(Run {
            id,
            conversation: status.conversation,
            phase: status.phase,
            answer: status.answer.as_deref().map(str::to_owned),
        }))
    }

    /// Stream the events of a run of yours, after the header `Last-Event-ID` if there is one.
    #[get("/{id}/events")]
    #[authorize(authenticated)]
    pub async fn stream(
        &self,
        caller: Principal,
        Path(id): Path<RunId>,
        headers: HeaderMap,
    ) -> Result<
        Result<Sse<impl Stream<Item = Result<Event, axum::Error>> + use<>>, NoContent>,
        Problem,
    > {
        let owner = Customer::of(&caller)?.owner();
        let seen = match headers.get("last-event-id").map(|value| value.to_str()) {
            None | Some(Ok("")) => Some(0),
            Some(text) => text.ok().and_then(|text| text.parse().ok()),
        };
        let seen = seen.ok_or_else(|| Problem::bad_request("Last-Event-ID is not a number"))?;
        let status = self.agent.status(&owner, &id).await.map_err(refusal)?;
        if status.phase.has_ended() && status.last_event <= seen {
            // This tells a browser not to reconnect.
            return Ok(Err(NoContent));
        }
        let updates = self
            .agent
            .events(&owner, &id, seen)
            .await
            .map_err(refusal)?;
        let events = updates.filter_map(|update| ready(numbered(update)));
        Ok(Ok(Sse::new(events).keep_alive(KeepAlive::default())))
    }

    /// Stop a run of yours, whichever replica has it.
    #[post("/{id}/cancel")]
    #[authorize(authenticated)]
    pub async fn cancel(
        &self,
        caller: Principal,
        Path(id): Path<RunId>,
    ) -> Result<NoContent, Problem> {
        let owner = Customer::of(&caller)?.owner();
        let status = self.agent.status(&owner, &id).await.map_err(refusal)?;
        // Ending the run would take the payment off the staff's list.
        if !status.uncertain.is_empty() {
            let detail = "staff must first check an interrupted refund";
            return Err(Problem::new(StatusCode::CONFLICT).with_detail(detail));
        }
        self.agent.cancel(&owner, &id).await.map_err(refusal)?;
        Ok(NoContent)
    }
}

/// Live text is left out, so that every replica gives the same stream.
fn numbered(update: Update) -> Option<Result<Event, axum::Error>> {
    let Update::Event(event) = update else {
        return None;
    };
    let sent = Event::default().id(event.number.to_string());
    Some(sent.event(event.kind.name()).json_data(event))
}
