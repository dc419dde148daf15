//! The built program, with no settings but those that a test gives.

use std::process::Stdio;

use tokio::{
    process::{Child, Command},
    time::timeout,
};

use crate::folder::{Folder, PATIENCE};

/// Runs in the workspace, with both APIs at `url`.
pub(crate) fn assistant(folder: &Folder, url: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_assistant"));
    command.env_clear();
    for name in ["PATH", "SYSTEMROOT"] {
        command.envs(std::env::var_os(name).map(|value| (name, value)));
    }
    command
        .current_dir(folder.path(""))
        .env("SPICE_OPENAI_BASE_URL", format!("{url}/v1"))
        .env("SPICE_ANTHROPIC_BASE_URL", url)
        .env("SPICE_ASSISTANT_DATA_DIR", folder.path("../data"))
        .env("SPICE_HTTP_ADDRESS", "127.0.0.1:0")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true);
    command
}

#[derive(Debug)]
pub(crate) struct Finished {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

pub(crate) async fn run(command: &mut Command) -> Finished {
    finish(command.spawn().unwrap()).await
}

pub(crate) async fn finish(child: Child) -> Finished {
    let output = timeout(PATIENCE, child.wait_with_output())
        .await
        .unwrap()
        .unwrap();
    Finished {
        code: output.status.code(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

#[cfg(unix)]
pub(crate) fn interrupt(child: &Child) {
    use rustix::process::{Pid, Signal, kill_process};

    let id = Pid::from_raw(child.id().unwrap().try_into().unwrap()).unwrap();
    kill_process(id, Signal::INT).unwrap();
}
