//! Tests of the run time, through wiring written in the shape of generated code.

mod causes;
mod command;
mod lazy;
mod lifecycle;
mod observers;
mod overrides;
mod probe;
mod providers;
mod runner;
mod sessions;
mod shop;
#[cfg(unix)]
mod signals;
mod work;
