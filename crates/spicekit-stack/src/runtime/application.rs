//! Puts a runtime into an application's lifecycle.
//!
//! Hooks run in the order in which beans are built. Every user of a resource depends on the
//! address, so the hooks are the address's: the runtime starts before all of them and stops after.
//! It is built later, from beans that may hold the address themselves, and handed to those hooks.

use std::sync::{Arc, OnceLock};

use spicekit_core::{Cause, wiring::Assembly};

use super::{Address, Event, Resource, Runtime};
use crate::Definition;

/// Makes a Stack's address. Its runtime starts and stops at this place among the hooks.
pub fn address(assembly: &mut Assembly) -> Address {
    let hosted = Arc::new(OnceLock::new());
    let mut address = Address::new();
    address.hosted = Arc::downgrade(&hosted);
    add_hooks(assembly, hosted);
    address
}

/// Makes a Stack's runtime. It logs restarts, and fails the application when they are used up.
pub fn runtime(
    assembly: &mut Assembly,
    definition: &Arc<Definition>,
    address: &Address,
    resources: Vec<(&'static str, Arc<dyn Resource>)>,
) -> Result<Runtime, Cause> {
    let context = assembly.service_context("stack");
    let builder = Runtime::builder(Arc::clone(definition))
        .address(address)
        .observer(move |event| match event {
            Event::Restarting { .. } => context.report_error(event),
            Event::Recovered { .. } => context.report(event),
            Event::GaveUp(error) => context.fail(error.clone()),
        });
    let builder = resources
        .into_iter()
        .fold(builder, |builder, (id, resource)| {
            builder.resource(id, resource)
        });
    let runtime = builder.build()?;
    // An address that an override supplied has no hooks in this application.
    if address
        .hosted
        .upgrade()
        .is_none_or(|hosted| hosted.set(runtime.clone()).is_err())
    {
        add_hooks(assembly, Arc::new(OnceLock::from(runtime.clone())));
    }
    Ok(runtime)
}

fn add_hooks(assembly: &mut Assembly, hosted: Arc<OnceLock<Runtime>>) {
    assembly.on_start(Arc::clone(&hosted), |hosted, cancellation| async move {
        if let Some(runtime) = hosted.get() {
            runtime.start_until(&cancellation).await?;
        }
        Ok(())
    });
    assembly.on_stop(hosted, |hosted, _| async move {
        if let Some(runtime) = hosted.get() {
            runtime.stop().await?;
        }
        Ok(())
    });
}
