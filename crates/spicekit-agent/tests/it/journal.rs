//! Records, the state machine, and agents that share a journal.

use std::sync::Arc;

use serde_json::json;
use spicekit_agent::{CallOutcome::*, ReplaySafety::*, *};

use crate::{fixtures::*, wire::WireJournal};

/// The records of a run that reads, and then makes two writes, each once approved.
async fn recorded_run(journal: Arc<WireJournal>) -> Vec<Record> {
    let agent = || {
        calling(&["read", "put", "pay"])
            .tool(journal.log.tool("read", Safe))
            .tool(journal.log.tool("put", Idempotent))
            .tool(journal.log.tool("pay", Unsafe))
            .journal(journal.clone())
            .build()
            .unwrap()
    };
    let (driving, replica) = (agent(), agent());
    let run = driving.start(request()).await.unwrap();
    let mut updates = replica.events(&ann(), &run.id(), 0).await.unwrap();
    for _ in 0..2 {
        let (owner, id) = (Decider::new(ann()), next_approval(&mut updates).await);
        replica
            .decide(&owner, &id, Decision::Approve)
            .await
            .unwrap();
    }
    assert_eq!(outcomes(&replica).await, [Completed; 3]);
    journal.read(run.id(), 0).await.unwrap()
}

#[tokio::test]
async fn intent_is_stored_before_a_call_and_its_result_before_the_next() {
    let journal = Arc::new(WireJournal::default());
    recorded_run(journal.clone()).await;
    assert_eq!(
        journal.log.entries().join(" "),
        "turn_started model_replied call_started read call_ended \
         approval_asked approval_resolved call_started put call_ended \
         approval_asked approval_resolved call_started pay call_ended \
         turn_started model_replied run_ended"
    );
}

#[tokio::test]
async fn from_any_boundary_no_finished_or_unsafe_call_runs_again() {
    let records = recorded_run(Arc::default()).await;
    let steps = (1..=records.len()).map(|length| {
        match RunState::replay(&records[..length]).unwrap().next_step() {
            Step::Interrupted(call) => format!("Uncertain[{call}]"),
            Step::Append(record) => record.name().to_owned(),
            Step::Dispatch(calls) => format!("{calls:?}"),
            Step::CallModel => "model".to_owned(),
            Step::AwaitDecision => "wait".to_owned(),
            Step::Conclude(_) => "conclude".to_owned(),
            _ => "done".to_owned(),
        }
    });
    assert_eq!(
        steps.collect::<Vec<_>>().join(" "),
        "turn_started model [0] [0] [1] wait [1] [1] [2] wait [2] Uncertain[2] \
         turn_started model conclude done"
    );
}

#[tokio::test]
async fn a_run_that_ends_at_any_boundary_closes_all_that_is_open() {
    let records = recorded_run(Arc::default()).await;
    for length in 1..records.len() {
        let mut state = RunState::replay(&records[..length]).unwrap();
        let end = state.failed(Failure::Cancelled);
        state = RunState::new(state.header().clone(), Vec::new());
        let mut events = Vec::new();
        for record in records[..length].iter().chain([&end]) {
            state
                .apply(record, &mut |event| events.push(event))
                .unwrap();
        }
        assert_balanced(&events);
        assert_valid(state.messages());
    }
}

#[tokio::test]
async fn a_record_out_of_place_is_refused_and_changes_nothing() {
    let records = recorded_run(Arc::default()).await;
    assert!(RunState::replay(&records[1..]).is_err());
    let mut refused = 0;
    for length in 1..=records.len() {
        for record in &records {
            let mut state = RunState::replay(&records[..length]).unwrap();
            let before = (state.records(), state.events(), state.messages().len());
            if state.apply(record, &mut drop).is_err() {
                refused += 1;
                assert_eq!(
                    (state.records(), state.events(), state.messages().len()),
                    before
                );
            }
        }
    }
    assert!(refused > records.len() * records.len() / 2);
}

#[tokio::test]
async fn a_write_whose_intent_cannot_be_stored_does_not_start() {
    let log = Log::default();
    let journal = WireJournal {
        refuses: "call_started",
        ..WireJournal::default()
    };
    let agent = calling(&["pay"]).tool(log.tool("pay", Unsafe));
    let agent = agent.permissions(Permissions::allow_all());
    let agent = agent.journal(Arc::new(journal)).build().unwrap();
    let error = agent.run(request()).await.unwrap_err();
    assert_eq!(error.failure(), Some(Failure::Journal));
    assert_eq!(
        error.to_string(),
        "the journal failed: the journal's store is full"
    );
    agent.cancel(&ann(), &error.run().unwrap()).await.unwrap();
    assert_eq!(outcomes(&agent).await, [Cancelled]);
    assert!(log.entries().is_empty());
}

#[tokio::test]
async fn an_answer_that_cannot_be_stored_is_an_error_and_ends_the_stream() {
    let journal = WireJournal {
        refuses: "run_ended",
        ..WireJournal::default()
    };
    let agent = scripted([Reply::text("hi")]).journal(Arc::new(journal));
    let run = agent.build().unwrap().start(request()).await.unwrap();
    assert_eq!(all_events(run.events()).await.len(), 5);
    assert_eq!(
        run.wait().await.unwrap_err().failure(),
        Some(Failure::Journal)
    );
}

#[tokio::test]
async fn another_agent_on_the_journal_can_cancel_and_the_context_survives_storage() {
    let journal = Arc::new(WireJournal::default());
    let agent = || {
        let model = Arc::new(ScriptedModel::new([Reply::pending()]));
        let builder = Agent::<Vec<u8>>::builder("test").model(model);
        builder.journal(journal.clone()).build().unwrap()
    };
    let request = RunRequest::new(ann(), vec![7], "go");
    let run = agent().start(request).await.unwrap();
    journal.wait(run.id(), 1).await.unwrap();
    let state = RunState::replay(&journal.read(run.id(), 0).await.unwrap()).unwrap();
    assert_eq!(*state.header().context.get::<Vec<u8>>().unwrap(), [7]);
    let stale = journal.append(run.id(), 2, Record::TurnStarted).await;
    assert!(matches!(stale, Err(JournalError::Conflict)));
    agent().cancel(&ann(), &run.id()).await.unwrap();
    assert_eq!(
        run.wait().await.unwrap_err().failure(),
        Some(Failure::Cancelled)
    );
}

#[tokio::test]
async fn a_journal_grows_linearly() {
    let mut sizes = Vec::new();
    for turns in [100, 200] {
        let journal = Arc::new(MemoryJournal::default());
        let replies = vec![Reply::call("read", json!({})); turns];
        let agent = scripted(replies.into_iter().chain([Reply::text("done")]))
            .tool(Log::default().tool("read", Safe))
            .limits(Limits::default().turns(1_000))
            .journal(journal.clone());
        let run = agent.build().unwrap().run(request()).await.unwrap().run();
        let records = journal.read(run, 0).await.unwrap();
        sizes.push(serde_json::to_vec(&records).unwrap().len());
    }
    assert!(sizes[1] < sizes[0] * 21 / 10, "{sizes:?}");
}

#[tokio::test]
async fn memory_forgets_the_longest_idle_conversation_and_never_an_active_one() {
    let model =
        ScriptedModel::from_fn(|request| match request.messages[0] == Message::user("go") {
            true => Reply::text("done"),
            false => Reply::pending(),
        });
    let agent = Agent::builder("test").model(Arc::new(model));
    let agent = agent.journal(Arc::new(MemoryJournal::with_limit(2)));
    let agent = agent.build().unwrap();
    let active = agent
        .start(RunRequest::new(ann(), (), "wait"))
        .await
        .unwrap();
    let kept = agent.run(request()).await.unwrap().conversation();
    let idle = agent.run(request()).await.unwrap();
    agent.run(request().in_conversation(kept)).await.unwrap();
    agent.run(request()).await.unwrap();

    let forgotten = agent.status(&ann(), &idle.run()).await.unwrap_err();
    assert_eq!(forgotten.kind(), RunErrorKind::NotFound);
    assert_eq!(agent.history(&ann(), &kept).await.unwrap().len(), 4);
    agent.status(&ann(), &active.id()).await.unwrap();
}

#[tokio::test]
async fn continued_and_deleted_conversations_take_no_place_in_memory_twice() {
    let journal = Arc::new(MemoryJournal::with_limit(3));
    let model = ScriptedModel::from_fn(|_| Reply::text("done"));
    let agent = Agent::builder("test").model(Arc::new(model));
    let agent = agent.journal(journal.clone()).build().unwrap();
    let finish = async |conversation: Option<ConversationId>| {
        let answer = agent.run(request().in_conversation(conversation)).await;
        answer.unwrap().conversation()
    };
    let (continued, idle, deleted) = (finish(None).await, finish(None).await, finish(None).await);
    for _ in 0..20 {
        finish(Some(continued)).await;
    }
    journal.delete_conversation(deleted).await.unwrap();
    let is_kept = async |conversation| journal.conversation(conversation).await.is_ok();
    for expected in [[true, true], [false, true], [false, false]] {
        finish(None).await;
        assert_eq!([is_kept(idle).await, is_kept(continued).await], expected);
    }
    assert_eq!(agent.runs(&ann()).await.unwrap().len(), 3);
}
