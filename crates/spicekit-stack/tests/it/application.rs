//! A runtime inside an application, wired as generated code wires it.

use std::sync::Arc;

use expect_test::expect;
use spicekit_core::{
    Application, Cause, State,
    log::{Log, Record},
    wiring::{Assembly, Binder, SETTINGS, Setting, Wiring},
};
use spicekit_stack::wiring;

use crate::{
    packages::ai,
    runtime::{Run, Trace},
};

#[derive(Default)]
struct Beans {
    given: Option<(Trace, &'static [Run])>,
}

impl Wiring for Beans {
    type Http = ();
    const NAME: &'static str = "shop";
    const VERSION: &'static str = "1.0.0";
    const SETTINGS: &'static [&'static [Setting]] = &[SETTINGS];

    fn demand(&self) {}

    fn bind(&mut self, _: &mut Binder<'_>) {}

    async fn construct(&mut self, assembly: &mut Assembly) -> Result<(), Cause> {
        let (trace, script) = self.given.take().unwrap();
        let definition = Arc::new(ai("small"));
        assembly.enter("address");
        let address = wiring::address(assembly);
        // The user is built before the runtime, as a package's own beans may be.
        assembly.enter("user");
        let client =
            wiring::installed(&definition, "inference", &address)?.resource::<u32>("client")?;
        let user = Arc::new((trace.clone(), client));
        assembly.on_start(Arc::clone(&user), |user, _| async move {
            user.0
                .note(format!("the user starts with {:?}", user.1.try_get()));
            Ok(())
        });
        assembly.on_stop(user, |user, _| async move {
            user.0
                .note(format!("the user stops with {:?}", user.1.try_get()));
            Ok(())
        });
        let resources = vec![
            ("client", trace.resource("client", script)),
            ("pool", trace.resource("pool", &[])),
        ];
        wiring::runtime(assembly, &definition, &address, resources)?;
        Ok(())
    }
}

impl Log for Trace {
    fn write(&self, record: &Record<'_>) {
        self.note(record);
    }
}

async fn passive(trace: &Trace, script: &'static [Run]) -> Application<Beans> {
    let builder = Application::<Beans>::builder().passive().log(trace.clone());
    builder
        .overrides(|beans| beans.given = Some((trace.clone(), script)))
        .build()
        .await
        .unwrap()
}

#[tokio::test(start_paused = true)]
async fn resources_outlast_the_hooks_of_their_users_even_when_passive() {
    let trace = Trace::new();
    let application = passive(&trace, &[]).await;
    application.start().await.unwrap();
    application.stop().await.unwrap();
    expect![[r#"
        0ns INFO shop: constructed version=1.0.0
        1s pool 1 is up
        2s client 1 is up
        2s the user starts with Ok(1)
        2s INFO shop: started
        2s INFO shop: stopping
        2s the user stops with Ok(1)
        3s client 1 is down
        4s pool 1 is down
        4s INFO shop: stopped
    "#]]
    .assert_eq(&trace.text());
}

#[tokio::test(start_paused = true)]
async fn a_spent_budget_fails_the_application() {
    let trace = Trace::new();
    let application = passive(
        &trace,
        &[
            Run::FailAfter(1),
            Run::Refuse,
            Run::Refuse,
            Run::Refuse,
            Run::Panic,
        ],
    )
    .await;
    trace.note(application.run(std::future::pending()).await.unwrap_err());
    assert_eq!(application.state(), State::Failed);
    expect![[r#"
        0ns INFO shop: constructed version=1.0.0
        1s pool 1 is up
        2s client 1 is up
        2s the user starts with Ok(1)
        2s INFO shop: started
        3s ERROR shop: the resource `client` failed: connection lost; restarting it in 100ms service=stack
        4.1s ERROR shop: the resource `client` failed: connection refused; restarting it in 200ms service=stack
        5.3s ERROR shop: the resource `client` failed: connection refused; restarting it in 400ms service=stack
        6.7s ERROR shop: the resource `client` failed: connection refused; restarting it in 500ms service=stack
        8.2s ERROR shop: run failed bean=stack cause="the resource `client` has used up its restarts (4): it panicked"
        8.2s INFO shop: stopping
        8.2s the user stops with Err(Unavailable { resource: "client", status: Failed })
        9.2s pool 1 is down
        9.2s INFO shop: stopped
        9.2s run of `stack` failed: the resource `client` has used up its restarts (4): it panicked
    "#]].assert_eq(&trace.text());
}

#[tokio::test(start_paused = true)]
async fn a_shutdown_during_the_start_stops_what_had_started() {
    let trace = Trace::new();
    let application = passive(&trace, &[Run::Hang]).await;
    let result = application
        .run(tokio::time::sleep(std::time::Duration::from_secs(3)))
        .await;
    trace.note(format!("{result:?}"));
    expect![[r#"
        0ns INFO shop: constructed version=1.0.0
        1s pool 1 is up
        3s INFO shop: stopping
        4s pool 1 is down
        4s INFO shop: stopped
        4s Ok(())
    "#]]
    .assert_eq(&trace.text());
}
