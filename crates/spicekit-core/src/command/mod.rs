//! The generated command: an application as a program.

mod arguments;
mod help;
mod process;

use std::{
    ffi::OsString,
    fmt,
    future::pending,
    io::{self, Write},
    path::PathBuf,
    pin::pin,
    process::ExitCode,
    sync::Arc,
};

use futures_util::future::BoxFuture;
use tokio_util::sync::CancellationToken;

use self::{
    arguments::{Options, Request},
    process::Process,
};
use crate::{
    Application, ApplicationBuilder, Error,
    log::{Level, Logger, OneLine, Stream},
    settings::{SettingsError, Sources},
    wiring::{
        Logging, Wiring,
        erasure::{Description, Erased, Steps},
    },
};

const USAGE_ERROR: u8 = 2;

/// Runs an application as a program: arguments, settings, signals, a log and an exit code.
///
/// [`main`](Self::main) takes all of these from the process. [`new`](Self::new) takes none, so
/// that a test can give its own.
///
/// ```
/// # use spicekit_core::wiring::{self, Assembly, Binder, Cause, Setting};
/// # #[derive(Default)] struct Components;
/// # impl wiring::Wiring for Components {
/// #     type Http = ();
/// #     const NAME: &'static str = "shop";
/// #     const VERSION: &'static str = "1.0.0";
/// #     const SETTINGS: &'static [&'static [Setting]] = &[wiring::SETTINGS];
/// #     fn demand(&self) {}
/// #     fn bind(&mut self, _: &mut Binder<'_>) {}
/// #     async fn construct(&mut self, _: &mut Assembly) -> Result<(), Cause> { Ok(()) }
/// # }
/// use std::process::ExitCode;
/// use spicekit_core::Command;
///
/// # #[tokio::main(flavor = "current_thread")] async fn main() {
/// let command = Command::<Components>::new()
///     .arguments(["--check"])
///     .environment([("SPICE_SHUTDOWN_TIMEOUT", "soon")]);
/// assert_eq!(command.run().await, ExitCode::FAILURE);
/// # }
/// ```
#[must_use = "call `run` to run the command"]
pub struct Command<W> {
    builder: ApplicationBuilder<W>,
    arguments: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
    directory: Option<PathBuf>,
    standard_output: Arc<Stream>,
    standard_error: Arc<Stream>,
    shutdown: BoxFuture<'static, ()>,
    force: BoxFuture<'static, ()>,
    /// A subscriber is the whole process's, so only [`main`](Self::main) sets one up.
    logging: Option<Logging>,
}

impl<W: Wiring> Command<W> {
    /// Runs the application as this process, on a tokio runtime of its own.
    pub fn main() -> ExitCode {
        Self::main_with(|builder| builder)
    }

    /// Like [`main`](Self::main), with a builder adjusted as by [`configure`](Self::configure).
    pub fn main_with(
        configure: impl FnOnce(ApplicationBuilder<W>) -> ApplicationBuilder<W>,
    ) -> ExitCode {
        Self::main_with_directory(Some(".".into()), configure)
    }

    /// Like [`main_with`](Self::main_with), with another default [`directory`](Self::directory)
    /// than the working folder, or with none. A program that people run inside folders that they
    /// do not trust needs this, or a file there could set where its secrets are sent.
    pub fn main_with_directory(
        directory: Option<PathBuf>,
        configure: impl FnOnce(ApplicationBuilder<W>) -> ApplicationBuilder<W>,
    ) -> ExitCode {
        let builder = || configure(Application::builder()).erase();
        run_as_process(Description::of::<W>(), directory, Box::new(builder))
    }

    /// A command with no arguments, variables, folder or output, that is never asked to shut down.
    pub fn new() -> Self {
        Self::around(Application::builder())
    }

    /// Runs the command to its end. The exit code is 0 for success, 1 for a failure, 2 for a usage
    /// error, or else the runner's own.
    pub async fn run(self) -> ExitCode {
        self.run_steps().await
    }
}

impl<W> Command<W> {
    fn around(builder: ApplicationBuilder<W>) -> Self {
        let nowhere = Arc::new(Stream::new(io::sink()));
        Self {
            builder,
            arguments: Vec::new(),
            environment: Vec::new(),
            directory: None,
            standard_output: Arc::clone(&nowhere),
            standard_error: nowhere,
            shutdown: Box::pin(pending()),
            force: Box::pin(pending()),
            logging: None,
        }
    }

    /// Adds arguments. The program's name is not one of them.
    pub fn arguments(mut self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// Adds environment variables.
    pub fn environment(
        mut self,
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        self.environment.extend(
            variables
                .into_iter()
                .map(|(name, value)| (name.into(), value.into())),
        );
        self
    }

    /// Reads settings files from here, unless `--config-dir` or its variable names another folder.
    /// Unlike theirs, this one need not exist.
    pub fn directory(mut self, directory: impl Into<PathBuf>) -> Self {
        self.directory = Some(directory.into());
        self
    }

    /// Writes the help, usage errors and the log here.
    pub fn output(mut self, output: impl Write + Send + 'static) -> Self {
        self.standard_error = Arc::new(Stream::new(output));
        self.standard_output = Arc::clone(&self.standard_error);
        self
    }

    /// Shuts down when this resolves, as on a first signal.
    pub fn shutdown(mut self, signal: impl Future<Output = ()> + Send + 'static) -> Self {
        self.shutdown = Box::pin(signal);
        self
    }

    /// Shuts down without waiting for the drain when this resolves, as on a second signal.
    pub fn force(mut self, signal: impl Future<Output = ()> + Send + 'static) -> Self {
        self.force = Box::pin(signal);
        self
    }

    /// Adjusts the application's builder. Files, variables and `--set` win over the settings that
    /// it is given, and a log that it is given replaces the command's.
    pub fn configure(
        mut self,
        configure: impl FnOnce(ApplicationBuilder<W>) -> ApplicationBuilder<W>,
    ) -> Self {
        self.builder = configure(self.builder);
        self
    }

    async fn run_steps(mut self) -> ExitCode
    where
        W: Steps,
    {
        let description = self.builder.description;
        let options =
            match arguments::parse(std::mem::take(&mut self.arguments), description.has_runner) {
                Ok(Request::Run(options)) => options,
                Ok(Request::Help) => {
                    return self.answer(&help::help(&description, self.directory.as_deref()));
                }
                Ok(Request::Version) => return self.answer(&help::version(&description)),
                Err(message) => return self.refuse(&message),
            };
        let profile = options
            .profile
            .clone()
            .or_else(|| self.variable("SPICE_PROFILE"));
        let directory = options
            .directory
            .clone()
            .or_else(|| self.variable("SPICE_CONFIG_DIR").map(PathBuf::from));
        let Ok(profile) = profile.map(OsString::into_string).transpose() else {
            return self.refuse("the profile's name is not valid UTF-8");
        };
        let is_absent = |folder: &PathBuf| matches!(folder.try_exists(), Ok(false));
        let default = (self.directory.take()).filter(|it| profile.is_some() || !is_absent(it));
        let files = match (directory.or(default), profile) {
            (Some(directory), profile) => Sources::from_directory(directory, profile.as_deref()),
            (None, Some(_)) => {
                return self
                    .refuse("a profile needs a folder to be read from; pass `--config-dir`");
            }
            (None, None) => Ok(Sources::default()),
        };

        self.install_logging(files.as_ref().ok(), &options);
        let logger = self.logger();
        self.builder.logger = logger.clone();
        let check = options.check;
        match self.launch(files, options).await {
            Ok(code) => code,
            // A check that did not finish has shown nothing.
            Err(Error::Interrupted) if !check => ExitCode::SUCCESS,
            Err(error) => {
                report(&logger, &error);
                ExitCode::FAILURE
            }
        }
    }

    /// Comes before the settings are checked, so that their problems are logged like all else.
    fn install_logging(&mut self, files: Option<&Sources>, options: &Options) {
        let Some(logging) = self.logging else {
            return;
        };
        let files = files.cloned().unwrap_or_default();
        let sources = over_files(files, &self.environment, &options.assignments);
        let builder = &mut self.builder;
        let sources = builder.sources.clone().then(sources);
        let observer = (logging.install)(&mut builder.logger, &sources, &self.environment);
        builder.observers.insert(0, observer);
    }

    async fn launch(
        self,
        files: Result<Sources, SettingsError>,
        options: Options,
    ) -> Result<ExitCode, Error>
    where
        W: Steps,
    {
        let Self {
            mut builder,
            environment,
            shutdown,
            force,
            ..
        } = self;
        let sources = over_files(files?, &environment, &options.assignments);
        builder.sources = builder.sources.then(sources);
        let has_runner = builder.description.has_runner;
        let forced = CancellationToken::new();
        let mut work = pin!(async {
            let mut shutdown = pin!(async {
                forced.run_until_cancelled(shutdown).await;
            });
            // The beans live until the application has stopped.
            let built = builder.build_until(&mut shutdown, &forced).await?;
            let lifecycle = &built.0.0;
            if options.check {
                Error::unless_empty(lifecycle.stop().await)?;
                lifecycle.supervisor.logger.info("check passed");
            } else if has_runner {
                return lifecycle.execute(false, options.remaining, shutdown).await;
            } else {
                lifecycle.run_until(true, shutdown).await?;
            }
            Ok(ExitCode::SUCCESS)
        });
        tokio::select! {
            biased;
            () = force => {
                forced.cancel();
                work.await
            }
            result = &mut work => result,
        }
    }

    /// An empty variable counts as unset, as it does to a shell's `${NAME:-default}`.
    fn variable(&self, name: &str) -> Option<OsString> {
        let (_, value) = self
            .environment
            .iter()
            .rfind(|(candidate, _)| candidate == name)?;
        (!value.is_empty()).then(|| value.clone())
    }

    fn logger(&self) -> Logger {
        let mut logger = self.builder.logger.clone();
        logger.log.get_or_insert(self.standard_error.clone());
        logger
    }

    fn answer(&self, text: &str) -> ExitCode {
        self.standard_output.print(text);
        ExitCode::SUCCESS
    }

    fn refuse(&self, message: &str) -> ExitCode {
        let (message, usage) = (OneLine(message), help::usage(&self.builder.description));
        self.standard_error.print(&format!(
            "error: {message}\n\n{usage}\nFor more information, try `--help`.\n"
        ));
        ExitCode::from(USAGE_ERROR)
    }
}

/// `builder` is called inside the runtime, since an override may need one.
fn run_as_process(
    description: Description,
    directory: Option<PathBuf>,
    builder: Box<dyn FnOnce() -> ApplicationBuilder<Erased> + '_>,
) -> ExitCode {
    let process = match Process::prepare() {
        Ok(process) => process,
        Err(error) => {
            let mut logger = Logger::silent(description.name);
            logger.log = Some(Arc::new(Stream::new(io::stderr())));
            logger.write(
                Level::Error,
                "cannot set up the runtime and the signal handlers",
                &[("cause", &error.to_string())],
            );
            return ExitCode::FAILURE;
        }
    };
    let (shutdown, force) = (process.shutdown.clone(), process.force.clone());
    process.run(async {
        let mut command = Command::around(builder())
            .output(io::stderr())
            .arguments(std::env::args_os().skip(1))
            .environment(std::env::vars_os())
            .shutdown(shutdown.cancelled_owned())
            .force(force.cancelled_owned());
        command.directory = directory;
        command.standard_output = Arc::new(Stream::new(io::stdout()));
        command.logging = description.logging;
        command.run_steps().await
    })
}

fn over_files(
    files: Sources,
    environment: &[(OsString, OsString)],
    assignments: &[(String, String)],
) -> Sources {
    let sources = files
        .with_environment(environment.to_vec())
        .with_secret_files();
    (assignments.iter()).fold(sources, |sources, (key, value)| sources.with(key, value))
}

fn report(logger: &Logger, error: &Error) {
    match error {
        // Each was logged when it happened.
        Error::Failed(_) => {}
        Error::Settings(error) => {
            for problem in error.problems() {
                logger.write(Level::Error, &problem.to_string(), &[]);
            }
        }
        _ => logger.write(Level::Error, &error.to_string(), &[]),
    }
}

impl<W: Wiring> Default for Command<W> {
    fn default() -> Self {
        Self::new()
    }
}

impl<W> fmt::Debug for Command<W> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Arguments and variables may hold secrets.
        formatter.debug_struct("Command").finish_non_exhaustive()
    }
}
