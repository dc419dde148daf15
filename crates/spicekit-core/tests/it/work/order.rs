//! Where jobs, workers and background tasks stand in the lifecycle, and when they do not run.

use std::{future::pending, process::ExitCode, sync::Arc, time::Duration};

use expect_test::expect;
use spicekit_core::{
    Background, CancellationToken, Cause, Operation,
    wiring::{Assembly, Job, Service, ServiceContext},
};

use super::{ENABLED, Timeline, note_cleanup, seconds};

/// Its last request submits a task while it drains.
struct Listener(Background<()>);

impl Service for Listener {
    async fn start(&mut self, _: ServiceContext) -> Result<(), Cause> {
        Ok(())
    }

    async fn stop(&mut self, _: CancellationToken) -> Result<(), Cause> {
        seconds(1).await;
        Ok(self.0.submit(()).await?)
    }
}

fn wire(assembly: &mut Assembly, timeline: Arc<Timeline>) -> Background<()> {
    let bean = || Arc::clone(&timeline);
    assembly.enter("catalog");
    note_cleanup(assembly, &timeline);
    assembly.on_start(bean(), |_, _| async { Ok(()) });
    assembly.on_stop(bean(), |_, _| async { Ok(()) });
    let job = Job::fixed_delay("audit", ENABLED, Duration::from_secs(60));
    assembly.job(job, bean(), |timeline, token| async move {
        seconds(2).await;
        timeline.work("job", 1, &token).await
    });
    assembly.worker("consume", ENABLED, bean(), |timeline, token| async move {
        seconds(1).await;
        timeline.note("consuming");
        token.cancelled().await;
        Ok(())
    });
    let task = assembly.background("mailer.send", bean(), |timeline, (), token| async move {
        timeline.work("task", 1, &token).await
    });
    assembly.service("http", Listener(task.clone()));
    task
}

#[tokio::test(start_paused = true)]
async fn jobs_start_last_and_stop_first_and_tasks_drain_after_the_listener() {
    let timeline = Timeline::new();
    let noting = Arc::clone(&timeline);
    let builder = timeline.application(wire);
    let builder = builder.observer(move |event: &spicekit_core::LifecycleEvent<'_>| {
        if matches!(event.operation, Operation::Start | Operation::Stop) && event.outcome.is_none()
        {
            noting.note(format_args!("{} of {}", event.operation, event.bean));
        }
    });
    expect![[r#"
        0ns start of catalog
        0ns start of http
        0ns start of consume
        0ns start of audit
        1s consuming
        2s job begins
        3s job ends
        5s stop of audit
        5s stop of consume
        5s stop of http
        6s task begins
        6s stop of background
        7s task ends
        7s stop of catalog
        7s cleanup
        7s ended
    "#]]
    .assert_eq(&timeline.run(builder, 5).await);
}

#[tokio::test(start_paused = true)]
async fn a_setting_turns_a_job_or_a_worker_off() {
    let timeline = Timeline::new();
    let builder = timeline.application(wire).set(ENABLED.key, false);
    expect![[r#"
        6s task begins
        7s task ends
        7s cleanup
        7s ended
    "#]]
    .assert_eq(&timeline.run(builder, 5).await);
}

#[tokio::test(start_paused = true)]
async fn a_passive_application_runs_only_the_tasks_that_are_submitted() {
    let timeline = Timeline::new();
    let application = timeline.application(wire).passive().build().await.unwrap();
    application.start().await.unwrap();
    seconds(5).await;
    application.http().submit(()).await.unwrap();
    timeline.note_end(application.stop().await);
    expect![[r#"
        5s task begins
        6s task ends
        6s cleanup
        6s ended
    "#]]
    .assert_eq(&timeline.text());
}

async fn execute(serves: bool) -> String {
    let timeline = Timeline::new();
    let builder = timeline.program::<_, true>(move |assembly, timeline| {
        let task = Arc::new(wire(assembly, timeline));
        assembly.runner(task, move |task, host| async move {
            tokio::select! {
                () = host.serve(), if serves => {}
                () = seconds(5) => {}
            }
            if !serves {
                task.submit(()).await?;
            }
            Ok(ExitCode::SUCCESS)
        });
    });
    let application = builder.build().await.unwrap();
    timeline.note_end(application.execute([""; 0], pending()).await);
    timeline.text()
}

#[tokio::test(start_paused = true)]
async fn a_runner_has_jobs_and_workers_only_if_it_serves() {
    expect![[r#"
        5s task begins
        6s task ends
        6s cleanup
        6s ended
    "#]]
    .assert_eq(&execute(false).await);
    expect![[r#"
        1s consuming
        2s job begins
        3s job ends
        6s task begins
        7s task ends
        7s cleanup
        7s ended
    "#]]
    .assert_eq(&execute(true).await);
}
