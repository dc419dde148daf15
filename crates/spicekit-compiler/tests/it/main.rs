//! Tests of the compiler through its analysis service.

mod defaults;
mod editor;
mod graph_properties;
mod guard;
mod harness;
mod limits;
mod modules;
mod mutations;
mod openapi;
mod random_graph;
mod reproducibility;
mod requests;
mod tools;
mod ui;
