use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
    time::Duration,
};

use expect_test::expect;
use spicekit_core::Secret;
use spicekit_stack::{
    Address, Exit, Installed, RefKind, Resource, ResourceContext, ResourceError, ResourceHandle,
    Running, Runtime, RuntimeBuilder, RuntimeError, Status, Supervision, wiring,
};
use tokio::time::{Instant, sleep};

use crate::packages::ai;

/// What happened, each line with its virtual time.
#[derive(Clone)]
pub(crate) struct Trace(Instant, Arc<Mutex<String>>);

impl Trace {
    pub(crate) fn new() -> Self {
        Self(Instant::now(), Arc::default())
    }

    pub(crate) fn note(&self, line: impl std::fmt::Display) {
        *self.1.lock().unwrap() += &format!("{:?} {line}\n", self.0.elapsed());
    }

    pub(crate) fn text(&self) -> String {
        self.1.lock().unwrap().clone()
    }

    /// A resource whose runs go as the script says, and then serve.
    pub(crate) fn resource(&self, name: &'static str, script: &[Run]) -> Arc<dyn Resource> {
        let script = Mutex::new((0, script.iter().copied().collect()));
        Arc::new(Scripted {
            name,
            trace: self.clone(),
            script,
        })
    }

    fn runtime(&self, client: &[Run]) -> RuntimeBuilder {
        let trace = self.clone();
        Runtime::builder(ai("small"))
            .resource("client", self.resource("client", client))
            .resource("pool", self.resource("pool", &[]))
            .observer(move |event| trace.note(event))
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Run {
    Refuse,
    Hang,
    Panic,
    Return,
    FailAfter(u64),
    IgnoreStop,
}

struct Scripted {
    name: &'static str,
    trace: Trace,
    script: Mutex<(u32, VecDeque<Run>)>,
}

impl Resource for Scripted {
    fn run(&self, context: ResourceContext) -> Running<'_> {
        let (number, run) = {
            let (runs, script) = &mut *self.script.lock().unwrap();
            *runs += 1;
            (*runs, script.pop_front())
        };
        Box::pin(async move {
            sleep(Duration::from_secs(1)).await;
            match run {
                Some(Run::Refuse) => return Err("connection refused".into()),
                Some(Run::Hang) => std::future::pending().await,
                Some(Run::Panic) => panic!("bad key hunter2"),
                _ => context.publish(number),
            }
            self.trace.note(format!("{} {number} is up", self.name));
            match run {
                Some(Run::Return) => return Ok(()),
                Some(Run::FailAfter(seconds)) => {
                    sleep(Duration::from_secs(seconds)).await;
                    return Err("connection lost".into());
                }
                Some(Run::IgnoreStop) => std::future::pending().await,
                _ => context.cancelled().await,
            }
            sleep(Duration::from_secs(1)).await;
            self.trace.note(format!("{} {number} is down", self.name));
            Ok(())
        })
    }

    fn supervision(&self) -> Supervision {
        Supervision {
            max_restarts: 4,
            max_delay: Duration::from_millis(500),
            ..Supervision::DEFAULT
        }
    }
}

fn client(address: &Address) -> ResourceHandle<u32> {
    address.handle(ai("small").resolve(RefKind::Resource, "client").unwrap())
}

/// The status for which the client cannot be had.
#[track_caller]
fn unavailable(outcome: Result<Arc<u32>, ResourceError>) -> Status {
    match outcome {
        Err(ResourceError::Unavailable {
            resource, status, ..
        }) if resource == "client" => status,
        other => panic!("{other:?}"),
    }
}

#[tokio::test(start_paused = true)]
async fn resources_start_in_dependency_order_and_stop_in_reverse() {
    let trace = Trace::new();
    let runtime = trace.runtime(&[]).build().unwrap();
    runtime.start().await.unwrap();
    runtime.stop().await.unwrap();
    runtime.stop().await.unwrap();
    expect![[r#"
        1s pool 1 is up
        2s client 1 is up
        3s client 1 is down
        4s pool 1 is down
    "#]]
    .assert_eq(&trace.text());
}

#[tokio::test(start_paused = true)]
async fn a_failed_start_stops_what_had_started() {
    let trace = Trace::new();
    let runtime = trace.runtime(&[Run::Refuse]).build().unwrap();
    trace.note(runtime.start().await.unwrap_err());
    trace.note(format!("{runtime:?}"));
    expect![[r#"
        1s pool 1 is up
        3s pool 1 is down
        3s the resource `client` could not start: it failed: connection refused
        3s Runtime { stack: "Ai", address: Address {"pool": Stopped, "client": Failed}, .. }
    "#]]
    .assert_eq(&trace.text());
}

#[tokio::test(start_paused = true)]
async fn restarts_back_off_until_the_budget_is_spent() {
    let trace = Trace::new();
    let script = [
        Run::Return,
        Run::Panic,
        Run::Hang,
        Run::FailAfter(1),
        Run::Refuse,
    ];
    let runtime = trace.runtime(&script).build().unwrap();
    runtime.start().await.unwrap();
    let exit = Exit::Failed("connection refused".into());
    let RuntimeError::Exhausted {
        resource,
        restarts,
        exit: last,
        ..
    } = runtime.failed().await
    else {
        panic!("the restarts were not used up");
    };
    assert_eq!((resource.as_str(), restarts, last), ("client", 4, exit));
    assert_eq!(
        unavailable(client(runtime.address()).get().await),
        Status::Failed
    );
    trace.note(serde_json::to_string(&runtime.address().statuses()).unwrap());
    expect![[r#"
        1s pool 1 is up
        2s client 1 is up
        2s the resource `client` ended without being asked to; restarting it in 100ms
        3.1s the resource `client` panicked; restarting it in 200ms
        33.3s the resource `client` published no handle in time; restarting it in 400ms
        34.7s client 4 is up
        34.7s the resource `client` is ready again
        35.7s the resource `client` failed: connection lost; restarting it in 500ms
        37.2s the resource `client` has used up its restarts (4): it failed: connection refused
        37.2s [{"resource":"pool","status":"ready","restarts":0,"last_exit":null},{"resource":"client","status":"failed","restarts":4,"last_exit":{"failed":"connection refused"}}]
    "#]].assert_eq(&trace.text());
}

#[tokio::test(start_paused = true)]
async fn a_stable_run_earns_the_budget_back() {
    let runtime = Trace::new()
        .runtime(&[Run::FailAfter(60); 9])
        .build()
        .unwrap();
    runtime.start().await.unwrap();
    sleep(Duration::from_secs(3600)).await;
    let client = client(runtime.address());
    assert_eq!(
        (client.try_get(), client.status().unwrap().restarts),
        (Ok(Arc::new(10)), 9)
    );
}

#[tokio::test(start_paused = true)]
async fn the_same_ref_resolves_to_the_replacement_of_a_killed_resource() {
    let runtime = Trace::new().runtime(&[]).build().unwrap();
    runtime.start().await.unwrap();
    let client = client(runtime.address());
    let first = client.get().await.unwrap();
    assert!(Arc::ptr_eq(&first, &client.try_get().unwrap()));
    client.kill().unwrap();
    assert_eq!(unavailable(client.try_get()), Status::Restarting);
    assert_eq!(Arc::strong_count(&first), 1);
    assert_eq!((*first, client.get().await), (1, Ok(Arc::new(2))));
    assert_eq!(client.status().unwrap().last_exit, Some(Exit::Killed));
}

#[tokio::test(start_paused = true)]
async fn a_caller_waits_only_so_long() {
    let runtime = Trace::new()
        .runtime(&[Run::Return, Run::Hang])
        .build()
        .unwrap();
    runtime.start().await.unwrap();
    sleep(Duration::from_secs(1)).await;
    let began = Instant::now();
    assert_eq!(
        unavailable(client(runtime.address()).get().await),
        Status::Restarting
    );
    assert_eq!(began.elapsed(), Supervision::DEFAULT.resolve_timeout);
}

#[tokio::test(start_paused = true)]
async fn an_address_outlives_its_runtimes() {
    let (trace, address) = (Trace::new(), Address::new());
    let client = client(&address);
    assert_eq!(client.get().await, Err(ResourceError::NoRuntime));
    let [first, second] = [(); 2].map(|()| trace.runtime(&[]).address(&address).build().unwrap());
    first.start().await.unwrap();
    let held = client.get().await.unwrap();
    assert_eq!(second.start().await, Err(RuntimeError::AddressInUse));
    first.stop().await.unwrap();
    assert_eq!(unavailable(client.get().await), Status::Stopped);
    first.start().await.unwrap();
    assert_eq!((*held, client.get().await), (1, Ok(Arc::new(2))));
    drop(first);
    assert_eq!(unavailable(client.get().await), Status::Stopped);
    second.start().await.unwrap();
    assert_eq!(client.get().await, Ok(Arc::new(1)));
}

#[tokio::test(start_paused = true)]
async fn a_resource_that_will_not_stop_is_dropped_and_the_rest_still_stop() {
    let trace = Trace::new();
    let runtime = trace.runtime(&[Run::IgnoreStop]).build().unwrap();
    runtime.start().await.unwrap();
    trace.note(runtime.stop().await.unwrap_err());
    expect![[r#"
        1s pool 1 is up
        2s client 1 is up
        8s pool 1 is down
        8s the resource `client` did not stop in time
    "#]]
    .assert_eq(&trace.text());
}

#[tokio::test(start_paused = true)]
async fn wrong_refs_types_and_resources_are_refused() {
    let trace = Trace::new();
    let runtime = trace.runtime(&[]).build().unwrap();
    runtime.start().await.unwrap();
    let (address, stack) = (runtime.address(), runtime.definition());
    let stale = ai("large").resolve(RefKind::Resource, "client").unwrap();
    let service = stack.resolve(RefKind::Service, "inference").unwrap();
    let errors = [
        address
            .resolve::<u32>(&stale)
            .await
            .unwrap_err()
            .to_string(),
        address
            .resolve::<u32>(&service)
            .await
            .unwrap_err()
            .to_string(),
        address
            .resolve::<bool>(client(address).reference())
            .await
            .unwrap_err()
            .to_string(),
        Runtime::builder(ai("small"))
            .build()
            .unwrap_err()
            .to_string(),
        trace
            .runtime(&[])
            .resource("clint", trace.resource("clint", &[]))
            .build()
            .unwrap_err()
            .to_string(),
    ];
    expect![[r#"
        the Ref to resource `client` is stale: the forms of `inference` have changed; resolve its id again
        service `inference` is not a resource, so it has no handle
        the resource `client` is a `u32`, not a `bool`
        `store` declares the resource `pool`, but the runtime was not given it
        the Stack `Ai` has no resource `clint`; did you mean `client`?"#]].assert_eq(&errors.join("\n"));
}

#[tokio::test(start_paused = true)]
async fn debug_output_shows_no_handle_and_no_form() {
    struct Keyed(Secret<String>);
    impl Resource for Keyed {
        fn run(&self, context: ResourceContext) -> Running<'_> {
            Box::pin(async move {
                context.publish(self.0.expose().clone());
                context.cancelled().await;
                Ok(())
            })
        }
    }
    let definition = Arc::new(ai("small"));
    let builder = Trace::new()
        .runtime(&[])
        .resource("client", Arc::new(Keyed(Secret::new("hunter2".into()))));
    let mut text = format!("{builder:?}\n");
    let runtime = builder.build().unwrap();
    runtime.start().await.unwrap();
    let installed =
        Installed::new(Arc::clone(&definition), "inference", runtime.address()).unwrap();
    let handle = installed.resource::<String>("client").unwrap();
    assert_eq!(*handle.get().await.unwrap(), "hunter2");
    let stack = wiring::stack(&definition, runtime.address()).finish::<()>();
    text += &format!("{runtime:?}\n{installed:?}\n{handle:?}\n{stack:?}");
    expect![[r#"
        RuntimeBuilder { stack: "Ai", resources: ["client", "pool"], .. }
        Runtime { stack: "Ai", address: Address {"pool": Ready, "client": Ready}, .. }
        Installed { stack: "Ai", package: "inference", version: "0.3.4", .. }
        ResourceHandle("client")
        Stack { id: "Ai", address: Address {"pool": Ready, "client": Ready}, .. }"#]]
    .assert_eq(&text);
}

#[test]
fn a_stack_offers_its_extensions_in_order_and_its_beans_by_type() {
    let stack = wiring::stack(&Arc::new(ai("small")), &Address::new())
        .extension::<str>("inference", "meter", "m".into())
        .extension::<str>("inference", "selector", "s".into())
        .extension("inference", "meter", Arc::new(1_u8))
        .bean::<str>("left", "l".into())
        .bean::<str>("right", "r".into())
        .bean("count", Arc::new(2_u8))
        .finish::<()>();
    let extensions: Vec<_> = stack
        .extensions::<str>()
        .into_iter()
        .map(|it| it.bean.to_string())
        .collect();
    assert_eq!(extensions, ["s", "m"]);
    assert_eq!(
        (stack.bean::<u8>(), stack.bean_named::<str>("right")),
        (Ok(Arc::new(2)), Ok("r".into()))
    );
    let errors = [
        stack.bean::<str>().unwrap_err(),
        stack.bean_named::<u8>("left").unwrap_err(),
        stack.bean::<bool>().unwrap_err(),
    ];
    expect![[r#"
        the Stack `Ai` offers `left` and `right` as `str`; choose one with `bean_named`
        the Stack `Ai` offers no `u8` named `left`; it has `count`
        the Stack `Ai` offers no `bool`; `spice stack` shows what it has"#]]
    .assert_eq(&errors.map(|error| error.to_string()).join("\n"));
}
