//! Reads scheduled jobs and workers.

use std::time::Duration;

use spicekit_sdk::Kind;

use super::{Catalog, methods::Form};
use crate::{
    annotations::Contribution,
    codes::Code,
    known,
    model::{Duty, Input, Job, Method, Purpose, Schedule, Shape, Trigger},
};

pub(super) const SCHEDULE: Code = Code {
    id: "spice.jobs.schedule",
    explanation: "A job has either a `fixed_delay` above zero, or a `cron` expression of five \
        fields, or six with the seconds first. An `exclusive` job also needs a bean that provides \
        `dyn JobLock`, as each of spicekit-sql's packages does.",
};
pub(super) const SIGNATURE: Code = Code {
    id: "spice.jobs.signature",
    explanation: "A job or a worker takes `&self` and a `CancellationToken`, which only a job may \
        leave out, and returns nothing or `Result<(), E>`. A worker is `async`, and returns once \
        its token is cancelled.",
};

const FORM: Form = Form {
    code: &SIGNATURE,
    inputs: &[Input::Cancellation],
    takes_payload: false,
    may_return_exit_code: false,
    usage: "take `&self` and at most a `CancellationToken`, and return nothing or `Result<(), E>`",
};

impl Catalog<'_> {
    pub(super) fn add_jobs(&mut self) {
        for found in self.of_kind(Kind::Job) {
            let job = self.read_job(found);
            if let (Some((owners, method)), Some(job)) = (self.singleton_method(found, &FORM), job)
            {
                self.add_duty(found, &owners, &method, &Trigger::Job(job));
            }
        }
        for found in self.of_kind(Kind::Worker) {
            let Some((owners, method)) = self.singleton_method(found, &FORM) else {
                continue;
            };
            if method.inputs.is_empty() || !method.call.is_async {
                let diagnostic =
                    SIGNATURE.error(&method.declaration.site, "this worker could not be stopped");
                self.context.report(diagnostic.help("make it `async`, take a `CancellationToken`, and return once that is cancelled"));
            }
            self.add_duty(found, &owners, &method, &Trigger::Worker);
        }
    }

    fn add_duty(
        &mut self,
        found: &Contribution,
        owners: &[usize],
        method: &Method,
        trigger: &Trigger,
    ) {
        for &owner in owners {
            let bean = &self.model.beans[owner];
            // A package that two Stacks install has its jobs in each.
            let stack = bean
                .provenance
                .as_ref()
                .filter(|from| !from.is_main)
                .map_or("", |from| &from.stack);
            let Some(name) = self.settings_name(
                found,
                &format!("{} {}", bean.name, method.declaration.symbol.name),
            ) else {
                return;
            };
            let name = heck::ToKebabCase::to_kebab_case(format!("{stack} {name}").as_str());
            self.model.beans[owner].duties.push(Duty {
                name,
                trigger: trigger.clone(),
                method: method.clone(),
            });
        }
    }

    fn read_job(&self, found: &Contribution) -> Option<Job> {
        let refuse = |field: &str, message: &str| SCHEDULE.error(&found.site_of(field), message);
        let duration = |field| humantime::parse_duration(found.values.text(field)?).ok();
        let schedule = match (duration("fixed_delay"), found.values.text("cron")) {
            (Some(Duration::ZERO), None) => Err(refuse("fixed_delay", "a job cannot run without a pause").help("give a delay above zero, or make it a `worker`")),
            (Some(delay), None) => Ok(Schedule::FixedDelay(delay)),
            (None, Some(expression)) => check_cron(expression).map(|()| Schedule::Cron(expression.to_owned())).map_err(|reason| {
                let help = "write minute, hour, day, month and weekday, as in \"30 3 * * MON\"; seconds may come first";
                refuse("cron", "this is not a cron expression").label(reason).help(help)
            }),
            (None, None) => Err(refuse("cron", "this job has no schedule").help("add `fixed_delay = \"30s\"` or `cron = \"0 3 * * *\"`")),
            (Some(_), Some(_)) => Err(refuse("cron", "this job has two schedules").help("keep `fixed_delay` or `cron`")),
        };
        match schedule {
            Ok(schedule) => Some(Job {
                schedule,
                initial_delay: duration("initial_delay"),
                continue_on_error: found.values.flag("continue_on_error"),
                exclusive: found.values.flag("exclusive"),
            }),
            Err(diagnostic) => self.context.reject(diagnostic),
        }
    }

    fn exclusive_job(&self) -> Option<&Duty> {
        let mut duties = self.model.beans.iter().flat_map(|bean| &bean.duties);
        duties
            .find(|duty| matches!(&duty.trigger, Trigger::Job(job) if job.exclusive))
            .filter(|_| self.target.is_some())
    }

    pub(super) fn require_job_lock(&mut self) {
        if self.exclusive_job().is_some() {
            self.require(Purpose::JobLock, Shape::Single, "lock", |ty| {
                known::is_framework_trait(ty, "JobLock")
            });
        }
    }

    pub(super) fn check_job_lock(&self) {
        if let Some(job) = self
            .exclusive_job()
            .filter(|_| self.model.requirement(Purpose::JobLock).is_none())
        {
            let diagnostic = SCHEDULE.error(
                &job.method.declaration.site,
                "this job is exclusive, but no bean provides `dyn JobLock`",
            );
            self.context.report(
                diagnostic.help("install a package that has one, such as `spicekit_sql::sqlite` or `spicekit_sql::postgres`, in the Stack that `#[application(stack = …)]` names"),
            );
        }
    }
}

/// Parses an expression as the scheduler will, and makes sure that it ever matches.
fn check_cron(expression: &str) -> Result<(), String> {
    let fields = expression.split_whitespace().count();
    if !matches!(fields, 5 | 6) && !expression.starts_with('@') {
        return Err(format!("it has {fields} fields"));
    }
    let cron: croner::Cron = expression
        .parse()
        .map_err(|error: croner::errors::CronError| error.to_string())?;
    let next = cron.find_next_occurrence(&chrono::DateTime::UNIX_EPOCH, true);
    next.map(drop).map_err(|_| "no date matches it".to_owned())
}
