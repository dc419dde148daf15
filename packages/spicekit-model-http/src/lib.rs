//! What the model packages share: settings and forms, an HTTP client with its timeouts and the one
//! retry layer, and the rules that keep answers and histories valid.
//!
//! A package describes its [`Api`], writes a request from the [`turns`] of a history, and reads the
//! answer with a [`Decoder`].
//!
//! Apart from what those packages re-export, its Rust API is internal, and any release may change it.

#![warn(missing_debug_implementations)]

mod answer;
mod client;
mod connection;
mod failure;
mod history;
mod retry;
mod schemas;
mod selection;
mod settings;
mod tuning;

pub use answer::{Answer, Decoder, Deltas, MOST_PIECES, parse_event, too_many_pieces};
pub use client::Client;
pub use connection::Api;
pub use failure::reported_error;
pub use history::{Piece, SentCall, Turn, portable_name, turns};
pub use schemas::{instructions, without_root_choice};
pub use selection::{NamedModels, Selection};
pub use settings::{ExtraBody, ModelSettings, ProviderSettings, SetupError, Transport};
