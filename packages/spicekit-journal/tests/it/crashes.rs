//! A child process is killed in the middle of a run, and this one finishes it.
//!
//! The child is this test binary again, running the same test with `VICTIM` set. It sends itself
//! SIGKILL, at a boundary or at a given time after one.

use std::{
    collections::BTreeSet,
    env,
    os::unix::process::ExitStatusExt,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
    time::Duration,
};

use futures_util::{StreamExt, stream};
use rustix::process::{Signal, getpid, kill_process};
use serde::{Deserialize, Serialize};
use spicekit::agent::{Agent, Decider, Journal, Message, Outcome, Phase, Record, RunId, RunState};
use spicekit_journal::{JournalOptions, SqlJournal};

use crate::{
    place::{Place, eventually, in_time},
    shop::{Shop, TOOLS, ann, events, order},
    tripwire::{Boundary, Tripwire, run_child},
};

const VICTIM: &str = "SPICEKIT_TEST_VICTIM";
/// The records of a run that nothing interrupts.
const RECORDS: usize = 14;
/// One before the journal is opened, and one on each side of every record.
const BOUNDARIES: usize = 1 + 2 * RECORDS;

#[derive(Debug, Serialize, Deserialize)]
struct Victim {
    url: String,
    ledger: PathBuf,
    boundary: usize,
    delay: Duration,
}

impl Victim {
    /// Does not return in a child.
    async fn play_if_child() {
        let Ok(victim) = env::var(VICTIM) else { return };
        let victim: Self = serde_json::from_str(&victim).unwrap();
        let passed = AtomicUsize::new(0);
        let pass_boundary = move || {
            if passed.fetch_add(1, Ordering::SeqCst) == victim.boundary {
                let killer = thread::spawn(move || {
                    thread::sleep(victim.delay);
                    kill_process(getpid(), Signal::KILL).unwrap();
                });
                if victim.delay.is_zero() {
                    killer.join().unwrap();
                }
            }
        };
        pass_boundary();
        let mut options = JournalOptions::default();
        options.holder_timeout = Duration::from_secs(1);
        let journal = SqlJournal::open_with(victim.url, options).await.unwrap();
        let shop = Shop {
            ledger: victim.ledger,
        };
        let witness = shop.clone();
        let journal = Tripwire::new(journal, move |boundary, record| {
            if boundary == Boundary::After {
                witness.note("stored", record.name());
            }
            pass_boundary();
        });
        shop.agent(Arc::new(journal)).run(order()).await.unwrap();
        assert_eq!(shop.notes("stored").len(), RECORDS);
        in_time(std::future::pending()).await
    }
}

/// What a crash turned out to have interrupted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Aftermath {
    NoRun,
    Plain,
    ReservedAgain,
    UncertainButUnpaid,
    UncertainAndPaid,
}

async fn crash(test: &str, place: &Place, boundary: usize, delay: Duration) -> Aftermath {
    let ledger = place.path("ledger");
    let victim = Victim {
        url: place.url.clone(),
        ledger: ledger.clone(),
        boundary,
        delay,
    };
    println!("boundary {boundary}, after {delay:?}");
    let child = run_child(test, VICTIM, &serde_json::to_string(&victim).unwrap()).await;
    assert_eq!(child.status.signal(), Some(9), "{child:?}");

    let (shop, journal) = (Shop { ledger }, place.open().await);
    if place.url.starts_with("postgres") {
        // The server may still be finishing the child's last commit.
        let holders = "holders WHERE expires_at > extract(epoch FROM clock_timestamp()) * 1000";
        eventually(async || (place.count(holders).await == 0).then_some(())).await;
    }
    let aftermath = recover(&shop, &journal).await;
    journal.close().await.unwrap();
    aftermath
}

async fn recover(shop: &Shop, journal: &Arc<SqlJournal>) -> Aftermath {
    let agent = shop.agent(journal.clone());
    let earlier = TOOLS.map(|tool| shop.notes(tool));
    let Some(run) = agent.runs(&ann()).await.unwrap().pop() else {
        assert!(shop.notes("stored").is_empty() && earlier.concat().is_empty());
        return Aftermath::NoRun;
    };
    let survivors = journal.read(run.id, 0).await.unwrap();
    assert!(survivors.len() >= shop.notes("stored").len());

    let mut was_uncertain = false;
    if !run.phase.has_ended() {
        assert_eq!(journal.unclaimed("shop").await.unwrap(), [run.id]);
        was_uncertain = finish(shop, &agent, run.id).await;
    }
    let status = journal.summary(run.id).await.unwrap();
    assert_eq!(status.phase, Phase::Completed);
    events(&agent, run.id).await;

    let records = journal.read(run.id, 0).await.unwrap();
    let json = |records: &[Record]| serde_json::to_string(records).unwrap();
    assert_eq!(json(&records[..survivors.len()]), json(&survivors));
    let state = RunState::replay(&records).unwrap();
    let results: Vec<_> = (state.messages().iter())
        .filter_map(|message| match message {
            Message::Tool { result, .. } => Some(result.content()),
            _ => None,
        })
        .collect();
    for (position, tool) in TOOLS.into_iter().enumerate() {
        let keys = shop.notes(tool);
        let ends_it =
            |it: &Record| matches!(it, Record::CallEnded { call, .. } if *call == position);
        if survivors.iter().any(ends_it) {
            assert_eq!(keys, earlier[position], "`{tool}` had finished");
        }
        let key = run.id.idempotency_key(position);
        assert!(keys.iter().all(|it| *it == key), "{keys:?}");
        if !keys.is_empty() {
            assert!(results[position].contains(&format!("{tool} done")));
        }
    }
    let [looks, reservations, payments] = TOOLS.map(|tool| shop.notes(tool).len());
    assert!(looks > 0 && reservations > 0);
    assert!(payments == 1 || (payments == 0 && was_uncertain));
    match (was_uncertain, earlier[2].len(), reservations) {
        (true, 0, _) => Aftermath::UncertainButUnpaid,
        (true, ..) => Aftermath::UncertainAndPaid,
        (false, _, 1) => Aftermath::Plain,
        (false, ..) => Aftermath::ReservedAgain,
    }
}

/// Resumes the run, and tells the truth about an uncertain call. Says whether there was one.
async fn finish(shop: &Shop, agent: &Agent, run: RunId) -> bool {
    let payments = shop.notes("pay").len();
    let decider = Decider::new(ann());
    let mut ending = Box::pin(agent.resume(&ann(), &run).await.unwrap().wait());
    let uncertain = eventually(async || agent.uncertain(&decider).await.unwrap().pop());
    let (answer, was_uncertain) = tokio::select! {
        answer = &mut ending => (answer, false),
        call = uncertain => {
            assert_eq!(&*call.tool, "pay");
            assert_eq!(shop.notes("pay").len(), payments);
            let outcome = match payments {
                0 => Outcome::DidNotHappen,
                _ => Outcome::Happened("pay done".into()),
            };
            agent.resolve(&decider, &call.id, outcome).await.unwrap();
            (ending.await, true)
        }
    };
    assert_eq!(answer.unwrap().text(), "Ordered.");
    was_uncertain
}

async fn crash_at_every_boundary(test: &str, crash: impl AsyncFn(usize) -> Aftermath) {
    let crashes = stream::iter(0..BOUNDARIES).map(|boundary| in_time(crash(boundary)));
    let seen: BTreeSet<_> = crashes.buffer_unordered(4).collect().await;
    assert_eq!(seen.len(), 5, "{test} met only {seen:?}");
}

#[tokio::test]
async fn a_kill_at_any_boundary_loses_and_repeats_nothing() {
    Victim::play_if_child().await;
    let test = "crashes::a_kill_at_any_boundary_loses_and_repeats_nothing";
    crash_at_every_boundary(test, async |boundary| {
        crash(test, &Place::sqlite(), boundary, Duration::ZERO).await
    })
    .await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL: cargo xtask services databases"]
async fn nor_does_it_on_postgres() {
    Victim::play_if_child().await;
    let test = "crashes::nor_does_it_on_postgres";
    crash_at_every_boundary(test, async |boundary| {
        let place = Place::postgres().await;
        let aftermath = crash(test, &place, boundary, Duration::ZERO).await;
        place.remove().await;
        aftermath
    })
    .await;
}

#[tokio::test]
async fn nor_does_a_kill_at_a_random_moment() {
    Victim::play_if_child().await;
    let test = "crashes::nor_does_a_kill_at_a_random_moment";
    let mut random = fastrand::Rng::with_seed(8);
    // Counting from a boundary spreads the moments over the run, however fast the machine is.
    let moments = (0..200).map(|_| (random.usize(..BOUNDARIES), random.u64(1..4_000)));
    let crashes = stream::iter(moments).map(async |(boundary, micros)| {
        let delay = Duration::from_micros(micros);
        in_time(crash(test, &Place::sqlite(), boundary, delay)).await
    });
    let seen: BTreeSet<_> = crashes.buffer_unordered(4).collect().await;
    assert!(seen.contains(&Aftermath::Plain), "{seen:?}");
}
