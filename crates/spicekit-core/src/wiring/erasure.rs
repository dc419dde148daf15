//! An application's wiring without its type.
//!
//! Code that is generic over `Components` is compiled with each application, and rustc describes
//! every bean again in the debug information of each module that it comes from. The generated
//! `main` therefore erases the type at once, and runs a command that was compiled with this crate.

use std::any::Any;

use futures_util::future::LocalBoxFuture;

use super::{Assembly, Binder, Cause, Logging, Setting, Wiring};

/// The constants of a [`Wiring`].
#[derive(Clone, Copy)]
pub(crate) struct Description {
    pub(crate) name: &'static str,
    pub(crate) version: &'static str,
    pub(crate) has_runner: bool,
    pub(crate) logging: Option<Logging>,
    pub(crate) settings: &'static [&'static [Setting]],
}

impl Description {
    pub(crate) const fn of<W: Wiring>() -> Self {
        Self {
            name: W::NAME,
            version: W::VERSION,
            has_runner: W::RUNNER,
            logging: W::LOGGING,
            settings: W::SETTINGS,
        }
    }
}

/// The methods of a [`Wiring`], whether or not its type is erased.
pub(crate) trait Steps {
    type Output;

    fn demand_and_bind(&mut self, binder: &mut Binder<'_>);

    fn assemble(
        &mut self,
        assembly: &mut Assembly,
    ) -> impl Future<Output = Result<Self::Output, Cause>>;
}

impl<W: Wiring> Steps for W {
    type Output = W::Http;

    fn demand_and_bind(&mut self, binder: &mut Binder<'_>) {
        self.demand();
        self.bind(binder);
    }

    fn assemble(
        &mut self,
        assembly: &mut Assembly,
    ) -> impl Future<Output = Result<W::Http, Cause>> {
        self.construct(assembly)
    }
}

pub(crate) struct Erased(Box<dyn BoxedSteps>);

impl Erased {
    pub(crate) fn new<W: Wiring>(components: Box<W>) -> Self {
        Self(components)
    }
}

impl Steps for Erased {
    type Output = Box<dyn Any>;

    fn demand_and_bind(&mut self, binder: &mut Binder<'_>) {
        self.0.bind_boxed(binder);
    }

    async fn assemble(&mut self, assembly: &mut Assembly) -> Result<Box<dyn Any>, Cause> {
        self.0.assemble_boxed(assembly).await
    }
}

trait BoxedSteps {
    fn bind_boxed(&mut self, binder: &mut Binder<'_>);

    fn assemble_boxed<'a>(
        &'a mut self,
        assembly: &'a mut Assembly,
    ) -> LocalBoxFuture<'a, Result<Box<dyn Any>, Cause>>;
}

impl<W: Wiring> BoxedSteps for W {
    fn bind_boxed(&mut self, binder: &mut Binder<'_>) {
        self.demand_and_bind(binder);
    }

    fn assemble_boxed<'a>(
        &'a mut self,
        assembly: &'a mut Assembly,
    ) -> LocalBoxFuture<'a, Result<Box<dyn Any>, Cause>> {
        Box::pin(async { Ok(Box::new(self.construct(assembly).await?) as Box<dyn Any>) })
    }
}
