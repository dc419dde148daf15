use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use futures_util::future::BoxFuture;

use super::*;
use crate::{Dispatcher, Effect, NoArguments, ReplaySafety, ToolDefinition, ToolResult, tool_fn};

struct Leasing<F>(F);

impl<F: Fn() -> ToolPlanLease + Send + Sync + 'static> ToolPlanSource for Leasing<F> {
    fn lease<'a>(
        &'a self,
        _: Option<&'a PlanId>,
    ) -> BoxFuture<'a, Result<ToolPlanLease, PlanError>> {
        Box::pin(async { Ok((self.0)()) })
    }
}

fn counted(id: &str, releases: &Arc<AtomicUsize>) -> ToolPlanLease {
    let releases = releases.clone();
    ToolPlanLease::new(id.into(), Dispatcher::default(), move || {
        releases.fetch_add(1, SeqCst);
    })
}

fn source(description: &str) -> StaticToolPlanSource {
    let schema = serde_json::json!({});
    let definition = ToolDefinition::new(
        "work",
        description,
        schema,
        Effect::ReadOnly,
        ReplaySafety::Safe,
        [],
    );
    let tool = tool_fn(definition.unwrap(), |_: NoArguments, _| async {
        Ok(ToolResult::text("done"))
    });
    StaticToolPlanSource::new(Dispatcher::new(BTreeMap::from([("work".into(), tool)])).unwrap())
}

#[test]
fn a_lease_is_released_once_by_a_call_or_a_drop() {
    let releases = Arc::default();
    let lease = counted("one", &releases);
    assert!(!lease.is_released());
    lease.release();
    lease.release();
    assert!(lease.is_released());
    drop(lease);
    assert_eq!(releases.load(SeqCst), 1);
    drop(counted("one", &releases));
    assert_eq!(releases.load(SeqCst), 2);
}

#[test]
fn a_release_that_panics_is_contained() {
    let lease = ToolPlanLease::new("one".into(), Dispatcher::default(), || panic!("swordfish"));
    lease.release();
    assert!(lease.is_released());
}

#[tokio::test]
async fn a_lease_of_the_wrong_plan_or_of_none_is_refused_and_released() {
    for (id, message) in [
        (
            "two",
            "the tool plan `one` was asked for, but the source leased `two`",
        ),
        (
            "",
            "the source of tool plans gave a lease that is already released or has no id",
        ),
    ] {
        let releases = Arc::<AtomicUsize>::default();
        let counter = releases.clone();
        let source = Leasing(move || counted(id, &counter));
        let error = lease_plan(&source, Some(&"one".into())).await.unwrap_err();
        assert_eq!(
            (error.to_string().as_str(), releases.load(SeqCst)),
            (message, 1)
        );
    }
}

#[tokio::test]
async fn a_spent_lease_and_a_panic_are_errors() {
    let spent = Leasing(|| {
        let lease = counted("one", &Arc::default());
        lease.release();
        lease
    });
    assert!(matches!(
        lease_plan(&spent, None).await,
        Err(PlanError::InvalidLease)
    ));
    let panicking = Leasing(|| -> ToolPlanLease { panic!("swordfish") });
    assert!(matches!(
        lease_plan(&panicking, None).await,
        Err(PlanError::Panicked)
    ));
}

#[tokio::test]
async fn a_static_plan_outlives_a_restart_but_no_change() {
    let first = lease_plan(&source("Works."), None).await.unwrap();
    let resumed = lease_plan(&source("Works."), Some(first.id()))
        .await
        .unwrap();
    assert_eq!(
        resumed.definitions().get("work").unwrap().description(),
        "Works."
    );
    for changed in [source("Works harder."), source("Works.").with_revision("2")] {
        let refusal = lease_plan(&changed, Some(first.id())).await;
        assert!(matches!(refusal, Err(PlanError::Unavailable(id)) if id == *first.id()));
    }
}
