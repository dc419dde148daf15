//! Stacks, extensions, leased plans and what an agent binds.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, OnceLock},
};

use spicekit_agent::{CallOutcome::*, ReplaySafety::*, *};
use spicekit_stack::{Address, Package, RefKind, Stack, conformance, wiring};

use crate::fixtures::*;

const JOBS: Package = Package {
    id: "jobs",
    version: "1.0.0",
    actions: &["jobs.submit", "jobs.purge"],
    agent_extensions: &["jobs_extension"],
    ..Package::DEFAULT
};

/// The package's extension, its guard, and a tool source, all writing to one log.
#[derive(Clone, Default)]
struct Jobs {
    log: Log,
    plan: Arc<Mutex<u32>>,
    leases: Log,
    leased: Arc<OnceLock<Dispatcher>>,
}

impl AgentExtension for Jobs {
    fn guards(&self) -> Vec<Arc<dyn Guard>> {
        let log = self.log.clone();
        let watching = Permissions::new().judge(Calls::any(), move |call, _| {
            log.push(format!("?{}", call.name));
            Verdict::Allow
        });
        vec![Arc::new(watching)]
    }

    fn tools(&self) -> Vec<Arc<dyn Tool>> {
        vec![self.log.tool("extra", Safe)]
    }

    fn action(&self, id: &str) -> Option<Arc<dyn Tool>> {
        (id == "jobs.submit").then(|| self.log.tool("submit", Safe))
    }
}

impl ToolPlanSource for Jobs {
    fn lease<'a>(
        &'a self,
        _: Option<&'a PlanId>,
    ) -> BoxFuture<'a, Result<ToolPlanLease, PlanError>> {
        let offer = || Dispatcher::new(self.offer(&["leased", "hidden"])).unwrap();
        let tools = self.leased.get_or_init(offer).clone();
        let id = format!("plan-{}", self.plan.lock().unwrap());
        let leases = self.leases.clone();
        leases.push("lease");
        Box::pin(async {
            Ok(ToolPlanLease::new(id.into(), tools, move || {
                leases.push("release")
            }))
        })
    }
}

impl Decorator for Jobs {
    fn decorate(&self, inner: Arc<dyn ToolDispatcher>) -> Arc<dyn ToolDispatcher> {
        self.leases.push("decorate");
        inner
    }
}

impl Jobs {
    fn offer(&self, names: &[&'static str]) -> BTreeMap<String, Arc<dyn Tool>> {
        let entry = |name: &&'static str| ((*name).to_owned(), self.log.tool(name, Safe));
        names.iter().map(entry).collect()
    }

    fn stack(&self, package: Package) -> Stack<()> {
        let extension: Arc<dyn AgentExtension> = Arc::new(self.clone());
        wiring::stack(&Arc::new(conformance([package]).unwrap()), &Address::new())
            .extension("jobs", "jobs_extension", extension)
            .finish()
    }

    /// An agent with a tool from each route, which calls them one by one.
    fn agent(&self) -> AgentBuilder {
        let log = self.log.clone();
        let flaky = tool("flaky", Idempotent, move |_, context| {
            let is_first = !log.entries().contains(&"flaky".to_owned());
            log.push("flaky");
            async move {
                match is_first {
                    true => Err(context.failure("busy").retryable()),
                    false => Ok(ToolResult::text("paid")),
                }
            }
        });
        calling(&["own", "submit", "leased", "extra", "flaky"])
            .stack(&self.stack(JOBS))
            .tools(self.offer(&["own"]))
            .tool_source(Arc::new(self.clone()))
            .tool(flaky)
            .bind(["own", "leased", "extra"])
            .bind_action("jobs.submit")
            .decorator(Arc::new(Retry::new(2)))
            .limits(Limits::default().concurrent_calls(1))
    }
}

#[tokio::test(start_paused = true)]
async fn guards_see_every_route_by_which_a_tool_can_run() {
    let jobs = Jobs::default();
    let agent = jobs.agent().build().unwrap();
    let run = agent.start(request()).await.unwrap();
    let approval = next_approval(&mut run.events()).await;
    let owner = Decider::new(ann());
    (agent.decide(&owner, &approval, Decision::Approve).await).unwrap();
    run.wait().await.unwrap();
    // The last tool is checked before its approval, after it, and again for its retry.
    assert_eq!(
        jobs.log.entries().join(" "),
        "?own own ?submit submit ?leased leased ?extra extra ?flaky ?flaky flaky ?flaky flaky"
    );
}

#[tokio::test]
async fn permissions_can_close_every_route() {
    let jobs = Jobs::default();
    let closed = Permissions::new().deny(Calls::any(), "closed");
    let agent = jobs.agent().permissions(closed).build().unwrap();
    agent.run(request()).await.unwrap();
    assert_eq!(outcomes(&agent).await, [Denied; 5]);
    assert!(jobs.log.entries().iter().all(|it| it.starts_with('?')));
}

#[tokio::test]
async fn only_what_is_bound_exists() {
    let jobs = Jobs::default();
    let offering = || {
        calling(&["own", "other", "leased", "hidden", "extra", "submit"])
            .stack(&jobs.stack(JOBS))
            .tools(jobs.offer(&["own", "other"]))
            .tool_source(Arc::new(jobs.clone()))
    };
    for (agent, expected) in [
        (offering(), vec![]),
        (offering().bind(["own", "lea*"]), vec!["leased", "own"]),
        (
            offering().bind_all(),
            vec!["hidden", "leased", "other", "own"],
        ),
    ] {
        let agent = agent.build().unwrap();
        let tools = agent.tools().await.unwrap();
        let names: Vec<_> = tools.definitions().iter().map(|it| it.name()).collect();
        assert_eq!(names, expected);
        agent.run(request()).await.unwrap();
        let outcomes = outcomes(&agent).await.into_iter();
        assert_eq!(
            outcomes.filter(|it| *it == Completed).count(),
            expected.len()
        );
    }
}

#[tokio::test]
async fn each_run_leases_a_plan_that_is_protected_once_and_recorded() {
    let jobs = Jobs::default();
    let (stack, journal) = (jobs.stack(JOBS), Arc::new(MemoryJournal::default()));
    let agent = calling(&["leased"]).tool_source(Arc::new(jobs.clone()));
    let agent = agent.bind_all().decorator(Arc::new(jobs.clone()));
    let agent = agent
        .stack(&stack)
        .journal(journal.clone())
        .build()
        .unwrap();
    for plan in [1, 1, 2] {
        *jobs.plan.lock().unwrap() = plan;
        let run = agent.run(request()).await.unwrap().run();
        let state = RunState::replay(&journal.read(run, 0).await.unwrap()).unwrap();
        let header = state.header();
        assert_eq!(header.plan.id.to_string(), format!("plan-{plan}"));
        assert_eq!(header.plan.tools.len(), 2);
        assert_eq!(
            header.stack.as_deref(),
            Some(&stack.definition().identity())
        );
    }
    assert_eq!(
        jobs.leases.entries().join(" "),
        "decorate lease decorate release lease release lease decorate release"
    );
}

#[test]
fn a_wrong_binding_fails_at_construction() {
    let jobs = Jobs::default();
    let plain = || calling(&[]).tools(jobs.offer(&["own"]));
    let stacked = || plain().stack(&jobs.stack(JOBS));
    let older = jobs.stack(Package {
        version: "0.9.0",
        ..JOBS
    });
    let stale = older.resolve(RefKind::Action, "jobs.submit").unwrap();
    let inert = jobs.stack(Package {
        agent_extensions: &["jobs_extension", "audit"],
        ..JOBS
    });
    let misspelt = Permissions::new().deny(Calls::to("onw"), "no");
    for (builder, expected) in [
        (Agent::builder("test"), "has no model"),
        (
            stacked().bind(["onw"]),
            "`onw`, but is offered only `own`, `extra`",
        ),
        (plain().bind_action("jobs.submit"), "has no Stack"),
        (stacked().bind_action("jobs.sumbit"), "jobs.sumbit"),
        (
            stacked().bind_action("jobs.purge"),
            "no agent extension with a tool",
        ),
        (stacked().bind_ref(stale), "0.9.0"),
        (plain().stack(&inert), "`audit` of `jobs`"),
        (
            plain().bind_all().permissions(misspelt),
            "rule names the tool `onw`",
        ),
        (
            plain().bind_all().tool(jobs.log.tool("own", Unsafe)),
            "two tools",
        ),
    ] {
        let message = builder.build().unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[tokio::test]
async fn a_refusal_names_the_package_that_changed() {
    let (jobs, journal) = (Jobs::default(), Arc::new(MemoryJournal::default()));
    let agent = |version| {
        let agent = scripted([Reply::pending()]).stack(&jobs.stack(Package { version, ..JOBS }));
        agent.journal(journal.clone()).build().unwrap()
    };
    let old = agent("1.0.0");
    let run = old.start(request()).await.unwrap().id();
    old.park().await;
    let refusal = agent("1.1.0").resume(&ann(), &run).await.unwrap_err();
    assert_eq!(
        refusal.to_string(),
        "the run cannot resume: the package `jobs` went from 1.0.0 to 1.1.0"
    );
    old.resume(&ann(), &run).await.unwrap();
}
