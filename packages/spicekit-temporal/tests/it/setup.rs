//! The manifest and the settings.

use std::{sync::Arc, time::Duration};

use spicekit::{agent::*, stack::verify_installable};
use spicekit_temporal::{PACKAGE, Temporal, TemporalSettings};

use crate::cluster::settings;

#[test]
fn the_package_can_be_installed() {
    verify_installable(&PACKAGE).unwrap();
}

#[test]
fn a_bad_setting_is_named() {
    let refusal = |change: fn(&mut TemporalSettings)| {
        let mut settings = settings("http://localhost:7233");
        change(&mut settings);
        Temporal::new(&settings).unwrap_err().to_string()
    };
    assert_eq!(
        [
            refusal(|it| it.address = "localhost:7233".into()),
            refusal(|it| it.attempts = 0),
            refusal(|it| it.heartbeat_timeout = Duration::ZERO),
            refusal(|it| it.task_queue_prefix = "ann's".into()),
        ],
        [
            "the setting `temporal.address` is not an address such as http://localhost:7233",
            "the setting `temporal.attempts` must be from 1 to 1000",
            "the setting `temporal.heartbeat-timeout` must be between a second and a year",
            "the setting `temporal.task-queue-prefix` must be 1 to 100 ASCII letters, digits, `-`, `_` or `.`",
        ]
    );
}

#[test]
fn an_agents_name_must_fit_a_task_queue() {
    let agent = Agent::<()>::builder("front desk").model(Arc::new(ScriptedModel::new([])));
    let temporal = Temporal::new(&settings("http://localhost:7233")).unwrap();
    assert_eq!(
        temporal
            .agent(agent.build().unwrap())
            .unwrap_err()
            .to_string(),
        "the agent's name \"front desk\" must be 1 to 100 ASCII letters, digits, `-`, `_` or `.`"
    );
}
