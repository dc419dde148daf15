//! Records what the fixture's beans do, and makes chosen steps misbehave.

use std::{
    collections::HashMap,
    future::pending,
    io,
    sync::{Arc, Mutex},
    time::Duration,
};

use anyhow::Context;
use spicekit_core::CancellationToken;
use tokio::{sync::watch, time::sleep};

#[derive(Clone, Copy)]
pub(crate) enum Fault {
    Fail,
    FailWith(&'static str),
    Panic,
    Hang,
    /// Succeeds after this many milliseconds, unless its token is cancelled first.
    Take(u64),
    SucceedWhenCancelled,
}

#[derive(Default)]
pub(crate) struct Probe {
    steps: watch::Sender<Vec<String>>,
    faults: Mutex<HashMap<&'static str, Fault>>,
}

impl Probe {
    /// Each fault strikes the first time that its step runs.
    pub(crate) fn with(faults: &[(&'static str, Fault)]) -> Arc<Self> {
        Arc::new(Self {
            faults: Mutex::new(faults.iter().copied().collect()),
            ..Self::default()
        })
    }

    pub(crate) fn record(&self, step: impl Into<String>) {
        let step = step.into();
        #[cfg(feature = "logging")]
        let step = match tracing::Span::current().metadata() {
            Some(span) => format!("{step} in {}", span.name()),
            None => step,
        };
        self.steps.send_modify(|steps| steps.push(step));
    }

    pub(crate) async fn step(&self, step: &str) -> anyhow::Result<()> {
        self.cancellable_step(step, CancellationToken::new()).await
    }

    pub(crate) async fn cancellable_step(
        &self,
        step: &str,
        token: CancellationToken,
    ) -> anyhow::Result<()> {
        self.record(step);
        self.strike(step, token).await
    }

    /// Suffers a step's fault without recording the step.
    pub(crate) async fn strike(&self, step: &str, token: CancellationToken) -> anyhow::Result<()> {
        let fault = self.faults.lock().unwrap().remove(step);
        match fault {
            None => {}
            Some(Fault::Fail) => Err(io::Error::other("disk full")).context("cannot write")?,
            Some(Fault::FailWith(message)) => anyhow::bail!(message),
            Some(Fault::Panic) => panic!("broken {step}"),
            Some(Fault::Hang) => pending().await,
            Some(Fault::Take(milliseconds)) => {
                token
                    .run_until_cancelled(sleep(Duration::from_millis(milliseconds)))
                    .await
                    .context("gave up")?;
                self.record(format!("finished {step}"));
            }
            Some(Fault::SucceedWhenCancelled) => token.cancelled().await,
        }
        Ok(())
    }

    /// The steps since the last call.
    pub(crate) fn take(&self) -> Vec<String> {
        self.steps.send_replace(Vec::new())
    }

    pub(crate) fn reached(&self, step: &'static str) -> impl Future<Output = ()> + use<> {
        let mut steps = self.steps.subscribe();
        async move {
            steps
                .wait_for(|steps| steps.iter().any(|seen| seen == step))
                .await
                .unwrap();
        }
    }
}

/// Lets every task run until it waits, in virtual time.
pub(crate) async fn settle() {
    sleep(Duration::from_millis(1)).await;
}

#[derive(Clone, Default)]
pub(crate) struct Output(Arc<Mutex<Vec<u8>>>);

impl Output {
    pub(crate) fn text(&self) -> String {
        String::from_utf8(self.0.lock().unwrap().clone()).unwrap()
    }
}

impl io::Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
