use super::*;

struct Defining(fn() -> Result<ToolDefinition, DefinitionError>);

impl Tool for Defining {
    fn definition(&self) -> Result<ToolDefinition, DefinitionError> {
        (self.0)()
    }

    fn execute<'a>(&'a self, _: &'a ToolCall, context: &'a ToolContext) -> BoxFuture<'a, Executed> {
        Box::pin(async { done(context) })
    }
}

fn build(tool: Defining) -> Result<Dispatcher, DispatcherError> {
    Dispatcher::new(BTreeMap::from([("work".into(), Arc::new(tool) as _)]))
}

#[test]
fn a_misnamed_contradictory_or_panicking_definition_is_refused() {
    let refusal = |tool| build(tool).unwrap_err().to_string();
    assert_eq!(
        refusal(Defining(|| Ok(definition("other", Safe)))),
        r#"the bean "work" defines a tool named "other"; give both the same name"#
    );
    assert_eq!(
        refusal(Defining(|| ToolDefinition::new(
            "work",
            "Works.",
            json!({}),
            Effect::ReadOnly,
            Unsafe,
            []
        ))),
        r#"the tool "work" is not well defined: a read-only tool's replay is `safe`"#
    );
    assert_eq!(
        refusal(Defining(|| panic!("{SECRET}"))),
        r#"the tool "work" panicked when asked for its definition"#
    );
}

#[tokio::test]
async fn the_definition_is_asked_for_once() {
    static ASKED: std::sync::OnceLock<()> = std::sync::OnceLock::new();
    let dispatcher = build(Defining(|| {
        let replay = ASKED.set(()).map_or(Unsafe, |()| Safe);
        Ok(definition("work", replay))
    }));
    let dispatcher = dispatcher
        .unwrap()
        .protect(&[], &[Arc::new(Tracing)])
        .unwrap();
    run(&dispatcher).await.unwrap();
    assert_eq!(*dispatcher.definitions(), [definition("work", Safe)]);
}

#[tokio::test]
async fn merged_tools_are_sorted_and_keep_their_guards() {
    let (work, attempts) = noting(Safe, done);
    let work = work.protect(&[guard(|| Verdict::deny("no"))], &[]).unwrap();
    let merged =
        Dispatcher::merge([work, named("aid", Safe, |c| async move { done(&c) })]).unwrap();
    assert_eq!(format!("{merged:?}"), r#"Dispatcher(["aid", "work"])"#);
    assert!(matches!(run(&merged).await, Err(DispatchError::Denied(_))));

    let rest = merged.only(|tool| tool.name() != "work");
    assert!(matches!(run(&rest).await, Err(DispatchError::UnknownTool)));
    assert!(attempts.all().is_empty());
}

#[test]
fn a_collision_names_both_tools() {
    let sets = [
        noting(Safe, done).0,
        Dispatcher::default(),
        noting(Unsafe, done).0,
    ];
    let [first, second] =
        [Safe, Unsafe].map(|replay| definition("work", replay).fingerprint().to_string());
    assert_eq!(
        Dispatcher::merge(sets).unwrap_err().to_string(),
        format!(
            r#"two tools are named "work": one in set 1 ({first:.8}) and one in set 3 ({second:.8})"#
        )
    );
}

#[test]
fn a_decorator_that_panics_or_changes_definitions_is_refused() {
    struct Replacing(fn() -> Dispatcher);
    impl Decorator for Replacing {
        fn decorate(&self, _: Next) -> Next {
            Arc::new((self.0)())
        }
    }
    let apply = |replacing| {
        noting(Safe, done)
            .0
            .protect(&[], &[Arc::new(replacing)])
            .unwrap_err()
    };
    for changing in [
        Replacing(Dispatcher::default),
        Replacing(|| noting(Unsafe, done).0),
    ] {
        assert!(
            matches!(apply(changing), DispatcherError::DefinitionsChanged(name) if name.ends_with("Replacing"))
        );
    }
    assert!(matches!(
        apply(Replacing(|| panic!("{SECRET}"))),
        DispatcherError::DecoratorPanicked(_)
    ));
}
