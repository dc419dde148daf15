//! A worker for one agent's task queue.

use std::time::Duration;

use spicekit::{Cause, agent::AgentSteps};
use temporalio_client::Client;
use temporalio_sdk::{Runtime, Worker, WorkerOptions};
use tokio::{runtime::Handle, sync::oneshot};
use tokio_util::sync::CancellationToken;

use crate::{TemporalError, activities::Activities, queue::Queue, workflow::AgentWorkflow};

/// How long a task waits for the worker that has its workflow in memory, which may be dead.
const STICKY_TIMEOUT: Duration = Duration::from_secs(3);

pub(crate) async fn serve(
    steps: AgentSteps,
    queue: Queue,
    stop: CancellationToken,
) -> Result<(), TemporalError> {
    let Some(client) = stop.run_until_cancelled(queue.temporal.client()).await else {
        return Ok(());
    };
    let (client, runtime) = (client?.clone(), Handle::current());
    let stop = stop.child_token();
    let _stop_if_dropped = stop.clone().drop_guard();
    let (ended, ending) = oneshot::channel();
    // Workflows cannot move between threads. Activities still run on the application's runtime.
    let thread = std::thread::Builder::new().name("temporal-worker".to_owned());
    let spawned = thread.spawn(move || {
        ended
            .send(runtime.block_on(poll(client, steps, queue, stop)))
            .ok();
    });
    spawned.map_err(TemporalError::service)?;
    let outcome = ending.await.map_err(TemporalError::service)?;
    outcome.map_err(TemporalError::Service)
}

async fn poll(
    client: Client,
    steps: AgentSteps,
    queue: Queue,
    stop: CancellationToken,
) -> Result<(), Cause> {
    let runtime = Runtime::from_current_tokio(Default::default())?;
    let options = WorkerOptions::new(&*queue.name)
        .sticky_queue_schedule_to_start_timeout(STICKY_TIMEOUT)
        .max_heartbeat_throttle_interval(queue.temporal.patience.pulse())
        .register_activities(Activities {
            steps,
            queue,
            stop: stop.clone(),
        })
        .register_workflow::<AgentWorkflow>()?
        .build();
    let mut worker = Worker::new(&runtime, client, options)?;
    let shut_down = worker.shutdown_handle();
    let stopping = async {
        stop.cancelled().await;
        shut_down();
        std::future::pending().await
    };
    tokio::select! {
        biased;
        outcome = worker.run() => Ok(outcome?),
        outcome = stopping => outcome,
    }
}
