//! Parking, adoption and deletion, among holders of one journal.

use std::{sync::Arc, time::Duration};

use spicekit_agent::{CallOutcome::*, ReplaySafety::*, *};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::{fixtures::*, wire::WireJournal};

fn serve(agent: &Agent) -> (CancellationToken, tokio::task::JoinHandle<()>) {
    let (agent, shutdown) = (agent.clone(), CancellationToken::new());
    (
        shutdown.clone(),
        tokio::spawn(async move { agent.serve(shutdown).await }),
    )
}

#[tokio::test(start_paused = true)]
async fn parking_finishes_a_write_drops_a_read_and_the_stream_follows_the_run() {
    for (replay, calls) in [(Unsafe, "+slow -slow pay"), (Safe, "+slow +slow -slow pay")] {
        let (store, log) = (MemoryJournal::default(), Log::default());
        let agent = || {
            let steps = log.clone();
            let slow = tool("slow", replay, move |_, _| {
                let steps = steps.clone();
                async move {
                    steps.push("+slow");
                    sleep(Duration::from_secs(60)).await;
                    steps.push("-slow");
                    Ok(ToolResult::text("slept"))
                }
            });
            let agent = calling(&["slow", "pay"])
                .tool(slow)
                .tool(log.tool("pay", Unsafe));
            agent
                .permissions(Permissions::allow_all())
                .journal(Arc::new(store.another_holder()))
                .build()
                .unwrap()
        };
        let (first, second) = (agent(), agent());
        let (shutdown, serving) = serve(&first);
        let run = first.start(request()).await.unwrap();
        let updates = tokio::spawn(all_events(run.events()));
        sleep(Duration::from_secs(1)).await;
        let held = second.resume(&ann(), &run.id()).await.unwrap_err();
        assert_eq!(held.kind(), RunErrorKind::Held);
        shutdown.cancel();
        serving.await.unwrap();
        assert_eq!(run.wait().await.unwrap_err().kind(), RunErrorKind::Parked);
        assert!(!log.entries().contains(&"pay".to_owned()));

        serve(&second);
        assert_balanced(&updates.await.unwrap());
        assert_eq!(outcomes(&second).await, [Completed; 2]);
        assert_eq!(log.entries().join(" "), calls);
    }
}

#[tokio::test(start_paused = true)]
async fn parking_lets_a_write_that_got_no_answer_try_again() {
    let log = Log::default();
    let attempts = log.clone();
    let put = tool("put", Idempotent, move |_, context| {
        attempts.push("put");
        let lost = (attempts.entries().len() == 1).then(|| context.failure("lost").unanswered());
        async move {
            sleep(Duration::from_secs(60)).await;
            lost.map_or(Ok(ToolResult::text("stored")), Err)
        }
    });
    let agent = calling(&["put"])
        .tool(put)
        .decorator(Arc::new(Retry::new(2)));
    let agent = agent.permissions(Permissions::allow_all()).build().unwrap();
    let run = agent.start(request()).await.unwrap();
    sleep(Duration::from_secs(1)).await;
    agent.park().await;
    assert_eq!(run.wait().await.unwrap_err().kind(), RunErrorKind::Parked);
    serve(&agent);
    assert_eq!(outcomes(&agent).await, [Completed]);
    assert_eq!(log.entries().len(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_run_that_starts_during_the_shutdown_is_left_for_the_next_to_serve() {
    let log = Log::default();
    let agent = calling(&["pay"]).tool(log.tool("pay", Unsafe));
    let agent = agent.permissions(Permissions::allow_all()).build().unwrap();
    let (shutdown, serving) = serve(&agent);
    shutdown.cancel();
    serving.await.unwrap();
    let late = agent.run(request()).await.unwrap_err();
    assert_eq!(late.kind(), RunErrorKind::Parked);
    assert!(log.entries().is_empty());
    serve(&agent);
    assert_eq!(outcomes(&agent).await, [Completed]);
}

#[tokio::test]
async fn what_is_sent_to_a_parked_run_counts_when_it_resumes() {
    for (cancels, outcome) in [(false, Completed), (true, Cancelled)] {
        let (journal, log) = (Arc::new(MemoryJournal::default()), Log::default());
        let agent = calling(&["pay"])
            .tool(log.tool("pay", Unsafe))
            .journal(journal.clone())
            .build()
            .unwrap();
        let run = agent.start(request()).await.unwrap();
        let approval = next_approval(&mut run.events()).await;
        agent.park().await;
        agent
            .decide(&Decider::new(ann()), &approval, Decision::Approve)
            .await
            .unwrap();
        if cancels {
            journal.send(run.id(), Signal::Cancel).await.unwrap();
        }
        agent.resume(&ann(), &run.id()).await.unwrap();
        assert_eq!(outcomes(&agent).await, [outcome]);
        assert_eq!(log.entries().is_empty(), cancels);
    }
}

#[tokio::test(start_paused = true)]
async fn adoption_claims_no_run_that_it_refuses_and_slows_down_for_one_that_fails() {
    let journal = Arc::new(WireJournal {
        refuses: "model_replied",
        ..WireJournal::default()
    });
    let agent = || scripted([Reply::text("hi")]).journal(journal.clone());
    let claims = || {
        journal
            .log
            .entries()
            .iter()
            .filter(|it| *it == "claim")
            .count()
    };
    agent().build().unwrap().run(request()).await.unwrap_err();
    serve(
        &agent()
            .tool(Log::default().tool("new", Safe))
            .build()
            .unwrap(),
    );
    sleep(Duration::from_secs(100)).await;
    assert_eq!(claims(), 0);
    serve(&agent().build().unwrap());
    sleep(Duration::from_secs(100)).await;
    assert_eq!(claims(), 7);
}

#[tokio::test]
async fn only_its_owner_deletes_a_conversation() {
    let agent = scripted([Reply::text("hi")]).build().unwrap();
    let conversation = agent.run(request()).await.unwrap().conversation();
    agent.run(request()).await.unwrap();
    let refusal = agent
        .delete_conversation(&"bob".into(), &conversation)
        .await;
    assert_eq!(refusal.unwrap_err().kind(), RunErrorKind::NotFound);
    agent
        .delete_conversation(&ann(), &conversation)
        .await
        .unwrap();
    assert_eq!(agent.delete_conversations(&ann()).await.unwrap(), 1);
    assert!(agent.runs(&ann()).await.unwrap().is_empty());
}
