//! Events, text and progress.

use std::sync::Arc;

use futures_util::StreamExt;
use serde_json::json;
use spicekit_agent::{ReplaySafety::*, *};

use crate::fixtures::*;

fn label(update: Update) -> String {
    match update {
        Update::Event(event) => event.kind.name().to_owned(),
        Update::Text(text) => format!("text:{text}"),
        Update::Progress(progress) => format!("progress:{}", progress.text),
        _ => "lagged".to_owned(),
    }
}

fn reporting(times: usize) -> Arc<dyn Tool> {
    tool("work", Safe, move |_, context| async move {
        for step in 0..times {
            context.progress(step.to_string()).await;
        }
        Ok(ToolResult::text("secret result"))
    })
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn updates_come_in_the_order_in_which_they_happened() {
    let agent = calling(&["work"]).tool(reporting(2)).build().unwrap();
    for _ in 0..200 {
        let run = agent.start(request()).await.unwrap();
        let labels: Vec<_> = run.events().map(label).collect().await;
        assert_eq!(
            labels.join(" "),
            "run_started turn_started model_started model_ended \
             tool_started progress:0 progress:1 tool_ended turn_ended \
             turn_started model_started text:done model_ended turn_ended run_ended"
        );
    }
}

#[tokio::test]
async fn a_subscriber_that_does_not_read_stalls_nothing_and_misses_no_event() {
    let agent = calling(&["work"]).tool(reporting(20_000)).build().unwrap();
    let run = agent.start(request()).await.unwrap();
    let updates = run.events();
    run.wait().await.unwrap();
    let labels: Vec<_> = updates.map(label).collect().await;
    assert_eq!(labels.len(), 12 + 1024);
    assert_eq!(
        labels[1027..1030],
        ["progress:1022", "lagged", "tool_ended"]
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_subscriber_that_falls_behind_at_any_point_gets_each_update_once_and_in_order() {
    const CALLS: usize = 40;
    let limits = Limits::default().turns(CALLS + 1);
    let calls = std::iter::repeat_n(Reply::call("work", json!({})), CALLS);
    let agent = scripted(calls.chain([Reply::text("done")])).limits(limits);
    let agent = agent.tool(reporting(1)).build().unwrap();
    let turn = "turn_started model_started model_ended \
                tool_started progress:0 tool_ended turn_ended ";
    let last = "turn_started model_started text:done model_ended turn_ended run_ended";
    let expected = format!("run_started {}{last}", turn.repeat(CALLS));
    for read_early in 0..7 * CALLS {
        let run = agent.start(request()).await.unwrap();
        let mut updates = run.events().map(label);
        let mut labels: Vec<_> = updates.by_ref().take(read_early).collect().await;
        run.wait().await.unwrap();
        labels.extend(updates.collect::<Vec<_>>().await);
        assert_eq!(labels.join(" "), expected);
    }
}

#[tokio::test]
async fn the_first_subscriber_follows_a_run_to_its_next_holder_while_the_old_one_hangs() {
    let journal = Arc::new(MemoryJournal::default());
    let hanging = tool("work", Safe, |_, _| std::future::pending());
    let agent = calling(&["work"]).tool(hanging).journal(journal.clone());
    let run = agent.build().unwrap().start(request()).await.unwrap();
    let mut updates = run.events();
    let is_call = |kind: &EventKind| matches!(kind, EventKind::ToolStarted { .. });
    until(&mut updates, |update| kind_of(update).filter(is_call)).await;
    journal.crash();

    let next = calling(&["work"]).tool(reporting(0));
    let next = next.journal(Arc::new(journal.another_holder()));
    let resumed = next.build().unwrap().resume(&ann(), &run.id()).await;
    resumed.unwrap().wait().await.unwrap();
    assert_eq!(
        updates.map(label).collect::<Vec<_>>().await.join(" "),
        "tool_ended turn_ended turn_started model_started model_ended turn_ended run_ended"
    );
}

#[tokio::test]
async fn events_replay_after_any_number_and_hold_no_payload() {
    let calls = [("work", json!({ "a": "secret" })), ("secret", json!({}))];
    let agent = scripted([Reply::calls(calls), Reply::text("secret answer")]);
    let agent = agent.tool(reporting(0)).build().unwrap();
    let run = agent.start(RunRequest::new(ann(), (), "secret prompt"));
    let run = run.await.unwrap();
    let events = all_events(run.events()).await;
    assert_balanced(&events);
    assert!(!serde_json::to_string(&events).unwrap().contains("secret"));
    for after in 0..=events.len() {
        let replayed = agent.events(&ann(), &run.id(), after as u64).await.unwrap();
        assert_eq!(all_events(replayed).await, events[after..]);
    }
    let beyond = agent.events(&ann(), &run.id(), u64::MAX).await.unwrap();
    assert_eq!(all_events(beyond).await, []);
}

#[tokio::test]
async fn a_subscriber_gets_every_event_of_a_run_that_memory_has_forgotten() {
    let journal = std::sync::Arc::new(MemoryJournal::with_limit(1));
    let agent = scripted([Reply::text("hi")])
        .journal(journal)
        .build()
        .unwrap();
    let run = agent.start(request()).await.unwrap();
    let (id, updates) = (run.id(), run.events());
    run.wait().await.unwrap();
    agent.run(request()).await.unwrap();
    assert!(agent.status(&ann(), &id).await.is_err());
    assert_balanced(&all_events(updates).await);
}
