use std::{fmt, process::ExitCode, sync::Arc};

use crate::{
    ApplicationBuilder, Error, Observer, Readiness, Scopes, State, lifecycle::StopOnDrop,
    settings::Settings, wiring::Wiring,
};

/// A constructed application. It touches no variable, file or signal, so tests and other programs
/// can embed it.
///
/// Dropping it without [`stop`](Self::stop) stops it in the background, for as long as the runtime
/// lasts.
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
/// # type Application = spicekit_core::Application<Components>;
/// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), Cause> {
/// let application = Application::builder().set("spice.shutdown-timeout", "2s").build().await?;
/// application.start().await?;
/// assert!(application.readiness().is_ready());
/// application.stop().await?;
/// # Ok(()) }
/// ```
pub struct Application<W: Wiring> {
    pub(crate) lifecycle: StopOnDrop,
    pub(crate) components: Box<W>,
    pub(crate) http: W::Http,
    pub(crate) settings: Settings,
}

impl<W: Wiring> Application<W> {
    /// Begins to build one.
    pub fn builder() -> ApplicationBuilder<W> {
        ApplicationBuilder::new()
    }

    /// The beans, each in a slot of its name.
    pub fn components(&self) -> &W {
        &self.components
    }

    /// The router and the listener, or `()` if there are no routes.
    pub fn http(&self) -> &W::Http {
        &self.http
    }

    /// The settings, with where each value came from.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Opens request scopes and ends sessions.
    pub fn scopes(&self) -> Scopes {
        self.lifecycle.0.scopes.clone()
    }

    /// Where the application is in its life.
    pub fn state(&self) -> State {
        self.lifecycle.0.state()
    }

    /// Watches whether the application is running.
    pub fn readiness(&self) -> Readiness {
        self.lifecycle.0.readiness()
    }

    /// Adds an observer to an application that has not been started.
    pub fn observe(&self, observer: impl Observer) -> Result<(), Error> {
        self.lifecycle.0.require_constructed()?;
        self.lifecycle.0.supervisor.add_observer(Arc::new(observer));
        Ok(())
    }

    /// Runs the start hooks in dependency order, then starts the listener, workers and jobs
    /// unless the application is passive or has a runner.
    ///
    /// If a step fails, what had started is stopped and everything is cleaned up before this
    /// returns. An application starts once.
    pub async fn start(&self) -> Result<(), Error> {
        self.lifecycle.0.start(!W::RUNNER).await
    }

    /// Stops what started and runs every cleanup, in reverse order, and reports all that failed.
    ///
    /// The work is done once. Every call waits for it and gets the same result, and it goes on if
    /// the caller is dropped.
    pub async fn stop(&self) -> Result<(), Error> {
        Error::unless_empty(self.lifecycle.0.stop().await)
    }

    /// Starts, waits for `shutdown` or for a service to fail, and stops. A shutdown during
    /// start-up is no error.
    pub async fn run(&self, shutdown: impl Future<Output = ()>) -> Result<(), Error> {
        self.lifecycle.0.run_until(!W::RUNNER, shutdown).await
    }

    /// Starts, calls the runner with `arguments`, stops, and gives the runner's exit code.
    /// `shutdown` cancels the runner.
    pub async fn execute(
        &self,
        arguments: impl IntoIterator<Item = impl Into<String>>,
        shutdown: impl Future<Output = ()>,
    ) -> Result<ExitCode, Error> {
        let arguments = arguments.into_iter().map(Into::into).collect();
        self.lifecycle
            .0
            .execute(!W::RUNNER, arguments, shutdown)
            .await
    }
}

impl<W: Wiring> fmt::Debug for Application<W> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Application")
            .field("name", &W::NAME)
            .field("state", &self.state())
            .finish_non_exhaustive()
    }
}
