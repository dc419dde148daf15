//! What the rows share: the programs that they run, and applications that are ready to measure.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::sampling::{Sample, sample};
use super::synthetic::{Application, Twins, Wiring};

pub(super) struct Harness {
    /// Built by the first row that needs it.
    spice: OnceCell<PathBuf>,
    pub(super) runs: NonZero<usize>,
    applications: BTreeMap<usize, Application>,
}

impl Harness {
    pub(super) fn new(spice: Option<&Path>, runs: NonZero<usize>) -> Result<Self> {
        let spice = match spice {
            Some(path) => OnceCell::from(std::path::absolute(path)?),
            None => OnceCell::new(),
        };
        Ok(Self {
            spice,
            runs,
            applications: BTreeMap::new(),
        })
    }

    /// A synthetic application under `target/bench`, with its wiring generated.
    pub(super) fn application(&mut self, beans: usize) -> Result<Application> {
        if let Some(application) = self.applications.get(&beans) {
            return Ok(application.clone());
        }
        let directory = repository().join(format!("target/bench/beans-{beans}"));
        let application =
            Application::write(directory, beans, &repository().join("crates/spicekit"))?;
        // The same versions as the repository uses, which are downloaded already.
        fs::copy(
            repository().join("Cargo.lock"),
            application.directory.join("Cargo.lock"),
        )?;
        // Wiring left by another build of `spice` may be in a form that this one refuses to replace.
        if application.generated_directory().exists() {
            fs::remove_dir_all(application.generated_directory())?;
        }
        sample(self.spice(&application)?.arg("generate"), 0)?;
        self.applications.insert(beans, application.clone());
        Ok(application)
    }

    /// A synthetic application in each wiring, under `target/bench`, with ours generated.
    pub(super) fn twins(&self, beans: usize) -> Result<Twins> {
        let twins = Twins::write(&repository().join("target/bench"), beans, repository())?;
        let package = twins.package_directory(Wiring::Generated);
        // Wiring that is current keeps its time, and so its build.
        if sample(self.spice_in(&package)?.args(["generate", "--check"]), 0).is_err() {
            // Wiring left by another build of `spice` may be in a form that this one refuses to replace.
            let generated = package.join("src/spicegen");
            if generated.exists() {
                fs::remove_dir_all(generated)?;
            }
            sample(self.spice_in(&package)?.arg("generate"), 0)?;
        }
        Ok(twins)
    }

    pub(super) fn spice(&self, application: &Application) -> Result<Command> {
        self.spice_in(&application.directory)
    }

    pub(super) fn spice_in(&self, directory: &Path) -> Result<Command> {
        let spice = match self.spice.get() {
            Some(spice) => spice,
            None => {
                let built = build_release(repository(), "--package=spicekit-cli")
                    .context("could not build `spice`")?;
                self.spice.get_or_init(|| built)
            }
        };
        Ok(command_in(spice, directory))
    }

    /// Times `spice` while one constructor has a signature that it has not seen before.
    pub(super) fn spice_after_edit(
        &self,
        application: &Application,
        arguments: &[&str],
        exit_code: i32,
    ) -> Result<Sample> {
        application.with_signature_edit(|| {
            Ok(sample(self.spice(application)?.args(arguments), exit_code)?.0)
        })
    }

    /// Checks the application, and gives a function that times `cargo check` with nothing to do.
    pub(super) fn no_op_check(
        &self,
        application: &Application,
    ) -> Result<impl Fn() -> Result<Sample>> {
        let check = || {
            let mut cargo = command_in(Path::new(env!("CARGO")), &application.directory);
            cargo.args(["check", "--color=never"]);
            cargo
        };
        ensure!(
            check().status()?.success(),
            "the synthetic application does not compile"
        );
        Ok(move || {
            let (sample, output) = sample(&mut check(), 0)?;
            // Compiling, or replaying warnings, would flatter the other side.
            let did_nothing = output.trim_start().starts_with("Finished");
            ensure!(did_nothing, "`cargo check` had something to do:\n{output}");
            Ok(sample)
        })
    }
}

pub(super) fn repository() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}

pub(super) fn command_in(program: &Path, directory: &Path) -> Command {
    let mut command = Command::new(program);
    command
        .current_dir(directory)
        .env("CARGO_TARGET_DIR", directory.join("target"));
    command
}

/// Builds the program in `benchmarks/`, whose commands measure inside one process.
pub(super) fn build_benchmarks() -> Result<PathBuf> {
    build_release(&repository().join("benchmarks"), "--features=rig")
        .context("could not build the benchmarks")
}

fn build_release(workspace: &Path, selection: &str) -> Result<PathBuf> {
    build(workspace, &["--release", selection])
}

/// Builds the one program that `arguments` pick, and gives its path.
pub(super) fn build(workspace: &Path, arguments: &[&str]) -> Result<PathBuf> {
    let output = Command::new(env!("CARGO"))
        .arg("build")
        .args(arguments)
        .arg("--message-format=json-render-diagnostics")
        .current_dir(workspace)
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(output.status.success(), "Cargo failed");
    serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter::<serde_json::Value>()
        .flatten()
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .context("Cargo did not say where it put the program")
}
