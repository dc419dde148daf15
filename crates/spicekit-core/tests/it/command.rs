use std::{io, process::ExitCode, sync::Arc, time::Duration};

use expect_test::expect;
use spicekit_core::{
    Command,
    log::{Log, Record},
};
use tokio::time::{Instant, sleep};

use crate::{
    probe::{Fault::*, Output, Probe},
    shop::{CLEANUP, CONSTRUCT, Components, START, STOP},
};

pub(crate) fn command<const RUNNER: bool>(
    probe: &Arc<Probe>,
    arguments: &[&str],
) -> Command<Components<RUNNER>> {
    Command::<Components<RUNNER>>::new()
        .arguments(arguments)
        .configure(|builder| builder.overrides(|beans| beans.probe.set(Arc::clone(probe))))
}

/// What the command printed, and then its exit code.
pub(crate) async fn transcript<const RUNNER: bool>(command: Command<Components<RUNNER>>) -> String {
    let output = Output::default();
    let code = command.output(output.clone()).run().await;
    format!(
        "{}exit {}\n",
        output.text(),
        (0..=u8::MAX)
            .find(|number| ExitCode::from(*number) == code)
            .unwrap()
    )
}

pub(crate) fn after(seconds: u64) -> tokio::time::Sleep {
    sleep(Duration::from_secs(seconds))
}

#[tokio::test(start_paused = true)]
async fn it_serves_until_a_shutdown() {
    let probe = Probe::with(&[]);
    expect![[r#"
        INFO shop: constructed version=1.2.3
        INFO shop: listening on the fixture
        INFO shop: started
        INFO shop: stopping
        INFO shop: stopped
        exit 0
    "#]]
    .assert_eq(&transcript(command::<false>(&probe, &[]).shutdown(after(3_600))).await);
    assert_eq!(
        probe.take(),
        [
            &CONSTRUCT[..],
            &START,
            &["start listener", "stop listener"],
            &STOP,
            &CLEANUP
        ]
        .concat()
    );
}

#[tokio::test(start_paused = true)]
async fn check_constructs_and_cleans_up() {
    let probe = Probe::with(&[]);
    expect![[r#"
        INFO shop: constructed version=1.2.3
        INFO shop: stopping
        INFO shop: stopped
        INFO shop: check passed
        exit 0
    "#]]
    .assert_eq(&transcript(command::<true>(&probe, &["--check"])).await);
    assert_eq!(probe.take(), [CONSTRUCT, CLEANUP].concat());
}

#[tokio::test(start_paused = true)]
async fn an_interrupted_check_does_not_pass() {
    let probe = Probe::with(&[("new smtp", Hang)]);
    expect![[r#"
        INFO shop: stopping
        INFO shop: stopped
        ERROR shop: the application was stopped before it had started
        exit 1
    "#]]
    .assert_eq(&transcript(command::<false>(&probe, &["--check"]).shutdown(after(1))).await);
}

#[tokio::test(start_paused = true)]
async fn a_failure_is_logged_on_one_line_ahead_of_the_rollback() {
    let forgery = "busy\"\r\nINFO shop: started\u{2028}\u{1b}[2J";
    let probe = Probe::with(&[("start listener", Fail), ("stop smtp", FailWith(forgery))]);
    expect![[r#"
        INFO shop: constructed version=1.2.3
        ERROR shop: start failed bean=listener cause="cannot write: disk full"
        INFO shop: stopping
        ERROR shop: stop failed bean=smtp module=shop::parts cause="busy\"\r\nINFO shop: started\u{2028}\u{1b}[2J"
        INFO shop: stopped
        exit 1
    "#]].assert_eq(&transcript(command::<false>(&probe, &[])).await);
    assert_eq!(
        probe.take(),
        [&CONSTRUCT[..], &START, &["start listener"], &STOP, &CLEANUP].concat()
    );
}

#[tokio::test(start_paused = true)]
async fn a_signal_during_start_up_is_not_lost() {
    for (step, expected) in [
        ("new smtp", [&CONSTRUCT[..3], &CLEANUP[2..]].concat()),
        (
            "start smtp",
            [&CONSTRUCT[..], &START[..2], &STOP[2..], &CLEANUP].concat(),
        ),
    ] {
        let probe = Probe::with(&[(step, Hang)]);
        let code = command::<false>(&probe, &[])
            .shutdown(probe.reached(step))
            .run()
            .await;
        assert_eq!(code, ExitCode::SUCCESS);
        assert_eq!(probe.take(), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn a_second_signal_ends_the_drain_at_once() {
    let probe = Probe::with(&[("stop listener", Take(9_000))]);
    let began = Instant::now();
    expect![[r#"
        INFO shop: constructed version=1.2.3
        INFO shop: listening on the fixture
        INFO shop: started
        INFO shop: stopping
        ERROR shop: stop timed out bean=listener cause="gave up"
        INFO shop: stopped
        exit 1
    "#]]
    .assert_eq(
        &transcript(
            command::<false>(&probe, &[])
                .shutdown(after(1))
                .force(after(2)),
        )
        .await,
    );
    assert_eq!(began.elapsed(), Duration::from_secs(2));
    assert_eq!(probe.take()[9..], [&STOP[..], &CLEANUP].concat());
}

#[tokio::test(start_paused = true)]
async fn the_shutdown_timeout_comes_from_the_last_source_that_has_it() {
    let directory = tempfile::Builder::new()
        .prefix("é with spaces")
        .tempdir()
        .unwrap();
    std::fs::write(
        directory.path().join("application.toml"),
        "\u{feff}[spice]\r\nshutdown-timeout = '2s'\r\n",
    )
    .unwrap();
    std::fs::write(
        directory.path().join("application-slow.toml"),
        "spice.shutdown-timeout = '3s'",
    )
    .unwrap();
    let folder = directory.path().to_str().unwrap();
    let variable = ("SPICE_SHUTDOWN_TIMEOUT", "4s");
    for (arguments, environment, seconds) in [
        (
            vec![],
            vec![("SPICE_PROFILE", ""), ("SPICE_CONFIG_DIR", "")],
            10,
        ),
        (vec![], vec![("SPICE_CONFIG_DIR", folder)], 2),
        (
            vec!["--config-dir", folder],
            vec![("SPICE_CONFIG_DIR", "missing"), ("SPICE_PROFILE", "slow")],
            3,
        ),
        (
            vec!["--config-dir", folder, "--profile=slow"],
            vec![("SPICE_PROFILE", "missing")],
            3,
        ),
        (
            vec!["--config-dir", folder, "--profile", "slow"],
            vec![variable],
            4,
        ),
        (
            vec![
                "--set",
                "spice.shutdown-timeout=1s",
                "--set=spice.shutdown-timeout=5s",
            ],
            vec![variable],
            5,
        ),
    ] {
        let probe = Probe::with(&[("stop listener", SucceedWhenCancelled)]);
        let began = Instant::now();
        let code = command::<false>(&probe, &arguments)
            .environment(environment)
            .shutdown(after(1))
            .run()
            .await;
        assert_eq!(
            (code, began.elapsed()),
            (ExitCode::SUCCESS, Duration::from_secs(1 + seconds))
        );
    }
}

#[tokio::test(start_paused = true)]
async fn only_the_default_folder_may_be_missing() {
    let (probe, parent) = (Probe::with(&[]), tempfile::tempdir().unwrap());
    let missing = parent.path().join("missing");
    for (arguments, code) in [
        (vec!["--check"], ExitCode::SUCCESS),
        (vec!["--check", "--profile", "slow"], ExitCode::FAILURE),
        (
            vec!["--check", "--config-dir", missing.to_str().unwrap()],
            ExitCode::FAILURE,
        ),
    ] {
        let command = command::<false>(&probe, &arguments).directory(&missing);
        assert_eq!(command.run().await, code, "{arguments:?}");
    }
    let help = transcript(command::<false>(&probe, &["--help"])).await;
    assert!(help.contains("[env: SPICE_CONFIG_DIR]\n"), "{help}");
}

#[tokio::test(start_paused = true)]
async fn bad_settings_are_reported_together_before_any_constructor() {
    let probe = Probe::with(&[]);
    let arguments = [
        "--set",
        "spice.session.capacity=0",
        "--set",
        "shop.greting\nINFO=hunter2",
    ];
    let command =
        command::<false>(&probe, &arguments).environment([("SPICE_SHUTDOWN_TIMEOUT", "hunter2")]);
    expect![[r#"
        ERROR shop: unknown setting `shop.greting\nINFO` (--set): the application has no such key
        ERROR shop: invalid setting `spice.shutdown-timeout` (SPICE_SHUTDOWN_TIMEOUT): expected a duration with a unit, such as "5s" or "1h 30m"
        ERROR shop: invalid setting `spice.session.capacity` (--set): expected a nonzero usize
        exit 1
    "#]].assert_eq(&transcript(command).await);
    assert_eq!(probe.take(), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn help_lists_the_settings_even_if_they_are_bad() {
    let probe = Probe::with(&[]);
    expect![[r#"
        shop 1.2.3

        Usage: shop [OPTIONS] [--] [ARGUMENTS]...

        Options:
              --check                Construct everything, clean up and exit
              --profile <NAME>       Also read application-<NAME>.toml [env: SPICE_PROFILE]
              --config-dir <FOLDER>  Where application.toml is [env: SPICE_CONFIG_DIR] [default: .]
              --set <KEY=VALUE>      Give a setting a value, over files and variables; repeatable
          -h, --help                 Print this help
          -V, --version              Print the version

        Settings:
          shop.greeting: String
              What customers read first.
              [env: SPICE_SHOP_GREETING] [default: hello]
          shop.token: Secret<String>
              [env: SPICE_SHOP_TOKEN or SPICE_SHOP_TOKEN_FILE] [required]
          spice.session.capacity: NonZeroUsize
              How many sessions can hold beans at once.
              [env: SPICE_SESSION_CAPACITY] [default: 10000]
          spice.session.idle-timeout: Duration
              How long a session's beans outlive the last request that used them.
              [env: SPICE_SESSION_IDLE_TIMEOUT] [default: 30m]
          spice.shutdown-timeout: Duration
              How long draining, stopping and cleaning up may take.
              [env: SPICE_SHUTDOWN_TIMEOUT] [default: 10s]
          spice.startup-timeout: Duration
              How long construction may take, and then how long starting may.
              [env: SPICE_STARTUP_TIMEOUT] [default: 5m]
        exit 0
    "#]]
    .assert_eq(
        &transcript(command::<true>(&probe, &["--config-dir", "missing", "--help"]).directory("."))
            .await,
    );
    assert_eq!(
        transcript(command::<false>(&probe, &["-V"])).await,
        "shop 1.2.3\nexit 0\n"
    );
    assert_eq!(probe.take(), [""; 0]);
}

async fn usage_error<const RUNNER: bool>(command: Command<Components<RUNNER>>) -> String {
    let text = transcript(command).await;
    let arguments = if RUNNER { " [--] [ARGUMENTS]..." } else { "" };
    let ending = format!(
        "\nUsage: shop [OPTIONS]{arguments}\n\nFor more information, try `--help`.\nexit 2\n"
    );
    text.strip_suffix(&ending).expect(&text).to_owned()
}

#[tokio::test(start_paused = true)]
async fn usage_errors_never_repeat_a_value() {
    let probe = Probe::with(&[]);
    let mut messages = String::new();
    for arguments in [
        &["--set", "hunter2"][..],
        &["--set", "=hunter2"],
        &["--set", "shop.token", "hunter2"],
        &["--set", "shop.token=a", "hunter2"],
        &["--set", "shop.token=a", "--hunter2"],
        &["--set shop.token=hunter2"],
        &["--sett=shop.token=hunter2"],
        &["--check=hunter2"],
        &["--", "hunter2"],
        &["--set"],
        &["--profile", "--check"],
        &["--profile", "slow"],
        &["--\u{1b}[2J"],
        &["-x"],
    ] {
        messages += &usage_error(command::<false>(&probe, arguments)).await;
    }
    messages += &usage_error(command::<true>(&probe, &["--verbose"])).await;
    expect![[r#"
        error: `--set` takes one argument of the form key=value
        error: `--set` takes one argument of the form key=value
        error: `--set` takes one argument of the form key=value
        error: this application takes only options; quote a value that has spaces, and write a setting as `--set key=value`
        error: the argument after `--set key=value` is not a known option; quote a value that has spaces
        error: `--set` and its value must be separate arguments
        error: unknown option `--sett`; did you mean `--set`?
        error: `--check` takes no value
        error: this application takes only options; quote a value that has spaces, and write a setting as `--set key=value`
        error: `--set <KEY=VALUE>` is missing its value
        error: `--profile <NAME>` is missing its value
        error: a profile needs a folder to be read from; pass `--config-dir`
        error: unknown option `--\u{1b}[2J`
        error: unknown option `-x`
        error: unknown option `--verbose`; put `--` before options that are for the runner
    "#]].assert_eq(&messages);
    assert_eq!(probe.take(), [""; 0]);
}

#[cfg(unix)]
#[tokio::test(start_paused = true)]
async fn text_that_is_not_utf_8_is_a_usage_error() {
    use std::{ffi::OsStr, os::unix::ffi::OsStrExt};
    let (probe, bytes) = (Probe::with(&[]), OsStr::from_bytes(b"a=\xff"));
    let mut messages = String::new();
    for before in ["--set", "--profile", "import"] {
        messages += &usage_error(command::<true>(&probe, &[before]).arguments([bytes])).await;
    }
    expect![[r#"
        error: the argument of `--set` is not valid UTF-8
        error: the profile's name is not valid UTF-8
        error: argument 2 after the options is not valid UTF-8
    "#]]
    .assert_eq(&messages);
    assert_eq!(
        command::<false>(&probe, &["--check"])
            .environment([(bytes, bytes)])
            .run()
            .await,
        ExitCode::SUCCESS
    );
}

#[tokio::test(start_paused = true)]
async fn a_closed_output_changes_nothing() {
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);
    assert_eq!(
        command::<false>(&Probe::with(&[]), &[])
            .output(writer)
            .shutdown(after(1))
            .run()
            .await,
        ExitCode::SUCCESS
    );
}

#[tokio::test(start_paused = true)]
async fn another_log_replaces_the_output() {
    struct Messages(Arc<Probe>);
    impl Log for Messages {
        fn write(&self, record: &Record<'_>) {
            self.0.record(record.message);
        }
    }
    let messages = Probe::with(&[]);
    let command = command::<false>(&Probe::with(&[("new smtp", Fail)]), &[])
        .configure(|builder| builder.log(Messages(Arc::clone(&messages))));
    assert_eq!(transcript(command).await, "exit 1\n");
    assert_eq!(
        messages.take(),
        ["construction failed", "stopping", "stopped"]
    );
}
