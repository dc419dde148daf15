//! The behaviour that an agent needs of any journal, as a test.

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use futures_util::future::join;
use serde_json::{Value, json};

use crate::{
    Approvers, Ask, ConversationId, Decider, DispatchError, Effect, Failure, Finding, Journal,
    JournalError, Limits, Outcome, Owner, Part, Phase, PlanRecord, Record, ReplaySafety,
    Resolution, RunContext, RunHeader, RunId, RunState, Signal, StopReason, ToolCall,
    ToolDefinition, Usage,
};

const AGENT: &str = "conformance";

macro_rules! assert_fails {
    ($result:expr, $error:ident) => {
        let result = $result.await;
        assert!(matches!(result, Err(JournalError::$error)), "{result:?}");
    };
}

/// Checks a [`Journal`], for its own tests. The two are holders of one store that nothing else
/// uses. It does not check how a holder's death is noticed.
///
/// # Panics
///
/// If the journal does not behave as the trait says.
pub async fn journal_conformance(first: Arc<dyn Journal>, second: Arc<dyn Journal>) {
    let (first, second) = (&*first, &*second);
    let checks = async {
        claims(first, second).await?;
        waits(first, second).await?;
        conversations(first, second).await?;
        deletion(first, second).await
    };
    if let Err(error) = checks.await {
        panic!("the journal failed: {error:?}");
    }
}

type Checked<T = ()> = Result<T, JournalError>;

fn header(owner: &str, conversation: Option<ConversationId>) -> Arc<RunHeader> {
    let (id, schema) = (RunId::random(), json!({ "type": "object" }));
    let tool = ToolDefinition::new(
        "pay",
        "Pays.",
        schema,
        Effect::Mutating,
        ReplaySafety::Unsafe,
        [crate::Capability::NetworkAccess],
    );
    Arc::new(RunHeader {
        id,
        agent: AGENT.into(),
        owner: owner.into(),
        conversation: conversation.unwrap_or(ConversationId::begun_by(id)),
        context: RunContext::new(Arc::new(json!({ "tenant": 7 }))),
        stack: None,
        plan: Arc::new(PlanRecord::new(
            "plan".into(),
            &[tool.expect("it is valid")],
        )),
        limits: Limits::default(),
        prompt: "'quoted' \"text\" \0 \u{1f336}".into(),
        output: None,
        started_at: SystemTime::now(),
    })
}

async fn create(journal: &dyn Journal, header: Arc<RunHeader>) -> Checked<RunState> {
    journal.create(Arc::clone(&header)).await?;
    Ok(RunState::replay(&[Record::RunStarted(header)])?)
}

async fn append(journal: &dyn Journal, state: &mut RunState, record: Record) -> Checked {
    journal
        .append(state.header().id, state.records() + 1, record.clone())
        .await?;
    Ok(state.apply(&record, &mut drop)?)
}

async fn end(journal: &dyn Journal, state: &mut RunState) -> Checked {
    let record = state.failed(Failure::Cancelled);
    append(journal, state, record).await
}

fn as_json(value: impl serde::Serialize) -> Value {
    serde_json::to_value(value).expect("it is JSON")
}

async fn claims(first: &dyn Journal, second: &dyn Journal) -> Checked {
    let mut state = create(first, header("claims", None)).await?;
    let run = state.header().id;
    let snapshot = state.snapshot().expect("it is between turns");
    assert_eq!(
        as_json(second.read(run, 0).await?),
        as_json([Record::RunStarted(Arc::clone(state.header()))])
    );
    assert_fails!(second.read(RunId::random(), 0), NotFound);
    assert!(!first.claim(run).await? && !second.claim(run).await?);
    assert_fails!(second.append(run, 2, Record::TurnStarted), Conflict);
    assert_fails!(second.save_snapshot(run, snapshot.clone()), Conflict);
    assert_fails!(first.append(run, 1, Record::TurnStarted), Conflict);
    assert_fails!(first.append(run, 3, Record::TurnStarted), Conflict);
    assert!(second.snapshot(run).await?.is_none());
    first.save_snapshot(run, snapshot.clone()).await?;
    first.save_snapshot(run, snapshot.clone()).await?;
    assert_eq!(as_json(second.snapshot(run).await?), as_json(snapshot));

    second.release(run).await?;
    assert!(second.unclaimed(AGENT).await?.is_empty());
    first.release(run).await?;
    assert_eq!(second.unclaimed(AGENT).await?, [run]);
    assert!(second.unclaimed("another").await?.is_empty());
    assert_fails!(first.append(run, 2, Record::TurnStarted), Conflict);
    let (one, other) = join(first.claim(run), second.claim(run)).await;
    let (one, other) = (one?, other?);
    assert_ne!(one, other, "one of two claims succeeds");
    let (holder, reader) = if one {
        (first, second)
    } else {
        (second, first)
    };

    let (waited, appended) = join(
        reader.wait(run, 1),
        append(holder, &mut state, Record::TurnStarted),
    )
    .await;
    waited.and(appended)?;
    assert_eq!(reader.read(run, 1).await?.len(), 1);
    assert!(reader.read(run, u64::MAX).await?.is_empty());
    end(holder, &mut state).await?;
    assert_fails!(holder.append(run, 4, Record::TurnStarted), Conflict);
    assert!(!reader.claim(run).await? && !reader.send(run, Signal::Cancel).await?);
    assert!(reader.unclaimed(AGENT).await?.is_empty());
    assert_eq!(reader.summary(run).await?.phase, state.phase());
    Ok(())
}

async fn waits(first: &dyn Journal, second: &dyn Journal) -> Checked {
    let mut state = create(first, header("waits", None)).await?;
    let (run, now) = (state.header().id, SystemTime::now());
    let parts = ["a", "b", "c"]
        .map(|id| Part::Call(ToolCall::new(id, "pay", "{}")))
        .into();
    let (stop, usage) = (StopReason::ToolCalls, Usage::default());
    append(first, &mut state, Record::TurnStarted).await?;
    append(
        first,
        &mut state,
        Record::ModelReplied { parts, stop, usage },
    )
    .await?;

    let asks = Err(DispatchError::ApprovalRequired(Ask::new("why")));
    let asked = state.call_returned(0, &asks, false, || now);
    append(first, &mut state, asked).await?;
    let listed = second.approvals(AGENT).await?;
    assert_eq!(
        as_json(&listed),
        as_json(Vec::from_iter(state.pending_approvals()))
    );
    assert!(second.approvals("another").await?.is_empty());
    let (approval, resolution) = (listed[0].id, Resolution::Expired);
    answer(
        first,
        second,
        &mut state,
        Signal::ResolveApproval {
            approval,
            resolution,
        },
    )
    .await?;

    append(first, &mut state, Record::CallStarted { call: 1 }).await?;
    let interrupted = state.call_interrupted(1, Approvers::Owner, now);
    append(first, &mut state, interrupted).await?;
    let listed = second.uncertain(AGENT).await?;
    assert_eq!(
        as_json(&listed),
        as_json(Vec::from_iter(state.uncertain_calls()))
    );
    assert!(second.approvals(AGENT).await?.is_empty());
    let finding = Finding {
        outcome: Outcome::DidNotHappen,
        by: Decider::new("waits"),
        at: now,
    };
    let signal = Signal::ResolveCall {
        uncertain: listed[0].id,
        finding,
    };
    answer(first, second, &mut state, signal).await?;

    assert!(second.send(run, Signal::Cancel).await?);
    assert!(!first.send(run, Signal::Cancel).await?);
    assert_eq!(first.receive(run, 2).await?, [Signal::Cancel]);
    let asked = state.call_returned(2, &asks, false, || now);
    append(first, &mut state, asked).await?;
    end(first, &mut state).await?;
    assert!(second.approvals(AGENT).await?.is_empty());
    Ok(())
}

/// Answers the only open wait.
async fn answer(
    first: &dyn Journal,
    second: &dyn Journal,
    state: &mut RunState,
    signal: Signal,
) -> Checked {
    let run = state.header().id;
    assert_eq!(second.summary(run).await?.phase, Phase::Waiting);
    let read = first.inbox(run).await?.len();
    let sends = join(
        first.send(run, signal.clone()),
        second.send(run, signal.clone()),
    );
    let (received, (one, other)) = join(first.receive(run, read), sends).await;
    assert_ne!(one?, other?, "one of two answers counts");
    assert_eq!(as_json(received?), as_json([&signal]));
    assert_eq!(second.inbox(run).await?.len(), read + 1);
    assert!(second.approvals(AGENT).await?.is_empty() && second.uncertain(AGENT).await?.is_empty());
    let record = state.record_for(signal.clone()).expect("the wait is open");
    append(first, state, record).await?;
    assert!(!second.send(run, signal).await?);
    assert_eq!(second.summary(run).await?.phase, Phase::Running);
    Ok(())
}

async fn conversations(first: &dyn Journal, second: &dyn Journal) -> Checked {
    let mut earlier = create(first, header("talker", None)).await?;
    let conversation = earlier.header().conversation;
    let next = |owner| header(owner, Some(conversation));
    assert_fails!(second.create(next("talker")), Busy);
    assert_fails!(second.create(next("stranger")), NotFound);
    end(first, &mut earlier).await?;
    assert_fails!(second.create(next("stranger")), NotFound);
    let mut later = create(second, next("talker")).await?;
    let records = first.conversation(conversation).await?;
    assert_eq!(
        Vec::from_iter(records.iter().map(Record::name)),
        ["run_started", "run_ended", "run_started"]
    );
    let owner = Owner::from("talker");
    let runs = first.runs(AGENT, &owner, 10).await?;
    assert_eq!(
        Vec::from_iter(runs.iter().map(|run| run.id)),
        [later.header().id, earlier.header().id]
    );
    assert_eq!(first.runs(AGENT, &owner, 1).await?.len(), 1);
    assert!(first.runs("another", &owner, 10).await?.is_empty());

    assert_fails!(first.delete_conversation(conversation), Busy);
    end(second, &mut later).await?;
    first.delete_conversation(conversation).await?;
    assert_fails!(second.conversation(conversation), NotFound);
    assert_fails!(second.summary(later.header().id), NotFound);
    assert_fails!(second.create(next("talker")), NotFound);
    Ok(())
}

async fn deletion(first: &dyn Journal, second: &dyn Journal) -> Checked {
    let owner = Owner::from("leaver");
    let mut ended = create(first, header("leaver", None)).await?;
    let mut active = create(first, header("leaver", None)).await?;
    end(first, &mut ended).await?;
    assert_fails!(second.delete_owner(AGENT, &owner), Busy);
    end(first, &mut active).await?;
    assert_eq!(second.delete_owner("another", &owner).await?, 0);
    assert_eq!(second.delete_owner(AGENT, &owner).await?, 2);
    assert!(first.runs(AGENT, &owner, 10).await?.is_empty());

    let mut active = create(first, header("stayer", None)).await?;
    let (now, day) = (SystemTime::now(), Duration::from_secs(86_400));
    assert_eq!(second.delete_ended_before(now - day).await?, 0);
    // Those of the checks of claims and of waits.
    assert_eq!(second.delete_ended_before(now + day).await?, 2);
    end(first, &mut active).await
}
