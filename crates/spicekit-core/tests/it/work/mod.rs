//! Transactions, events, jobs, workers and background tasks, each test a timeline in virtual time.

mod background;
mod events;
mod exclusive;
mod held_events;
mod jobs;
mod ledger;
mod order;
mod transactions;
mod workers;

use std::{
    fmt,
    sync::{Arc, Mutex},
    time::{Duration, SystemTime},
};

use spicekit_core::{
    Application, ApplicationBuilder, CancellationToken, Cause, Error, LifecycleEvent, Operation,
    log::{Log, Record},
    wiring::{self, Assembly, Binder, Setting, Wiring, check},
};
use tokio::time::{Instant, sleep};

const ENABLED: &Setting = &Setting {
    key: "spice.jobs.audit.enabled",
    variable: "SPICE_JOBS_AUDIT_ENABLED",
    type_name: "bool",
    default: Some("true"),
    check: Some(check::<bool>),
    ..Setting::DEFAULT
};

type Construct<T> = Box<dyn FnOnce(&mut Assembly) -> T + Send + Sync>;

/// An application that one closure wires. What the closure returns stands in for `Http`.
struct Wired<T, const RUNNER: bool = false>(Option<Construct<T>>);

impl<T, const RUNNER: bool> Default for Wired<T, RUNNER> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: 'static, const RUNNER: bool> Wiring for Wired<T, RUNNER> {
    type Http = T;
    const NAME: &'static str = "shop";
    const VERSION: &'static str = "1.0.0";
    const RUNNER: bool = RUNNER;
    const SETTINGS: &'static [&'static [Setting]] =
        &[wiring::SETTINGS, wiring::BACKGROUND_SETTINGS, &[*ENABLED]];

    fn demand(&self) {}

    fn bind(&mut self, _: &mut Binder<'_>) {}

    async fn construct(&mut self, assembly: &mut Assembly) -> Result<T, Cause> {
        Ok(self.0.take().unwrap()(assembly))
    }
}

/// What happened and when, with the errors that were logged.
#[derive(Clone)]
struct Timeline {
    began: Instant,
    lines: Arc<Mutex<String>>,
}

impl Timeline {
    fn new() -> Arc<Self> {
        Arc::new(Self {
            began: Instant::now(),
            lines: Arc::default(),
        })
    }

    fn note(&self, text: impl fmt::Display) {
        let line = format!("{:?} {text}\n", self.began.elapsed());
        self.lines.lock().unwrap().push_str(&line);
    }

    fn note_end<T>(&self, result: Result<T, Error>) {
        match result {
            Ok(_) => self.note("ended"),
            Err(error) => self.note(format_args!("ended: {error}")),
        }
    }

    fn text(&self) -> String {
        self.lines.lock().unwrap().clone()
    }

    /// Works for a while, and gives up with an error if it is cancelled.
    async fn work(&self, name: &str, length: u64, token: &CancellationToken) -> Result<(), Cause> {
        self.note(format_args!("{name} begins"));
        if token.run_until_cancelled(seconds(length)).await.is_none() {
            self.note(format_args!("{name} is cancelled"));
            return Err("gave up".into());
        }
        self.note(format_args!("{name} ends"));
        Ok(())
    }

    /// Notes the beginning and end of each step of this kind.
    fn observer(self: &Arc<Self>, operation: Operation) -> impl spicekit_core::Observer {
        let timeline = Arc::clone(self);
        move |event: &LifecycleEvent<'_>| {
            if event.operation == operation {
                let end = event.outcome.zip(event.duration);
                timeline.note(format_args!("observed {} {end:?}", event.bean));
            }
        }
    }

    fn application<T: 'static>(
        self: &Arc<Self>,
        wire: impl FnOnce(&mut Assembly, Arc<Self>) -> T + Send + Sync + 'static,
    ) -> ApplicationBuilder<Wired<T>> {
        self.program(wire)
    }

    /// Its calendar begins at 23:59:30 on the last day of 2029.
    fn program<T: 'static, const RUNNER: bool>(
        self: &Arc<Self>,
        wire: impl FnOnce(&mut Assembly, Arc<Self>) -> T + Send + Sync + 'static,
    ) -> ApplicationBuilder<Wired<T, RUNNER>> {
        let timeline = Arc::clone(self);
        Application::<Wired<T, RUNNER>>::builder()
            .log(Self::clone(self))
            .time(SystemTime::UNIX_EPOCH + Duration::from_secs(1_893_455_970))
            .overrides(|wired| wired.0 = Some(Box::new(|assembly| wire(assembly, timeline))))
    }

    /// Runs an application for at most this many seconds, and gives the timeline.
    async fn run<T: 'static>(&self, builder: ApplicationBuilder<Wired<T>>, length: u64) -> String {
        match builder.build().await {
            Ok(application) => self.note_end(application.run(seconds(length)).await),
            Err(error) => self.note(format_args!("not built: {error}")),
        }
        self.text()
    }
}

impl Log for Timeline {
    fn write(&self, record: &Record<'_>) {
        if record.level == spicekit_core::log::Level::Error {
            self.note(record);
        }
    }
}

async fn seconds(count: u64) {
    sleep(Duration::from_secs(count)).await;
}

/// Notes when it is dropped, as work that is abandoned is.
struct Dropped(Arc<Timeline>, &'static str);

impl Drop for Dropped {
    fn drop(&mut self) {
        self.0.note(format_args!("{} is dropped", self.1));
    }
}

async fn hang(timeline: Arc<Timeline>, name: &'static str) -> Result<(), Cause> {
    let _dropped = Dropped(timeline, name);
    std::future::pending().await
}

fn note_cleanup(assembly: &mut Assembly, timeline: &Arc<Timeline>) {
    let timeline = Arc::clone(timeline);
    assembly.on_cleanup(spicekit_core::Cleanup::new(async move {
        timeline.note("cleanup");
        Ok(())
    }));
}
