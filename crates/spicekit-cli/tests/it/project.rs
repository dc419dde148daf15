//! A package made by `spice new`, and the real binary to run in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

pub(crate) struct Project {
    root: tempfile::TempDir,
    pub(crate) directory: PathBuf,
}

impl Project {
    /// A place for a package, which is not made yet. Its path has a space and is not ASCII.
    pub(crate) fn vacant(name: &str) -> Self {
        let root = tempfile::Builder::new()
            .prefix("é spice ")
            .tempdir()
            .unwrap();
        let directory = root.path().canonicalize().unwrap().join(name);
        fs::create_dir(&directory).unwrap();
        Self { root, directory }
    }

    pub(crate) fn new(name: &str) -> Self {
        let project = Self::vacant(name);
        let output = project.spice("new . --offline").output().unwrap();
        assert!(output.status.success(), "{}", project.transcript(&output));
        project
    }

    pub(crate) fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command
            .args(arguments.split_whitespace())
            .current_dir(&self.directory)
            .env("CARGO_NET_OFFLINE", "true")
            .env("CARGO_TARGET_DIR", self.directory.join("target"))
            .env("CARGO_TERM_COLOR", "never");
        for name in [
            "NO_COLOR",
            "CLICOLOR_FORCE",
            "SPICE_CONFIG_DIR",
            "SPICE_PROFILE",
        ] {
            command.env_remove(name);
        }
        command
    }

    pub(crate) fn spice(&self, arguments: &str) -> Command {
        self.command(env!("CARGO_BIN_EXE_spice"), arguments)
    }

    /// Runs `spice` once for each line, and returns what a terminal would show.
    pub(crate) fn session(&self, lines: &[&str]) -> String {
        let run = |line: &&str| {
            let output = self.spice(line).output().unwrap();
            format!("$ spice {line}\n{}", self.transcript(&output))
        };
        let text: String = lines.iter().map(run).collect();
        // These numbers grow with the run time and the generator, which have tests of their own.
        [" settings)", " files written)"]
            .iter()
            .fold(text, |text, noun| {
                let parts = text
                    .split(noun)
                    .map(|part| part.trim_end_matches(char::is_numeric));
                parts.collect::<Vec<_>>().join(&format!("N{noun}"))
            })
    }

    /// Standard output after `>`, then standard error, then the exit code.
    pub(crate) fn transcript(&self, output: &Output) -> String {
        let printed = String::from_utf8_lossy(&output.stdout);
        let printed: String = printed.lines().map(|line| format!("> {line}\n")).collect();
        let errors = String::from_utf8_lossy(&output.stderr);
        let text = format!(
            "{printed}{errors}[{}]\n",
            output.status.code().unwrap_or(-1)
        );
        let root = self.root.path().canonicalize().unwrap();
        let root = root.to_str().unwrap();
        let encoded = root.replace("é spice ", "%C3%A9%20spice%20");
        text.replace(&encoded, "[ROOT]").replace(root, "[ROOT]")
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.directory.join(path)).unwrap()
    }

    pub(crate) fn write(&self, path: impl AsRef<Path>, text: &str) {
        let path = self.directory.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// A shell writes it. Written here, it could still be open in another test's child when it runs.
    #[cfg(unix)]
    pub(crate) fn write_program(&self, name: &str, script: &str) -> PathBuf {
        let path = self.directory.join(name);
        let mut shell = Command::new("sh");
        shell.args(["-c", r#"printf %s "$0" > "$1" && chmod +x "$1""#, script]);
        assert!(shell.arg(&path).status().unwrap().success());
        path
    }

    #[track_caller]
    pub(crate) fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{path} has no `{old}`");
        self.write(path, &text.replacen(old, new, 1));
    }
}

/// Makes a command build in the one target folder, so that dependencies are built once.
pub(crate) fn building(mut command: Command) -> Command {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fixtures");
    command
        .env("CARGO_TARGET_DIR", target)
        .env("CARGO_PROFILE_DEV_DEBUG", "false");
    command.env("CARGO_INCREMENTAL", "0");
    command
}
