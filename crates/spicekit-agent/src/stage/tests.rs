use std::sync::Arc;

use futures_util::future::BoxFuture;
use spicekit_core::CancellationToken;

use super::*;
use crate::Caller;

fn context() -> StageContext {
    StageContext::new(
        Caller::new("ann".into(), 10_usize),
        CancellationToken::new(),
    )
}

fn append(suffix: &'static str) -> Arc<dyn Stage<String, String>> {
    stage_fn(move |text: String, _| Ok(text + suffix))
}

fn panicking() -> Arc<dyn Stage<String, String>> {
    stage_fn(|text, _| panic!("{text}"))
}

async fn process(stages: Vec<Arc<dyn Stage<String, String>>>) -> Result<String, StageError> {
    Pipeline::new(stages).process("a".into(), &context()).await
}

#[tokio::test]
async fn a_pipeline_runs_in_order_until_the_first_error() {
    assert_eq!(process(vec![]).await.unwrap(), "a");
    assert_eq!(
        process(vec![append("b"), append("c")]).await.unwrap(),
        "abc"
    );
    let rejecting = stage_fn(|_, _| Err(StageError::rejected("too short")));
    let error = process(vec![rejecting, panicking()]).await.unwrap_err();
    assert_eq!(error.to_string(), "a stage rejected the value: too short");
}

#[tokio::test]
async fn a_chain_changes_the_type_and_sees_the_caller() {
    let measure = stage_fn(|text: String, context| Ok(text.len() * context.caller::<usize>()?));
    let chained = chain(append("b"), measure);
    assert_eq!(chained.process("a".into(), &context()).await.unwrap(), 20);
    assert!(matches!(
        context().caller::<u8>(),
        Err(StageError::WrongContext("u8"))
    ));
}

#[tokio::test]
async fn neither_a_panic_nor_a_cause_is_printed() {
    assert!(matches!(
        process(vec![panicking()]).await,
        Err(StageError::Panicked)
    ));
    let error = StageError::failed("swordfish");
    assert!(!format!("{error} {error:?}").contains("swordfish"));
}

#[tokio::test]
async fn cancellation_drops_a_stage_and_starts_no_other() {
    struct Hanging;
    impl Stage<(), ()> for Hanging {
        fn process<'a>(
            &'a self,
            (): (),
            context: &'a StageContext,
        ) -> BoxFuture<'a, Result<(), StageError>> {
            context.cancellation().cancel();
            Box::pin(std::future::pending())
        }
    }
    let context = context();
    assert!(matches!(
        run_stage(&Hanging, (), &context).await,
        Err(StageError::Cancelled)
    ));
    let next = run_stage(&*panicking(), "a".into(), &context).await;
    assert!(matches!(next, Err(StageError::Cancelled)));
}
